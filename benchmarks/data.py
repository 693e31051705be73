"""The data sets to time on, as settings that every contender understands."""

from pathlib import Path
from typing import Any

from recbole_ggcf.data.reading import atomic_files
from recbole_ggcf.settings.values import PROPERTIES, read_settings


def public(name: str, data_path: Path, scratch: Path, joined: bool) -> dict[str, Any]:
    """A fixed split may be `joined` into one file, so that all sets get the random 8:1:1 split."""
    if name == "ml-100k":
        return {"dataset": name}
    if name == "online-retail":  # With a customer, and without returns.
        file = next((data_path / name).glob("*.csv*"))
        return {"dataset": str(file), "val_interval": {"Quantity": "(0,inf)"}}
    if not joined:
        return {"dataset": name, "data_path": str(data_path.absolute())}
    first, *rest = atomic_files(data_path / name, name)
    parts = [first.read_bytes(), *(file.read_bytes().partition(b"\n")[2] for file in rest)]
    (scratch / name).mkdir()
    (scratch / name / f"{name}.inter").write_bytes(b"".join(parts))
    filters = PROPERTIES / f"dataset/{name}.yaml"
    settings = read_settings(filters) if filters.exists() else {}
    return settings | {"dataset": name, "data_path": str(scratch)}

"""The data sets to time on, as settings that every contender understands."""

from pathlib import Path
from typing import Any

from recbole_ggcf.data.reading import atomic_files
from recbole_ggcf.settings.values import PROPERTIES, read_settings

_LOGS = {  # The file of each log with times, and its filter.
    "online-retail": ("*.csv*", {"Quantity": "(0,inf)"}),  # With a customer, and without returns.
    "complete-journey": ("transactions.*", None),
    "ml-1m-half": ("ratings.*", None),
}


def public(name: str, data_path: Path, scratch: Path, joined: bool) -> dict[str, Any]:
    """A fixed split may be `joined` into one file, so that all sets get the random 8:1:1 split."""
    if name == "ml-100k":
        return {"dataset": name}
    if name in _LOGS:
        pattern, filters = _LOGS[name]
        return {"dataset": str(next((data_path / name).glob(pattern))), "val_interval": filters}
    if not joined:
        return {"dataset": name, "data_path": str(data_path.absolute())}
    first, *rest = atomic_files(data_path / name, name)
    parts = [first.read_bytes(), *(file.read_bytes().partition(b"\n")[2] for file in rest)]
    (scratch / name).mkdir()
    (scratch / name / f"{name}.inter").write_bytes(b"".join(parts))
    ours = PROPERTIES / f"dataset/{name}.yaml"
    settings = read_settings(ours) if ours.exists() else {}
    return settings | {"dataset": name, "data_path": str(scratch)}

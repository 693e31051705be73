"""The data sets to time on, as settings that every contender understands."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recbole_ggcf.data.reading import atomic_files
from recbole_ggcf.settings.values import PROPERTIES, read_settings


def public(name: str, data_path: Path, scratch: Path) -> dict[str, Any]:
    """A fixed split is joined into one file, so that all sets get the random 8:1:1 split."""
    if name == "ml-100k":
        return {"dataset": name}
    if name == "online-retail":  # With a customer, and without returns.
        file = next((data_path / name).glob("*.csv*"))
        return {"dataset": str(file), "val_interval": {"Quantity": "(0,inf)"}}
    first, *rest = atomic_files(data_path / name, name)
    parts = [first.read_bytes(), *(file.read_bytes().partition(b"\n")[2] for file in rest)]
    (scratch / name).mkdir()
    (scratch / name / f"{name}.inter").write_bytes(b"".join(parts))
    filters = PROPERTIES / f"dataset/{name}.yaml"
    settings = read_settings(filters) if filters.exists() else {}
    return settings | {"dataset": name, "data_path": str(scratch)}


def synthetic(millions: int, scratch: Path) -> Path:
    """Distinct pairs of 100,000 users and 50,000 items, whose activity follows power laws."""
    random, size = np.random.default_rng(millions), millions * 10**6

    def draw(count: int, exponent: float) -> np.ndarray:
        weights = np.arange(10, count + 10) ** -exponent
        return random.choice(count, size * 5 // 4, p=weights / weights.sum())

    pairs = pd.unique(draw(100_000, 0.5) * 50_000 + draw(50_000, 0.8))[:size]
    path = scratch / f"{millions}-million.csv"
    pd.DataFrame({"user": pairs // 50_000, "item": pairs % 50_000}).to_csv(path, index=False)
    return path

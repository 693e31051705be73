"""User and item vectors with their ids, for other programs."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from recbole_ggcf.errors import InputError
from recbole_ggcf.files import write_atomically
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.spreadsheets import to_csv


def export_vectors(saved: SavedModel, path: Path) -> None:
    kind, buffer = path.suffix.lower(), io.BytesIO()
    if kind not in (".npz", ".parquet", ".csv"):
        raise InputError(f"The name {path} must end in .npz, .parquet or .csv.")
    if path.exists():
        raise InputError(f"{path} exists, and we overwrite nothing.")
    if kind == ".npz":
        np.savez(
            buffer,
            user_ids=np.array(saved.users),
            item_ids=np.array(saved.items),
            user_vectors=saved.user_vectors,
            item_vectors=saved.item_vectors,
        )
    else:
        table = pd.DataFrame(np.vstack([saved.user_vectors, saved.item_vectors])).add_prefix("v")
        table.insert(0, "id", saved.users + saved.items)
        table.insert(0, "kind", ["user"] * len(saved.users) + ["item"] * len(saved.items))
        buffer.write(to_csv(table).encode() if kind == ".csv" else table.to_parquet(index=False))
    write_atomically(path, buffer.getvalue())

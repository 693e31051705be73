"""User and item vectors with their ids, for other programs."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recbole_ggcf.errors import InputError
from recbole_ggcf.output.files import write_atomically
from recbole_ggcf.output.spreadsheets import to_csv

if TYPE_CHECKING:
    from recbole_ggcf.serving.recommender import Recommender


def export_vectors(model: "Recommender", path: Path, exact_ids: bool) -> None:
    kind, buffer = path.suffix.lower(), io.BytesIO()
    if kind not in (".npz", ".parquet", ".csv"):
        raise InputError(f"The name {path} must end in .npz, .parquet or .csv.")
    if path.exists():
        raise InputError(f"{path} exists, and we overwrite nothing.")
    if kind == ".npz":
        np.savez(
            buffer,
            user_ids=np.array(model.users),
            item_ids=np.array(model.items),
            user_vectors=model.user_vectors,
            item_vectors=model.item_vectors,
        )
    else:
        table = pd.DataFrame(np.vstack([model.user_vectors, model.item_vectors])).add_prefix("v")
        table.insert(0, "id", model.users + model.items)
        table.insert(0, "kind", ["user"] * len(model.users) + ["item"] * len(model.items))
        buffer.write(
            to_csv(table, exact=exact_ids).encode()
            if kind == ".csv"
            else table.to_parquet(index=False)
        )
    write_atomically(path, buffer.getvalue())

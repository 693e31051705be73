"""Vectors and lists as files, for other programs."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pandas as pd

from recbole_ggcf.errors import InputError
from recbole_ggcf.output.files import replacing
from recbole_ggcf.output.spreadsheets import to_csv

if TYPE_CHECKING:
    from recbole_ggcf.serving.recommender import Recommender


def export_vectors(model: Recommender, path: Path, exact_ids: bool) -> None:
    _require_new(path, ".npz", ".parquet", ".csv")
    if path.suffix.lower() == ".npz":
        users, items = model.user_vectors, model.item_vectors
        with replacing(path) as file:
            np.savez(
                file,
                user_ids=model.users,
                item_ids=model.items,
                user_vectors=users,
                item_vectors=items,
            )
    else:
        table = pd.DataFrame(np.vstack([model.user_vectors, model.item_vectors])).add_prefix("v")
        table.insert(0, "id", model.users + model.items)
        table.insert(0, "kind", ["user"] * len(model.users) + ["item"] * len(model.items))
        write_tables([table], path, exact_ids)


def write_tables(tables: Iterable[pd.DataFrame], path: Path, exact_ids: bool) -> None:
    """One below the other, holding only one at a time."""
    _require_new(path, ".parquet", ".csv")
    with replacing(path) as file:
        if path.suffix.lower() == ".csv":
            file.writelines(text.encode() for text in csv_pieces(tables, exact_ids))
        else:
            _write_parquet(tables, file)


def csv_pieces(tables: Iterable[pd.DataFrame], exact_ids: bool) -> Iterable[str]:
    return (to_csv(x, header=number == 0, exact=exact_ids) for number, x in enumerate(tables))


def _write_parquet(tables: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    import pyarrow as pa  # Nothing else in serving needs it.
    import pyarrow.parquet as pq

    texts = (x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), "string")) for x in tables)
    parts = (pa.Table.from_pandas(x, preserve_index=False).replace_schema_metadata() for x in texts)
    with pq.ParquetWriter(file, (first := next(parts)).schema) as writer:
        for part in itertools.chain([first], parts):
            writer.write_table(part)


def _require_new(path: Path, *endings: str) -> None:
    if path.suffix.lower() not in endings:
        raise InputError(f"The name {path} must end in {' or '.join(endings)}.")
    if path.exists():
        raise InputError(f"{path} exists, and we overwrite nothing.")

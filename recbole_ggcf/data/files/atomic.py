"""RecBole's atomic files, whose header gives each field as `name:type`."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from recbole.utils import FeatureType

from recbole_ggcf.data.files.cells import as_ids, as_numbers, as_text
from recbole_ggcf.data.files.grid import Top
from recbole_ggcf.data.files.text import decode, first_rows, split_cells
from recbole_ggcf.errors import InputError


def read_atomic(
    path: Path, wanted: Callable[[str], bool], encoding: str | None, separators: tuple[str, str]
) -> tuple[pd.DataFrame, dict[str, FeatureType]]:
    """The wanted fields of a file, and their types."""
    delimiter, sequence_separator = separators
    with path.open("rb") as file:
        text = decode(file, str(path), encoding)
    rows = enumerate(first_rows(text, delimiter, quotes="none"))
    top = next(Top(number, cells, is_header=True) for number, cells in rows if cells)
    fields = [_field(cell, path) for cell in top.cells]
    cells = split_cells(text, str(path), top, delimiter, quotes="none")[1:]
    columns = {
        name: _values(column, kind, sequence_separator, f"The {name} column of {path}")
        for (name, kind), column in zip(fields, cells.columns, strict=True)
        if wanted(name)
    }
    return pd.DataFrame(columns), {name: kind for name, kind in fields if name in columns}


def _field(cell: str, path: Path) -> tuple[str, FeatureType]:
    name, _, kind = cell.strip().rpartition(":")
    try:
        return name, FeatureType(kind)
    except ValueError:
        raise InputError(
            f"{path} has {cell[:80]!r} in its header, where RecBole needs name:type, such as "
            "user_id:token. To read it as a plain table, give its path as the data set."
        ) from None


def _values(column: pa.ChunkedArray, kind: FeatureType, separator: str, where: str) -> object:
    if kind == FeatureType.TOKEN:
        return as_ids(column, where)
    if kind == FeatureType.FLOAT:
        return as_numbers(as_text(column), where)
    dtype = float if kind == FeatureType.FLOAT_SEQ else object
    parts = (filter(None, (cell or "").split(separator)) for cell in column.to_pylist())
    return pd.Series([np.array(list(part), dtype=dtype) for part in parts], dtype=object)

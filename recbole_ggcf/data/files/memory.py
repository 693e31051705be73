"""Tables that a caller holds in memory: pandas, Arrow, Polars and SciPy."""

import os
from typing import Any

import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from recbole_ggcf.data.files.table import Table
from recbole_ggcf.data.limits import require_rows
from recbole_ggcf.errors import InputError


def is_in_memory(data: object) -> bool:
    return not isinstance(data, str | os.PathLike | None)


def from_memory(data: Any) -> Table:
    if sp.issparse(data):
        return from_matrix(data, "the matrix")
    if isinstance(data, pd.DataFrame):
        return _from_pandas(data)
    if not hasattr(data, "__arrow_c_stream__") or isinstance(data, pd.Series):
        raise InputError(
            "Data must be a name, a path, a pandas, Polars or Arrow table, "
            f"or a SciPy sparse matrix, not a {type(data).__name__}."
        )
    cells = pa.table(data)
    require_rows(len(cells), "the table")
    return Table("the table", cells.column_names, lambda place: _plain(cells[place]))


def from_matrix(matrix: sp.sparray | sp.spmatrix, source: str) -> Table:
    """A row a user and a column an item, whose numbers are their ids. The values are ratings."""
    entries = sp.coo_array(matrix, copy=True)
    entries.eliminate_zeros()
    require_rows(entries.nnz, source)
    cells = pa.table({"user": entries.row, "item": entries.col, "rating": entries.data})
    return Table(source, cells.column_names, cells.column)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Without Polars's categories and views of strings, which few of Arrow's functions take."""
    if pa.types.is_dictionary(column.type):
        categories = column.combine_chunks()
        return _plain(pa.chunked_array([categories.dictionary])).take(categories.indices)
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def _from_pandas(frame: pd.DataFrame) -> Table:
    require_rows(len(frame), "the DataFrame")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)

    def column(place: int) -> pa.ChunkedArray:
        cells = frame.iloc[:, place]
        is_bytes = pd.api.types.infer_dtype(cells) == "bytes"
        is_mixed = cells.dtype.kind == "O" and not is_bytes
        return pa.table({"cells": pa.array(cells.astype("string") if is_mixed else cells)})[0]

    return Table("the DataFrame", [str(name) for name in frame.columns], column)

"""Users' files and RecBole's atomic files as data frames, with ids as text."""

import logging
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from recbole.utils import FeatureType

from recbole_ggcf.data.cells import as_ids, as_numbers, as_text, as_times
from recbole_ggcf.data.columns import find_layout
from recbole_ggcf.data.tables import open_table
from recbole_ggcf.errors import InputError

logger = logging.getLogger(__name__)


def read_interactions(
    path: Path,
    roles: Collection[str] = ("user", "item"),
    columns: Sequence[str] = (),
    encoding: str | None = None,
    delimiter: str | None = None,
) -> pd.DataFrame:
    """A column for each of `roles`: user, item, and perhaps rating and time."""
    with open_table(path, encoding, delimiter) as table:
        layout = find_layout(table.head, roles, columns)
        cells = table.read(layout.skip, layout.width, layout.places)
    logger.info("Columns of %s: %s", path, layout.describe())
    where = {role: f"The {role} column of {path}" for role in roles}
    frame = pd.DataFrame({role: as_ids(cells[role], where[role]) for role in ("user", "item")})
    keep = frame.notna().any(axis=1)
    if layout.header:  # Files that were joined together repeat it.
        user, item = (layout.header[layout.places[role]] for role in ("user", "item"))
        keep &= (frame["user"] != user) | (frame["item"] != item)
    for role, parse in ("rating", as_numbers), ("time", as_times):
        if role in roles:
            text = pd.Series(as_text(cells[role])).where(keep)
            frame[role] = parse(text.array, where[role])
    return frame[keep].reset_index(drop=True)


def read_atomic(
    path: Path, wanted: Callable[[str], bool], encoding: str | None, separators: tuple[str, str]
) -> tuple[pd.DataFrame, dict[str, FeatureType]]:
    """The wanted fields of a file whose header is `name:type`, and their types."""
    field_separator, sequence_separator = separators
    with open_table(path, encoding, field_separator) as table:
        line, header = next((n, cells) for n, cells in enumerate(table.head.lines) if cells)
        fields = [_field(cell, path) for cell in header]
        types = {name: kind for name, kind in fields if wanted(name)}
        places = {name: place for place, (name, _) in enumerate(fields) if name in types}
        if not places:
            return pd.DataFrame(), {}
        cells = table.read(line + 1, len(header), places)
    frame = pd.DataFrame(
        {
            name: _values(cells[name], kind, sequence_separator, f"The {name} column of {path}")
            for name, kind in types.items()
        }
    )
    return frame, types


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
        return as_text(column)
    if kind == FeatureType.FLOAT:
        return as_numbers(as_text(column), where)
    dtype = float if kind == FeatureType.FLOAT_SEQ else object
    parts = (filter(None, (cell or "").split(separator)) for cell in column.to_pylist())
    return pd.Series([np.array(list(part), dtype=dtype) for part in parts], dtype=object)

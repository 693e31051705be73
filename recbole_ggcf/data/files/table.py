"""What the reader of every format takes, and what it gives."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import pyarrow as pa


class Options(NamedTuple):
    """The settings that say what only the user can know about a file."""

    columns: Sequence[str] | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: str | None = None
    sheet: str | None = None
    time_format: str | None = None
    id_names: Sequence[str] = ()  # Only for a table of items: more names that its id may have.


class Table(NamedTuple):
    source: str  # What messages call it.
    names: list[str]
    column: Callable[[int], pa.ChunkedArray]  # By its place, and read only when it is asked for.
    has_header: bool = True  # Otherwise the names are those of `--columns`.
    rows_above: int = 0  # Lines above the table that look more like rows than like a title.

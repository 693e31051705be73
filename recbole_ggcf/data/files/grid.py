"""Where the table starts in the cells of a text file or a spreadsheet, below any title."""

import functools
import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from recbole_ggcf.data.files.columns import in_order, is_header, role_of
from recbole_ggcf.data.files.table import Options, Table

HEAD_ROWS = 200  # The table must start within these.
MISSING = "", "na", "n/a", "nan", "null", "none"

Rows = Sequence[list[str]]


class Top(NamedTuple):
    """The table's first row."""

    number: int
    cells: list[str]
    is_header: bool


def find_top(rows: Rows, options: Options) -> Top | None:
    """The header, or else the first row that has the columns that the user listed."""
    # In a table of items, one cell makes a header, and a category such as Book could be that cell.
    is_listed = options.id_names and in_order(options.columns)
    for number, cells in enumerate(rows[:1] if is_listed else rows):
        if is_header(cells, options):
            return Top(number, cells, is_header=True)
    listed = in_order(options.columns)
    for number, cells in enumerate(rows if listed else ()):
        if len(cells) >= len(listed) and _filled(cells) > 1:
            return Top(number, cells, _holds_names(cells, rows[number + 1 :], listed))
    return None


def as_table(
    source: str, rows: Rows, top: Top, cells: pa.Table, columns: Sequence[str] | None
) -> Table:
    """`cells` is the text of the rows from `top` on, with null for an empty cell."""
    cells = cells.slice(int(top.is_header))
    if all(column.null_count for column in cells.columns):  # Spreadsheets leave rows like ;;;
        cells = cells.filter(functools.reduce(pc.or_, map(pc.is_valid, cells.columns)))
    width, listed = len(top.cells), in_order(columns)
    is_padded = width > 1 and all(cell.startswith(" ") for cell in top.cells[1:])
    above = [row for row in rows[: top.number] if len(row) == width or not top.is_header]
    return Table(
        source,
        top.cells if top.is_header else [*listed, *"_" * (width - len(listed))],
        lambda place: pc.utf8_trim(cells[place], " ") if is_padded else cells[place],
        top.is_header,
        rows_above=sum(_filled(row) > 1 for row in above),
    )


def _holds_names(first: list[str], rest: Rows, listed: Sequence[str]) -> bool:
    """Whether a row has words atop every column of numbers, and no id that comes again."""
    columns = list(zip(first, *(row for row in rest if len(row) == len(first)), strict=True))
    ids = (x for x, name in zip(columns, listed, strict=False) if role_of(name) in ("user", "item"))
    if any(top in below and first not in rest for top, *below in ids):
        return False
    tops = [top for top, *below in columns if below and all(map(_is_number, below))]
    words = [top for top in tops if top.strip().lower() not in MISSING]
    return bool(words) and not any(map(_is_number, words))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"\s*[-+]?\d[\d.,:T /-]*", cell) is not None

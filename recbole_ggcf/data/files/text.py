"""The formats that are text: delimited tables, lists of items, and JSON."""

import csv
import io
import itertools
import re
from typing import IO, Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from recbole_ggcf.data.files.columns import HOW, missing_role
from recbole_ggcf.data.files.grid import HEAD_ROWS, Rows, Top, as_table, find_top
from recbole_ggcf.data.files.table import Options, Table
from recbole_ggcf.data.limits import require_rows
from recbole_ggcf.errors import InputError

DELIMITERS = "\t", "::", ";", ",", "|"
_SPELLED_OUT = {"\\t": "\t", "tab": "\t", "space": " "}
# For each value of `quotes`: what encloses a cell, and what stands before a quote inside one.
_QUOTING = {None: ('"', '"'), "double": ('"', '"'), "backslash": ('"', "\\"), "none": ("", "")}
_HEAD_BYTES = 130_000  # Less than the longest cell that Python's `csv` takes.
_CHUNK = 1 << 22
_OTHER_LAYOUTS = (
    "If its cells are split by something else, name that, as in --delimiter ' '. "
    "If a line holds a user and all their items, use --format lists."
)


def read_delimited(file: IO[bytes], source: str, options: Options) -> Table:
    """The delimiter is the one that splits a line into the columns that we look for."""
    text = decode(file, source, options.encoding)
    given = _SPELLED_OUT.get(options.delimiter or "", options.delimiter)
    heads = {x: first_rows(text, x, options.quotes) for x in ([given] if given else DELIMITERS)}
    tops = {x: top for x, rows in heads.items() if (top := find_top(rows, options))}
    if not tops:
        widest = max((row for rows in heads.values() for row in rows[:20]), key=len)
        problem = f"{source} has fewer columns than --columns lists."
        if not options.columns or "=" in options.columns[0]:
            problem = f"{missing_role(source, widest, options)} {HOW}"
        raise InputError(f"{problem} {_OTHER_LAYOUTS}" if len(widest) == 1 else problem)
    even = [x for x, top in tops.items() if _is_even(heads[x][top.number :])]
    if len(even) > 1 and any(len(tops[x].cells) > 1 for x in even):
        raise InputError(
            f"The cells of {source} could be split by {' or '.join(map(repr, even))}. "
            "Name the right one with --delimiter."
        )
    delimiter, *_ = even or tops
    cells = split_cells(text, source, tops[delimiter], delimiter, options.quotes)
    return as_table(source, heads[delimiter], tops[delimiter], cells, options.columns)


def read_lists(file: IO[bytes], source: str, options: Options) -> Table:
    """A user and then their items on each line. A user alone is a row without an item."""
    text = decode(file, source, options.encoding).decode()
    delimiter = _SPELLED_OUT.get(options.delimiter or "", options.delimiter)
    lines = pc.utf8_trim_whitespace(pa.array(text.split("\n"), pa.large_string()))
    lines = lines.filter(pc.not_equal(lines, ""))
    words = pc.split_pattern(lines, delimiter) if delimiter else pc.utf8_split_whitespace(lines)
    items = pc.list_slice(words, 1)
    items = pc.if_else(pc.equal(items.value_lengths(), 0), pa.scalar([""], items.type), items)
    users = pc.list_element(words, 0).take(items.value_parent_indices())
    cells = pa.table({"user": users, "item": items.flatten()})
    return Table(source, cells.column_names, cells.column)


def read_json(file: IO[bytes], source: str, options: Options) -> Table:
    """An object a line, or an array of objects. Values stay text, whatever they look like."""
    text = io.BytesIO(decode(file, source, options.encoding))
    with _database() as database:
        rows = database.read_json(text, maximum_depth=1, sample_size=-1)
        cells = rows.select("COLUMNS(*) ->> '$'").to_arrow_table()
    return Table(source, cells.column_names, cells.column)


def decode(file: IO[bytes], source: str, encoding: str | None) -> bytes:
    """As UTF-8, with plain line ends, empty blank lines, and no byte-order mark on any line."""
    text, decoded, rows = io.TextIOWrapper(file, encoding or "utf-8"), io.BytesIO(), 0
    try:
        while lines := text.read(_CHUNK) + text.readline(_CHUNK):
            lines = ("\n" + lines).replace("\n\ufeff", "\n")
            decoded.write(re.sub(r"\n +(?=\n|\Z)", "\n", lines)[1:].encode())
            rows += lines.count("\n") - 1
            require_rows(rows, source, text_bytes=decoded.tell())
    except UnicodeError:
        raise InputError(
            f"{source} is not {encoding or 'UTF-8'} text. Name its encoding, "
            "such as --encoding cp1252, --encoding latin-1 or --encoding utf-16."
        ) from None
    if not re.search(rb"\S", decoded.getvalue()):
        raise InputError(f"{source} is empty.")
    return decoded.getvalue()


def first_rows(text: bytes, delimiter: str, quotes: str | None) -> Rows:
    head = text[:_HEAD_BYTES].decode(errors="ignore").replace(delimiter, "\x1f")
    quote, escape = _QUOTING[quotes]
    dialect: dict[str, Any] = {"quotechar": quote or None, "escapechar": escape.strip('"') or None}
    rows = csv.reader(io.StringIO(head), delimiter="\x1f", **dialect)
    return list(itertools.islice(rows, HEAD_ROWS))


def split_cells(text: bytes, source: str, top: Top, delimiter: str, quotes: str | None) -> pa.Table:
    """The cells from `top` on, as text. Every line must have as many as `top`."""
    quote, escape = _QUOTING[quotes]
    with _database() as database:
        cells = database.read_csv(
            io.BytesIO(text),
            auto_detect=False,
            header=False,
            skiprows=top.number,
            columns={f"c{place}": "VARCHAR" for place in range(len(top.cells))},
            sep=delimiter,
            quotechar=quote,
            escapechar=escape,
            store_rejects=True,
            rejects_limit=100,
        ).to_arrow_table()
        broken = database.sql("SELECT line, error_type, error_message, csv_line FROM reject_errors")
        for line, kind, message, content in broken.order("line").fetchall()[:1]:
            advice = _advice(kind, content, delimiter)
            raise InputError(f"{source}, line {line}: {message.rstrip('.')}. {advice}")
    if quotes is None and b'"' in text:
        _require_no_rows_in_quotes(text, source, cells, delimiter)
    return cells


def _advice(kind: str, line: str, delimiter: str) -> str:
    if kind == "UNQUOTED VALUE" and '\\"' in line:
        return 'If this file writes a quote inside a cell as \\", use --quotes backslash.'
    if kind == "UNQUOTED VALUE":
        return "If quotes are ordinary characters in this file, use --quotes none."
    return f"Its cells were split by {delimiter!r}. {_OTHER_LAYOUTS}"


def _require_no_rows_in_quotes(text: bytes, source: str, cells: pa.Table, delimiter: str) -> None:
    """Two stray quotes make one cell of all the rows between them, and that is valid CSV."""
    for place, column in enumerate(cells.columns):
        long_cells = column.filter(pc.match_substring(column, "\n"))[:100].to_pylist()
        before, after = delimiter * place, delimiter * (cells.num_columns - 1 - place)
        as_rows = [
            cell
            for cell in long_cells
            if _is_even([line.split(delimiter) for line in (before + cell + after).split("\n")])
            and delimiter in cell
        ]
        if 2 * len(as_rows) > len(long_cells):
            start = text.find(b'"' + as_rows[0].replace('"', '""').encode())
            line = text.count(b"\n", 0, start) + 1
            raise InputError(
                f"{source}, line {line}: a quote opens a cell that runs on over lines which look "
                "like rows. If they are rows, use --quotes none; if not, --quotes double."
            )


def _is_even(rows: Rows) -> bool:
    """Whether the rows that are not blank have one width."""
    return len({len(row) for row in rows if any(row)}) == 1


def _database() -> duckdb.DuckDBPyConnection:
    """It downloads nothing, writes no file and prints nothing."""
    database = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    return database.execute("SET enable_progress_bar = false")

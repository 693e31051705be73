"""Delimited text and Parquet files, opened as tables whose columns are not yet named."""

import csv
import glob
import io
import itertools
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.io.common import get_handle

from recbole_ggcf.errors import InputError
from recbole_ggcf.limits import require_rows

_HEAD_LINES = 200
_DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    ImportError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


class Head(NamedTuple):
    """All that shows which column is which."""

    source: str
    lines: list[list[str]]  # The cells of the first lines.
    is_header: bool  # Whether the first line is known to hold names.


class ParquetTable:
    def __init__(self, path: Path) -> None:
        self._file = pq.ParquetFile(path)
        self.head = Head(str(path), [self._file.schema_arrow.names], is_header=True)
        require_rows(self._file.metadata.num_rows, path)

    def read(self, skip: int, width: int, places: Mapping[str, int]) -> pa.Table:
        names = [self.head.lines[0][place] for place in places.values()]
        return self._file.read(names).select(names).rename_columns(list(places))


class TextTable:
    """Read by DuckDB, which also finds the delimiter."""

    def __init__(self, path: Path, utf8_copy: Path, delimiter: str | None) -> None:
        self.path, self._copy = path, utf8_copy
        with utf8_copy.open(encoding="utf-8") as file:
            lines = list(itertools.islice(file, _HEAD_LINES))
        if not any(line.strip() for line in lines):
            raise InputError(f"{path} is empty.")
        # In RecBole's atomic files, a quote is a character like any other.
        self._quote = "" if re.match(r"\s*\w+:(token|float)", "".join(lines)) else '"'
        self._delimiter = delimiter or self._sniff(lines)
        self.head = Head(str(path), [self._cells(line) for line in lines], is_header=False)

    def read(self, skip: int, width: int, places: Mapping[str, int]) -> pa.Table:
        """The cells at `places` as text, after `skip` lines. Each line must have `width` cells."""
        chosen = ", ".join(f"c{place}" for place in places.values())
        table = self._query(
            f"SELECT {chosen} FROM read_csv($1, auto_detect = false, header = false, "
            "delim = $2, quote = $3, escape = $3, skip = $4, columns = $5)",
            self._copy,
            self._delimiter,
            self._quote,
            skip,
            {f"c{place}": "VARCHAR" for place in range(width)},
        )
        return table.rename_columns(list(places))

    def _sniff(self, lines: list[str]) -> str:
        # Without quoted text, which may hold anything, and which the last line may cut short.
        text = re.sub(r'"[^"]*("|\Z)', "text", "".join(lines)) if self._quote else "".join(lines)
        filled = [line for line in text.split("\n") if line.strip()]
        if all("::" in line for line in filled):  # MovieLens's, which DuckDB does not try.
            return "::"
        sample = self._copy.with_name("sample")
        sample.write_text("\n".join(filled), encoding="utf-8")
        found = self._query(
            "SELECT Delimiter FROM sniff_csv($1, null_padding = true, ignore_errors = true, "
            "all_varchar = true, header = false, comment = '', quote = '', escape = '')",
            sample,
        )
        delimiter: str = found[0][0].as_py()
        padded = all(line.count(delimiter) == line.count(delimiter + " ") for line in filled)
        return delimiter + " " if padded else delimiter

    def _cells(self, line: str) -> list[str]:
        line = line[: csv.field_size_limit()].replace(self._delimiter, "\x1f").replace("\0", "")
        return next(csv.reader([line], delimiter="\x1f", quotechar=self._quote or None))

    def _query(self, sql: str, file: Path, *parameters: object) -> pa.Table:
        options = {"autoinstall_known_extensions": "false", "temp_directory": str(file.parent)}
        try:
            with duckdb.connect(config=dict(options)) as database:
                database.execute("SET enable_progress_bar = false")
                rows = database.sql(sql, params=[glob.escape(str(file)), *parameters])
                return rows.to_arrow_table()
        except duckdb.InvalidInputException as error:
            found = re.search(r"Line: (\d+)\n.*?([^\n]+)\s+Possible ", str(error), re.DOTALL)
            if found:
                raise InputError(f"{self.path}, line {found[1]}: {found[2]}") from None
            raise InputError(f"{self.path} is not a table of delimited text.") from None


Table = ParquetTable | TextTable


@contextmanager
def open_table(path: Path, encoding: str | None, delimiter: str | None) -> Iterator[Table]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() in (".xls", ".xlsx", ".ods"):
        raise InputError(f"{path} is a spreadsheet. Save it as CSV first.")
    if {".parquet", ".pq"} & {suffix.lower() for suffix in path.suffixes}:
        try:
            yield ParquetTable(path)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "table")
        with copy.open("w", encoding="utf-8", newline="") as file:
            file.writelines(_decoded(path, encoding or "utf-8"))
        yield TextTable(path, copy, delimiter)


def _decoded(path: Path, encoding: str) -> Iterator[str]:
    """The text of a file, decompressed, with plain line ends, empty blank lines and no BOM."""
    rows = size = 0
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as file:
            text = io.TextIOWrapper(file.handle, encoding)
            while chunk := text.read(1 << 22) + text.readline(1 << 22):
                lines = "\n" + (chunk if size else chunk.removeprefix("\ufeff"))
                yield re.sub(r"\n +(?=\n|\Z)", "\n", lines)[1:]
                rows, size = rows + chunk.count("\n"), size + len(chunk)
                require_rows(rows, path, size)
    except InputError:
        raise
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text. Name its encoding, "
            "such as --encoding cp1252, --encoding latin-1 or --encoding utf-16."
        ) from None
    except _DAMAGED as error:
        raise InputError(f"{path} cannot be read: {error}") from None

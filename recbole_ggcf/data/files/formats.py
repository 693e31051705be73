"""A path, opened as a table. A new format is a function here, and its endings in `_READERS`."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq
import scipy.sparse as sp
from python_calamine import CalamineError

from recbole_ggcf.data.files import text
from recbole_ggcf.data.files.columns import HOW, missing_role
from recbole_ggcf.data.files.grid import HEAD_ROWS, as_table, find_top
from recbole_ggcf.data.files.memory import from_matrix
from recbole_ggcf.data.files.table import Options, Table
from recbole_ggcf.data.limits import require_rows
from recbole_ggcf.errors import InputError

_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# What our libraries raise for a file that is cut short, or is not what its name says.
_UNREADABLE = (
    *(OSError, EOFError, ValueError, KeyError, RuntimeError, zlib.error, lzma.LZMAError),
    *(zipfile.BadZipFile, pa.ArrowException, duckdb.Error, CalamineError),
)


@contextmanager
def open_table(path: Path, options: Options) -> Iterator[Table]:
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    try:
        with ExitStack() as files:
            if path.is_dir():
                yield _read_parquet_folder(path)
            else:
                file, name = _unpacked(path, files)
                read = _READERS.get(name.suffix.lower()) or _TEXT_READERS[options.format]
                yield read(file, str(path), options)
    except InputError, MemoryError:
        raise
    except _UNREADABLE as error:
        cause = re.sub(r' in file "DUCKDB[^"]*"|\n.*', "", str(error))
        raise InputError(f"{path} cannot be read: {cause}") from None


def _unpacked(path: Path, files: ExitStack) -> tuple[IO[bytes], PurePath]:
    """The file itself or the one packed in it, and the name that tells its format."""
    ending, inner = path.suffix.lower(), PurePath(path.stem)
    file = files.enter_context(path.open("rb"))
    if ending in _COMPRESSED:
        return files.enter_context(_COMPRESSED[ending](file)), inner
    if ending != ".zip":
        return file, path
    archive = files.enter_context(zipfile.ZipFile(file))
    names = [x for x in archive.namelist() if x[-1] != "/" and PurePath(x).name[0] != "."]
    if len(names) != 1:  # Hidden files, such as those that macOS adds, do not count.
        raise InputError(f"{path} must hold one file, not: {', '.join(names)[:300]}. Unpack it.")
    return files.enter_context(archive.open(names[0])), PurePath(names[0])


def _read_atomic(file: IO[bytes], source: str, options: Options) -> Table:
    """In RecBole's files, a quote is a character like any other."""
    return text.read_delimited(file, source, options._replace(quotes=options.quotes or "none"))


def _read_parquet(file: IO[bytes], source: str, options: Options) -> Table:
    parquet = pq.ParquetFile(file)
    require_rows(parquet.metadata.num_rows, source)
    names = parquet.schema_arrow.names
    return Table(source, names, lambda place: parquet.read([names[place]])[0])


def _read_parquet_folder(path: Path) -> Table:
    parts = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive")
    require_rows(parts.count_rows(), path)
    names = parts.schema.names
    return Table(str(path), names, lambda place: parts.to_table([names[place]])[0])


def _read_spreadsheet(file: IO[bytes], source: str, options: Options) -> Table:
    sheets = pd.read_excel(file, None, header=None, dtype=str, na_filter=False, engine="calamine")
    names = [name for name, sheet in sheets.items() if not sheet.empty]
    chosen = [name for name in names if options.sheet in (name, None)]
    if len(chosen) != 1:
        raise InputError(f"The sheets of {source} are: {', '.join(names)}. Name one with --sheet.")
    sheet = sheets[chosen[0]]
    rows = sheet[:HEAD_ROWS].to_numpy().tolist()
    if not (top := find_top(rows, options)):
        fullest = min(rows[:20], key=lambda row: row.count(""))
        raise InputError(f"{missing_role(source, fullest, options)} {HOW}")
    cells = pa.Table.from_pandas(sheet.mask(sheet == "")[top.number :], preserve_index=False)
    return as_table(source, rows, top, cells, options.columns)


def _read_matrix(file: IO[bytes], source: str, options: Options) -> Table:
    return from_matrix(sp.load_npz(file), source)


Reader = Callable[[IO[bytes], str, Options], Table]
_READERS: dict[str, Reader] = {
    **dict.fromkeys([".inter", ".item"], _read_atomic),
    ".npz": _read_matrix,
    **dict.fromkeys([".parquet", ".pq"], _read_parquet),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], text.read_json),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _read_spreadsheet),
}
# For any other ending, by the `format` setting.
_TEXT_READERS: dict[str | None, Reader] = {
    None: text.read_delimited,
    "lists": text.read_lists,
    "jsonl": text.read_json,
}

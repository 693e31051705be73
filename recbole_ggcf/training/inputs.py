"""Tables in memory become files in the output folder, and are read and resumed like any other."""

import io
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from recbole.config import Config

from recbole_ggcf.data.files.interactions import as_parquet
from recbole_ggcf.data.files.memory import from_memory, is_in_memory
from recbole_ggcf.data.files.table import Table
from recbole_ggcf.data.reading import file_options, wanted_fields

Settings = dict[str, Any]

COPIES = {
    "data_file": "dataframe.parquet",
    "valid_file": "dataframe.valid.parquet",
    "test_file": "dataframe.test.parquet",
    "item_file": "dataframe.items.parquet",
}


def set_tables_aside(dataset: Any, given: Settings) -> tuple[dict[str, Table], Settings]:
    """The tables by the names of their files, and the settings with those names in their places."""
    tables, settings = {}, given | {"dataset": dataset}
    for setting, name in COPIES.items():
        key = "dataset" if setting == "data_file" else setting
        if is_in_memory(settings.get(key)):
            tables[name], settings[key] = from_memory(settings[key]), name
    return tables, settings


def as_files(tables: dict[str, Table], config: Config) -> dict[str, bytes]:
    fields, options = wanted_fields(config), file_options(config)
    return {
        name: _whole(table) if name == COPIES["item_file"] else as_parquet(table, fields, options)
        for name, table in tables.items()
    }


def _whole(table: Table) -> bytes:
    columns = [table.column(place) for place in range(len(table.names))]
    pq.write_table(pa.table(columns, table.names), file := io.BytesIO())
    return file.getvalue()


def use_copies(config: Config, folder: Path) -> None:
    """Wherever the folder is now."""
    for key, name in COPIES.items():
        if (folder / name).exists():
            config[key] = str((folder / name).absolute())


@contextmanager
def copies_in_scratch(config: Config, copies: Mapping[str, bytes]) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in copies.items():
            Path(scratch, name).write_bytes(content)
        use_copies(config, Path(scratch))
        yield

"""A user's table of items, as text."""

import logging
from pathlib import Path

import pandas as pd

from recbole_ggcf.data.files import columns
from recbole_ggcf.data.files.cells import as_ids
from recbole_ggcf.data.files.formats import open_table
from recbole_ggcf.data.files.table import Options, Table
from recbole_ggcf.errors import InputError
from recbole_ggcf.serving.item_text import ItemTable, cell_text

logger = logging.getLogger(__name__)

_TITLE_NAMES = "title", "name", "description"  # A header may also end in one.
_HOW = (
    "Name them by header, as in --item_columns item=code,title=label, "
    "or list the file's columns in order, as in --item_columns item,title,genres."
)


def read_items(path: Path, options: Options) -> ItemTable:
    """`options.columns` are those of `--item_columns`."""
    try:
        with open_table(path, options) as table:
            return _read(table, options)
    except InputError as error:
        message = str(error).replace(columns.HOW, _HOW).replace("--columns", "--item_columns")
        raise InputError(message) from None


def _read(table: Table, options: Options) -> ItemTable:
    names = [name.strip() for name in columns.in_order(options.columns) or table.names]
    found = columns.item_id_places(names, options)
    if len(found) != 1 or table.rows_above or len(names) > len(table.names):
        raise InputError(f"Cannot tell the columns of {table.source}, or its id. {_HOW}")
    ids = as_ids(table.column(found[0]), f"The {names[found[0]]} column of {table.source}")
    texts = pd.DataFrame(
        {
            name: list(map(cell_text, table.column(place).to_pylist()))
            for place, name in enumerate(names)
            if place != found[0] and columns.plain(name)
        },
        index=pd.Index(ids, dtype=object, name=names[found[0]]),
    )
    if texts.columns.empty:
        raise InputError(f"{table.source} has only ids, and no title or other text.")
    title = _title_column(texts, table.source, options)
    logger.info("Columns of %s: item = %s, title = %s", table.source, texts.index.name, title)
    return ItemTable.of(texts[texts.index.notna()], title, table.source)


def _title_column(texts: pd.DataFrame, source: str, options: Options) -> str:
    """The one that is named so, or else the one that says most."""
    plain = {name: columns.plain(name) for name in texts}
    if chosen := columns.chosen_headers(options.columns, columns.ITEM_ROLES).get("title"):
        found = [name for name in texts if plain[name] == columns.plain(chosen)]
        if not found:
            raise InputError(f"{source} has no {chosen} column among: {', '.join(texts)[:300]}.")
        return found[0]
    for usual in _TITLE_NAMES:
        if found := [name for name in texts if plain[name] == usual]:
            return found[0]
    named = [name for name in texts if plain[name].endswith(_TITLE_NAMES)]
    return max(named or texts, key=lambda x: sum(map(str.isalpha, "".join(texts[x].unique()))))

"""What a table says of items, and the vectors that this suggests."""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from recbole_ggcf.errors import InputError
from recbole_ggcf.serving.ids import as_text


class ItemTable(NamedTuple):
    texts: pd.DataFrame  # By id. An empty cell is "".
    title_column: str

    @classmethod
    def of(cls, texts: pd.DataFrame, title_column: str, source: str) -> ItemTable:
        for id_ in texts.index[texts.index.duplicated()][:1]:
            raise InputError(f"In {source}, the id {id_!r} is repeated. An item may have one row.")
        return cls(texts, title_column)

    def titles(self) -> dict[str, str]:
        return dict(self.texts.get(self.title_column, pd.Series()).items())

    def terms(self) -> Iterator[list[str]]:
        """For each row. A cell gives its words, and as a category also its whole text."""
        of_cell, names = functools.cache(_terms_of_cell), list(self.texts)
        for row in self.texts.to_numpy():
            yield [term for cell in zip(names, row, strict=True) for term in of_cell(*cell)]


class TextModel(NamedTuple):
    """A linear map from the counts of an item's terms to its vector, with the prior as a sum."""

    id_column: str
    title_column: str
    columns: list[str]
    terms: list[str]
    weights: np.ndarray  # A row for each term, and then the vector of an item that has none.
    taste_length: float  # The mean among trained items. A regression alone would fall short of it.
    share: float = 0.0  # Of the places in top-10 lists, that new items are to get.
    lift: float = 0.0  # What is added to their prior to that end.

    def table_of(self, table: Any) -> ItemTable:
        """From what makes a DataFrame, with the item file's names or `item` and `title`."""
        try:
            frame = pd.DataFrame(table.to_pandas() if hasattr(table, "to_pandas") else table)
        except ValueError, TypeError:
            raise InputError(f"add_items takes a table, not a {type(table).__name__}.") from None
        frame = frame.reset_index(drop=not any(frame.index.names))
        usual = {"item": self.id_column, "title": self.title_column}
        frame = frame.rename(columns={k: x for k, x in usual.items() if x not in frame})
        if self.id_column not in frame or not (known := [x for x in self.columns if x in frame]):
            raise InputError(
                f"New items need the column {self.id_column}, and one or more of: "
                f"{', '.join(self.columns)}."
            )
        texts = frame.astype(object).map(cell_text).set_index(self.id_column)[known]
        if "" in texts.index:
            raise InputError(f"A new item has nothing in its {self.id_column} column.")
        return ItemTable.of(texts, self.title_column, "the table")

    def vectors(self, table: ItemTable, taste_columns: int) -> np.ndarray:
        place_of = {term: place for place, term in enumerate(self.terms)}
        vectors = np.tile(self.weights[-1], (len(table.texts), 1))
        for vector, terms in zip(vectors, table.terms(), strict=True):
            if counts := Counter(place_of[term] for term in terms if term in place_of):
                values = np.array(list(counts.values()))
                vector += values / np.linalg.norm(values) @ self.weights[list(counts)]
                taste = vector[:taste_columns]
                taste *= self.taste_length / (np.linalg.norm(taste) or 1)
        return vectors


def cell_text(cell: Any) -> str:
    """A whole number is the same text whether or not a gap in its column made it a float."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | np.ndarray):
        return "|".join(map(cell_text, cell))
    if pd.isna(cell):
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else as_text(cell)


def _terms_of_cell(column: str, cell: str) -> list[str]:
    words = re.findall(r"\w+", cell.casefold())
    whole = [" ".join(words)] if len(words) > 1 else []
    return [f"{column}: {term}" for term in words + whole]

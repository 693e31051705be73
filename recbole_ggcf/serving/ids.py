"""The user's own ids, and their rows in the model."""

import uuid
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from recbole_ggcf.errors import InputError
from recbole_ggcf.output.spreadsheets import unmarked

Ids = Any  # One id or many: text, numbers or UUIDs, alone or in a list, an array or a tensor.


class Numbering:
    def __init__(self, kind: str, ids: list[str], is_usable: np.ndarray) -> None:
        self.kind, self.ids, self.usable = kind, np.array(ids, object), np.flatnonzero(is_usable)
        self._rows, self._is_usable = {id_: row for row, id_ in enumerate(ids)}, is_usable

    def rows(self, ids: Ids) -> np.ndarray:
        """Unknown and untrained ids are refused by name."""
        ids = _as_list(ids)
        rows = np.array([self._row(id_) for id_ in ids], dtype=int)
        self._refuse(ids, rows < 0, "does not know")
        self._refuse(ids, ~self._is_usable[rows], "was not trained on any row for")
        return rows

    def _row(self, id_: Any) -> int:
        return next((self._rows[text] for text in _spellings(id_) if text in self._rows), -1)

    def _refuse(self, ids: list[Any], is_bad: np.ndarray, problem: str) -> None:
        if len(places := np.flatnonzero(is_bad)):
            more = f", nor {len(places) - 10:,} more" if len(places) > 10 else ""
            named = ", ".join(repr(str(ids[place])) for place in places[:10])
            raise InputError(f"The model {problem} the {self.kind} {named}{more}.")


def _as_list(ids: Ids) -> list[Any]:
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    many = ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]
    return [id_.tolist() if hasattr(id_, "tolist") else id_ for id_ in many]


def _spellings(id_: Any) -> Iterator[str]:
    """The texts that reading a table could have made of this value, or that we printed for it."""
    yield id_.decode(errors="replace") if isinstance(id_, bytes) else str(id_)
    if isinstance(id_, float) and id_.is_integer():
        yield str(int(id_))
    if isinstance(id_, bytes) and len(id_) == 16:
        yield str(uuid.UUID(bytes=id_))
    if isinstance(id_, str):
        yield unmarked(id_)

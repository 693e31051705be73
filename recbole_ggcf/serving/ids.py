"""The user's own ids, and their rows in the model."""

import logging
import uuid
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from recbole_ggcf.errors import InputError
from recbole_ggcf.output.spreadsheets import unmarked

logger = logging.getLogger(__name__)

Ids = Any  # One id or many: text, numbers or UUIDs, alone or in a list, an array or a tensor.


class Numbering:
    def __init__(self, kind: str, ids: list[str], all_ids: Sequence[str] = ()) -> None:
        """Those of `all_ids` that are not among `ids` were in the data, but not trained on."""
        self.kind, self.ids, self._all_ids = kind, np.array(ids, dtype=object), all_ids
        self._rows = {id_: row for row, id_ in enumerate(ids)}

    def rows(self, ids: Ids, strict: bool) -> np.ndarray:
        """Unknown ids are refused by name if `strict`, and otherwise get -1."""
        ids = as_list(ids)
        rows = np.array([self._row(id_) for id_ in ids], dtype=int)
        unknown = [as_text(ids[place]) for place in np.flatnonzero(rows < 0)]
        if unknown and strict:
            is_untrained = set(unknown) <= set(self._all_ids)
            problem = "was not trained on any row for" if is_untrained else "does not know"
            more = f", nor {len(unknown) - 10:,} more" if len(unknown) > 10 else ""
            named = ", ".join(map(repr, unknown[:10]))
            raise InputError(f"The model {problem} the {self.kind} {named}{more}.")
        if unknown:
            logger.info("Unknown %ss: %d, such as %r.", self.kind, len(unknown), unknown[0])
        return rows

    def known_rows(self, ids: Ids, strict: bool = False) -> np.ndarray:
        return (rows := self.rows(ids, strict))[rows >= 0]

    def _row(self, id_: Any) -> int:
        if isinstance(id_, str) and id_ in self._rows:
            return self._rows[id_]
        return next((self._rows[text] for text in _spellings(id_) if text in self._rows), -1)


def as_text(id_: Any) -> str:
    return id_.decode(errors="replace") if isinstance(id_, bytes) else str(id_)


def as_list(ids: Ids) -> list[Any]:
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    many = ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]
    return [id_.tolist() if hasattr(id_, "tolist") else id_ for id_ in many]


def _spellings(id_: Any) -> Iterator[str]:
    """The texts that reading a table could have made of this value, or that we printed for it."""
    yield as_text(id_)
    if isinstance(id_, float) and id_.is_integer():
        yield str(int(id_))
    if isinstance(id_, bytes) and len(id_) == 16:
        yield str(uuid.UUID(bytes=id_))
    if isinstance(id_, str):
        yield unmarked(id_)

"""Questions to a saved model, in the user's own ids."""

import logging
import numbers
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recbole_ggcf.errors import InputError
from recbole_ggcf.ops.variants import VARIANTS
from recbole_ggcf.serving.export import export_vectors
from recbole_ggcf.serving.format import MODEL_FILE, SavedModel
from recbole_ggcf.serving.ids import Ids, Numbering
from recbole_ggcf.serving.ranking import rank

if TYPE_CHECKING:
    from recbole_ggcf.serving.new_user import NewUsers

logger = logging.getLogger(__name__)

NEW_USER = "new"


def load(path: str | os.PathLike[str]) -> "Recommender":
    """Open the model in a run's folder, or the model file itself."""
    path = Path(path)
    file = path / MODEL_FILE if path.is_dir() else path
    if file.is_file():
        return Recommender(SavedModel.read(file))
    if (path / "best.pth").exists():
        raise InputError(f"{path} has no {MODEL_FILE}: only GGCF models can be served.")
    raise InputError(f"There is no saved model at {path}.")


class Recommender:
    """A trained GGCF. The score of a pair is the inner product of their vectors.

    An item that was not trained on is left out. Such a user is answered from their items.
    """

    def __init__(self, saved: SavedModel) -> None:
        self._saved, self.settings = saved, saved.settings
        can_be_answered = saved.is_trained_user
        if saved.settings["n_layers"]:
            can_be_answered = saved.has_any(saved.is_trained_item[saved.seen_items])
        self._users = Numbering("user", saved.users, can_be_answered)
        self._items = Numbering("item", saved.items, saved.is_trained_item)
        self.users, self.items = (x.ids[x.usable].tolist() for x in (self._users, self._items))
        self.item_vectors = saved.item_vectors[self._items.usable]

    @cached_property
    def user_vectors(self) -> np.ndarray:
        return self._vectors_of(self._users.usable)

    def recommend(
        self, users: Ids | None = None, k: int = 10, candidates: Ids | None = None
    ) -> pd.DataFrame:
        """The best k unseen items for some or all users: columns user, item, rank, score."""
        return _joined(self.recommend_in_batches(users, k, candidates))

    def recommend_in_batches(
        self, users: Ids | None = None, k: int = 10, candidates: Ids | None = None
    ) -> Iterator[pd.DataFrame]:
        """The rows of `recommend`, for more users than fit in memory at once."""
        rows = self._users.usable if users is None else self._users.rows(users)
        names, seen = self._users.ids[rows], [self._saved.seen_by(row) for row in rows.tolist()]
        return self._rank(names, self._vectors_of(rows), self.item_vectors, seen, k, candidates)

    def recommend_for(
        self, history: Ids, k: int = 10, candidates: Ids | None = None
    ) -> pd.DataFrame:
        """The same for a user who was not in the training data, and has had these items."""
        items = np.unique(self._items.rows(history))
        if not len(items):
            raise InputError("A history needs at least one item.")
        vector, name = self._new_users.vector(items), np.array([NEW_USER], dtype=object)
        return _joined(self._rank(name, vector, self.item_vectors, [items], k, candidates))

    def similar_items(self, items: Ids, k: int = 10, candidates: Ids | None = None) -> pd.DataFrame:
        """The k other items with the largest cosine: columns item, similar, rank, score."""
        rows, unit = self._items.rows(items), self._directions
        queries = unit[self._items.usable.searchsorted(rows)]
        batches = self._rank(
            self._items.ids[rows], queries, unit, list(rows[:, None]), k, candidates
        )
        return _joined(batches).rename(columns={"user": "item", "item": "similar"})

    def export(self, path: str | os.PathLike[str], exact_ids: bool = False) -> None:
        """Write the ids and vectors as .npz, .parquet or .csv."""
        export_vectors(self, Path(path), exact_ids)

    def _vectors_of(self, users: np.ndarray) -> np.ndarray:
        saved = self._saved
        vectors = saved.user_vectors[users]
        for place in np.flatnonzero(~saved.is_trained_user[users]):
            items = saved.seen_by(users[place])
            vectors[place] = self._new_users.vector(items[saved.is_trained_item[items]])
        return vectors

    def _rank(
        self,
        names: np.ndarray,
        queries: np.ndarray,
        vectors: np.ndarray,
        exclude: list[np.ndarray],
        k: int,
        candidates: Ids | None,
    ) -> Iterator[pd.DataFrame]:
        if not isinstance(k, numbers.Integral) or k < 1:
            raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
        allowed = self._items.usable
        if candidates is not None:
            allowed = np.unique(self._items.rows(candidates))
            vectors = vectors[self._items.usable.searchsorted(allowed)]
        column_of = np.full(len(self._items.ids), -1)
        column_of[allowed] = np.arange(len(allowed))

        def excluded(batch: slice) -> tuple[np.ndarray, np.ndarray]:
            lists = exclude[batch]
            rows = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
            columns = column_of[np.concatenate([np.empty(0, int), *lists])]
            return rows[columns >= 0], columns[columns >= 0]

        def batches() -> Iterator[pd.DataFrame]:
            is_answered = np.zeros(len(names), dtype=bool)
            for rows, columns, ranks, scores in rank(queries, vectors, int(k), excluded):
                items, is_answered[rows] = self._items.ids[allowed[columns]], True
                yield pd.DataFrame(
                    {"user": names[rows], "item": items, "rank": ranks, "score": scores}
                )
            if len(left := names[~is_answered]):
                logger.warning("No unseen item is left for %d, such as %r.", len(left), left[0])

        return batches()

    @cached_property
    def _directions(self) -> np.ndarray:
        spaces = 2 if VARIANTS[self.settings["variant"]].mixes else 1
        vectors = self.item_vectors[:, : spaces * self.settings["embedding_size"]]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-20)

    @cached_property
    def _new_users(self) -> "NewUsers":
        from recbole_ggcf.serving.new_user import NewUsers  # Only this needs torch.

        return NewUsers(self._saved)


def _joined(batches: Iterable[pd.DataFrame]) -> pd.DataFrame:
    first, *rest = batches
    return pd.concat([first, *rest], ignore_index=True) if rest else first

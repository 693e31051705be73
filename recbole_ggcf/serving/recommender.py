"""Questions to a saved model, in the user's own ids."""

import numbers
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from recbole_ggcf.errors import InputError
from recbole_ggcf.serving.export import export_vectors
from recbole_ggcf.serving.format import MODEL_FILE, SavedModel
from recbole_ggcf.serving.ranking import rank
from recbole_ggcf.variants import VARIANTS

if TYPE_CHECKING:
    from recbole_ggcf.serving.new_user import NewUsers

Ids = Iterable[str | int] | str | int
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
    """A trained GGCF. The score of a pair is the inner product of their vectors."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved, self.settings = saved, saved.settings
        self.user_vectors, self.item_vectors = saved.user_vectors, saved.item_vectors
        self.users, self.items = saved.users, saved.items
        self._users, self._items = _Numbering("user", self.users), _Numbering("item", self.items)

    def recommend(
        self, users: Ids | None = None, k: int = 10, candidates: Ids | None = None
    ) -> pd.DataFrame:
        """The best k unseen items for some or all users: columns user, item, rank, score."""
        return _joined(self.recommend_in_batches(users, k, candidates))

    def recommend_in_batches(
        self, users: Ids | None = None, k: int = 10, candidates: Ids | None = None
    ) -> Iterator[pd.DataFrame]:
        """The rows of `recommend`, for more users than fit in memory at once."""
        rows = np.arange(len(self.users)) if users is None else self._users.numbers(users)
        offsets, seen = self._saved.seen_offsets, self._saved.seen_items
        exclude = [
            seen[start:end] for start, end in zip(offsets[rows], offsets[rows + 1], strict=True)
        ]
        names = self._users.ids[rows]
        return self._rank(names, self.user_vectors[rows], self.item_vectors, exclude, k, candidates)

    def recommend_for(
        self, history: Ids, k: int = 10, candidates: Ids | None = None
    ) -> pd.DataFrame:
        """The same for a user who was not in the training data, and has had these items."""
        items = np.unique(self._items.numbers(history))
        if not len(items):
            raise InputError("A history needs at least one item.")
        vector, name = self._new_users.vector(items), np.array([NEW_USER], dtype=object)
        return _joined(self._rank(name, vector, self.item_vectors, [items], k, candidates))

    def similar_items(self, items: Ids, k: int = 10, candidates: Ids | None = None) -> pd.DataFrame:
        """The k other items with the largest cosine: columns item, similar, rank, score."""
        rows, unit = self._items.numbers(items), self._directions
        batches = self._rank(
            self._items.ids[rows], unit[rows], unit, list(rows[:, None]), k, candidates
        )
        return _joined(batches).rename(columns={"user": "item", "item": "similar"})

    def export(self, path: str | os.PathLike[str]) -> None:
        """Write the ids and vectors as .npz, .parquet or .csv."""
        export_vectors(self._saved, Path(path))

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
        ids, column_of = self._items.ids, np.arange(len(vectors))
        if candidates is not None:
            allowed = np.unique(self._items.numbers(candidates))
            ids, vectors = ids[allowed], vectors[allowed]
            column_of[:], column_of[allowed] = -1, np.arange(len(allowed))

        def excluded(batch: slice) -> tuple[np.ndarray, np.ndarray]:
            lists = exclude[batch]
            rows = np.repeat(np.arange(len(lists)), [len(items) for items in lists])
            columns = column_of[np.concatenate([np.empty(0, int), *lists])]
            return rows[columns >= 0], columns[columns >= 0]

        return (
            pd.DataFrame({"user": names[rows], "item": ids[items], "rank": ranks, "score": scores})
            for rows, items, ranks, scores in rank(queries, vectors, int(k), excluded)
        )

    @cached_property
    def _directions(self) -> np.ndarray:
        spaces = 2 if VARIANTS[self.settings["variant"]].mixes else 1
        vectors = self.item_vectors[:, : spaces * self.settings["embedding_size"]]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-20)

    @cached_property
    def _new_users(self) -> "NewUsers":
        from recbole_ggcf.serving.new_user import NewUsers  # Only this needs torch.

        return NewUsers(self._saved)


class _Numbering:
    def __init__(self, kind: str, ids: list[str]) -> None:
        self.kind, self.ids = kind, np.array(ids, dtype=object)
        self._numbers = {id_: number for number, id_ in enumerate(ids)}

    def numbers(self, ids: Ids) -> np.ndarray:
        many = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
        texts = [str(id_) for id_ in many]
        if unknown := [text for text in texts if text not in self._numbers]:
            more = f", nor {len(unknown) - 10:,} more" if len(unknown) > 10 else ""
            named = ", ".join(map(repr, unknown[:10]))
            raise InputError(f"The model does not know the {self.kind} {named}{more}.")
        return np.array([self._numbers[text] for text in texts], dtype=int)


def _joined(batches: Iterable[pd.DataFrame]) -> pd.DataFrame:
    first, *rest = batches
    return pd.concat([first, *rest], ignore_index=True) if rest else first

"""Questions to a saved model, in the user's own ids."""

import logging
import numbers
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recbole_ggcf.errors import InputError
from recbole_ggcf.serving.export import export_vectors
from recbole_ggcf.serving.format import MODEL_FILE, SavedModel
from recbole_ggcf.serving.ids import Ids, Numbering, as_list, as_text
from recbole_ggcf.serving.new_items import with_items, with_their_share
from recbole_ggcf.serving.new_user import unit
from recbole_ggcf.serving.queries import NO_ITEMS, Queries, Visitor
from recbole_ggcf.serving.ranking import Score, batches, best_columns

logger = logging.getLogger(__name__)

NEW_USER = "new"
UNKNOWN = "error", "skip", "popular"
Columns = dict[str, np.ndarray]


def load(path: str | os.PathLike[str]) -> Recommender:
    """Open the model in a run's folder, or the model file itself."""
    return Recommender(SavedModel.find(Path(path)))


class Recommender:
    """A trained model, which may serve many threads at once.

    `users` and `items` are those that have a vector. Their score is their vectors' product.
    """

    def __init__(self, saved: SavedModel) -> None:
        self._saved, self.settings, self._queries = saved, saved.settings, Queries(saved)
        self.users = [saved.users[row] for row in np.flatnonzero(saved.is_trained_user).tolist()]
        self.items = [saved.items[row] for row in self._queries.served.tolist()]
        self._users = Numbering("user", saved.users)
        self._items = Numbering("item", self.items, all_ids=saved.items)

    @cached_property
    def user_vectors(self) -> np.ndarray:
        return self._saved.user_vectors[self._saved.is_trained_user]

    @cached_property
    def item_vectors(self) -> np.ndarray:
        return self._saved.item_vectors[self._queries.served]

    def recommend(
        self,
        users: Ids = None,
        k: int = 10,
        candidates: Ids = None,
        exclude: Ids = None,
        include_seen: bool = False,
        unknown: str = "error",
        popularity: float = 0.0,
        explain: bool = False,
    ) -> pd.DataFrame:
        """The best k items for some or all users: columns user, item, rank, score."""
        rules = k, candidates, exclude, include_seen, unknown, popularity, explain
        return _joined(self.recommend_in_batches(users, *rules))

    def recommend_in_batches(
        self,
        users: Ids = None,
        k: int = 10,
        candidates: Ids = None,
        exclude: Ids = None,
        include_seen: bool = False,
        unknown: str = "error",
        popularity: float = 0.0,
        explain: bool = False,
    ) -> Iterator[pd.DataFrame]:
        """The rows of `recommend`, for more users than fit in memory at once."""
        visitors = self._visitors(self._saved.users if users is None else users, unknown)
        kept = [x for x in visitors if x.row >= 0 or unknown == "popular"]
        return self._lists(kept, k, candidates, exclude, include_seen, popularity, explain)

    def recommend_for(
        self,
        history: Ids,
        k: int = 10,
        candidates: Ids = None,
        user: Ids = None,
        exclude: Ids = None,
        include_seen: bool = False,
        unknown: str = "error",
        popularity: float = 0.0,
        explain: bool = False,
    ) -> pd.DataFrame:
        """The same for someone who has had these items: a new user, or `user` since training.

        A history may be empty. A DataFrame with `user` and `item` is many new users at once.
        """
        if isinstance(history, pd.DataFrame):
            if user is not None or not {"user", "item"} <= set(history):
                raise InputError("Many histories need the columns user and item, and no `user=`.")
            groups = history.groupby("user", sort=False, observed=True)["item"]
            asked = [(Visitor(as_text(name)), items.dropna()) for name, items in groups]
        else:
            visitors = [Visitor(NEW_USER)] if user is None else self._visitors(user, unknown)
            if len(visitors) != 1:
                raise InputError("A history belongs to one user.")
            asked = [(visitors[0], [] if history is None else history)]
        strict = _is_strict(unknown)
        visitors = [x._replace(clicks=self._items.known_rows(ids, strict)) for x, ids in asked]
        rules = k, candidates, exclude, include_seen, popularity, explain
        return _joined(self._lists(visitors, *rules))

    def similar_items(
        self, items: Ids, k: int = 10, candidates: Ids = None, exclude: Ids = None
    ) -> pd.DataFrame:
        """The k other items with the largest cosine: columns item, similar, rank, score."""
        rows, vectors = self._items.rows(items, strict=True), self._queries.directions

        def ask(batch: slice) -> tuple[Score, list[np.ndarray]]:
            return lambda others: unit(vectors[rows[batch]]) @ others.T, list(rows[batch, None])

        tables = self._rank(
            self._items.ids[rows], ask, vectors, k, self._allowed(candidates, exclude)
        )
        return _joined(tables).rename(columns={"user": "item", "item": "similar"})

    def history(self, user: Ids) -> list[str]:
        """The items of a user that passed the filters, oldest first if the run read times."""
        saved, entries = self._saved, self._saved.entries_of(*self._users.rows([user], strict=True))
        return [saved.items[row] for row in saved.seen_items[entries][saved.seen_is_liked[entries]]]

    def add_items(self, table: Any) -> None:
        """Give new items a vector from their text, in place. A trained item gets only its title."""
        if not (text := self._saved.text):
            raise InputError("To place items by their text, train the model with --item_file.")
        saved = with_their_share(with_items(self._saved, text.table_of(table)))
        self.__dict__ = Recommender(saved).__dict__

    def save(self, path: str | os.PathLike[str]) -> None:
        """As a new file for `load`, or as `model.safetensors` in a folder that lacks one."""
        file = Path(path, MODEL_FILE) if Path(path).is_dir() else Path(path)
        if file.exists():
            raise InputError(f"{file} exists, and we overwrite nothing.")
        self._saved.write(file)

    def export(self, path: str | os.PathLike[str], exact_ids: bool = False) -> None:
        """Write the ids and vectors as .npz, .parquet or .csv."""
        export_vectors(self, Path(path), exact_ids)

    def _visitors(self, users: Ids, unknown: str) -> list[Visitor]:
        rows = self._users.rows(users := as_list(users), _is_strict(unknown)).tolist()
        pairs = zip(users, rows, strict=True)
        return [
            Visitor(self._saved.users[row] if row >= 0 else as_text(x), row) for x, row in pairs
        ]

    def _lists(
        self,
        visitors: list[Visitor],
        k: int,
        candidates: Ids,
        exclude: Ids,
        include_seen: bool,
        popularity: float,
        explain: bool,
    ) -> Iterator[pd.DataFrame]:
        if not (isinstance(popularity, numbers.Real) and abs(popularity) < 1e6):
            raise InputError(f"popularity must be a number such as -0.5 or 1, not {popularity!r}.")

        def ask(batch: slice) -> tuple[Score, list[np.ndarray]]:
            vectors = self._queries.vectors(visitors[batch])
            vectors[:, -1] += popularity
            seen = [] if include_seen else list(map(self._queries.seen, visitors[batch]))
            return partial(self._queries.scores, vectors), seen

        names = np.array([visitor.name for visitor in visitors], dtype=object)
        allowed, explained = self._allowed(candidates, exclude), visitors if explain else None
        return self._rank(names, ask, self._queries.catalogue, k, allowed, explained)

    def _allowed(self, candidates: Ids, exclude: Ids) -> np.ndarray:
        allowed = np.full(len(self.items), candidates is None)
        if candidates is not None:
            allowed[self._items.known_rows(candidates := as_list(candidates))] = True
            if not allowed.any():
                self._items.rows(candidates, strict=True)
        if exclude is not None:
            allowed[self._items.known_rows(exclude)] = False
        return allowed

    def _rank(
        self,
        names: np.ndarray,
        ask: Callable[[slice], tuple[Score, list[np.ndarray]]],
        vectors: np.ndarray,
        k: int,
        allowed: np.ndarray,
        explained: list[Visitor] | None = None,
    ) -> Iterator[pd.DataFrame]:
        """`ask` gives a batch's way to score, and for each query the items that it must not get."""
        if not isinstance(k, numbers.Integral) or k < 1:
            raise InputError(f"k must be a whole number of at least 1, not {k!r}.")
        is_answered = np.zeros(len(names), dtype=bool)
        for batch in batches(len(names), len(vectors)):
            rows, items, ranks, scores = best_columns(*ask(batch), vectors, int(k), allowed)
            is_answered[batch][rows] = True
            columns = {"user": names[batch][rows], "item": self._items.ids[items]}
            columns |= {"rank": ranks, "score": scores} | self._titled("title", columns["item"])
            if explained is not None:
                columns |= self._reasons(explained[batch], rows, items)
            yield pd.DataFrame(columns)
        if len(left := names[~is_answered]):
            logger.warning("No unseen item is left for %d of them, such as %r.", len(left), left[0])

    def _reasons(self, visitors: list[Visitor], rows: np.ndarray, items: np.ndarray) -> Columns:
        lists = np.split(items, rows.searchsorted(np.arange(1, len(visitors))))
        found = map(self._queries.reasons, visitors, lists, strict=False)  # A batch may be empty.
        reasons = np.concatenate([NO_ITEMS, *found])
        ids = np.where(reasons >= 0, self._items.ids[reasons], "")
        return {"because": ids} | self._titled("because_title", ids)

    def _titled(self, column: str, ids: np.ndarray) -> Columns:
        titles = self._saved.titles
        return {column: np.array([titles.get(x, "") for x in ids], object)} if titles else {}


def _is_strict(unknown: str) -> bool:
    if unknown not in UNKNOWN:
        raise InputError(f"unknown must be {' or '.join(UNKNOWN)}, not {unknown!r}.")
    return unknown == "error"


def _joined(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    first, *rest = tables
    return pd.concat([first, *rest], ignore_index=True) if rest else first

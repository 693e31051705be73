"""From users and histories to the vectors that rank items for them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.serving.new_user import NewUsers, lengths

NO_ITEMS = np.empty(0, dtype=int)
_A_FRESH_CLICK, _ALL_FRESH_CLICKS = 0.1, 0.3  # The least shares of a known user's history.


class Visitor(NamedTuple):
    name: str
    row: int = -1  # In the saved model, if it knows them.
    clicks: np.ndarray = NO_ITEMS  # Beside what the model knows of them, as rows of the catalogue.


class Queries:
    """The catalogue holds trained and new items. Its last column is log(1 + count), as a score."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved
        self.served = np.union1d(np.flatnonzero(saved.item_counts), saved.new_items).astype(int)
        self._counts = saved.item_counts[self.served]
        popularity = (saved.scoring.temperature * np.log1p(self._counts)).astype(np.float32)
        self.catalogue = np.column_stack([saved.item_vectors[self.served], popularity])
        self._place = np.full(len(saved.items), -1)
        self._place[self.served] = np.arange(len(self.served))
        # Weights on the prior and on popularity. A prior with a trend gives the lately popular.
        trend, prior = saved.number("trend_weight"), saved.number("prior_weight")
        on_prior, on_popularity = (1, max(trend - prior, 0)) if trend else (0, 1)
        self._for_a_stranger = -1 if saved.scoring.is_distance else on_prior, on_popularity

    def scores(self, vectors: np.ndarray, items: np.ndarray) -> np.ndarray:
        """For rows of the catalogue. On a distance, popularity is a factor, as the prior is."""
        if not self._saved.scoring.is_distance:
            return vectors @ items.T
        scores = vectors[:, :-1] @ items[:, :-1].T
        if vectors[:, -1].any():
            rarity = self.catalogue[:, -1].max() - items[:, -1]
            scores *= np.exp(np.outer(vectors[:, -1], rarity).clip(-40, 40))
        return scores

    def vectors(self, visitors: Sequence[Visitor]) -> np.ndarray:
        """A trained user has their own, a history gets one, and with neither it is popularity's."""
        saved, rows, histories, weights = self._saved, [], [], []
        vectors = np.zeros((len(visitors), self.catalogue.shape[1]), np.float32)
        for row, (_, user, clicks) in enumerate(visitors):
            is_trained = 0 <= user < len(saved.user_vectors) and saved.is_trained_user[user]
            if is_trained and not len(clicks):
                vectors[row, :-1] = saved.user_vectors[user]
            elif len(history := self.history(visitors[row])):
                rows.append(row)
                histories.append(history)
                weights.append(_weights(np.isin(history, clicks)))
                vectors[row, -1] = saved.scoring.lean / len(history) ** 0.5
            else:
                vectors[row, -2:] = self._for_a_stranger
        if rows:
            vectors[rows, :-1] = self._new_users.vectors(histories, weights)
        return vectors

    def history(self, visitor: Visitor) -> np.ndarray:
        return _in_order(self._known_items(visitor.row, liked=True), visitor.clicks)

    def reasons(self, visitor: Visitor, items: np.ndarray) -> np.ndarray:
        """For each of these items, the most similar one of the visitor's own, or -1."""
        if not (len(history := self.history(visitor)) and len(items)):
            return np.full(len(items), -1)
        return history[(self.directions[items] @ self.directions[history].T).argmax(axis=1)]

    @cached_property
    def directions(self) -> np.ndarray:
        """Unit vectors of taste. That of a new item without a known word stays shorter."""
        scoring = self._saved.scoring
        tastes = scoring.as_sums(self.catalogue[:, :-1])[:, : scoring.taste_columns]
        norms = lengths(tastes)
        floor = np.where(self._counts, 0, norms[self._counts > 0].mean()).astype(np.float32)
        return tastes / np.maximum(norms, floor)[:, None]

    def seen(self, visitor: Visitor) -> np.ndarray:
        return np.concatenate([self._known_items(visitor.row), visitor.clicks])

    def _known_items(self, user: int, liked: bool = False) -> np.ndarray:
        """The catalogue's rows that the saved model has for a user."""
        if user < 0:
            return NO_ITEMS
        entries = self._saved.entries_of(user)
        items = self._place[self._saved.seen_items[entries]]
        return items[(items >= 0) & self._saved.seen_is_liked[entries] if liked else items >= 0]

    @cached_property
    def _new_users(self) -> NewUsers:
        return NewUsers(self._saved, self.catalogue[:, :-1], self._counts)


def _in_order(known: np.ndarray, clicks: np.ndarray) -> np.ndarray:
    """Oldest first, with each item at its latest place."""
    newest_first = np.concatenate([known, clicks])[::-1]
    return newest_first[np.sort(np.unique(newest_first, return_index=True)[1])][::-1]


def _weights(is_fresh: np.ndarray) -> np.ndarray:
    """Equal, except that a long history must not drown a few fresh clicks."""
    fresh, older = int(is_fresh.sum()), int((~is_fresh).sum())
    share = max(fresh / len(is_fresh), min(fresh * _A_FRESH_CLICK, _ALL_FRESH_CLICKS))
    return np.where(is_fresh, share / max(fresh, 1), (1 - share) / max(older, 1))

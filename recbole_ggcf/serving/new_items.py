"""Items that nobody has had yet: their vectors, and their place among the trained ones."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.serving.item_text import ItemTable
from recbole_ggcf.serving.ranking import batches, top_k

TOP = 10
_FEWEST_USERS, _MOST_USERS, _MOST_SCORES = 300, 3000, 2**26


def with_items(saved: SavedModel, table: ItemTable) -> SavedModel:
    """All rows give their titles. Those of items that were not trained on also give a vector."""
    assert saved.text
    trained = {saved.items[row] for row in np.flatnonzero(saved.item_counts).tolist()}
    new = table._replace(texts=table.texts[~table.texts.index.isin(trained)])
    place_of = {id_: row for row, id_ in enumerate(saved.items)}
    rows = [place_of.setdefault(id_, len(place_of)) for id_ in new.texts.index]
    more = len(place_of) - len(saved.items)
    vectors = np.pad(saved.item_vectors, [(0, more), (0, 0)])
    sums = saved.text.vectors(new, saved.scoring.taste_columns)
    vectors[rows] = saved.scoring.from_sums(sums, saved.text.lift)
    return replace(
        saved,
        items=list(place_of),
        item_vectors=vectors,
        titles=saved.titles | table.titles(),
        new_items=sorted({*saved.new_items, *rows}),
    )


def with_their_share(saved: SavedModel) -> SavedModel:
    """New items are lifted or lowered until they fill their share of the lists."""
    assert saved.text
    if not saved.new_items:
        return saved
    contest = Contest.among(saved, np.flatnonzero(saved.is_trained_user))
    lift, vectors, rows = contest.lift(saved.text.share), saved.item_vectors.copy(), saved.new_items
    vectors[rows] = saved.scoring.from_sums(saved.scoring.as_sums(vectors[rows]), lift)
    text = saved.text._replace(lift=saved.text.lift + lift)
    return replace(saved, item_vectors=vectors, text=text)


class Contest(NamedTuple):
    """For a sample of users, their best trained items and then as many of their best new ones."""

    users: np.ndarray
    items: np.ndarray
    scores: np.ndarray
    share_of_catalogue: float  # That is new.

    @classmethod
    def among(cls, saved: SavedModel, users: np.ndarray) -> Contest:
        count = np.clip(_MOST_SCORES // len(saved.items), _FEWEST_USERS, _MOST_USERS)
        users = np.random.default_rng(0).permutation(users)[:count]
        kinds = np.flatnonzero(saved.item_counts), np.array(saved.new_items)
        found = [_best(saved, users, items) for items in kinds]
        items, scores = map(np.hstack, zip(*found, strict=True))
        return cls(users, items, scores, len(kinds[1]) / sum(map(len, kinds)))

    def lift(self, share: float) -> float:
        """They never get more of the lists than they have of the catalogue."""
        trained, new = np.split(self.scores, 2, axis=1)
        # A user's n-th new item is listed if it beats the n-th last trained one.
        is_fought = np.isfinite(new) & np.isfinite(trained[:, ::-1])
        gaps = np.sort(trained[:, ::-1][is_fought] - new[is_fought])
        places = int(min(share, self.share_of_catalogue) * new.size)
        return float(gaps[min(places + 1, len(gaps) - 1)]) if len(gaps) else 0.0

    def lists(self, lift: float) -> np.ndarray:
        scores = self.scores + np.repeat([0, lift], TOP)
        return np.take_along_axis(self.items, top_k(scores, TOP), axis=1)


def _best(saved: SavedModel, users: np.ndarray, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of these items, without those that a user was trained on. Short lists end in −∞."""
    column_of, vectors = np.full(len(saved.items), -1), saved.item_vectors[items]
    column_of[items] = np.arange(len(items))
    best, scores = [], []
    for batch in batches(len(users), len(items)):
        found = saved.user_vectors[users[batch]] @ vectors.T
        for row, entries in zip(found, map(saved.entries_of, users[batch]), strict=True):
            had = column_of[saved.seen_items[entries][saved.seen_in_graph[entries]]]
            row[had[had >= 0]] = -np.inf
        best.append(columns := top_k(found, TOP))
        scores.append(saved.scoring.levelled(np.take_along_axis(found, columns, axis=1)))
    pad = partial(np.pad, pad_width=[(0, 0), (0, max(TOP - len(items), 0))])
    return pad(items[np.vstack(best)]), pad(np.vstack(scores), constant_values=-np.inf)

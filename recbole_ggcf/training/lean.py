"""How much a short history should lean on popularity, by the validation pairs."""

from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.serving.queries import Queries, Visitor
from recbole_ggcf.serving.ranking import top_k

_LEANS = 0, 0.5, 1, 1.5, 2, 3, 4, 6, 10, 20
_LENGTHS = 1, 3, 10
_FEWEST_USERS, _MOST_USERS, _TOP = 30, 400, 10
_MOST_SCORES = 2**25


def choose_lean(saved: SavedModel, valid: sp.csr_array, seed: int) -> float:
    """Users are given as a few of their training items, and scored by NDCG on their validation's.

    The winner is the best on average among those that are not below popularity at any length.
    """
    queries = Queries(replace(saved, scoring=saved.scoring._replace(lean=0)))
    random, valid = np.random.default_rng(seed), valid[:, queries.served]
    count = np.clip(_MOST_SCORES // len(queries.served), _FEWEST_USERS, _MOST_USERS)
    users = random.permutation(np.flatnonzero(np.diff(valid.indptr)))[:count]
    if len(users) < _FEWEST_USERS or len(queries.served) <= 2 * _TOP:
        return saved.scoring.lean
    answers, popularity = valid[users], queries.catalogue[:, -1]
    entries = map(saved.entries_of, users)
    had = [random.permutation(saved.seen_items[x][saved.seen_in_graph[x]]) for x in entries]
    gains = []
    for length in _LENGTHS:
        histories = [queries.served.searchsorted(items[:length]) for items in had]
        vectors = queries.vectors([Visitor("", clicks=x) for x in histories])
        scores = saved.scoring.levelled(queries.scores(vectors, queries.catalogue))
        closed = np.zeros_like(scores)
        for row, history in enumerate(histories):
            closed[row, history] = -np.inf
        scores += closed
        lists = (top_k(scores + lean / length**0.5 * popularity, _TOP) for lean in _LEANS)
        found = np.array([ndcg(x, answers) for x in lists])
        gains.append(found - ndcg(top_k(closed + popularity, _TOP), answers))
    mean, is_safe = np.mean(gains, axis=0), np.min(gains, axis=0) >= 0
    return _LEANS[np.where(is_safe, mean, -np.inf).argmax()] if is_safe.any() else _LEANS[-1]


def ndcg(lists: np.ndarray, answers: sp.csr_array) -> float:
    """The mean over rows of ten items each."""
    discounts = 1 / np.log2(np.arange(2, _TOP + 2))
    ideal = discounts.cumsum()[answers.sum(axis=1).clip(max=_TOP) - 1]
    hits = answers[np.arange(len(lists)).repeat(_TOP), lists.ravel()].reshape(lists.shape)
    return float(np.mean(hits @ discounts / ideal))

"""The best k columns of a matrix product, in bounded memory."""

from collections.abc import Callable

import numpy as np

Score = Callable[[np.ndarray], np.ndarray]  # From items' vectors, a row of scores for each query.

_SCORES_AT_ONCE = 1 << 23
_GROUP = 16


def batches(n_queries: int, n_items: int) -> list[slice]:
    """At least one, even if it is empty."""
    size = max(1, _SCORES_AT_ONCE // max(1, n_items))
    return [slice(start, start + size) for start in range(0, max(1, n_queries), size)]


def best_columns(
    score: Score, excluded: list[np.ndarray], items: np.ndarray, k: int, allowed: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Query numbers, item numbers, ranks and scores. A query may get fewer than k."""
    scored = np.flatnonzero(allowed) if allowed.mean() < 0.5 else np.arange(len(items))
    scores = score(items if len(scored) == len(items) else items[scored])
    scores[:, np.flatnonzero(~allowed[scored])] = -np.inf
    column_of = np.full(len(items), -1)
    column_of[scored] = np.arange(len(scored))
    rows = np.repeat(np.arange(len(excluded)), [len(x) for x in excluded])
    columns = column_of[np.concatenate([np.empty(0, int), *excluded])]
    scores[rows[columns >= 0], columns[columns >= 0]] = -np.inf

    columns = top_k(scores, k)
    best = np.take_along_axis(scores, columns, axis=1)
    rows, places = kept = np.nonzero(best > -np.inf)
    return rows, scored[columns[kept]], places + 1, best[kept]


def top_k(scores: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k largest scores, best first."""
    n_rows, n_columns = scores.shape
    n_groups = n_columns // _GROUP
    if n_groups > 4 * k:
        # The k best lie in the k groups with the largest maxima, and a maximum is cheap.
        maxima = scores[:, : n_groups * _GROUP].reshape(n_rows, _GROUP, n_groups).max(axis=1)
        groups = np.argpartition(maxima, -k, axis=1)[:, -k:]
        members = np.tile(groups, _GROUP) + np.repeat(np.arange(_GROUP) * n_groups, k)
        rest = np.tile(np.arange(n_groups * _GROUP, n_columns), (n_rows, 1))
        columns = np.sort(np.hstack([members, rest]), axis=1)
    elif k < n_columns:
        columns = np.sort(np.argpartition(scores, -k, axis=1)[:, -k:], axis=1)
    else:
        columns = np.tile(np.arange(n_columns), (n_rows, 1))
    order = np.argsort(-np.take_along_axis(scores, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order[:, :k], axis=1)

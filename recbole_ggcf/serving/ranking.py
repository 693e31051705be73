"""The best k columns of a matrix product, in bounded memory."""

from collections.abc import Callable, Iterator

import numpy as np

_SCORES_AT_ONCE = 1 << 23
_GROUP = 16

Exclusions = Callable[[slice], tuple[np.ndarray, np.ndarray]]  # Rows within the slice, columns.


def rank(
    queries: np.ndarray, items: np.ndarray, k: int, excluded: Exclusions
) -> Iterator[tuple[np.ndarray, ...]]:
    """Batches of query number, item number, rank and score. A query may get fewer than k."""
    size = max(1, _SCORES_AT_ONCE // max(1, len(items)))
    buffer = np.empty((min(size, len(queries)), len(items)), items.dtype)
    for start in range(0, max(1, len(queries)), size):
        batch = queries[start : start + size]
        scores = np.matmul(batch, items.T, out=buffer[: len(batch)])
        scores[excluded(slice(start, start + size))] = -np.inf
        columns = top_k(scores, k)
        best = np.take_along_axis(scores, columns, axis=1)
        rows, places = kept = np.nonzero(best > -np.inf)
        yield rows + start, columns[kept], places + 1, best[kept]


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

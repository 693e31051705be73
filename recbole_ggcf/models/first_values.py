"""The values that GGCF's tables start from: random, or from the spectrum of the graph."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
import torch
from recbole.config import Config
from torch import Tensor

from recbole_ggcf.ops.kernels import all_dots
from recbole_ggcf.ops.rows import with_lengths
from recbole_ggcf.ops.sparse import Adjacency

_ITEM_EXPONENT = 0.35  # With the graph's own 0.5, tight groups of rare items take most columns.


def first_values(config: Config, pairs: sp.csr_array, is_used: Sequence[bool]) -> list[Tensor]:
    """A table for each space. Those that are used share out the spectral columns."""
    columns, deviation = config["embedding_size"], config["init_std"]
    tables = [torch.randn(sum(pairs.shape), columns) * deviation for _ in is_used]
    if config["init_rounds"]:
        used = [table for table, wanted in zip(tables, is_used, strict=True) if wanted]
        spectral = _spectral_rows(pairs, columns * len(used), config["init_rounds"])
        for table, part in zip(used, spectral.split(columns, dim=1), strict=True):
            # A trace of the random values keeps a node without edges away from zero.
            table.mul_(1e-3).add_(with_lengths(part, torch.tensor(deviation * columns**0.5)))
    return tables


def _spectral_rows(pairs: sp.csr_array, columns: int, rounds: int) -> Tensor:
    """Rows for users and then items, near the leading singular vectors of the normalised pairs."""
    users, items = (pairs.sum(axis=axis).clip(min=1).astype(np.float32) for axis in (1, 0))
    weights = (users**-0.5).repeat(np.diff(pairs.indptr)) * (items**-_ITEM_EXPONENT)[pairs.indices]
    matrix = sp.csr_array((weights, pairs.indices, pairs.indptr), pairs.shape)
    to_users, to_items, _ = Adjacency.from_scipy(matrix)
    rows = torch.randn(len(items), columns)
    for _ in range(rounds):
        rows = _whitened(to_items.times(to_users.times(rows)))
    return torch.cat([to_users.times(rows), rows])


def _whitened(x: Tensor) -> Tensor:
    """Orthonormal columns, of which none matters more than another. Their rank may fall short."""
    values, axes = torch.linalg.eigh(all_dots(x.T, x.T).double())
    scales = values.clamp(min=1e-5 * values[-1]).rsqrt()
    return all_dots(x, (axes * scales @ axes.T).float())

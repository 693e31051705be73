"""The normalised user-item graph, laid out for a fast product."""

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import reverse_cuthill_mckee
from torch import Tensor, nn

from recbole_ggcf.ops.rows import permute
from recbole_ggcf.ops.sparse import Adjacency, Csr

# Cutting out the edges of some rows costs more than it saves above this share of all edges.
_WORTH_CUTTING = 0.4


class Graph(nn.Module):
    """Each distinct pair of a users × items matrix, both ways, with weight 1/√(deg u · deg i).

    Callers number *nodes* as RecBole does, users first. The product runs on *rows*, an order of
    the nodes that suits the cache: row r is node `order[r]`, and node n is row `row_of[n]`.
    """

    offsets: Tensor
    columns: Tensor
    weights: Tensor
    weight_sums: Tensor
    order: Tensor
    row_of: Tensor

    def __init__(self, pairs: sp.sparray | sp.spmatrix) -> None:
        super().__init__()
        matrix = _normalised(pairs)
        order = _cache_order(matrix, n_users=pairs.shape[0])
        matrix = matrix[order][:, order].sorted_indices()
        buffers = Csr.from_scipy(matrix)._asdict() | {
            "weight_sums": torch.from_numpy(matrix.sum(axis=1)),
            "order": torch.from_numpy(order),
            "row_of": torch.from_numpy(np.argsort(order)),
        }
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor, persistent=False)

    def to_rows(self, table: Tensor) -> Tensor:
        return permute(table, self.order, self.row_of)

    def to_nodes(self, table: Tensor) -> Tensor:
        return permute(table, self.row_of, self.order)

    def adjacency(self, rows: Tensor | None = None) -> Adjacency:
        """The edges into `rows`, or into all rows."""
        if rows is not None:
            return Adjacency.from_scipy(self._scipy()[rows.numpy()])
        symmetric = Csr(self.offsets, self.columns, self.weights)
        return Adjacency(symmetric, symmetric, self.weight_sums)

    def select(self, nodes: Tensor) -> tuple[Tensor | None, Tensor]:
        """The rows to compute for a batch of `nodes`, and each node's place among those rows.

        The rows are None, for all, unless they are few. On a GPU they always are, since
        counting them would wait for the device.
        """
        places = self.row_of.index_select(0, nodes)
        if places.is_cpu and len(places) < len(self.order):
            rows, places_in_rows = places.unique(return_inverse=True)
            edges = (self.offsets[rows + 1] - self.offsets[rows]).sum()
            if edges < _WORTH_CUTTING * len(self.columns):
                return rows, places_in_rows
        return None, places

    def edge_ranks(self) -> Tensor:
        """For each stored edge, its rank and its reverse's among edges sorted by node numbers."""
        by_node = self._scipy()[self.row_of.cpu().numpy()]
        by_node = by_node[:, self.row_of.cpu().numpy()].sorted_indices()
        by_node.data = np.arange(by_node.nnz)
        order = self.order.cpu().numpy()
        ranks = [m[order][:, order].sorted_indices().data for m in (by_node, by_node.T.tocsr())]
        return torch.from_numpy(np.stack(ranks)).to(self.order.device)

    def _scipy(self) -> sp.csr_array:
        arrays = tuple(x.cpu().numpy() for x in (self.weights, self.columns, self.offsets))
        return sp.csr_array(arrays, shape=(len(self.order),) * 2)


def _normalised(pairs: sp.sparray | sp.spmatrix) -> sp.csr_array:
    edges = sp.csr_array(pairs, dtype=bool)
    edges.sum_duplicates()
    matrix = sp.block_array([[None, edges], [edges.T, None]], format="csr")
    degrees = np.diff(matrix.indptr)
    scale = (np.maximum(degrees, 1) ** -0.5).astype(np.float32)
    matrix.data = np.repeat(scale, degrees) * scale[matrix.indices]
    return matrix


def _cache_order(matrix: sp.csr_array, n_users: int) -> np.ndarray:
    """Nodes with common neighbours side by side, dealt out so that threads get equal work."""
    order = reverse_cuthill_mckee(matrix, symmetric_mode=True).astype(np.int64)
    order = order[np.argsort(order >= n_users, kind="stable")]
    threads = torch.get_num_threads()
    return np.concatenate([order[thread::threads] for thread in range(threads)])

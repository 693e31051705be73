"""The product of a sparse matrix with a table."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function

warnings.filterwarnings("ignore", "Sparse (CSR tensor support|invariant checks)", module=__name__)


class Csr(NamedTuple):
    """A matrix in compressed sparse rows."""

    offsets: Tensor
    columns: Tensor
    weights: Tensor

    @classmethod
    def from_scipy(cls, matrix: sp.csr_array) -> Csr:
        offsets, columns = (x.astype(np.int32, copy=False) for x in (matrix.indptr, matrix.indices))
        return cls(*map(torch.from_numpy, (offsets, columns, matrix.data)))

    def times(self, x: Tensor) -> Tensor:
        if x.dim() == 1 or x.is_cuda:  # cuSPARSE shares a long row out among its threads.
            shape = len(self.offsets) - 1, len(x)
            matrix = torch.sparse_csr_tensor(*self, shape, check_invariants=False)
            return matrix.mv(x) if x.dim() == 1 else matrix.mm(x)
        # A weighted bag of rows is this product, and torch's fastest kernel for it on a CPU.
        return F.embedding_bag(
            self.columns,
            x.detach(),
            self.offsets,
            mode="sum",
            per_sample_weights=self.weights,
            include_last_offset=True,
        )


class Adjacency(NamedTuple):
    """Weighted edges into some nodes. `adjacency @ x` is differentiable in `x`."""

    matrix: Csr
    transpose: Csr
    weight_sums: Tensor

    @classmethod
    def from_scipy(cls, matrix: sp.csr_array) -> Adjacency:
        sums = torch.from_numpy(matrix.sum(axis=1))
        return cls(Csr.from_scipy(matrix), Csr.from_scipy(matrix.T.tocsr()), sums)

    def __matmul__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self)


class _Product(Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, adjacency: Adjacency) -> Tensor:
        ctx.transpose = adjacency.transpose
        return adjacency.matrix.times(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return ctx.transpose.times(gradient.contiguous()), None

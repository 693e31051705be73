"""Row-wise primitives that cross memory once.

Each is an expression of plain PyTorch, which is what a GPU runs. On a CPU the expression's
temporaries cost several times its arithmetic, so there it is one compiled loop. Nothing here
knows about the model, and no result depends on the number of threads.
"""

import contextlib
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

Array = np.ndarray[Any, Any]


def _compiled(loop: Any) -> Any:
    # Sums may be reordered for SIMD, but NaN and infinity must still come through.
    compiled = numba.njit(loop, parallel=True, fastmath={"reassoc", "contract"})
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return compiled


def all_dots(x: Tensor, y: Tensor, bias: Tensor | None = None) -> Tensor:
    """out[a, b] = x[a] · y[b] + bias[b]

    On AMD's processors, torch's oneDNN is up to three times as fast as the MKL that `@` takes.
    """
    is_plain = x.is_cpu and x.dtype == torch.float32 and not (x.requires_grad or y.requires_grad)
    if is_plain and x.numel() and torch.backends.mkldnn.is_available():
        return torch.ops.mkldnn._linear_pointwise(x, y, bias, "none", [], "")
    return F.linear(x, y, bias)


def row_dots(xs: Sequence[Tensor], ys: Sequence[Tensor]) -> Tensor:
    """out[p, q, n] = xs[p][n] · ys[q][n]"""
    if not _use_loops(xs[0]):
        return torch.stack([torch.stack([(x * y).sum(1) for y in ys]) for x in xs])
    out = xs[0].new_empty(len(xs), len(ys), len(xs[0]))
    _row_dots(_arrays(*xs), _arrays(*ys), out.numpy())
    return out


def row_mix(weights: Tensor, xs: Sequence[Tensor]) -> Tensor:
    """out[p, n] = Σ_q weights[p, q, n] · xs[q][n]"""
    if not _use_loops(weights):
        out = weights[:, 0, :, None] * xs[0]
        for q in range(1, len(xs)):
            out.addcmul_(weights[:, q, :, None], xs[q])
        return out
    out = weights.new_empty(len(weights), *xs[0].shape)
    _row_mix(*_arrays(weights), _arrays(*xs), out.numpy())
    return out


def pair_dots(x: Tensor, left: Tensor, right: Tensor) -> Tensor:
    """out[b] = x[left[b]] · x[right[b]]"""
    if not _use_loops(x):
        return (x.index_select(0, left) * x.index_select(0, right)).sum(1)
    out = x.new_empty(len(left))
    _pair_dots(*_arrays(x, left, right), out.numpy())
    return out


def add_pair_sums(out: Tensor, x: Tensor, left: Tensor, right: Tensor, weights: Tensor) -> Tensor:
    """Each row of a pair receives weights[b] times the other: the gradient of `pair_dots`."""
    if not _use_loops(x):
        for target, source in (left, right), (right, left):
            out.index_add_(0, target, x.index_select(0, source).mul_(weights[:, None]))
        return out
    _pair_sums(*_arrays(x, left, right, weights), torch.get_num_threads(), out.numpy())
    return out


def add_rows(out: Tensor, rows: Tensor, x: Tensor) -> None:
    """out[rows] += x, for distinct rows."""
    if _use_loops(x):
        _add_rows(rows.numpy(), x.numpy(), out.numpy())
    else:
        out.index_add_(0, rows, x)


def _use_loops(x: Tensor) -> bool:
    """Whether `x` is for the compiled loops. If so, they get as many threads as torch has."""
    if not x.is_cpu:
        return False
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))  # type: ignore
    if torch.get_num_threads() != threads:  # Numba's start-up resets the shared OpenMP pool.
        torch.set_num_threads(threads)
    return True


def _arrays(*tensors: Tensor) -> tuple[Array, ...]:
    return tuple(tensor.detach().contiguous().numpy() for tensor in tensors)


@_compiled
def _row_dots(xs: tuple[Array, ...], ys: tuple[Array, ...], out: Array) -> None:
    for n in numba.prange(out.shape[2]):
        for p in range(len(xs)):
            for q in range(len(ys)):
                x, y = xs[p], ys[q]
                total = out.dtype.type(0)
                for k in range(x.shape[1]):
                    total += x[n, k] * y[n, k]
                out[p, q, n] = total


@_compiled
def _row_mix(weights: Array, xs: tuple[Array, ...], out: Array) -> None:
    for n in numba.prange(out.shape[1]):
        for p in range(len(weights)):
            for k in range(out.shape[2]):
                total = out.dtype.type(0)
                for q in range(len(xs)):
                    total += weights[p, q, n] * xs[q][n, k]
                out[p, n, k] = total


@_compiled
def _pair_dots(x: Array, left: Array, right: Array, out: Array) -> None:
    for b in numba.prange(len(out)):
        i, j = left[b], right[b]
        total = out.dtype.type(0)
        for k in range(x.shape[1]):
            total += x[i, k] * x[j, k]
        out[b] = total


@_compiled
def _pair_sums(
    x: Array, left: Array, right: Array, weights: Array, threads: int, out: Array
) -> None:
    for thread in numba.prange(threads):  # Each thread alone writes to its share of the rows.
        first, last = len(x) * thread // threads, len(x) * (thread + 1) // threads
        for b in range(len(weights)):
            i, j, weight = left[b], right[b], weights[b]
            if first <= i < last:
                for k in range(x.shape[1]):
                    out[i, k] += weight * x[j, k]
            if first <= j < last:
                for k in range(x.shape[1]):
                    out[j, k] += weight * x[i, k]


@_compiled
def _add_rows(rows: Array, x: Array, out: Array) -> None:
    for n in numba.prange(len(rows)):
        row = rows[n]
        for k in range(x.shape[1]):
            out[row, k] += x[n, k]

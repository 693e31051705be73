"""The cross-entropy of pairs against the catalogue, without ever holding users × items scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.optimize
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from recbole_ggcf.ops.rows import pair_dots

_BLOCK = 512  # Users who are scored at once, and share a sample of items.
_NEVER = -1e30  # Finite, for a user who has had every item of a sample.


class CrossEntropy:
    """The mean over pairs (u, i) of −log(exp(u·i) / (exp(u·i) + Σ exp(u·j))), for j not had by u.

    A pair weighs (its user's number of items)^−`history_exponent`. The sum is estimated from
    `sample_size` items, and is exact if there are no more. Item 0 is RecBole's padding.
    """

    def __init__(self, had: sp.csr_array, sample_size: int, history_exponent: float) -> None:
        self._had, self._size = had, min(sample_size, had.shape[1] - 1)
        self._weights = torch.from_numpy(had.sum(axis=1).clip(min=1.0) ** -history_exponent)
        # Popular items hold most of the sum, so an item's chance grows with the root of its degree.
        roots = np.sqrt(1 + had.sum(axis=0)[1:])
        rate = scipy.optimize.brentq(lambda x: (x * roots).clip(max=1).sum() - self._size, 0, 1)
        self._chances = (rate * roots).clip(max=1)
        self._bounds = self._chances.cumsum()[:-1]

    def __call__(self, vectors: tuple[Tensor, Tensor], users: Tensor, items: Tensor) -> Tensor:
        users, order = users.sort(stable=True)
        scores = pair_dots(torch.cat(vectors), users, items[order] + len(vectors[0]))
        ids, counts = users.unique_consecutive(return_counts=True)
        weights = self._weights.to(scores)[ids]
        shares = weights / (weights * counts).sum()
        return _Blocks.apply(vectors[0][ids], vectors[1], scores, ids, counts, shares, self.draw)

    def draw(self, users: Tensor) -> tuple[np.ndarray, ...]:
        """Items; −log of their chances, which unbiases the sum; and where `users` had them."""
        # Evenly spaced points on the chances laid end to end: each item is hit once or not at all.
        drawn = self._bounds.searchsorted(np.arange(self._size) + np.random.random(), side="right")
        places = self._had[users.numpy()][:, drawn + 1].tocoo().coords
        return drawn + 1, -np.log(self._chances[drawn]), *places


class _Blocks(Function):
    """A block's gradients are found along with its loss, so its scores need not be kept."""

    @staticmethod
    def forward(
        ctx: Any,
        users: Tensor,
        items: Tensor,
        scores: Tensor,
        ids: Tensor,
        counts: Tensor,
        shares: Tensor,
        draw: Callable[[Tensor], tuple[np.ndarray, ...]],
    ) -> Tensor:
        loss, d_users, d_items, d_scores = users.new_zeros(()), [], torch.zeros_like(items), []
        sizes = torch.stack([block.sum() for block in counts.split(_BLOCK)]).tolist()
        blocks = (x.split(_BLOCK) for x in (users, ids.cpu(), counts, shares))
        for block, names, count, share, own in zip(*blocks, scores.split(sizes), strict=True):
            drawn, correction, *had = (torch.from_numpy(x).to(users.device) for x in draw(names))
            others = items.index_select(0, drawn)
            logits = torch.addmm(correction.to(users.dtype), block, others.T)
            logits[tuple(had)] = _NEVER
            softmax = logits.softmax(1)
            log_sums = logits.amax(1) - softmax.amax(1).log()

            user = torch.repeat_interleave(count, output_size=len(own))
            margins, weights = log_sums[user] - own, share[user]
            loss += weights @ F.softplus(margins)
            d_margins = weights * margins.sigmoid()
            d_sums = torch.segment_reduce(d_margins, "sum", lengths=count, unsafe=True)[:, None]
            d_scores.append(-d_margins)
            d_users.append(d_sums * (softmax @ others))
            d_items.index_add_(0, drawn, softmax.T @ (d_sums * block))
        ctx.save_for_backward(torch.cat(d_users), d_items, torch.cat(d_scores))
        return loss

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * x for x in ctx.saved_tensors), None, None, None, None

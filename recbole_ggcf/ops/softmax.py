"""The cross-entropy of pairs against the catalogue, without ever holding users × items scores."""

from typing import Any, NamedTuple

import numpy as np
import scipy.optimize
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from recbole_ggcf.ops.kernels import add_pair_sums, all_dots, pair_dots

_BLOCK = 512  # Users who are scored at once, and share a sample of items.
_NEVER = -1e30  # Finite, for a user who has had every item of a sample.


class Logits(NamedTuple):
    """logit(u, i) = (the product of their rows of `table` + prior[i]) / temperature"""

    table: Tensor
    row_of: Tensor  # For all users, and then all items.
    prior: Tensor | None
    temperature: float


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

    def __call__(self, logits: Logits, users: Tensor, items: Tensor) -> Tensor:
        if users.unique_consecutive().bincount().max() > 1:  # A user's pairs must lie together.
            users, order = users.sort(stable=True)
            items = items[order]
        with torch.no_grad():
            loss, gradient = self._with_gradient(logits, users, items)
        return _Known.apply(logits.table, loss, gradient)

    def _with_gradient(self, logits: Logits, users: Tensor, items: Tensor) -> tuple[Tensor, Tensor]:
        """A block's gradients are found along with its loss, so its scores need not be kept."""
        table, row_of, prior, temperature = logits
        table, (n_users, n_items) = table.detach(), self._had.shape
        prior = table.new_zeros(n_items) if prior is None else prior.to(table)
        pairs = row_of.index_select(0, users), row_of[n_users:].index_select(0, items)
        own = pair_dots(table, *pairs).add_(prior.index_select(0, items)).div_(temperature)
        ids, counts = users.unique_consecutive(return_counts=True)
        weights = self._weights.to(table)[ids]
        shares = weights / (weights * counts).sum()

        loss, gradient, d_own = table.new_zeros(()), torch.zeros_like(table), []
        sizes = torch.stack([block.sum() for block in counts.split(_BLOCK)]).tolist()
        blocks = (x.split(_BLOCK) for x in (ids.cpu(), row_of[ids], counts, shares))
        for names, rows, count, share, own_logits in zip(*blocks, own.split(sizes), strict=True):
            drawn, correction, *had = (
                torch.from_numpy(x).to(table.device) for x in self.draw(names)
            )
            columns = row_of[n_users + drawn]
            block, others = (
                table.index_select(0, rows) / temperature,
                table.index_select(0, columns),
            )
            scores = all_dots(block, others, prior[drawn] / temperature + correction.to(table))
            scores[tuple(had)] = _NEVER
            softmax = scores.softmax(1)
            log_sums = scores.amax(1) - softmax.amax(1).log()

            user = torch.repeat_interleave(count, output_size=len(own_logits))
            margins, weights = log_sums[user] - own_logits, share[user]
            loss += weights @ F.softplus(margins)
            d_margins = weights * margins.sigmoid()
            d_sums = torch.segment_reduce(d_margins, "sum", lengths=count, unsafe=True)[:, None]
            d_own.append(d_margins / -temperature)
            gradient.index_copy_(0, rows, d_sums / temperature * all_dots(softmax, others.T))
            d_others = all_dots((d_sums * block).T, softmax.T).T
            gradient.index_copy_(0, columns, gradient.index_select(0, columns).add_(d_others))
        return loss, add_pair_sums(gradient, table, *pairs, torch.cat(d_own))

    def draw(self, users: Tensor) -> tuple[np.ndarray, ...]:
        """Items; −log of their chances, which unbiases the sum; and where `users` had them."""
        # Evenly spaced points on the chances laid end to end: each item is hit once or not at all.
        drawn = self._bounds.searchsorted(np.arange(self._size) + np.random.random(), side="right")
        places = self._had[users.numpy()][:, drawn + 1].tocoo().coords
        return drawn + 1, -np.log(self._chances[drawn]), *places


class _Known(Function):
    """A value whose gradient with respect to `x` has already been found."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, value: Tensor, gradient: Tensor) -> Tensor:
        ctx.save_for_backward(gradient)
        return value.clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_value: Tensor) -> tuple[Tensor | None, ...]:
        return d_value * ctx.saved_tensors[0], None, None

"""The cross-entropy of pairs against the catalogue, without ever holding users × items scores."""

from typing import Any, NamedTuple

import numpy as np
import scipy.optimize
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.autograd.function import Function, once_differentiable

from recbole_ggcf.ops.kernels import add_pair_sums, add_rows, all_dots, pair_dots

_BLOCK = 512  # Users who are scored at once, and share a sample of items.
_POOLED_ON_A_GPU = 8  # Blocks that pool their users and their samples, or a GPU would mostly idle.
_LEAST = 1e-6  # For a cosh that rounding has taken to zero.
_NEVER = -1e30  # Finite, for a user who has had every item of a sample.


class Logits(NamedTuple):
    """logit(u, i) = (p + prior[i]) / temperature, with p the product of their rows of `table`.

    If the products are minus the cosh of a distance, −log(−p) stands in the place of p.
    """

    table: Tensor
    row_of: Tensor  # For all users, and then all items.
    prior: Tensor | None
    temperature: float
    is_distance: bool = False


class CrossEntropy:
    """The mean over pairs (u, i) of −log(exp(u·i) / (exp(u·i) + Σ exp(u·j))), for j not had by u.

    A pair weighs (its user's number of items)^−`history_exponent`. The sum is estimated from
    `sample_size` items, and is exact if there are no more. Item 0 is RecBole's padding.
    """

    def __init__(
        self, had: sp.csr_array, sample_size: int, history_exponent: float, on_gpu: bool = False
    ) -> None:
        pooled = _POOLED_ON_A_GPU if on_gpu else 1
        self._had, self._block_size = had, _BLOCK * pooled
        self._size = min(sample_size * pooled, had.shape[1] - 1)
        self._weights = torch.from_numpy(had.sum(axis=1).clip(min=1.0) ** -history_exponent)
        # Popular items hold most of the sum, so an item's chance grows with the root of its degree.
        roots = np.sqrt(1 + had.sum(axis=0)[1:])
        rate = scipy.optimize.brentq(lambda x: (x * roots).clip(max=1).sum() - self._size, 0, 1)
        self._chances = (rate * roots).clip(max=1)
        self._bounds = self._chances.cumsum()[:-1]

    def __call__(self, logits: Logits, users: Tensor, items: Tensor) -> Tensor:
        ids, counts = users.unique_consecutive(return_counts=True)
        if ids.bincount().max() > 1:  # A user's pairs must lie together.
            order = users.argsort(stable=True)
            return self(logits, users[order], items[order])
        table = logits.table.detach()
        prior = table.new_zeros(self._had.shape[1]) if logits.prior is None else logits.prior
        plain = logits._replace(table=table, prior=prior.to(table))
        weights = self._weights.to(table)[ids]
        shares = weights / (weights * counts).sum()

        gradient = torch.zeros_like(table)
        sizes = torch.stack([block.sum() for block in counts.split(self._block_size)]).tolist()
        by_user = (x.split(self._block_size) for x in (ids, counts, shares))
        blocks = zip(*by_user, items.split(sizes), strict=True)
        loss = sum(self._block(plain, _Block(*block), gradient) for block in blocks)
        return _Known.apply(logits.table, loss, gradient)

    def _block(self, logits: Logits, block: _Block, gradient: Tensor) -> Tensor:
        """A block's loss. Its gradient is added at once, so that its scores need not be kept."""
        table, row_of, prior, temperature, is_distance = logits
        assert prior is not None
        sample = self.draw(block.users.cpu())
        drawn, correction, *had = (torch.from_numpy(x).to(table.device) for x in sample)
        item_rows = row_of[self._had.shape[0] :]
        rows, columns = row_of.index_select(0, block.users), item_rows.index_select(0, drawn)
        users, others = table.index_select(0, rows), table.index_select(0, columns)
        user = torch.repeat_interleave(block.counts, output_size=len(block.items))
        pairs = rows.index_select(0, user), item_rows.index_select(0, block.items)

        bias, own = prior[drawn] / temperature + correction.to(table), pair_dots(table, *pairs)
        if is_distance:
            coshes, own_coshes = (x.clamp_(min=_LEAST) for x in (all_dots(-users, others), -own))
            scores, own = bias.add(coshes.log(), alpha=-1 / temperature), -own_coshes.log()
        else:
            scores = all_dots(users / temperature, others, bias)
        scores[tuple(had)] = _NEVER
        softmax = scores.softmax(1)
        log_sums = scores.amax(1) - softmax.amax(1).log()
        own = (own + prior.index_select(0, block.items)) / temperature
        margins, weights = log_sums.index_select(0, user) - own, block.shares.index_select(0, user)

        d_own = weights * margins.sigmoid() / temperature
        d_sums = torch.segment_reduce(d_own, "sum", lengths=block.counts, unsafe=True)[:, None]
        if is_distance:
            softmax, d_own = softmax.div_(coshes), d_own / own_coshes
        add_rows(gradient, rows, all_dots(softmax, others.T).mul_(d_sums))
        add_rows(gradient, columns, all_dots((d_sums * users).T, softmax.T).T)
        add_pair_sums(gradient, table, *pairs, -d_own)
        return weights @ F.softplus(margins)

    def draw(self, users: Tensor) -> tuple[np.ndarray, ...]:
        """Items; −log of their chances, which unbiases the sum; and where `users` had them."""
        # Evenly spaced points on the chances laid end to end: each item is hit once or not at all.
        drawn = self._bounds.searchsorted(np.arange(self._size) + np.random.random(), side="right")
        place_of = np.full(self._had.shape[1], -1, np.int32)
        place_of[drawn + 1] = np.arange(self._size)
        had = self._had[users.numpy()]
        rows, places = np.arange(len(users)).repeat(np.diff(had.indptr)), place_of[had.indices]
        return drawn + 1, -np.log(self._chances[drawn]), rows[places >= 0], places[places >= 0]


class _Block(NamedTuple):
    users: Tensor
    counts: Tensor  # Of each user's pairs.
    shares: Tensor  # Of the loss, that each of a user's pairs has.
    items: Tensor


class _Known(Function):
    """A value whose gradient with respect to `x` has already been found."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, value: Tensor, gradient: Tensor) -> Tensor:
        ctx.save_for_backward(gradient)
        return value.clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_value: Tensor) -> tuple[Tensor | None, ...]:
        # In place, to save a table. A second backward pass is then refused by autograd.
        return ctx.saved_tensors[0].mul_(d_value), None, None

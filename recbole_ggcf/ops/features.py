"""A node's features in both spaces, and the score of two nodes."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor

from recbole_ggcf.ops.rows import pair_dots, with_lengths


class Features(NamedTuple):
    """A row a node: e^R, and e^H as x⃗ and x₀ − 1. A space that is left out is None.

    Near the origin, x₀ itself would round to 1.
    """

    euclidean: Tensor | None = None
    space: Tensor | None = None
    height: Tensor | None = None

    def map(self, function: Callable[[Tensor], Tensor]) -> Features:
        return Features(*(None if part is None else function(part) for part in self))

    def directions(self, lambdas: Tensor) -> Features:
        """Without lengths and time: inner products become cosines, averaged over the spaces.

        Each row's hyperbolic part is multiplied by its entry of `lambdas`.
        """
        length = ((self.euclidean is not None) + (self.space is not None)) ** -0.5
        parts = (self.euclidean, torch.full_like(lambdas, length)), (self.space, length * lambdas)
        return Features(*(None if x is None else with_lengths(x, size) for x, size in parts))

    def table(self, is_user: Tensor, lambda_: Tensor, cosine: bool = False) -> Tensor:
        """Rows whose inner product is the score of a user and an item.

        A user's is [f^R, λ·f⃗^H, −λ·f^H₀], and an item's [f^R, f⃗^H, f^H₀].
        """
        lambdas = torch.where(is_user, lambda_, 1.0)
        if cosine:
            parts = self.directions(lambdas)
        elif self.space is None or self.height is None:
            parts = self
        else:
            time = lambdas.where(~is_user, -lambdas) * (self.height + 1)
            parts = Features(self.euclidean, lambdas[:, None] * self.space, time)
        return torch.column_stack([part for part in parts if part is not None])

    def table_for_distance(self, is_user: Tensor, lambda_: Tensor) -> Tensor:
        """Rows whose inner product is −λ·cosh d(f^H_u, f^H_i) − (1 − cos(f^R_u, f^R_i)).

        The last column holds that 1, so it is 1 for every item.
        """
        has_both = self.euclidean is not None
        unit = (
            None if self.euclidean is None else with_lengths(self.euclidean, lambda_.new_ones(()))
        )
        mixed = self._replace(euclidean=unit).table(is_user, lambda_)
        return torch.column_stack([mixed, torch.where(is_user, -float(has_both), 1.0)])

    def scores(self, users: Tensor, items: Tensor, lambda_: Tensor | float) -> Tensor:
        """The scores of pairs of rows, all shifted by λ: f^R_u · f^R_i + λ·(⟨f^H_u, f^H_i⟩ + 1)."""
        terms = []
        if self.euclidean is not None:
            terms.append(pair_dots(self.euclidean, users, items))
        if self.space is not None:
            product = pair_dots(self.space, users, items)
            if self.height is not None:
                u, i = self.height.index_select(0, users), self.height.index_select(0, items)
                product = product - (u + i).addcmul(u, i)
            terms.append(lambda_ * product)
        return reduce(operator.add, terms)

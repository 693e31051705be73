"""A node's features in both spaces, and the score of two nodes."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from recbole_ggcf.ops.rows import pair_dots


class Features(NamedTuple):
    """A row a node: e^R, and e^H as x⃗ and x₀ − 1. A space that is left out is None.

    Near the origin, x₀ itself would round to 1.
    """

    euclidean: Tensor | None = None
    space: Tensor | None = None
    height: Tensor | None = None

    def map(self, function: Callable[[Tensor], Tensor]) -> "Features":
        return Features(*(None if part is None else function(part) for part in self))

    def directions(self) -> "Features":
        """Without lengths and time: inner products become cosines, averaged over the spaces."""
        spaces = (self.euclidean is not None) + (self.space is not None)
        return self._replace(height=None).map(lambda x: F.normalize(x) * spaces**-0.5)

    def item_vectors(self) -> Tensor:
        """[f^R, f⃗^H, f^H₀]"""
        time = None if self.height is None else self.height + 1
        return _side_by_side(self.euclidean, self.space, time)

    def user_vectors(self, lambda_: Tensor | float) -> Tensor:
        """[f^R, λ·f⃗^H, −λ·f^H₀], whose inner product with an item's vector is the score."""
        space = None if self.space is None else lambda_ * self.space
        time = None if self.height is None else -lambda_ * (self.height + 1)
        return _side_by_side(self.euclidean, space, time)

    def vectors(self, n_users: int, lambda_: Tensor | float) -> tuple[Tensor, Tensor]:
        """The vectors of the first `n_users` rows as users, and of the rest as items."""
        users, items = self.map(lambda x: x[:n_users]), self.map(lambda x: x[n_users:])
        return users.user_vectors(lambda_), items.item_vectors()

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


def _side_by_side(*parts: Tensor | None) -> Tensor:
    return torch.column_stack([part for part in parts if part is not None])

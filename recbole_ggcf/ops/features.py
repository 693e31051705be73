"""A node's features in both spaces, and the score of two nodes."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor

from recbole_ggcf.ops.rows import pair_dots


class Features(NamedTuple):
    """A row a node: e^R, and e^H as space and time. A space that is left out is None."""

    euclidean: Tensor | None = None
    space: Tensor | None = None
    time: Tensor | None = None

    def map(self, function: Callable[[Tensor], Tensor]) -> "Features":
        return Features(*(None if part is None else function(part) for part in self))

    def item_vectors(self) -> Tensor:
        """[f^R, f⃗^H, f^H₀]"""
        return torch.column_stack([part for part in self if part is not None])

    def user_vectors(self, lambda_: Tensor | float) -> Tensor:
        """[f^R, λ·f⃗^H, −λ·f^H₀], whose inner product with an item's vector is the score."""
        if self.space is None or self.time is None:
            return self.item_vectors()
        return Features(self.euclidean, lambda_ * self.space, -lambda_ * self.time).item_vectors()

    def vectors(self, n_users: int, lambda_: Tensor | float) -> tuple[Tensor, Tensor]:
        """The vectors of the first `n_users` rows as users, and of the rest as items."""
        users, items = self.map(lambda x: x[:n_users]), self.map(lambda x: x[n_users:])
        return users.user_vectors(lambda_), items.item_vectors()

    def scores(self, users: Tensor, items: Tensor, lambda_: Tensor | float) -> Tensor:
        """f^R_u · f^R_i + λ·⟨f^H_u, f^H_i⟩ for pairs of rows, without making those vectors."""
        terms = []
        if self.euclidean is not None:
            terms.append(pair_dots(self.euclidean, users, items))
        if self.space is not None and self.time is not None:
            times = self.time.index_select(0, users) * self.time.index_select(0, items)
            terms.append(lambda_ * (pair_dots(self.space, users, items) - times))
        return reduce(operator.add, terms)

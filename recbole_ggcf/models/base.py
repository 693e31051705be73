"""What all models share that score by an inner product of propagated vectors."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender
from torch import Tensor

from recbole_ggcf.ops.allocator import keep_freed_memory
from recbole_ggcf.ops.kernels import all_dots
from recbole_ggcf.settings.auto import Counts, with_auto


class VectorRecommender(GeneralRecommender):
    """Predicts from `vectors()`, which runs once for as long as the weights stay the same."""

    bias_columns = 0  # How many of the vectors' last columns hold a bias, and not a taste.
    _cached: tuple[Tensor, Tensor] | None = None
    _cached_for: tuple[Tensor, ...] = ()
    _frozen = False

    def __init__(self, config: Config, dataset: Dataset) -> None:
        config = with_auto(config, Counts.of(dataset))
        super().__init__(config, dataset)
        self.config = config
        keep_freed_memory()

    def vectors(self) -> tuple[Tensor, Tensor]:
        """The vectors of all users and of all items."""
        raise NotImplementedError

    def predict(self, interaction: Interaction) -> Tensor:
        users, items = self.current_vectors()
        users = users.index_select(0, interaction[self.USER_ID])
        return (users * items.index_select(0, interaction[self.ITEM_ID])).sum(1)

    def full_sort_predict(self, interaction: Interaction) -> Tensor:
        users, items = self.current_vectors()
        return all_dots(users.index_select(0, interaction[self.USER_ID]), items).view(-1)

    def current_vectors(self) -> tuple[Tensor, Tensor]:
        """`vectors()`; differentiable, and so not kept, only in training mode with autograd on."""
        if self.training and torch.is_grad_enabled():
            return self.vectors()
        if self._cached is None or not (self._frozen or self._weights_are_unchanged()):
            with torch.no_grad():
                self._cached = self.vectors()
                self._cached_for = tuple(weight.clone() for weight in self.parameters())
        return self._cached

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """A promise not to change the weights, which saves comparing them at each prediction."""
        with torch.no_grad():
            self.current_vectors()
        self._frozen = True
        try:
            yield
        finally:
            self._frozen = False

    def train(self, mode: bool = True) -> VectorRecommender:
        if mode != self.training:  # Dropout makes the vectors depend on the mode.
            self.forget_vectors()
        return super().train(mode)

    def forget_vectors(self) -> None:
        self._cached, self._cached_for = None, ()

    def batch(self, interaction: Interaction, negatives: bool = True) -> tuple[Tensor, Tensor]:
        """A batch's users, and a row of their items above a row of negative ones."""
        users, items = interaction[self.USER_ID], interaction[self.ITEM_ID]
        return users, torch.stack([items, interaction[self.NEG_ITEM_ID]]) if negatives else items[
            None
        ]

    def nodes(self, users: Tensor, items: Tensor) -> Tensor:
        """Their places in a table of all users and then all items."""
        return torch.cat([users, items.view(-1) + self.n_users])

    def _weights_are_unchanged(self) -> bool:
        # Only the values tell: writes through `.data` leave no trace in a tensor's version.
        return all(
            (old.device, old.dtype) == (new.device, new.dtype) and old.equal(new)
            for old, new in zip(self._cached_for, self.parameters(), strict=True)
        )

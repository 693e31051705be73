"""Alternating least squares, as the `implicit` library does it."""

from typing import Any

import scipy.sparse as sp
import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.utils import InputType, ModelType
from threadpoolctl import threadpool_limits
from torch import Tensor, nn

from recbole_ggcf.models.base import VectorRecommender


class ALS(VectorRecommender):
    """Its one epoch of one batch runs all `iterations`, from the factors as they stand."""

    input_type = InputType.POINTWISE
    type = ModelType.TRADITIONAL

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.pairs = sp.csr_matrix(dataset.inter_matrix(), dtype=bool).astype("float32")
        columns = self.config["embedding_size"]
        self.user_factors = nn.Parameter(torch.rand(self.n_users, columns) * 0.01)  # As its own.
        self.item_factors = nn.Parameter(torch.rand(self.n_items, columns) * 0.01)

    def vectors(self) -> tuple[Tensor, Tensor]:
        return self.user_factors.detach(), self.item_factors.detach()

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        with threadpool_limits(1, "blas"):  # It has threads of its own.
            solver = self._solver()
            solver.user_factors, solver.item_factors = (x.cpu().numpy() for x in self.vectors())
            solver.fit(self.pairs, show_progress=False)
        self.user_factors.detach().copy_(torch.from_numpy(solver.user_factors))
        self.item_factors.detach().copy_(torch.from_numpy(solver.item_factors))
        return torch.zeros((), requires_grad=True)

    def _solver(self) -> Any:
        from implicit.cpu.als import AlternatingLeastSquares

        return AlternatingLeastSquares(
            factors=self.config["embedding_size"],
            regularization=self.config["reg_weight"],
            alpha=self.config["confidence"],
            iterations=self.config["iterations"],
            num_threads=torch.get_num_threads(),
        )

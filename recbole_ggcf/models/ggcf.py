"""GGCF: Geometric Interaction Augmented Graph Collaborative Filtering (arXiv 2208.01250)."""

from typing import Any

import torch
import torch.nn.functional as F
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.utils import InputType
from torch import Tensor, nn

from recbole_ggcf.models.auto import choose_l2
from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.layer import Strengths, embed, fuse, propagate
from recbole_ggcf.ops.rows import squared_norms, tap
from recbole_ggcf.variants import VARIANTS


class GGCF(VectorRecommender):
    """Propagates in Euclidean and hyperbolic space at once, and lets the two interact.

    Every variant holds all five parameters; those that it leaves out are not trained.
    """

    input_type = InputType.PAIRWISE

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.variant = variant = VARIANTS[config["variant"]]
        self.n_layers: int = config["n_layers"]
        self.temperature: float = config["temperature"]
        self.scalar_lr_ratio: float = config["scalar_lr_ratio"]
        choose_l2(config, dataset, self.temperature)
        first, second = config["reg_weight"], config["hyperbolic_reg_weight"]
        self.reg_weights: tuple[float, float] = first, first if second is None else second
        self.graph = Graph(dataset.inter_matrix())

        def table(trained: bool) -> nn.Embedding:
            size = self.n_users + self.n_items, config["embedding_size"]
            weight = torch.randn(size) * config["init_std"]
            return nn.Embedding.from_pretrained(weight, freeze=not trained)

        def scalar(trained: bool, initial: float, otherwise: float) -> nn.Parameter:
            return nn.Parameter(torch.tensor(float(initial if trained else otherwise)), trained)

        self.euclidean_embedding = table(variant.euclidean)
        self.hyperbolic_embedding = table(variant.hyperbolic)
        self.beta = scalar(variant.interacts, config["init_beta"], otherwise=0)
        self.beta_prime = scalar(variant.interacts, config["init_beta"], otherwise=0)
        self.lambda_ = scalar(variant.mixes, config["init_lambda"], otherwise=1)
        self.to(self.device)

    def vectors(self) -> tuple[Tensor, Tensor]:
        tables, strengths, lambda_ = self._in_use()
        layers = propagate(self.graph, embed(*tables), self.n_layers, strengths)
        return fuse(layers).map(self.graph.to_nodes).vectors(self.n_users, lambda_)

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        """BPR on the scores divided by the temperature, plus L2 on the batch's table rows."""
        rows, places = self.graph.select(self.triples(interaction).view(-1))
        users, positives, negatives = places.view(3, -1)
        tables, strengths, lambda_ = self._in_use()

        l2: Tensor | float = 0.0
        for space, (table, weight) in enumerate(zip(tables, self.reg_weights, strict=True)):
            if table is not None and weight:
                tables[space], batch = tap(table, rows)
                l2 = l2 + squared_norms(batch, places).sum() * (weight / 2 / len(users))

        fused = fuse(propagate(self.graph, embed(*tables), self.n_layers, strengths, rows))
        scores = fused.scores(users.repeat(2), torch.cat([positives, negatives]), lambda_)
        positive, negative = scores.view(2, -1)
        return F.softplus((negative - positive) / self.temperature).mean() + l2

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """The scalars act on every node at once, so they learn at their own rate."""
        scalars = [self.beta, self.beta_prime, self.lambda_]
        return [
            {"params": [self.euclidean_embedding.weight, self.hyperbolic_embedding.weight]},
            {"params": scalars, "lr": learning_rate * self.scalar_lr_ratio},
        ]

    def _in_use(self) -> tuple[list[Tensor | None], Strengths | None, Tensor | float]:
        """What this variant uses: the tables in the graph's order, (β, β′), and λ."""
        variant, weights = self.variant, dict(self.named_parameters())
        tables = [None if x is None else self.graph.to_rows(x) for x in variant.tables(weights)]
        return tables, variant.strengths(weights), variant.lambda_(weights)

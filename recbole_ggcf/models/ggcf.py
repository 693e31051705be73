"""GGCF: Geometric Interaction Augmented Graph Collaborative Filtering (arXiv 2208.01250)."""

from collections.abc import Sequence
from typing import Any

import scipy.sparse as sp
import torch
import torch.nn.functional as F
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.utils import InputType
from torch import Tensor, nn

from recbole_ggcf.models.auto import choose_l2, choose_temperature
from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.ops.features import Features
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.layer import Strengths, embed, fuse, propagate
from recbole_ggcf.ops.rows import squared_norms, tap
from recbole_ggcf.ops.softmax import CrossEntropy
from recbole_ggcf.variants import VARIANTS


class GGCF(VectorRecommender):
    """Propagates in Euclidean and hyperbolic space at once, and lets the two interact.

    Every variant holds all five parameters; those that it leaves out are not trained.
    """

    input_type = InputType.PAIRWISE
    prior: Tensor | None

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.variant = variant = VARIANTS[config["variant"]]
        self.n_layers: int = config["n_layers"]
        self.cosine: bool = config["cosine"]
        choose_temperature(config, dataset)
        self.temperature: float = config["temperature"]
        self.scalar_lr_ratio: float = config["scalar_lr_ratio"]
        choose_l2(config, dataset, self.temperature)
        first, second = config["reg_weight"], config["hyperbolic_reg_weight"]
        self.reg_weights: tuple[float, float] = first, first if second is None else second

        pairs = sp.csr_array(dataset.inter_matrix(), dtype=bool)
        self.graph = Graph(pairs)
        self.register_buffer("prior", None, persistent=False)
        if exponent := config["popularity_exponent"]:
            degrees = torch.from_numpy(pairs.sum(axis=0))
            self.prior = exponent * self.temperature * degrees.log1p()
        self.cross_entropy: CrossEntropy | None = None
        if config["loss_type"] == "CE":
            options = config["softmax_items"], config["history_exponent"]
            self.cross_entropy = CrossEntropy(pairs, *options)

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
        fused = self._fused(tables, strengths).map(self.graph.to_nodes)
        users, items = fused.vectors(self.n_users, lambda_)
        if self.prior is None:
            return users, items
        return F.pad(users, (0, 1), value=1.0), torch.column_stack([items, self.prior])

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        """BPR or cross-entropy on the scores divided by the temperature, plus L2."""
        if self.cross_entropy is None:
            return self._bpr(interaction)
        users, items = interaction[self.USER_ID], interaction[self.ITEM_ID]
        user_vectors, item_vectors = self.vectors()
        loss = self.cross_entropy((user_vectors / self.temperature, item_vectors), users, items)
        tables = self.variant.tables(dict(self.named_parameters()))
        return loss + self._l2(tables, torch.stack([users, items + self.n_users]))

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """The scalars act on every node at once, so they learn at their own rate."""
        scalars = [self.beta, self.beta_prime, self.lambda_]
        return [
            {"params": [self.euclidean_embedding.weight, self.hyperbolic_embedding.weight]},
            {"params": scalars, "lr": learning_rate * self.scalar_lr_ratio},
        ]

    def _bpr(self, interaction: Interaction) -> Tensor:
        nodes = self.triples(interaction)
        rows, places = self.graph.select(nodes.view(-1))
        users, positives, negatives = places.view(3, -1)
        tables, strengths, lambda_ = self._in_use()
        penalised: list[Tensor | None] = [None, None]
        for space, table in enumerate(tables):
            if table is not None and self.reg_weights[space]:
                tables[space], penalised[space] = tap(table, rows)
        l2 = self._l2(penalised, places.view(3, -1))

        fused = self._fused(tables, strengths, rows)
        scores = fused.scores(users.repeat(2), torch.cat([positives, negatives]), lambda_)
        if self.prior is not None:
            scores = scores + self.prior[nodes[1:].view(-1) - self.n_users]
        positive, negative = scores.view(2, -1)
        return F.softplus((negative - positive) / self.temperature).mean() + l2

    def _l2(self, tables: Sequence[Tensor | None], rows: Tensor) -> Tensor | float:
        """½ · the batch's mean of its rows' squared norms. `rows` has a column a pair."""
        return sum(
            squared_norms(table, rows.view(-1)).sum() * (weight / 2 / rows.shape[1])
            for table, weight in zip(tables, self.reg_weights, strict=True)
            if table is not None and weight
        )

    def _fused(
        self, tables: list[Tensor | None], strengths: Strengths | None, rows: Tensor | None = None
    ) -> Features:
        fused = fuse(propagate(self.graph, embed(*tables), self.n_layers, strengths, rows))
        return fused.directions() if self.cosine else fused

    def _in_use(self) -> tuple[list[Tensor | None], Strengths | None, Tensor | float]:
        """What this variant uses: the tables in the graph's order, (β, β′), and λ."""
        variant, weights = self.variant, dict(self.named_parameters())
        tables = [None if x is None else self.graph.to_rows(x) for x in variant.tables(weights)]
        return tables, variant.strengths(weights), variant.lambda_(weights)


class GGCFPlus(GGCF):
    """The same model under our own training recipe, which is all in GGCFPlus.yaml."""

"""GGCF: Geometric Interaction Augmented Graph Collaborative Filtering (arXiv 2208.01250)."""

from typing import Any, ClassVar

import scipy.sparse as sp
import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.utils import InputType
from torch import Tensor, nn

from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.models.first_values import first_values
from recbole_ggcf.models.losses import BPRLoss, Loss, SoftmaxLoss
from recbole_ggcf.models.score import Ranking, Score
from recbole_ggcf.models.variants import VARIANTS
from recbole_ggcf.ops.features import Features
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.layer import embed, fuse, propagate
from recbole_ggcf.ops.rows import squared_norms, with_lengths


class GGCF(VectorRecommender):
    """Propagates in Euclidean and hyperbolic space at once, and lets the two interact.

    Every variant holds all five parameters; those that it leaves out are not trained.
    """

    input_type = InputType.PAIRWISE
    losses: ClassVar[dict[str, type[Loss]]] = {"BPR": BPRLoss, "CE": SoftmaxLoss}  # By `loss_type`.

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        config, pairs = self.config, sp.csr_array(dataset.inter_matrix(), dtype=bool)
        self.variant = variant = VARIANTS[config["variant"]]
        self.graph, self.score = Graph(pairs), Score(config, dataset)
        has_time = variant.hyperbolic and not config["cosine"]
        self.bias_columns = 2 if config["distance"] else has_time + self.score.has_prior
        self.loss = self.losses[config["loss_type"]](config, pairs)

        def scalar(trained: bool, initial: float, otherwise: float) -> nn.Parameter:
            return nn.Parameter(torch.tensor(float(initial if trained else otherwise)), trained)

        tables = first_values(config, pairs, is_used=(variant.euclidean, variant.hyperbolic))
        self.euclidean_embedding = nn.Embedding.from_pretrained(tables[0], not variant.euclidean)
        self.hyperbolic_embedding = nn.Embedding.from_pretrained(tables[1], not variant.hyperbolic)
        self.beta = scalar(variant.interacts, config["init_beta"], otherwise=0)
        self.beta_prime = scalar(variant.interacts, config["init_beta"], otherwise=0)
        self.lambda_ = scalar(variant.mixes, config["init_lambda"], otherwise=1)
        self.to(self.device)

    def features(self, rows: Tensor | None = None) -> Features:
        """f^R and f^H, for the given rows of the graph or for all."""
        start = embed(*(None if x is None else self._first_layer(x) for x in self._tables()))
        strengths = (self.beta, self.beta_prime) if self.variant.interacts else None
        return fuse(propagate(self.graph, start, self.config["n_layers"], strengths, rows))

    def table(self) -> Tensor:
        """For each row of the graph, a vector whose products are the scores without the prior."""
        is_user = self.graph.order < self.n_users
        if self.config["distance"]:
            return self.features().table_for_distance(is_user, self.lambda_)
        return self.features().table(is_user, self.lambda_, self.config["cosine"])

    def vectors(self) -> tuple[Tensor, Tensor]:
        return self.score.as_vectors(self.graph.to_nodes(self.table()))

    def rank_by(self, ranking: Ranking) -> None:
        self.score.ranking = ranking
        self.forget_vectors()

    @torch.no_grad()
    def spaces(self) -> dict[str, tuple[Tensor, Tensor]]:
        """The users' and the items' fused features, for the spaces that this variant has.

        `euclidean` is f^R, `lorentz` is f^H with its time first, and `poincare` is f^H in the ball.
        """
        euclidean, space, height = self.features().map(self.graph.to_nodes)
        tables = {} if euclidean is None else {"euclidean": euclidean}
        if space is not None and height is not None:
            tables["lorentz"] = torch.column_stack([1 + height, space])
            tables["poincare"] = space / (2 + height[:, None])
        return {name: (x[: self.n_users], x[self.n_users :]) for name, x in tables.items()}

    def scalars(self) -> dict[str, float]:
        """Those of β, β′ and λ that this variant learns."""
        scalars = {"beta": self.beta, "beta_prime": self.beta_prime, "lambda": self.lambda_}
        return {name: round(x.item(), 4) for name, x in scalars.items() if x.requires_grad}

    def scores(self, users: Tensor, items: Tensor) -> Tensor:
        """The scores of a batch of users, for each row of `items`. Only their nodes are fused."""
        rows, places = self.graph.select(self.nodes(users, items))
        return self.score.of_pairs(self.features(rows), self.lambda_, places, items)

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        users, items = self.batch(interaction, self.loss.needs_negatives)
        return self.loss(self, users, items) + self._l2(users, items)

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        """The scalars act on every node at once, so they learn at their own rate."""
        scalars = [self.beta, self.beta_prime, self.lambda_]
        others = [x for x in self.parameters() if not any(x is scalar for scalar in scalars)]
        rate = learning_rate * self.config["scalar_lr_ratio"]
        return [{"params": others}, {"params": scalars, "lr": rate}]

    def _first_layer(self, table: Tensor) -> Tensor:
        """Free radii overfit a distance. From one sphere, a node's edges give it its radius."""
        rows = self.graph.to_rows(table)
        if self.config["distance"]:
            return with_lengths(rows, self.lambda_.new_full((), self.config["start_radius"]))
        return rows

    def _l2(self, users: Tensor, items: Tensor) -> Tensor | float:
        """For each table, its weight · ½ · the batch's mean of the squared norms of its rows."""
        first, second = self.config["reg_weight"], self.config["hyperbolic_reg_weight"]
        weights = first, first if second is None else second
        return sum(
            squared_norms(table, self.nodes(users, items)).sum() * (weight / 2 / len(users))
            for table, weight in zip(self._tables(), weights, strict=True)
            if table is not None and weight
        )

    def _tables(self) -> tuple[Tensor | None, Tensor | None]:
        return (
            self.euclidean_embedding.weight if self.variant.euclidean else None,
            self.hyperbolic_embedding.weight if self.variant.hyperbolic else None,
        )


class GGCFPlus(GGCF):
    """The same model under our own training recipe, which is all in GGCFPlus.yaml."""

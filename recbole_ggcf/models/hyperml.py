"""HyperML (Vinh Tran et al., WSDM 2020). docs/model.md says where this departs from it."""

import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.utils import InputType
from torch import Tensor, nn

from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.ops import lorentz
from recbole_ggcf.ops.layer import embed
from recbole_ggcf.ops.rows import pair_dots, squared_norms


class HyperML(VectorRecommender):
    """Users and items are the points exp_o(a table's row), and near items rank first."""

    input_type = InputType.PAIRWISE
    bias_columns = 1

    def __init__(self, config: Config, dataset: Dataset) -> None:
        super().__init__(config, dataset)
        self.margin, self.distortion_weight = config["margin"], config["distortion_weight"]
        self.embedding = nn.Embedding(self.n_users + self.n_items, config["embedding_size"])
        nn.init.normal_(self.embedding.weight, std=config["init_std"])

    def vectors(self) -> tuple[Tensor, Tensor]:
        """The score is ⟨u, i⟩_L = −cosh d(u, i)."""
        weight = self.embedding.weight
        is_user = torch.arange(len(weight), device=weight.device) < self.n_users
        table = embed(None, weight).table(is_user, lambda_=weight.new_ones(()))
        return table[: self.n_users], table[self.n_users :]

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        """max(0, margin + d(u,i)² − d(u,j)²) + weight · Σ |d_H − d_R| / d_R over both pairs."""
        table, nodes = self.embedding.weight, self.nodes(*self.batch(interaction)).view(3, -1)
        lengths = lorentz.length(squared_norms(table, nodes.view(-1))).view(3, -1)
        user, items = lengths[0], lengths[1:]
        dots = pair_dots(table, nodes[0].repeat(2), nodes[1:].view(-1)).view(2, -1)
        slack = lorentz.slack(user * items, dots)
        euclidean = ((user - items).square() + 2 * slack).sqrt()
        hyperbolic = lorentz.distance(user, items, slack * items.sinh() / items)

        near, far = hyperbolic.square()
        distortion = ((hyperbolic - euclidean).abs() / euclidean).sum(0)
        return (torch.relu(self.margin + near - far) + self.distortion_weight * distortion).mean()

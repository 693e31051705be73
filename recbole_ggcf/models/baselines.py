"""RecBole's LightGCN, NGCF and EASE made faster, with the same scores and gradients."""

import numpy as np
import scipy.linalg
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.model import general_recommender as stock
from recbole.model.abstract_recommender import GeneralRecommender
from torch import Tensor, nn

from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.ops.features import Features
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.layer import fuse, propagate
from recbole_ggcf.ops.rows import pair_dots, squared_norms
from recbole_ggcf.ops.sparse import Adjacency


class _OnOurGraph(VectorRecommender):
    def get_norm_adj_mat(self) -> Graph:
        return Graph(self.interaction_matrix)

    def vectors(self) -> tuple[Tensor, Tensor]:
        return self.forward()

    def _bpr(self, table: Tensor, places: Tensor) -> Tensor:
        """RecBole's `BPRLoss`, without gathering the batch's rows."""
        users, *items = places.view(3, -1)
        return self.mf_loss(*pair_dots(table, users.repeat(2), torch.cat(items)).view(2, -1))

    def _penalty(self, table: Tensor, places: Tensor, squared: bool) -> Tensor:
        """RecBole's `EmbLoss`, likewise."""
        squares = squared_norms(table, places).view(3, -1).sum(1)
        norms = squares / 2 if squared else squares.sqrt()
        return self.reg_weight * (norms.sum() / (len(places) // 3))


class LightGCN(_OnOurGraph, stock.LightGCN):
    def forward(self) -> tuple[Tensor, ...]:
        graph = self.norm_adj_matrix
        fused = self._propagate(graph.to_rows(self.get_ego_embeddings()), rows=None)
        return graph.to_nodes(fused).split([self.n_users, self.n_items])

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        graph, table = self.norm_adj_matrix, self.get_ego_embeddings()
        rows, places = graph.select(nodes := self.nodes(*self.batch(interaction)))
        fused = self._propagate(graph.to_rows(table), rows)
        return self._bpr(fused, places) + self._penalty(table, nodes, self.require_pow)

    def _propagate(self, table: Tensor, rows: Tensor | None) -> Tensor:
        layers = propagate(self.norm_adj_matrix, Features(table), self.n_layers, rows=rows)
        mean = fuse(layers).euclidean
        assert mean is not None
        return mean


class NGCF(_OnOurGraph, stock.NGCF):
    _edge_ranks: Tensor | None = None

    def get_eye_mat(self) -> Tensor:
        return torch.empty(0)  # RecBole builds an identity matrix, and never uses it.

    def forward(self) -> tuple[Tensor, ...]:
        return self._propagate().split([self.n_users, self.n_items])

    def calculate_loss(self, interaction: Interaction) -> Tensor:
        table, nodes = self._propagate(), self.nodes(*self.batch(interaction))
        return self._bpr(table, nodes) + self._penalty(table, nodes, squared=False)

    def _propagate(self) -> Tensor:
        graph, adjacency = self.norm_adj_matrix, self._adjacency()
        layers = [self.get_ego_embeddings()]
        for gnn in self.GNNlayers:
            own = layers[-1]
            others = graph.to_nodes(adjacency @ graph.to_rows(own))
            mixed = gnn.linear(own + others) + gnn.interActTransform(own * others)
            dropped = F.dropout(F.leaky_relu(mixed, 0.2), self.message_dropout, self.training)
            layers.append(F.normalize(dropped))
        return torch.cat(layers, dim=1)

    def _adjacency(self) -> Adjacency:
        """Node dropout drops each direction of an edge on its own, so the transpose differs."""
        adjacency = self.norm_adj_matrix.adjacency()
        if not (self.training and self.node_dropout):
            return adjacency
        if self._edge_ranks is None:
            self._edge_ranks = self.norm_adj_matrix.edge_ranks()
        whole, keep = adjacency.matrix, 1 - self.node_dropout
        factors = (torch.rand_like(whole.weights) + keep).floor_() / keep
        matrix, transpose = (
            whole._replace(weights=whole.weights * factors.index_select(0, ranks))
            for ranks in self._edge_ranks.to(factors.device)
        )
        return adjacency._replace(matrix=matrix, transpose=transpose)


class EASE(stock.EASE):
    """With fewer users than items, it never makes a matrix of items × items."""

    weights: np.ndarray | None = None

    def __init__(self, config: Config, dataset: Dataset) -> None:
        if dataset.user_num >= dataset.item_num:
            super().__init__(config, dataset)
            return
        GeneralRecommender.__init__(self, config, dataset)
        self.dummy_param = nn.Parameter(torch.zeros(1))
        self.other_parameter_name = ["interaction_matrix", "weights"]
        self.interaction_matrix = x = sp.csr_array(dataset.inter_matrix(), dtype=np.float32)
        # Woodbury: λ·(XᵀX + λI)⁻¹ = I − XᵀW, where W = (XXᵀ + λI)⁻¹X.
        gram = (x @ x.T).toarray() + config["reg_weight"] * np.eye(self.n_users)
        self.weights = (x.T @ scipy.linalg.inv(gram).astype(np.float32)).T
        self._diagonal = x.multiply(self.weights).sum(axis=0)

    def full_sort_predict(self, interaction: Interaction) -> Tensor:
        if self.weights is None:
            return super().full_sort_predict(interaction)
        rows = self.interaction_matrix[interaction[self.USER_ID].cpu().numpy()]
        scores = (rows @ self.interaction_matrix.T).toarray() @ self.weights
        scores -= rows.multiply(self._diagonal).toarray()  # No item speaks for itself.
        return torch.from_numpy(scores / (1 - self._diagonal)).flatten()

    def predict(self, interaction: Interaction) -> Tensor:
        if self.weights is None:
            return super().predict(interaction)
        users, places = interaction[self.USER_ID].cpu().unique(return_inverse=True)
        scores = self.full_sort_predict(Interaction({self.USER_ID: users})).view(len(users), -1)
        return scores[places, interaction[self.ITEM_ID].cpu()].to(self.device)

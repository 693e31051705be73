"""PyTorch Geometric's LightGCN at its fastest: a CSR adjacency that is normalised only once."""

import warnings
from typing import Any

import numpy as np
import torch
from recbole.model.abstract_recommender import GeneralRecommender
from torch_geometric.nn import LightGCN
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.utils import to_torch_csr_tensor, to_undirected

warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")


class GeometricLightGCN(GeneralRecommender):
    def __init__(self, config: Any, dataset: Any) -> None:
        super().__init__(config, dataset)
        nodes, pairs = self.n_users + self.n_items, dataset.inter_matrix()
        edges = to_undirected(torch.tensor(np.stack([pairs.row, pairs.col + self.n_users])).long())
        edges, weights = gcn_norm(edges, num_nodes=nodes, add_self_loops=False)
        self.adjacency = to_torch_csr_tensor(edges, weights, nodes).to(self.device)
        self.model = LightGCN(nodes, config["embedding_size"], config["n_layers"], normalize=False)

    def calculate_loss(self, batch: Any) -> torch.Tensor:
        items = torch.cat([batch[self.ITEM_ID], batch[self.NEG_ITEM_ID]]) + self.n_users
        pairs = torch.stack([batch[self.USER_ID].repeat(2), items])
        positive, negative = self.model(self.adjacency, pairs).chunk(2)
        return self.model.recommendation_loss(positive, negative, node_id=pairs.unique())

"""A user who was not trained on, as one new node that only listens to the graph."""

import numpy as np
import scipy.sparse as sp
import torch
import torch.nn.functional as F
from torch import Tensor

from recbole_ggcf.errors import InputError
from recbole_ggcf.ops.features import Features
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.layer import embed, fuse, layer, propagate
from recbole_ggcf.ops.sparse import Adjacency
from recbole_ggcf.ops.variants import VARIANTS
from recbole_ggcf.serving.format import SavedModel

_RIDGE = 0.01


class NewUsers:
    def __init__(self, saved: SavedModel) -> None:
        n_layers, variant = saved.settings["n_layers"], VARIANTS[saved.settings["variant"]]
        if n_layers == 0:
            raise InputError("A model with n_layers=0 has no layer to bring a history through.")
        self._cosine, self._has_prior = map(saved.settings.get, ("cosine", "popularity_exponent"))
        weights = {name: torch.tensor(array) for name, array in saved.weights.items()}
        arrays = saved.seen_in_graph, saved.seen_items, saved.seen_offsets
        pairs = sp.csr_array(arrays, shape=(len(saved.users), len(saved.items)), copy=True)
        pairs.eliminate_zeros()
        graph = Graph(pairs)

        tables = [None if x is None else graph.to_rows(x) for x in variant.tables(weights)]
        self._strengths, self._lambda = variant.strengths(weights), variant.lambda_(weights)
        layers = propagate(graph, embed(*tables), max(n_layers - 1, 1), self._strengths)
        self._layers, users = layers[:n_layers], graph.row_of[np.flatnonzero(saved.is_trained_user)]
        first_layer = _columns(layers[1])[users]
        self._to_tables = [None if x is None else _regress(first_layer, x[users]) for x in tables]
        self._rows = graph.row_of[len(saved.users) :].numpy()
        self._degrees = np.maximum(pairs.sum(axis=0), 1)
        self._n_nodes = len(graph.order)

    def vector(self, items: np.ndarray) -> np.ndarray:
        """It has no table rows, so they are predicted from its first layer, as for known users."""
        weights = ((len(items) * self._degrees[items]) ** -0.5).astype(np.float32)
        row = sp.csr_array((weights, self._rows[items], [0, len(items)]), (1, self._n_nodes))
        edges = Adjacency.from_scipy(row.sorted_indices())
        layers = [layer(edges, features, self._strengths) for features in self._layers]
        start = embed(*(None if x is None else _columns(layers[0]) @ x for x in self._to_tables))
        fused = fuse([start, *layers])
        vector = (fused.directions() if self._cosine else fused).user_vectors(self._lambda)
        return (F.pad(vector, (0, 1), value=1.0) if self._has_prior else vector).numpy()


def _columns(features: Features) -> Tensor:
    return features._replace(height=None).item_vectors()


def _regress(inputs: Tensor, targets: Tensor) -> Tensor:
    """Least squares, with a ridge for models that have fewer users than columns."""
    gram = inputs.double().T @ inputs.double()
    gram.diagonal().add_(_RIDGE * gram.diagonal().mean() + 1e-30)
    return torch.linalg.solve(gram, inputs.double().T @ targets.double()).float()

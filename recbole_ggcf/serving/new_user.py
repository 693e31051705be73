"""A user who was not trained on, as one new node that only listens to the graph."""

import numpy as np
import scipy.sparse as sp
import torch

from recbole_ggcf.errors import InputError
from recbole_ggcf.ops.graph import Graph
from recbole_ggcf.ops.layer import embed, fuse, layer, propagate
from recbole_ggcf.ops.sparse import Adjacency
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.variants import VARIANTS


class NewUsers:
    def __init__(self, saved: SavedModel) -> None:
        n_layers, variant = saved.settings["n_layers"], VARIANTS[saved.settings["variant"]]
        if n_layers == 0:
            raise InputError("A model with n_layers=0 has no layer to bring a history through.")
        weights = {name: torch.tensor(array) for name, array in saved.weights.items()}
        arrays = saved.seen_in_graph, saved.seen_items, saved.seen_offsets
        pairs = sp.csr_array(arrays, shape=(len(saved.users), len(saved.items)), copy=True)
        pairs.eliminate_zeros()
        graph = Graph(pairs)

        tables = [None if x is None else graph.to_rows(x) for x in variant.tables(weights)]
        self._strengths, self._lambda = variant.strengths(weights), variant.lambda_(weights)
        self._layers = propagate(graph, embed(*tables), n_layers - 1, self._strengths)
        self._origin = embed(*(None if x is None else torch.zeros_like(x[:1]) for x in tables))
        self._rows = graph.row_of[len(saved.users) :].numpy()
        self._degrees = np.maximum(pairs.sum(axis=0), 1)
        self._n_nodes = len(graph.order)

    def vector(self, items: np.ndarray) -> np.ndarray:
        """The node has no table rows to start from, so it starts at 0 and o."""
        weights = ((len(items) * self._degrees[items]) ** -0.5).astype(np.float32)
        row = sp.csr_array((weights, self._rows[items], [0, len(items)]), (1, self._n_nodes))
        edges = Adjacency.from_scipy(row.sorted_indices())
        layers = [layer(edges, features, self._strengths) for features in self._layers]
        return fuse([self._origin, *layers]).user_vectors(self._lambda).numpy()

"""The weights of a model that have a row for each user or item."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from recbole_ggcf.data.batches import pairs_of


def sides_of(name: str, weight: Any, model: Any) -> list[str]:
    """Whose rows a weight holds, in their order. Each side starts with RecBole's padding."""
    size = len(weight) if weight.ndim else 0
    if size == model.n_users + model.n_items:
        return ["user", "item"]
    sizes = {"user": model.n_users, "item": model.n_items}
    return [side for side, count in sizes.items() if side in name and size == count][:1]


def real_rows(name: str, weight: Any, model: Any) -> Any:
    """An index of all but the padding."""
    if not (sides := sides_of(name, weight, model)):
        return ...
    return np.delete(np.arange(len(weight)), [0, model.n_users][: len(sides)])


def tables_by_side(name: str, weight: np.ndarray, model: Any) -> dict[str, np.ndarray]:
    """Views of a weight's rows for users, for items, for both or for neither."""
    sides = sides_of(name, weight, model)
    tables = np.split(weight, [model.n_users]) if len(sides) == 2 else [weight]
    return dict(zip(sides, tables, strict=False))


def go_on_from(
    state: dict[str, np.ndarray], trained: dict[str, np.ndarray], model: Any, train: Any
) -> None:
    """Load weights in which only the `trained` rows of each side mean anything.

    A graph places the others by their edges. Without one, each starts at the mean of the trained
    rows that it shares a neighbour with.
    """
    if not train.config["n_layers"]:
        pairs = pairs_of(train).astype(np.float32)
        neighbours = {"user": pairs, "item": pairs.T.tocsr()}
        for name, weight in state.items():
            for side, table in tables_by_side(name, weight, model).items():
                _place(table.reshape(len(table), -1), trained[side], neighbours[side])
    model.load_state_dict({name: torch.from_numpy(weight) for name, weight in state.items()})


def _place(table: np.ndarray, old: np.ndarray, pairs: sp.csr_array) -> None:
    new = np.setdiff1d(np.flatnonzero(pairs.sum(axis=1)), old)
    sums, counts = pairs[new] @ (pairs[old].T @ table[old]), pairs[new] @ pairs[old].sum(axis=0)
    table[new[counts > 0]] = sums[counts > 0] / counts[counts > 0, None]


def weights_of(model: Any) -> dict[str, np.ndarray]:
    """A copy of the state dict."""
    return {name: x.cpu().numpy().copy() for name, x in model.state_dict().items()}

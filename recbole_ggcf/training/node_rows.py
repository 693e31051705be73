"""The weights of a model that have a row for each user or item."""

from typing import Any, NamedTuple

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


class Earlier(NamedTuple):
    """A model's weights, for one that goes on with the same users and items, and perhaps more."""

    state: dict[str, np.ndarray]
    n_users: int
    n_items: int
    trained: dict[str, np.ndarray]

    @classmethod
    def of(cls, model: Any, train: Any) -> Earlier:
        fields = {"user": train.uid_field, "item": train.iid_field}
        trained = {side: np.flatnonzero(train.counts(field)) for side, field in fields.items()}
        return cls(weights_of(model), model.n_users, model.n_items, trained)

    def hand_over(self, model: Any, train: Any) -> bool:
        """False if the weights do not fit, as where a layer is as wide as the catalogue."""
        state = weights_of(model)
        for name, old in self.state.items():
            before, after = (
                tables_by_side(name, old, self),
                tables_by_side(name, state[name], model),
            )
            if old.shape == state[name].shape:
                state[name] = old
            elif (
                before and before.keys() == after.keys() and old.shape[1:] == state[name].shape[1:]
            ):
                for side, table in before.items():
                    after[side][: len(table)] = table
            else:
                return False
        go_on_from(state, self.trained, model, train)
        return True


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

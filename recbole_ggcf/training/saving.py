"""A model in training, as the model that stands alone."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from recbole.data.interaction import Interaction

from recbole_ggcf.data.batches import pairs_of
from recbole_ggcf.data.earlier import values_at
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.ops.allocator import release_freed_memory
from recbole_ggcf.serving.format import DEFAULT_LEAN, SavedModel, Scoring
from recbole_ggcf.settings.defaults import model_defaults
from recbole_ggcf.training.fit import Fit
from recbole_ggcf.training.node_rows import real_rows

# Beside the model's own settings. Paths and the like stay on this machine.
_SAVED_SETTINGS = "model", "dataset", "seed", "learning_rate", "weight_decay"
_SIDES = "user", "item"
_USERS_TO_CHECK = 64


@torch.no_grad()
def vectors_of(model: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """User and item vectors whose inner product is the model's score, if it has such."""
    embeddings = (getattr(model, f"{side}_embedding", None) for side in _SIDES)
    tables: list[Any] = [getattr(embedding, "weight", None) for embedding in embeddings]
    is_ours = isinstance(model, VectorRecommender)
    if not (is_ours or hasattr(model, "restore_user_e") or tables[0] is not None):
        return None
    users = torch.arange(min(model.n_users, _USERS_TO_CHECK), device=model.device)
    try:
        scores = model.eval().full_sort_predict(Interaction({model.USER_ID: users}))
    except NotImplementedError:
        return None
    # RecBole's graph models keep their vectors once they have predicted; others have plain tables.
    propagated: list[Any] = [getattr(model, f"restore_{side}_e", None) for side in _SIDES]
    for left, right in [model.current_vectors()] if is_ours else [propagated, tables]:
        if _give_the_scores(left, right, scores.reshape(len(users), -1)):
            return left[1:].detach().cpu().numpy(), right[1:].detach().cpu().numpy()
    return None


class Saver:
    """Holds what stays the same while a model trains. Padding is left out of the file."""

    def __init__(self, fit: Fit, settings: dict[str, Any] | None = None) -> None:
        """`settings` are the run's, where `fit` has gone on with others."""
        keys, settings = (
            (*_SAVED_SETTINGS, *model_defaults(type(fit.model))),
            settings or stored_settings(fit.config),
        )
        self._settings = {key: x for key, x in settings.items() if key in keys}
        self._model, self._seen = fit.model, _seen_items(fit)

    def snapshot(self, lean: float = DEFAULT_LEAN) -> SavedModel | None:
        """None if the scores are no longer products of vectors, as once a bias has left zero."""
        if (vectors := vectors_of(model := self._model)) is None:
            return None
        users, items = vectors
        # The scores of a model without a temperature get the spread that ours have.
        temperature = self._settings.get("temperature") or (users[:256] @ items.T).std(1).mean() / 2
        width = items.shape[1] - getattr(model, "bias_columns", 0)
        weights = {name: x.cpu().numpy() for name, x in model.state_dict().items()}
        return SavedModel(
            settings=self._settings,
            scoring=Scoring(width, float(temperature), lean, bool(self._settings.get("distance"))),
            weights={name: x[real_rows(name, x, model)] for name, x in weights.items()},
            user_vectors=users,
            item_vectors=np.pad(items, [(0, len(self._seen["items"]) - len(items)), (0, 0)]),
            **self._seen,
        )

    def save(self, path: Path) -> None:
        write_or_remove(self.snapshot(), path)


def write_or_remove(saved: SavedModel | None, path: Path) -> None:
    release_freed_memory()
    if saved:
        saved.write(path)
    else:
        path.unlink(missing_ok=True)


def _give_the_scores(users: Any, items: Any, scores: torch.Tensor) -> bool:
    """`scores` are those of the first users."""
    if users is None or items is None or items.shape != (scores.shape[1], users.shape[-1]):
        return False
    errors = (users[: len(scores)] @ items.T).cpu() - scores.cpu()
    return bool(errors.abs().max() <= 1e-4 * scores.abs().max().cpu())


def _seen_items(fit: Fit) -> dict[str, Any]:
    """Each user's items: the rows that were split, and those that a filter dropped."""
    data, train, dropped = fit.dataset, fit.train_data.dataset, fit.dataset.dropped_pairs
    fields = data.uid_field, data.iid_field
    # Under the future split, an item that only comes later can get a vector only from its text.
    numbering = data if fit.config["item_file"] else train
    users = pd.Index(data.field2id_token[fields[0]][1:], dtype=object)
    items = pd.Index(numbering.field2id_token[fields[1]][1:], dtype=object)
    users = users.append(pd.Index(dropped[fields[0]].unique(), dtype=object).difference(users))
    user, item = (data.inter_feat[field].numpy().astype(np.int32) - 1 for field in fields)
    (trained := pairs_of(train)).resize(data.user_num, data.item_num)
    rows = pd.DataFrame(
        {"user": user, "item": item, "liked": True, "trained": values_at(trained, data)}
    )
    if data.time_field in data.inter_feat:
        rows = rows.iloc[data.inter_feat[data.time_field].argsort(stable=True).numpy()]
    rows = rows[rows["item"] < len(items)]
    if len(dropped):
        places = users.get_indexer(dropped[fields[0]]), items.get_indexer(dropped[fields[1]])
        more = pd.DataFrame({"user": places[0], "item": places[1], "trained": False})
        more["liked"] = dropped["is_liked"].to_numpy()
        rows = pd.concat([rows, more[more["item"] >= 0].sort_values("liked", ascending=False)])
        rows = rows.drop_duplicates(["user", "item"])
    rows = rows.iloc[torch.tensor(rows["user"].to_numpy()).argsort(stable=True).numpy()]
    return {
        "users": users.tolist(),
        "items": items.tolist(),
        "seen_offsets": np.r_[0, np.bincount(rows["user"], minlength=len(users)).cumsum()],
        "seen_items": rows["item"].to_numpy(np.int32),
        "seen_in_graph": rows["trained"].to_numpy(bool),
        "seen_is_liked": rows["liked"].to_numpy(bool),
    }

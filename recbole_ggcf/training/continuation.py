"""`start_from`: going on from a saved model, on data with more rows, users and items."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from recbole.config import Config

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.data.earlier import is_untrained
from recbole_ggcf.errors import InputError
from recbole_ggcf.models.catalogue import find_model
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.settings.defaults import model_defaults
from recbole_ggcf.training.node_rows import go_on_from, sides_of, tables_by_side, weights_of

_FOLLOW_THE_DATA = "train_batch_size", "epochs", "eval_step", "stopping_step", "eval_batch_size"
_FIXED = "variant", "embedding_size", "cosine", "distance"
_EPOCHS_A_VALIDATION = 5


def with_earlier_settings(given: dict[str, Any]) -> dict[str, Any]:
    """The saved model's own settings, below those that are given."""
    path = Path(given["start_from"]).expanduser().absolute()
    earlier = SavedModel.find(path)
    saved: dict[str, Any] = earlier.settings | {"distance": earlier.scoring.is_distance}
    model = find_model(given.get("model", saved["model"]))
    if model.__name__ != saved["model"].rpartition(":")[2]:
        raise InputError(f"{path} holds a {saved['model']}, so it cannot start a {model.__name__}.")
    for key in _FIXED:
        if key in saved and given.get(key, saved[key]) != saved[key]:
            raise InputError(f"{path} has {key} {saved[key]}, which cannot change to {given[key]}.")
    keys = {"model", "learning_rate", "weight_decay", *model_defaults(model)} - {*_FOLLOW_THE_DATA}
    saved = saved | {"init_rounds": 0, "warmup_epochs": 0}  # These are for a start from nothing.
    return {key: x for key, x in saved.items() if key in keys} | given | {"start_from": str(path)}


def short_schedule(config: Config, dataset: InteractionDataset) -> dict[str, int]:
    """Epochs in step with the share of new pairs, for what the user has not set."""
    rounds = math.ceil(30 * is_untrained(dataset).mean())
    epochs = min(max(rounds, 1) * _EPOCHS_A_VALIDATION, config["epochs"])
    schedule = {"epochs": epochs, "eval_step": _EPOCHS_A_VALIDATION}
    return {key: x for key, x in schedule.items() if key in config["open_schedule"]}


def take_weights(model: Any, saved: SavedModel, train: InteractionDataset) -> None:
    """Those of the users and items that the saved model was trained on, and all other weights."""
    sides = {
        "user": (saved.users[: len(saved.user_vectors)], saved.is_trained_user, train.uid_field),
        "item": (saved.items, saved.item_counts > 0, train.iid_field),
    }
    rows, is_kept = {}, {}
    for side, (ids, is_trained, field) in sides.items():
        rows[side] = pd.Index(train.field2id_token[field][1:]).get_indexer(ids) + 1
        is_kept[side] = is_trained & (rows[side] > 0)
    state = weights_of(model)
    for name, weight in state.items():
        old, tables = saved.weights.get(name), tables_by_side(name, weight, model)
        if old is None or old.shape[bool(tables) :] != weight.shape[bool(tables) :]:
            raise InputError(f"The saved model's {name} does not fit these settings.")
        if not tables:
            weight[...] = old
        for side, table in tables.items():
            old_table, old = np.split(old, [len(rows[side])])
            table[rows[side][is_kept[side]]] = old_table[np.flatnonzero(is_kept[side])]
    go_on_from(state, {side: rows[side][is_kept[side]] for side in sides}, model, train)


def steady(model: Any, optimizer: torch.optim.Optimizer, train: InteractionDataset) -> None:
    """A user's or an item's row moves by the root of its share of new pairs, so lists stay put."""
    is_new, shares, rates = is_untrained(train), {}, {}
    for side, field in ("user", train.uid_field), ("item", train.iid_field):
        new_counts = np.bincount(train.inter_feat[field].numpy(), is_new, train.num(field))
        shares[side] = new_counts / train.counts(field).clip(min=1)
    overall = np.concatenate(list(shares.values())).mean()
    for name, weight in model.named_parameters():
        sides = sides_of(name, weight, model)
        share = np.concatenate([shares[side] for side in sides]) if sides else np.array([overall])
        shape = (-1, *[1] * (weight.ndim - 1)) if sides else ()
        rates[weight] = torch.tensor(share).sqrt().view(shape)
    before: dict[torch.Tensor, torch.Tensor] = {}

    def remember(*_: Any) -> None:
        before.update({weight: weight.detach().clone() for weight in rates if weight.requires_grad})

    def shorten(*_: Any) -> None:
        for weight, old in before.items():
            weight.detach().copy_(old.lerp_(weight.detach(), rates[weight].to(old)))

    optimizer.register_step_pre_hook(remember)
    optimizer.register_step_post_hook(shorten)

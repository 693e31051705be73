"""Our models among RecBole's, and repairs to its own."""

from pathlib import Path
from typing import Any

import recbole
import torch
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.model.general_recommender import NGCF, Pop
from recbole.utils import utils
from torch import Tensor

from recbole_ggcf.errors import InputError, did_you_mean
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.models.catalogue import MODELS, OURS, USERS_OWN, find_model
from recbole_ggcf.settings.auto import Counts


def install() -> None:
    repair(utils, "get_model", _find_model)
    repair(GeneralRecommender, "__init__", _count_the_data)
    repair(GeneralRecommender, "_load_from_state_dict", _forget_cached_vectors)
    repair(GeneralRecommender, "other_parameter", _without_cached_vectors)
    repair(Pop, "__init__", _count_items)
    repair(Pop, "calculate_loss", lambda _, model, interaction: model.fake_loss.sum() * 0)
    repair(NGCF, "forward", _drop_out_only_in_training)


def _find_model(get_model: Repair, model_name: str) -> type:
    """RecBole's search ends among models that need LightGBM, and reports that as missing.

    On the way it imports SINE, which turns on torch's slow anomaly detection for the process.
    """
    if model_name in OURS | USERS_OWN or ":" in model_name:
        return find_model(model_name)
    try:
        with torch.autograd.set_detect_anomaly(torch.is_anomaly_enabled()):
            return get_model(model_name)
    except ModuleNotFoundError, AttributeError:
        if any(Path(recbole.__file__).parent.glob(f"model/*/{model_name.lower()}.py")):
            raise  # It exists, and does lack a library or is spelt in another letter case.
        hint = did_you_mean(model_name, MODELS)
        raise InputError(f"There is no model called {model_name}.{hint}") from None


def _count_the_data(initialise: Repair, model: Any, config: Config, dataset: Dataset) -> None:
    """RecBole gives a trainer only the model, and the trainer's `auto` settings need the data."""
    initialise(model, config, dataset)
    model.data_counts = Counts.of(dataset)


def _forget_cached_vectors(load: Repair, model: GeneralRecommender, *args: Any) -> None:
    """`restore_user_e` and its like would outlive the weights that they were computed from."""
    load(model, *args)
    for name in vars(model):
        if name.startswith("restore_"):
            setattr(model, name, None)


def _without_cached_vectors(collect: Repair, model: GeneralRecommender) -> dict[str, Any]:
    return {name: x for name, x in collect(model).items() if not name.startswith("restore_")}


def _count_items(initialise: Repair, model: Pop, config: Config, dataset: Dataset) -> None:
    """RecBole counts an item once a batch, and counts the sampled negatives too."""
    initialise(model, config, dataset)
    counts = torch.bincount(dataset.inter_feat[model.ITEM_ID], minlength=model.n_items)
    model.item_cnt = counts[:, None].to(model.device)
    model.max_cnt = model.item_cnt.amax(0)


def _drop_out_only_in_training(forward: Repair, model: NGCF) -> tuple[Tensor, Tensor]:
    """RecBole 1.2.0 drops messages during evaluation too."""
    rate = model.message_dropout
    model.message_dropout = rate if model.training else 0.0
    try:
        return forward(model)
    finally:
        model.message_dropout = rate

"""Making RecBole's factories choose our data set, loaders and trainer for general recommenders."""

import functools
import logging
from types import SimpleNamespace
from typing import Any

from recbole.config import Config
from recbole.data import dataloader
from recbole.data import utils as data_utils
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.trainer import Trainer
from recbole.utils import ModelType, utils
from torch import Tensor

from recbole_ggcf.data.batches import FullSortLoader, MatrixSampler, TrainLoader
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.integration.trainer import FastTrainer
from recbole_ggcf.models.catalogue import MODELS, USERS_OWN
from recbole_ggcf.settings.auto import Counts, with_auto
from recbole_ggcf.settings.defaults import lineage

_GENERAL = ModelType.GENERAL, ModelType.TRADITIONAL
_PHASES = ["train", "valid", "test"]
_LOADERS: dict[type, type] = {
    dataloader.TrainDataLoader: TrainLoader,
    dataloader.FullSortEvalDataLoader: FullSortLoader,
}


def install() -> None:
    repair(data_utils, "create_dataset", _create_dataset)
    repair(data_utils, "data_preparation", _settle_batch_size)
    repair(data_utils, "create_samplers", _create_samplers)
    repair(data_utils, "get_dataloader", _get_dataloader)
    repair(dataloader.NegSampleDataLoader, "get_model", _score_negatives_on_the_host)
    repair(utils, "get_trainer", _get_trainer)
    # RecBole's caches are pickles, which it loads unasked and whether or not the files changed.
    repair(data_utils, "load_split_dataloaders", _unless_general)
    repair(data_utils, "save_split_dataloaders", _unless_general)


def _create_dataset(create: Repair, config: Config) -> Dataset:
    if config["MODEL_TYPE"] not in _GENERAL:
        return create(config)
    if config["save_dataset"] or config["save_dataloaders"]:
        logging.getLogger().warning("Data sets are not cached: reading them afresh is as fast.")
    return InteractionDataset(config)


def _settle_batch_size(prepare: Repair, config: Config, dataset: Dataset) -> tuple[Any, ...]:
    is_auto = config["train_batch_size"] == "auto"
    return prepare(with_auto(config, Counts.of(dataset)) if is_auto else config, dataset)


def _unless_general(cache: Repair, config: Config, *args: Any, **kwargs: Any) -> Any:
    return None if config["MODEL_TYPE"] in _GENERAL else cache(config, *args, **kwargs)


def _takes_our_loaders(config: Config) -> bool:
    return config["MODEL_TYPE"] in _GENERAL and config["single_spec"] and not config["repeatable"]


def _create_samplers(
    create: Repair, config: Config, dataset: Dataset, built_datasets: list[Dataset]
) -> tuple[MatrixSampler, ...]:
    if not _takes_our_loaders(config):
        return create(config, dataset, built_datasets)
    sampler = MatrixSampler(_PHASES, built_datasets, alpha=config["train_neg_sample_args"]["alpha"])
    samplers = tuple(sampler.set_phase(phase) for phase in _PHASES)
    for phase, sampler in zip(_PHASES, samplers, strict=True):
        if phase != "train":
            sampler.alpha = 1.0
        sampler.set_distribution(config[f"{phase}_neg_sample_args"]["distribution"])
        mode = config["eval_args"]["mode"].get(phase, "full")
        if mode.startswith(("uni", "pop")) and (is_full := sampler.has_every_item()).any():
            raise InputError(
                f"User {dataset.id2token(dataset.uid_field, is_full.argmax())!r} has every item, "
                f"so the mode {mode} has none to draw for them. Use the full ranking."
            )
    return samplers


def _score_negatives_on_the_host(keep: Repair, loader: Any, model: Any) -> None:
    """RecBole picks dynamic negatives from a CPU tensor, by scores that are on the GPU."""

    def predict(pairs: Interaction) -> Tensor:
        return model.predict(pairs.to(model.device)).cpu()

    keep(loader, SimpleNamespace(predict=predict, device="cpu", eval=model.eval, train=model.train))


def _get_dataloader(get: Repair, config: Config, phase: str) -> type:
    """RecBole chooses by a model's name, so a subclass would not get its parent's loader."""
    if config["MODEL_TYPE"] not in _GENERAL:
        return get(config, phase)
    name = config["model"] if config["model"] in MODELS else lineage(config.model_class)[0]
    loader: type = get(config.final_config_dict | {"model": name}, phase)
    return _LOADERS.get(loader, loader) if _takes_our_loaders(config) else loader


def _get_trainer(get: Repair, model_type: ModelType, model_name: str) -> type[Trainer]:
    name = lineage(USERS_OWN[model_name])[0] if model_name in USERS_OWN else model_name
    return _with_ours(get(model_type, name)) if model_type in _GENERAL else get(model_type, name)


@functools.cache
def _with_ours(trainer: type[Trainer]) -> type[Trainer]:
    """A model that has a trainer of its own, such as RecVAE, keeps that one's overrides."""
    return FastTrainer if trainer is Trainer else type(trainer.__name__, (trainer, FastTrainer), {})

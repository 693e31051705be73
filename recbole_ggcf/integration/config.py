"""Repairs to RecBole's `Config`, and the plain form in which we store one."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from recbole.config import Config
from recbole.model.abstract_recommender import GeneralRecommender

from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.integration.rules import apply_rules
from recbole_ggcf.models.catalogue import USERS_OWN, is_ours, name_of
from recbole_ggcf.settings.defaults import is_shipped, model_defaults, protocol
from recbole_ggcf.settings.values import Loader, parse_values, read_all

_DERIVED = {
    "MODEL_TYPE",
    "MODEL_INPUT_TYPE",
    "device",
    "eval_type",
    "local_rank",
    "single_spec",
    "test_neg_sample_args",
    "valid_neg_sample_args",
}


def install() -> None:
    # Values passed through `eval`, and YAML files could name Python objects.
    repair(Config, "_convert_config_dict", lambda _, config, values: parse_values(values))
    repair(Config, "_build_yaml_loader", lambda _, config: Loader)
    repair(Config, "_load_config_files", lambda _, config, files: read_all(files or ()))
    repair(Config, "_load_internal_config_dict", _load_our_properties)
    repair(Config, "_set_default_parameters", _derive_settings)
    repair(Config, "_init_device", _choose_device)


class ExactConfig(Config):
    """A configuration from `config_dict` alone: not from `sys.argv`, and not parsed again."""

    def _load_cmd_line(self) -> dict[str, Any]:
        return {}

    def _load_variable_config_dict(self, config_dict: dict[str, Any]) -> dict[str, Any]:
        return copy.deepcopy(config_dict)


def stored_settings(config: Config) -> dict[str, Any]:
    """Settings from which `ExactConfig` rebuilds `config`, anywhere, and only on the same data."""
    settings = {k: v for k, v in config.final_config_dict.items() if k not in _DERIVED}
    folder = Path(config["data_path"]).resolve()
    depth = len(Path(config["dataset"]).parts)
    settings["data_path"] = str(folder.parents[depth - 1])
    if config["train_neg_sample_args"]["distribution"] == "none":
        settings["train_neg_sample_args"] = None
    if USERS_OWN.get(name := name_of(config.model_class)):
        settings["model"] = name
    return plain(settings)


def plain(value: Any) -> Any:
    """Without the NumPy numbers and paths that callers like to put into settings."""
    if isinstance(value, dict):
        return {key: plain(x) for key, x in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(plain, value))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return value if isinstance(value, torch.Tensor | str | int | float | None) else str(value)


def _load_our_properties(
    load: Repair, config: Config, model: str, model_class: type, dataset: str
) -> None:
    """RecBole looks for a model's property file only in its own folder."""
    load(config, model, model_class, dataset)
    if is_ours(model_class):  # Here a data set's columns are RecBole's choice, as for its models.
        config.internal_config_dict |= {k: x for k, x in protocol().items() if k != "load_col"}
    if is_ours(model_class) or not is_shipped(model_class):
        config.internal_config_dict |= model_defaults(model_class, is_ours(model_class))


def _derive_settings(derive: Repair, config: Config) -> None:
    if issubclass(config.model_class, GeneralRecommender):
        apply_rules(config)
    settings = config.final_config_dict
    folder = Path(settings["data_path"], config.dataset)
    derive(config)
    if "data_path" in config.external_config_dict and folder.is_dir():  # Ignored for ml-100k.
        settings["data_path"] = str(folder)


def _choose_device(choose: Repair, config: Config) -> None:
    """RecBole overwrites CUDA_VISIBLE_DEVICES, and takes a GPU despite `use_gpu=False`."""
    settings = config.final_config_dict
    if "local_rank" in settings:  # One of several processes, which RecBole places itself.
        choose(config)
        return
    gpu = str(settings["gpu_id"]).strip("() ").partition(",")[0]
    device = torch.device("cpu")
    if settings["use_gpu"] and gpu and torch.cuda.is_available():
        if int(gpu) >= (count := torch.cuda.device_count()):
            raise InputError(f"gpu_id is {gpu}, but the {count} visible GPUs are numbered from 0.")
        device = torch.device("cuda", int(gpu))
    settings.update(single_spec=True, local_rank=0, device=device)

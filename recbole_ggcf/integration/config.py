"""Repairs to RecBole's `Config`, and the plain form in which we store one."""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from recbole.config import Config
from recbole.model.abstract_recommender import GeneralRecommender

from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.checks import check_values
from recbole_ggcf.integration.keys import check_spelling
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.models.catalogue import is_ours
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.values import PROPERTIES, Loader, parse_values, read_settings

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
_WITHOUT_K = "gauc", "auc", "mae", "rmse", "logloss"
_SAMPLED_BATCH = 4096  # RecBole's. A sampled pair takes whole vectors, and not just one score.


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
    if hasattr(config, "data_digest"):
        settings["expected_data"] = config.data_digest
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


def read_all(files: Iterable[str | Path]) -> dict[str, Any]:
    return {key: value for file in files for key, value in read_settings(file).items()}


def property_files(model_class: type) -> list[Path]:
    """Our protocol, then our files for the model and the models that it extends."""
    files = [PROPERTIES / f"model/{cls.__name__}.yaml" for cls in reversed(model_class.__mro__)]
    return [PROPERTIES / "protocol.yaml", *filter(Path.exists, files)]


def _load_our_properties(
    load: Repair, config: Config, model: str, model_class: type, dataset: str
) -> None:
    """RecBole looks for a model's property file only in its own folder."""
    load(config, model, model_class, dataset)
    if is_ours(model_class):
        ours = read_all(property_files(model_class))
        del ours["load_col"]  # Here a data set's columns are RecBole's choice, as for its models.
        config.internal_config_dict |= ours


def _derive_settings(derive: Repair, config: Config) -> None:
    """RecBole accepts any value, and ignores or contradicts several that make sense."""
    given, settings = config.external_config_dict, config.final_config_dict
    if issubclass(config.model_class, GeneralRecommender):
        check_spelling([*config.file_config_dict, *config.variable_config_dict], config.model_class)
        check_values(given, config.internal_config_dict, config.model_class)
        _match_valid_metric(settings, chosen="valid_metric" in given)
        if "eval_batch_size" not in given and _is_sampled(settings["eval_args"].get("mode")):
            settings["eval_batch_size"] = _SAMPLED_BATCH
        if config.model == "NGCF":
            _match_ngcf_depth(settings, given)
        if issubclass(config.model_class, GGCF) and settings["loss_type"] == "CE":
            settings["train_neg_sample_args"] = None
    folder = Path(settings["data_path"], config.dataset)
    derive(config)
    if "data_path" in given and folder.is_dir():  # RecBole ignores it for ml-100k.
        settings["data_path"] = str(folder)


def _is_sampled(mode: Any) -> bool:
    return any(
        x not in ("full", None) for x in (mode.values() if isinstance(mode, dict) else [mode])
    )


def _match_valid_metric(settings: dict[str, Any], chosen: bool) -> None:
    """With `topk=20` alone, RecBole fails after an epoch, looking for a metric at 10."""
    metrics, topk = (
        x if isinstance(x, list) else [x] for x in (settings["metrics"], settings["topk"])
    )
    name, at, k = str(settings["valid_metric"]).partition("@")
    names = [metric.lower() for metric in metrics]
    has_k = name.lower() not in _WITHOUT_K
    if name.lower() in names and (k in map(str, topk) if has_k else not at):
        return
    if chosen:
        raise InputError(
            f"valid_metric {settings['valid_metric']} is not among the metrics {metrics} "
            f"at topk {topk}. It is written like NDCG@10."
        )
    name = name if name.lower() in names else metrics[0]
    settings["valid_metric"] = name if name.lower() in _WITHOUT_K else f"{name}@{topk[0]}"


def _match_ngcf_depth(settings: dict[str, Any], given: dict[str, Any]) -> None:
    """NGCF's depth is the length of `hidden_size_list`; RecBole ignores `n_layers` for it."""
    sizes = list(settings["hidden_size_list"])
    if "hidden_size_list" not in given:
        sizes = sizes[:1] * settings.get("n_layers", len(sizes))
    elif given.get("n_layers", len(sizes)) != len(sizes):
        raise InputError(f"n_layers={given['n_layers']} clashes with hidden_size_list={sizes}.")
    settings.update(hidden_size_list=sizes, n_layers=len(sizes))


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

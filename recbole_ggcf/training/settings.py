"""From what the user gives to a checked RecBole configuration."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from recbole.config import Config
from recbole.utils import EvaluatorType

from recbole_ggcf.data.downloads import SOURCES
from recbole_ggcf.data.files.table import Options
from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.config import ExactConfig, plain, property_files, read_all
from recbole_ggcf.integration.install import install
from recbole_ggcf.integration.keys import check_keys, known_keys
from recbole_ggcf.models.catalogue import find_model
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.values import PROPERTIES, parse_values

Files = Iterable[str | Path] | str | Path

_CACHES = "save_dataset", "dataset_save_path", "save_dataloaders", "dataloaders_save_path"
_FOR_OWN_FILES = "valid_file", "test_file", *(set(Options._fields) - {"encoding"})
_RETUNED = "embedding_size", "n_layers", "variant"  # Their values may have a tuned L2 of their own.


class RunConfig(ExactConfig):
    """With our protocol, and our property files for the model, the data set, and that pair."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        install()
        super().__init__(find_model(settings["model"]), config_dict=dict(settings))

    def _load_internal_config_dict(self, model: str, model_class: type, dataset: str) -> None:
        super()._load_internal_config_dict(model, model_class, dataset)
        given = self.external_config_dict
        searches = [model, *(f"{model}-{key}-{given[key]}" for key in _RETUNED if key in given)]
        names = [f"dataset/{dataset}", *(f"tuned/{dataset}/{name}" for name in searches)]
        for_dataset = filter(os.path.exists, (PROPERTIES / f"{name}.yaml" for name in names))
        self.internal_config_dict |= read_all([*property_files(model_class), *for_dataset])

    def _set_default_parameters(self) -> None:
        super()._set_default_parameters()
        _translate(self.final_config_dict, self.external_config_dict)


def gather(config_files: Files, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Later files win over earlier ones, and `settings` win over all."""
    files = [config_files] if isinstance(config_files, str | Path) else config_files
    return read_all(files) | plain(parse_values(dict(settings)))


def configure(given: Mapping[str, Any]) -> Config:
    """Check the user's settings, `model` and `dataset` among them, and fill in the defaults."""
    given = {"model": "GGCF", "dataset": "ml-100k"} | dict(given)
    model_class = find_model(given["model"])
    if model_class.__name__ == "RaCT":
        raise InputError("RaCT trains in three separate runs, which our commands do not chain.")
    check_keys(given, known_keys(model_class), model_class.__name__)
    for key in filter(given.get, _CACHES):
        raise InputError(f"{key} is not supported: data is read afresh, so it is never stale.")
    if given.get("final_fit") is True and not issubclass(model_class, GGCF):
        raise InputError("final_fit makes a model to serve, and only GGCF models can be served.")
    if isinstance(given.get("columns"), str):
        given["columns"] = [entry.strip() for entry in given["columns"].split(",")]
    config = RunConfig(given | _locate(given))
    if given.get("threshold") and config["eval_type"] == EvaluatorType.RANKING:
        raise InputError("threshold makes labels, which a ranking does not use. Use min_rating.")
    if config["final_fit"] == "auto":
        config["final_fit"] = bool(config["data_file"]) and issubclass(model_class, GGCF)
    return config


def _locate(given: Mapping[str, Any]) -> dict[str, Any]:
    """Whether `dataset` is a name, a folder of atomic files or a file, with absolute paths."""
    path = Path(str(given["dataset"])).expanduser()
    data_path = Path(str(given.get("data_path", "dataset"))).expanduser().absolute()
    name = path.name.encode(errors="replace").decode()  # A file's name need not be valid text.
    found: dict[str, Any] = {"dataset": name, "data_path": str(data_path)}
    is_name = len(path.parts) == 1 and (data_path / path).is_dir()
    is_table = path.is_file() or path.suffix or len(path.parts) > 1 or _holds_parquet(path)
    if path.is_dir() and not is_name and any(path.glob("*.inter")):
        found.update(dataset=path.resolve().name, data_path=str(path.resolve().parent))
    elif not is_name and is_table:
        given = {**given, "data_file": path}
    elif not given.get("data_file"):
        for key in filter(given.get, _FOR_OWN_FILES):
            raise InputError(f"{key} needs the path of a file as the data set, not {path}.")
    if given.get("valid_file") and not given.get("test_file"):
        raise InputError("valid_file needs a test_file too.")
    files = filter(given.get, ("data_file", "valid_file", "test_file"))
    return found | {key: str(Path(given[key]).expanduser().absolute()) for key in files}


def _holds_parquet(folder: Path) -> bool:
    """A folder that only shares a known set's name, such as that of a run, does not."""
    return folder.name not in ("ml-100k", *SOURCES) and any(folder.rglob("*.parquet"))


def _translate(settings: dict[str, Any], given: Mapping[str, Any]) -> None:
    """Our short settings for the data, in RecBole's terms."""
    if (rating := settings["min_rating"]) is not None:
        kept = {settings["RATING_FIELD"]: f"[{rating},inf)"}
        settings["val_interval"] = _agreed(kept, given.get("val_interval"), "min_rating")
    if count := settings["min_interactions"]:
        keys = "user_inter_num_interval", "item_inter_num_interval"
        chosen = {key: given[key] for key in keys if key in given}
        settings |= _agreed(dict.fromkeys(keys, f"[{count},inf)"), chosen, "min_interactions")
    if split := settings["split"]:
        order = {"order": "TO" if split == "time" else "RO"}
        _agreed(order, given.get("eval_args"), "split")
        settings["eval_args"] |= order


def _agreed(ours: dict[str, Any], chosen: dict[str, Any] | None, key: str) -> dict[str, Any]:
    merged = ours | (chosen or {})
    for name in ours:
        if merged[name] != ours[name]:
            raise InputError(f"{key} clashes with the setting {name}: {merged[name]}.")
    return merged

"""From what the user gives to a checked RecBole configuration."""

import importlib.util
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from recbole.config import Config
from recbole.data import utils as data_utils
from recbole.data.dataloader import TrainDataLoader
from recbole.data.dataset import Dataset
from recbole.utils import EvaluatorType, InputType, ModelType

from recbole_ggcf.data.downloads import SOURCES
from recbole_ggcf.data.reading import OWN_FILES
from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.config import ExactConfig, plain
from recbole_ggcf.integration.install import install
from recbole_ggcf.models.catalogue import MODELS, admit_model, find_model
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.settings import schema
from recbole_ggcf.settings.checks import check_keys
from recbole_ggcf.settings.defaults import is_shipped, known_keys, model_defaults, protocol
from recbole_ggcf.settings.tuned import tuned_values
from recbole_ggcf.settings.values import PROPERTIES, as_list, parse_values, read_all, read_shipped
from recbole_ggcf.training.continuation import with_earlier_settings
from recbole_ggcf.training.distributed.team import team_size

Files = Iterable[str | Path] | str | Path

_FOR_NAMED_SETS_TOO = {"encoding", "item_file", "item_columns"}
_CACHES = "save_dataset", "dataset_save_path", "save_dataloaders", "dataloaders_save_path"


class RunConfig(ExactConfig):
    """With our protocol, our defaults for the model and the data set, and any tuned values."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        install()
        super().__init__(find_model(settings["model"]), config_dict=dict(settings))

    def _load_internal_config_dict(self, model: str, model_class: type, dataset: str) -> None:
        super()._load_internal_config_dict(model, model_class, dataset)
        defaults, given, tuned = self.internal_config_dict, self.external_config_dict, {}
        defaults |= protocol() | model_defaults(model_class)
        if not given.get("data_file"):
            defaults |= read_shipped(PROPERTIES / f"dataset/{dataset}.yaml")
            if MODELS.get(model) is model_class and not given.get("start_from"):
                tuned = tuned_values(dataset, model, defaults, given)
        defaults |= tuned | {"tuned_values": tuned}

    def _set_default_parameters(self) -> None:
        super()._set_default_parameters()
        _translate(self.final_config_dict, self.external_config_dict)


def gather(config_files: Files, **settings: Any) -> dict[str, Any]:
    """Later files win over earlier ones, and `settings` over all. Only they may name an import."""
    given = {k: x for k, x in settings.items() if x is not None or k not in ("model", "dataset")}
    if "model" in given:
        given["model"] = admit_model(given["model"])
    return read_all(as_list(config_files)) | plain(parse_values(given))


def configure(given: Mapping[str, Any]) -> Config:
    """Check the user's settings, `model` and `dataset` among them, and fill in the defaults."""
    if given.get("start_from"):
        given = with_earlier_settings(dict(given))
    given = {"model": "GGCF", "dataset": "ml-100k"} | dict(given)
    model_class = find_model(given["model"])
    check_keys(given, known_keys(model_class), model_class.__name__)
    for key in "columns", "item_columns":
        if isinstance(given.get(key), str):
            given[key] = [entry.strip() for entry in given[key].split(",")]
    given |= _locate(given)
    config = RunConfig(given | {"split": _split(given)})
    if config["start_from"]:  # What the user left open follows the share of new pairs.
        config["open_schedule"] = [key for key in ("epochs", "eval_step") if key not in given]
    for problem in _problems(config, given):
        raise InputError(problem)
    return config


def _split(given: Mapping[str, Any]) -> Any:
    """The user's own data chooses its split, unless a setting speaks of that."""
    if (split := given.get("split")) not in (None, "auto"):
        return split
    if given.get("test_from") is not None:
        return "future"
    arguments = given["eval_args"] if isinstance(given.get("eval_args"), dict) else {}
    is_set = any(key in arguments for key in ("split", "order", "group_by"))
    is_set |= any(map(given.get, ("test_file", "repeatable", "rm_dup_inter")))
    return "auto" if given.get("data_file") and not is_set else None


def _problems(config: Config, given: Mapping[str, Any]) -> Iterable[str]:
    """What RecBole would ignore, or fail on only once it is training."""
    is_ranked = config["eval_type"] == EvaluatorType.RANKING
    if config["model"] == "RaCT":
        yield "RaCT trains in three separate runs, which our commands do not chain."
    for key in filter(given.get, _CACHES):
        yield f"{key} is not supported: data is read afresh, so it is never stale."
    if is_ranked and given.get("threshold"):
        yield "threshold makes labels, which a ranking does not use. Use min_rating."
    if is_ranked and "labeled" in config["eval_args"]["mode"].values():
        yield "The mode labeled ranks nothing. It goes with metrics such as AUC."
    if "TS" in config["eval_args"]["split"] and not hasattr(Dataset, "time_based_split"):
        yield "The TS split needs RecBole 1.2.1. Use --split time."
    if config["test_from"] is not None and (config["split"] != "future" or config["start_from"]):
        yield "test_from is the cut of --split future, and does not go with start_from."
    if config["split"] == "future" and (
        config["test_file"] or "RS" not in config["eval_args"]["split"]
    ):
        yield "The future split makes its own test: leave out test_file, and LS or TS in eval_args."
    if config["split"] == "future" and config["rm_dup_inter"] == "last":
        yield "With rm_dup_inter last, later rows would change the past of the future split."
    if config["log_wandb"] and not importlib.util.find_spec("wandb"):
        yield "log_wandb needs wandb: pip install wandb"
    if config["learner"].lower() == "sparse_adam" and is_shipped(config.model_class):
        yield f"The learner sparse_adam needs sparse gradients, and {config['model']} has none."
    if team_size(config) > 1 and not issubclass(config.model_class, GGCF):
        yield f"nproc is for GGCF and GGCFPlus. For {config['model']}, use RecBole's own run()."
    if team_size(config) > 1 and config.model_class.__module__ == "__main__":
        yield "With nproc, your model must lie in a module that the other processes can import."
    size = config["nproc"] if config["world_size"] == -1 else config["world_size"]
    if config["group_offset"] + config["nproc"] > size:
        yield "world_size counts the processes on all hosts: at least group_offset + nproc."
    if "train_neg_sample_args" in given and _lacks_negatives(config):
        yield f"{config['model']} needs train_neg_sample_args to give a way to draw negatives."


def _lacks_negatives(config: Config) -> bool:
    if config["train_neg_sample_args"]["distribution"] != "none":
        return False
    if issubclass(config.model_class, GGCF):
        return config.model_class.losses[config["loss_type"]].needs_negatives
    return (
        config["MODEL_TYPE"] == ModelType.GENERAL
        and issubclass(data_utils.get_dataloader(config, "train"), TrainDataLoader)
        and (config["MODEL_INPUT_TYPE"] == InputType.PAIRWISE or not config["threshold"])
        and config.internal_config_dict["train_neg_sample_args"] is not None
    )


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
        for key in filter(given.get, schema.Files.__annotations__.keys() - _FOR_NAMED_SETS_TOO):
            raise InputError(f"{key} needs the path of a file as the data set, not {path}.")
    if given.get("valid_file") and not given.get("test_file"):
        raise InputError("valid_file needs a test_file too.")
    files = filter(given.get, (*OWN_FILES, "item_file"))
    return found | {key: str(Path(given[key]).expanduser().absolute()) for key in files}


def _holds_parquet(folder: Path) -> bool:
    """A folder that only shares a known set's name, such as that of a run, does not."""
    return folder.name not in ("ml-100k", *SOURCES) and any(folder.rglob("*.parquet"))


def _translate(settings: dict[str, Any], given: Mapping[str, Any]) -> None:
    """Our short settings for the data, in RecBole's terms."""
    if (rating := settings["min_rating"]) is not None:
        kept = {settings["RATING_FIELD"]: f"[{rating},inf)"}
        settings["val_interval"] = _merged_without_clash(
            kept, given.get("val_interval"), "min_rating"
        )
    if count := settings["min_interactions"]:
        keys = "user_inter_num_interval", "item_inter_num_interval"
        chosen = {key: given[key] for key in keys if key in given}
        settings |= _merged_without_clash(
            dict.fromkeys(keys, f"[{count},inf)"), chosen, "min_interactions"
        )
    if (split := settings["split"]) not in (None, "auto"):
        order = {"order": "RO" if split == "random" else "TO"}
        _merged_without_clash(order, given.get("eval_args"), "split")
        settings["eval_args"] |= order


def _merged_without_clash(
    ours: dict[str, Any], chosen: dict[str, Any] | None, key: str
) -> dict[str, Any]:
    merged = ours | (chosen or {})
    for name in ours:
        if merged[name] != ours[name]:
            raise InputError(f"{key} clashes with the setting {name}: {merged[name]}.")
    return merged

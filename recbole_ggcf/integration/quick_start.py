"""`register()`, and repairs to RecBole's own entry points."""

import functools
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from recbole.data import utils as data_utils
from recbole.utils import utils

from recbole_ggcf.errors import InputError
from recbole_ggcf.integration import hyper_tuning
from recbole_ggcf.integration.config import ExactConfig
from recbole_ggcf.integration.install import install
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.integration.state import load_model_state, read_checkpoint
from recbole_ggcf.models.catalogue import MODELS, admit_model


def register(model: type | None = None) -> None:
    """Make RecBole know our models and any `model` of yours, and work on today's libraries."""
    _install_all()
    if model is not None and ":" in admit_model(model) and model.__name__ in MODELS:
        raise InputError(f"There is a model called {model.__name__} already. Rename yours.")


@functools.cache
def _install_all() -> None:
    install()
    from recbole.quick_start import quick_start  # This imports Ray, which needs `install` first.

    repair(quick_start, "load_data_and_model", _load_data_and_model)
    repair(quick_start, "objective_function", _report_validation)
    quick_start.tune = SimpleNamespace(report=lambda **test_metrics: None)
    quick_start.run_recboles = _run_in_new_process
    hyper_tuning.install()


def _run_in_new_process(*arguments: Any) -> None:
    """What RecBole's `nproc` starts. A new process has not run the caller's `register()`."""
    register()
    from recbole.quick_start import run_recboles  # The package still has RecBole's own.

    run_recboles(*arguments)


def _report_validation(objective: Repair, *args: Any, **kwargs: Any) -> dict[str, Any]:
    """RecBole reports the test metrics for Ray to select on, with a call that Ray has dropped.

    Ray also takes what a trial returns, so the plain metric names there are the validation's.
    """
    result = objective(*args, **kwargs)
    return result | (result["best_valid_result"] or {})


def _load_data_and_model(_: Repair, model_file: str | Path) -> tuple[Any, ...]:
    """RecBole's needs a pickled `Config`, and renumbers the ids if the data file has changed."""
    checkpoint = read_checkpoint(model_file)
    config = ExactConfig(
        utils.get_model(checkpoint["config"]["model"]), None, None, checkpoint["config"]
    )
    utils.init_seed(config["seed"], config["reproducibility"])
    dataset = data_utils.create_dataset(config)
    train, valid, test = data_utils.data_preparation(config, dataset)
    utils.init_seed(config["seed"], config["reproducibility"])
    model = config.model_class(config, train.dataset).to(config["device"])
    load_model_state(model, checkpoint)
    return config, model, dataset, train, valid, test

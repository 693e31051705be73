"""`register()`, and repairs to RecBole's own entry points."""

import functools
from pathlib import Path
from typing import Any

from recbole.data import utils as data_utils
from recbole.utils import utils

from recbole_ggcf.integration.checkpoints import read_checkpoint
from recbole_ggcf.integration.config import ExactConfig
from recbole_ggcf.integration.install import install
from recbole_ggcf.integration.patching import Repair, repair


@functools.cache
def register() -> None:
    """Make RecBole know our models, and work on today's libraries. Calling it again is harmless."""
    install()
    from recbole.quick_start import quick_start  # This imports Ray, which needs `install` first.

    repair(quick_start, "load_data_and_model", _load_data_and_model)


def _load_data_and_model(_: Repair, model_file: str | Path) -> tuple[Any, ...]:
    """RecBole's needs a pickled `Config`, and renumbers the ids if the data file has changed."""
    checkpoint = read_checkpoint(model_file)
    config = ExactConfig(config_dict=checkpoint["config"])
    utils.init_seed(config["seed"], config["reproducibility"])
    dataset = data_utils.create_dataset(config)
    train, valid, test = data_utils.data_preparation(config, dataset)
    utils.init_seed(config["seed"], config["reproducibility"])
    model = config.model_class(config, train.dataset).to(config["device"])
    model.load_state_dict(checkpoint["state_dict"])
    model.load_other_parameter(checkpoint["other_parameter"])
    return config, model, dataset, train, valid, test

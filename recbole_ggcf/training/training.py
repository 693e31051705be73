"""A configuration made into data, a model and a trainer, in the order that RecBole makes them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from recbole.config import Config
from recbole.data import utils as data_utils
from recbole.utils import utils

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.collector import too_few_items
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.integration.pipeline import combine
from recbole_ggcf.training.memory import require_room
from recbole_ggcf.training.settings import RunConfig
from recbole_ggcf.training.trainer import Epoch, MemoryTrainer, RunTrainer


class Training:
    """Checkpoints go into the configuration's `checkpoint_dir`."""

    def __init__(
        self, config: Config, dataset: InteractionDataset, trainer: type = RunTrainer
    ) -> None:
        self.config, self.dataset = config, dataset.with_config(config)
        require_workable(config, dataset)
        utils.init_seed(config["seed"], config["reproducibility"])
        self.train_data, self.valid_data, self.test_data = data_utils.data_preparation(
            config, self.dataset
        )
        if config["eval_step"] and not self.valid_data and _asks_for_validation(config):
            raise InputError(
                f"{config['dataset']} is too small to validate on: the split leaves no pair for "
                "it. With the default split, at least one user needs three items."
            )
        if not self.valid_data:
            config["eval_step"] = 0
        utils.init_seed(config["seed"], config["reproducibility"])
        self.model = config.model_class(config, self.train_data.dataset).to(config["device"])
        stock = utils.get_trainer(config["MODEL_TYPE"], config["model"])
        self.trainer: Any = combine(stock, trainer)(config, self.model)

    def epochs(self) -> Iterator[Epoch]:
        """Train until validation stops improving, and then go back to the best weights."""
        yield from self.trainer.run(self.train_data, self.valid_data)
        self.trainer.load_best()

    def test(self, items: np.ndarray | None = None) -> dict[str, float]:
        """The metrics on the test pairs, or on those whose item is marked in `items`."""
        data = self.test_data
        if items is not None:
            part = data.dataset.where(data.iid_field, items)
            data = type(data)(self.config, part, data._sampler) if len(part) else None
        utils.init_seed(self.config["seed"], self.config["reproducibility"])  # For sampled modes.
        return self.trainer.evaluate(data, load_best_model=False) or {}

    @property
    def valid(self) -> dict[str, float]:
        return self.trainer.history[self.trainer.best_epoch - 1]["valid"]

    def on_all_data(self, best_epoch: int) -> "Training":
        """A short training that goes on from this one's weights, with nothing held out.

        A fifth of the epochs does as well as starting again. Fewer than five can do harm.
        """
        whole = self.dataset.copy(self.dataset.inter_feat)
        whole.fixed_parts = 0
        settings = stored_settings(self.config) | {
            "epochs": min(max(best_epoch // 5, 5), best_epoch),
            "eval_args": {"split": {"RS": [1, 0, 0]}},
            "split": None,
        }
        self.trainer.optimizer.zero_grad()  # Their memory serves the new training.
        self.trainer.optimizer.state.clear()
        final = Training(RunConfig(settings), whole, MemoryTrainer)
        final.model.load_state_dict(self.model.state_dict())
        return final


def require_workable(config: Config, dataset: InteractionDataset) -> None:
    """Refuse a model that this data is too small or too large for."""
    users, items = dataset.user_num - 1, dataset.item_num - 1
    if items < max(config["topk"]):
        raise InputError(too_few_items(items, max(config["topk"])))
    if len(dataset) == users * items and not config["repeatable"] and not config["threshold"]:
        raise InputError(
            f"In {config['dataset']}, every user has every item, so any ranking is perfect. "
            "If a column tells the items that they like, use --columns rating=NAME --min_rating X."
        )
    require_room(config, dataset)


def _asks_for_validation(config: Config) -> bool:
    ((kind, shares),) = config["eval_args"]["split"].items()
    return shares != "test_only" if kind == "LS" else shares[1] > 0

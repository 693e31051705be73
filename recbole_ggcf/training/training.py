"""A configuration made into data, a model and a trainer, in the order that RecBole makes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from recbole.config import Config
from recbole.data import utils as data_utils
from recbole.data.interaction import cat_interactions
from recbole.utils import utils
from threadpoolctl import threadpool_limits

from recbole_ggcf.data.dataset import InteractionDataset, take
from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.collector import too_few_items
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.integration.pipeline import combine
from recbole_ggcf.limits import require_memory
from recbole_ggcf.training.settings import RunConfig
from recbole_ggcf.training.trainer import Epoch, MemoryTrainer, RunTrainer

_ITEM_BY_ITEM = "EASE", "ADMMSLIM"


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
        if config["eval_step"] and not self.valid_data:
            raise InputError(
                f"{config['dataset']} is too small to validate on: the split leaves no pair for "
                "it. With the default split, at least one user needs three items."
            )
        utils.init_seed(config["seed"], config["reproducibility"])
        self.model = config.model_class(config, self.train_data.dataset).to(config["device"])
        stock = utils.get_trainer(config["MODEL_TYPE"], config["model"])
        self.trainer: Any = combine(stock, trainer)(config, self.model)

    def epochs(self) -> Iterator[Epoch]:
        """Train until validation stops improving, and then go back to the best weights."""
        yield from self.trainer.run(self.train_data, self.valid_data)
        self.trainer.load_best()

    def test(self, items: torch.Tensor | None = None) -> dict[str, float]:
        """The metrics on the test pairs, or on those whose item is marked in `items`."""
        data = self.test_data
        if items is not None:
            pairs = data.dataset.inter_feat
            part = data.dataset.copy(take(pairs, items[pairs[data.iid_field]].nonzero()[:, 0]))
            data = type(data)(self.config, part, data._sampler) if len(part) else None
        utils.init_seed(self.config["seed"], self.config["reproducibility"])  # For sampled modes.
        return self.trainer.evaluate(data, load_best_model=False) or {}

    @property
    def valid(self) -> dict[str, float]:
        return self.trainer.history[self.trainer.best_epoch - 1]["valid"]

    def on_all_data(self, checkpoint_dir: str) -> "Training":
        """The same training with nothing held out, for as many epochs as proved best."""
        loaders = self.train_data, self.valid_data, self.test_data
        whole = self.dataset.copy(cat_interactions([x.dataset.inter_feat for x in loaders]))
        whole.fixed_parts = 0
        settings = stored_settings(self.config) | {
            "checkpoint_dir": checkpoint_dir,
            "epochs": self.trainer.best_epoch,
            "eval_args": {"split": {"RS": [1, 0, 0]}},
            "eval_step": 0,
            "split": None,
        }
        return Training(RunConfig(settings), whole, MemoryTrainer)


def require_workable(config: Config, dataset: InteractionDataset) -> None:
    """Refuse a model that this data is too small or too large for."""
    users, items = dataset.user_num - 1, dataset.item_num - 1
    if items < max(config["topk"]):
        raise InputError(too_few_items(items, max(config["topk"])))
    task = f"{config['model']} on {users:,} users and {items:,} items"
    if config["model"] in _ITEM_BY_ITEM:
        require_memory(12 * items**2, task, "Drop rare items with --min_interactions.")
    elif isinstance(columns := config["embedding_size"], int):
        # Weights, gradients and Adam's moments, and a table a layer, for each space.
        tables = (4 + (config["n_layers"] or 0)) * (2 if config["variant"] == "full" else 1)
        advice = "Lower --embedding_size, or drop rare users and items with --min_interactions."
        require_memory(4 * tables * columns * (users + items), task, advice)


@contextmanager
def using_threads(count: int | None) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        with threadpool_limits(count, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)

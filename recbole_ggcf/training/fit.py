"""A configuration made into data, a model and a trainer, in the order that RecBole makes them."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from recbole.config import Config
from recbole.data import utils as data_utils
from recbole.utils import EvaluatorType, utils

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.collector import too_few_items
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.integration.trainer import Epoch, FastTrainer
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.settings.auto import Counts, with_auto
from recbole_ggcf.settings.defaults import lineage
from recbole_ggcf.training.checkpoints import Checkpoints
from recbole_ggcf.training.configuration import RunConfig
from recbole_ggcf.training.continuation import short_schedule, steady, take_weights
from recbole_ggcf.training.distributed.steps import lead
from recbole_ggcf.training.distributed.team import team_size
from recbole_ggcf.training.memory import require_room
from recbole_ggcf.training.node_rows import go_on_from, weights_of


class Fit:
    def __init__(
        self, config: Config, dataset: InteractionDataset, checkpoints: Checkpoints | None = None
    ) -> None:
        self.dataset, self.checkpoints = dataset.with_config(config), checkpoints or Checkpoints()
        require_workable(config, dataset)
        utils.init_seed(config["seed"], config["reproducibility"])
        loaders = data_utils.data_preparation(config, self.dataset)
        self.train_data, self.valid_data, self.test_data = loaders
        self.valid_data = _sampled(self.valid_data, config["valid_users"], config["seed"])
        self.test_data = _sampled(self.test_data, config["test_users"], config["seed"])
        facts = self.dataset.split_facts
        if facts["tested_users"] > (limit := config["test_users"] or math.inf):
            facts |= {"tested_users": limit, "sampled_from_users": facts["tested_users"]}
        if config["eval_step"] and not self.valid_data and _asks_for_validation(config):
            raise InputError(
                f"{config['dataset']} is too small to validate on: the split leaves no pair for "
                "it. With the default split, at least one user needs three items."
            )
        self.config = config = with_auto(config, Counts.of(self.train_data.dataset))
        if config["start_from"]:
            config.final_config_dict |= short_schedule(config, dataset)
        utils.init_seed(config["seed"], config["reproducibility"])
        self.model = config.model_class(config, self.train_data.dataset).to(config["device"])
        trainer = utils.get_trainer(config["MODEL_TYPE"], lineage(config.model_class)[0])
        self.trainer: FastTrainer = trainer(config, self.model)
        if config["start_from"]:
            train = self.train_data.dataset
            take_weights(self.model, SavedModel.find(Path(config["start_from"])), train)
            steady(self.model, self.trainer.optimizer, train)

    def epochs(self) -> Iterator[Epoch]:
        """Train until validation stops improving, and then go back to the best weights."""
        self.checkpoints.restore(self.trainer)
        if team_size(self.config) > 1:
            lead(self.trainer, self.train_data.dataset)
        for epoch in self.trainer.run(self.train_data, self.valid_data):
            yield epoch
            self.checkpoints.keep(self.trainer)
        if self.trainer.best_epoch < len(self.trainer.history):
            self.checkpoints.load_best(self.trainer)

    def test(self, items: np.ndarray | None = None) -> dict[str, float]:
        """The metrics on the test pairs, or on those whose item is marked in `items`."""
        data = self.test_data
        data = data if items is None else _only(data, data.iid_field, items)
        utils.init_seed(self.config["seed"], self.config["reproducibility"])  # For sampled modes.
        return self.trainer.evaluate(data, load_best_model=False) or {}

    @property
    def valid(self) -> dict[str, float]:
        return self.trainer.history[self.trainer.best_epoch - 1]["valid"]

    def on_all_data(self, best_epoch: int) -> "Fit":
        """A short training that goes on from this one's weights, with nothing held out.

        A fifth of the epochs does as well as starting again. Fewer than five can do harm.
        """
        whole = self.dataset.copy(self.dataset.inter_feat)
        whole.fixed_parts = 0
        settings: dict[str, Any] = stored_settings(self.config) | {
            "epochs": min(max(best_epoch // 5, 5), best_epoch),
            "eval_args": self.config["eval_args"] | {"split": {"RS": [1, 0, 0]}},
            "init_rounds": 0,
            "log_wandb": False,
            "open_schedule": [],
        }
        self.trainer.optimizer.zero_grad()  # Their memory serves the new training.
        self.trainer.optimizer.state.clear()
        final = Fit(RunConfig(settings), whole)
        fields, train = {"user": whole.uid_field, "item": whole.iid_field}, self.train_data.dataset
        trained = {side: np.flatnonzero(train.counts(field)) for side, field in fields.items()}
        go_on_from(weights_of(self.model), trained, final.model, final.train_data.dataset)
        return final


def require_workable(config: Config, dataset: InteractionDataset) -> None:
    """Refuse a model that this data is too small or too large for."""
    users, items = dataset.user_num - 1, dataset.item_num - 1
    is_ranked = config["eval_type"] == EvaluatorType.RANKING
    if is_ranked and items < max(config["topk"]):
        raise InputError(too_few_items(items, max(config["topk"])))
    if is_ranked and len(dataset) == users * items and not config["repeatable"]:
        raise InputError(
            f"In {config['dataset']}, every user has every item, so any ranking is perfect. "
            "If a column tells the items that they like, use --columns rating=NAME --min_rating X."
        )
    has_labels = config["LABEL_FIELD"] in dataset.inter_feat
    if "labeled" in config["eval_args"]["mode"].values() and not has_labels:
        raise InputError("The mode labeled needs labels, as from --threshold '{rating: 4}'.")
    require_room(config, dataset)


def _only(loader: Any, field: str, is_kept: np.ndarray) -> Any:
    """The loader for the marked users or items. What each user has had stays as it is."""
    part = loader.dataset.where(field, is_kept)
    return type(loader)(loader.config, part, loader._sampler) if len(part) else None


def _sampled(loader: Any, most_users: int | None, seed: int) -> Any:
    """Ranking costs users × items, and a sample tells as much."""
    users = np.flatnonzero(counts := loader.dataset.counts(loader.uid_field))
    if not most_users or len(users) <= most_users:
        return loader
    kept = np.random.default_rng(seed).choice(users, most_users, replace=False)
    return _only(loader, loader.uid_field, np.bincount(kept, minlength=len(counts)) > 0)


def _asks_for_validation(config: Config) -> bool:
    if config["start_from"]:  # Too few new pairs are no mistake.
        return False
    ((kind, shares),) = config["eval_args"]["split"].items()
    return shares != "test_only" if kind == "LS" else shares[1] > 0

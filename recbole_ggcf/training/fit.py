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
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.models.score import Ranking
from recbole_ggcf.ops.allocator import release_freed_memory
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.settings.auto import Counts, with_auto
from recbole_ggcf.settings.defaults import lineage
from recbole_ggcf.training.checkpoints import Checkpoints
from recbole_ggcf.training.configuration import RunConfig
from recbole_ggcf.training.continuation import short_schedule, steady, take_weights
from recbole_ggcf.training.distributed.steps import lead
from recbole_ggcf.training.distributed.team import team_size
from recbole_ggcf.training.memory import require_room
from recbole_ggcf.training.node_rows import Earlier
from recbole_ggcf.training.ranking_weights import RankingSearch

POPULAR_SHARE = 0.2
_GOING_ON: dict[str, Any] = {
    "eval_step": 0,
    "init_rounds": 0,
    "log_wandb": False,
    "open_schedule": [],
}


class Fit:
    """It trains and validates. Then it may go on, with a new model and trainer, on more rows."""

    def __init__(
        self, config: Config, dataset: InteractionDataset, checkpoints: Checkpoints | None = None
    ) -> None:
        require_workable(config, dataset.with_config(config))
        self.checkpoints, self.best_epoch = checkpoints or Checkpoints(), 0
        self.valid: dict[str, float] = {}
        self._search: RankingSearch | None = None
        self._prepare(config, dataset)

    def _prepare(self, config: Config, dataset: InteractionDataset) -> None:
        self.dataset = dataset.with_config(config)
        utils.init_seed(config["seed"], config["reproducibility"])
        self.train_data, valid, test = data_utils.data_preparation(config, self.dataset)
        self.valid_data = _sampled(valid, config["valid_users"], config["seed"])
        self.test_data = _sampled(test, config["test_users"], config["seed"])
        facts = self.dataset.split_facts
        if facts["tested_users"] > (limit := config["test_users"] or math.inf):
            facts |= {"tested_users": limit, "sampled_from_users": facts["tested_users"]}
        if config["eval_step"] and not self.valid_data and _asks_for_validation(config):
            raise InputError(_too_small_to_validate(self.dataset))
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
        trainer = self.trainer
        self.checkpoints.restore(trainer)
        if team_size(self.config) > 1:
            lead(trainer, self.train_data.dataset)
        release_freed_memory()
        for epoch in trainer.run(self.train_data, self.valid_data):
            self._note_the_best()
            yield epoch
            release_freed_memory()
            self.checkpoints.keep(trainer)
        self._note_the_best()
        trainer.optimizer.zero_grad()  # What follows needs the memory.
        trainer.optimizer.state.clear()
        release_freed_memory()
        if trainer.best_epoch < len(trainer.history):
            self.checkpoints.load_best(trainer)

    def _note_the_best(self) -> None:
        """Going on leaves these as validation found them."""
        if (best := self.trainer.best_epoch) and not self.dataset.given_parts:
            self.best_epoch, self.valid = best, self.trainer.history[best - 1]["valid"]

    def settle_ranking(self) -> None:
        """Give GGCF's weights of the prior, the trend and recency their values."""
        if not isinstance(model := self.model, GGCF):
            return
        if self.valid and not self.config["start_from"]:
            self._search = RankingSearch(self.config, with_times=self.dataset.split != "random")
            parts = self.train_data.dataset, self.valid_data.dataset
            self._try_ranking(model, self._search.best(model, *parts))
        values = model.score.ranking._asdict().items()
        self.config.final_config_dict |= {k: x for k, x in values if self.config[k] == "auto"}

    def _try_ranking(self, model: GGCF, ranking: Ranking) -> None:
        """The search sees only some users, and luck can win there. So all of validation decides."""
        if ranking == (before := model.score.ranking):
            return
        model.rank_by(ranking)
        valid, metric = self._evaluate(self.valid_data), self.trainer.valid_metric
        gain = valid[metric] - self.valid[metric]
        if (gain if self.trainer.valid_metric_bigger else -gain) >= 0:
            self.valid = valid
        else:
            model.rank_by(before)

    def test(self, items: np.ndarray | None = None) -> dict[str, float]:
        """The metrics on the test pairs, or on those whose item is marked in `items`."""
        data = self.test_data
        return self._evaluate(data if items is None else _only(data, data.iid_field, items))

    def popular_items(self) -> np.ndarray:
        """Marks those with the most training pairs. The others are the long tail."""
        data = self.train_data.dataset
        places = np.argsort(-data.counts(data.iid_field), kind="stable").argsort()
        return places < POPULAR_SHARE * (data.item_num - 1)

    def _evaluate(self, data: Any) -> dict[str, float]:
        utils.init_seed(self.config["seed"], self.config["reproducibility"])  # For sampled modes.
        self.trainer.eval_collector.data_collect(self.train_data)
        return self.trainer.evaluate(data, load_best_model=False) or {}

    def go_on_to_the_test(self) -> bool:
        """Our splits by time test a model that knows all the past. True if it needs training."""
        train, valid, test = self.dataset.parts
        is_ours = (
            self.config["split"] and self.dataset.split != "random" and not self.dataset.fixed_parts
        )
        if is_due := bool(is_ours and len(valid) and len(test)):
            self._go_on(self.dataset.with_parts([train, valid], test))
        return is_due

    def go_on_with_all_rows(self) -> dict[str, float]:
        """Returns the weights of the ranking, if the latest pairs had a say after their test."""
        ranking = {}
        if self._search and self.dataset.given_parts and self.test_data:
            parts = self.train_data.dataset, self.test_data.dataset
            ranking = self._search.best(self.model, *parts)._asdict()
        self._search = None
        self._go_on(self.dataset.with_parts([self.dataset]), **ranking)
        return ranking

    def _go_on(self, dataset: InteractionDataset, **changes: Any) -> None:
        """A fifth of the epochs does as well as starting again. Fewer than five can do harm."""
        best = self.best_epoch
        settings = (
            stored_settings(self.config)
            | _GOING_ON
            | changes
            | {"epochs": min(max(best // 5, 5), best)}
        )
        if settings["train_batch_size"] >= self.dataset.all_pairs:  # It stays one step an epoch.
            settings["train_batch_size"] = max(settings["train_batch_size"], len(dataset))
        earlier = Earlier.of(self.model, self.train_data.dataset)
        del self.model, self.trainer, self.train_data, self.valid_data, self.test_data, self.dataset
        release_freed_memory()
        self.checkpoints = Checkpoints()
        self._prepare(RunConfig(settings), dataset)
        if not earlier.hand_over(self.model, self.train_data.dataset):
            self.trainer.epochs = best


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
    users = loader.dataset.judged_users()
    if not most_users or len(users) <= most_users:
        return loader
    kept = np.random.default_rng(seed).choice(users, most_users, replace=False)
    return _only(loader, loader.uid_field, np.bincount(kept, minlength=loader.dataset.user_num) > 0)


def _too_small_to_validate(dataset: InteractionDataset) -> str:
    why = "the split leaves no pair for it. With the default split, a user needs three items."
    if dataset.split == "future":
        why = "no known user takes a known item in the time before the test. Use --split time."
    return f"{dataset.dataset_name} is too small to validate on: {why}"


def _asks_for_validation(config: Config) -> bool:
    if config["start_from"]:  # Too few new pairs are no mistake.
        return False
    ((kind, shares),) = config["eval_args"]["split"].items()
    return shares != "test_only" if kind == "LS" else shares[1] > 0

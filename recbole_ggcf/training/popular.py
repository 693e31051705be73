"""The lists that any model has to beat: the most popular items, and the lately popular."""

import copy
from typing import Any

import numpy as np
import torch
from recbole.config import Config
from recbole.utils import EvaluatorType, init_seed
from torch import Tensor, nn

from recbole_ggcf.integration.trainer import FastTrainer
from recbole_ggcf.models.trends import Trends

_HALF_LIVES = np.inf, 0.1, 0.03, 0.01
_SPARE_ITEMS = 1000


def choose_half_life(config: Config, train_data: Any, valid_data: Any) -> float | None:
    """For the lately popular list, if there are times to make one of."""
    if not (trends := Trends.of(train_data.dataset)) or not _is_ranked(config):
        return None
    if not valid_data:
        return _HALF_LIVES[2]
    metric, sign = config["valid_metric"].lower(), 1 if config["valid_metric_bigger"] else -1
    return max(
        _HALF_LIVES,
        key=lambda x: sign * _metrics(trends.lately(x), config, train_data, valid_data)[metric],
    )


def metrics_of_lists(
    config: Config, train_data: Any, test_data: Any, half_life: float | None
) -> dict[str, dict[str, float]]:
    if not test_data or not _is_ranked(config):
        return {}
    train = train_data.dataset
    lists = {"popular": train.counts(train.iid_field)}
    if half_life:
        lists["lately popular"] = Trends(train).lately(half_life)
    return {name: _metrics(x, config, train_data, test_data) for name, x in lists.items()}


def _is_ranked(config: Config) -> bool:
    return config["eval_type"] == EvaluatorType.RANKING


def _metrics(counts: np.ndarray, config: Config, train_data: Any, data: Any) -> dict[str, float]:
    quiet = copy.copy(config)
    quiet.final_config_dict = config.final_config_dict | {
        "log_wandb": False,
        "device": torch.device("cpu"),
    }
    trainer = FastTrainer(quiet, _OneList(counts, config["ITEM_ID_FIELD"]))
    trainer.eval_collector.top_k = trainer.model.top_k
    trainer.eval_collector.data_collect(train_data)
    init_seed(config["seed"], config["reproducibility"])  # A sampled mode draws the same items.
    return trainer.evaluate(data, load_best_model=False) or {}


class _OneList(nn.Module):
    def __init__(self, counts: np.ndarray, item_field: str) -> None:
        super().__init__()
        self.order, self.item_field = torch.tensor(np.argsort(-counts, kind="stable")), item_field
        self.scores = nn.Parameter(-self.order.argsort().float())

    def predict(self, interaction: Any) -> Tensor:
        return self.scores[interaction[self.item_field]]

    def full_sort_predict(self, interaction: Any) -> Tensor:
        return self.scores.repeat(len(interaction))

    def top_k(self, scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """The head of the list is enough, unless too much of it is closed to a user."""
        head = self.order[: k + _SPARE_ITEMS]
        best, places = scores[:, head].topk(k)
        return (best, head[places]) if best.isfinite().all() else scores.topk(k)

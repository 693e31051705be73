"""What `auto` means, for each setting that follows the data. docs/settings.md lists the rules."""

import copy
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from recbole.config import Config

_LEAST_L2, _MOST_L2 = 5e-5, 6e-3
_LEAST_TEMPERATURE = 0.14


class Counts(NamedTuple):
    """All that `auto` knows of the data. RecBole's padding counts as a user and as an item."""

    users: int
    items: int
    pairs: int
    train_pairs: int
    digest: str | None = None

    @classmethod
    def of(cls, train: Any) -> Counts:
        """A part of our data set knows the whole; one of RecBole's own does not."""
        pairs, digest = getattr(train, "all_pairs", len(train)), getattr(train, "digest", None)
        return cls(train.user_num, train.item_num, pairs, len(train), digest)


def with_auto(config: Config, data: Counts) -> Config:
    """A copy that is for this data, with a value in place of each `auto`."""
    settled = copy.copy(config)
    settled.final_config_dict = config.final_config_dict | {"expected_data": data.digest}
    for key, rule in _RULES.items():
        if settled[key] == "auto":
            settled[key] = rule(settled, data)
    return settled


def _batch_size(config: Config, data: Counts) -> int:
    """About ten steps an epoch: a step crosses the whole graph, however few pairs it scores."""
    loss = getattr(config.model_class, "losses", {}).get(config["loss_type"])
    if loss and loss.takes_all_pairs:
        return data.pairs
    return max(256, 2 ** round(math.log2(data.pairs / 12)))


def _eval_step(config: Config, data: Counts) -> int:
    """Ranking costs users × items, and on large sparse data would take longer than training."""
    users = min(data.users, config["valid_users"] or data.users)
    cost = users * data.items / (100 * max(data.pairs, 100_000))
    return min(max(1, round(cost)), 5, config["epochs"])


def _stopping_step(config: Config, data: Counts) -> int:
    """A small validation set is noisy, and its epochs are cheap."""
    epochs = min(max(30, 1_500_000 / data.pairs), 100)
    return math.ceil(epochs / max(1, config["eval_step"]))


def _temperature(config: Config, data: Counts) -> float:
    """For cosines: more pairs support, and more items need, a sharper softmax.

    Short histories and narrow vectors tell less, and take a softer one.
    """
    by_size = 2.2 / (data.train_pairs * data.items) ** (1 / 8)
    by_history = min(0.66 / math.sqrt(data.train_pairs / data.users), 0.25)
    by_width = (128 / _total_columns(config)) ** (1 / 8)
    return _rounded(max(by_size, by_history, _LEAST_TEMPERATURE) * by_width)


def _distance(config: Config, data: Counts) -> bool:
    """It gains where narrow vectors must hold a large, sparse graph."""
    is_large_and_sparse = 100_000 <= data.train_pairs <= 0.005 * data.users * data.items
    is_narrow = _total_columns(config) <= (16 if _has_two_spaces(config) else 32)
    return can_use_distance(config) and is_large_and_sparse and is_narrow


def _start_radius(config: Config, data: Counts) -> float:
    """Further out, the hyperbolic half would drown the Euclidean one."""
    return 1.2 if _has_two_spaces(config) else 2.0


def can_use_distance(settings: Any) -> bool:
    has_the_space = settings["variant"] != "euclidean" and settings["init_lambda"] > 0
    return has_the_space and settings["cosine"] and settings["loss_type"] == "CE"


def _total_columns(config: Config) -> int:
    return config["embedding_size"] * (2 if _has_two_spaces(config) else 1)


def _has_two_spaces(config: Config) -> bool:
    return config["variant"] in ("full", "no_interaction")


def _columns(config: Config, data: Counts) -> int:
    """Time and memory grow with nodes × columns, so a very large graph gets narrower tables."""
    return 64 if data.users + data.items <= 400_000 else 32


def _softmax_items(config: Config, data: Counts) -> int:
    """Each block of users draws its own items, so with more users fewer will do."""
    return 2 ** min(max(round(math.log2(2**26 / data.users)), 9), 12)


def _l2(config: Config, data: Counts) -> float:
    """Less L2 for longer histories, and for more items, among which most negatives are easy.

    Too much L2 costs far more than too little, so many pairs also cap it.
    """
    history = data.train_pairs / data.users
    weight = min(250 / (data.items * history), 0.7 / math.sqrt(data.train_pairs), _MOST_L2)
    return _rounded(max(weight, _LEAST_L2) / (config["temperature"] or 1))


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


# In this order, since a rule may use the value of an earlier one.
_RULES: dict[str, Callable[[Config, Counts], float]] = {
    "train_batch_size": _batch_size,
    "eval_step": _eval_step,
    "stopping_step": _stopping_step,
    "embedding_size": _columns,
    "softmax_items": _softmax_items,
    "distance": _distance,
    "start_radius": _start_radius,
    "temperature": _temperature,
    "reg_weight": _l2,
}

"""What `auto` means for each setting that follows the data. docs/results.md has the evidence."""

import math

from recbole.config import Config
from recbole.data.dataset import Dataset

_LEAST_L2, _MOST_L2 = 5e-5, 6e-3
_LEAST_TEMPERATURE = 0.1


def choose_schedule(config: Config, dataset: Dataset) -> None:
    """The batch size, how often to validate, and how long to wait for a gain."""
    pairs = len(dataset)
    if config["train_batch_size"] == "auto":
        # About ten steps an epoch: a step crosses the whole graph, however few pairs it scores.
        tenth = max(256, 2 ** round(math.log2(pairs / 12)))
        # And a softmax costs as much for one pair of a user as for all of them.
        has_softmax = config["loss_type"] == "CE"
        config["train_batch_size"] = pairs if has_softmax else tenth
    if config["eval_step"] == "auto":
        # Ranking costs users × items, and on large sparse data would take longer than training.
        cost = dataset.user_num * dataset.item_num / (100 * max(pairs, 100_000))
        config["eval_step"] = min(max(1, round(cost)), 5, config["epochs"])
    if config["stopping_step"] == "auto":
        # A small validation set is noisy, and its epochs are cheap.
        epochs = min(max(30, 1_500_000 / pairs), 100)
        config["stopping_step"] = math.ceil(epochs / max(1, config["eval_step"]))


def choose_temperature(config: Config, train: Dataset) -> None:
    """For cosines: more pairs support, and more items need, a sharper softmax."""
    if config["temperature"] == "auto":
        temperature = max(2.2 / (len(train) * train.item_num) ** (1 / 8), _LEAST_TEMPERATURE)
        config["temperature"] = float(f"{temperature:.2g}")


def choose_l2(config: Config, train: Dataset, temperature: float = 1.0) -> None:
    """Less L2 for longer histories, and for more items, among which most negatives are easy.

    Too much L2 costs far more than too little, so many pairs also cap it.
    """
    if config["reg_weight"] == "auto":
        history = len(train) / train.user_num
        weight = min(250 / (train.item_num * history), 0.7 / math.sqrt(len(train)), _MOST_L2)
        config["reg_weight"] = float(f"{max(weight, _LEAST_L2) / temperature:.2g}")

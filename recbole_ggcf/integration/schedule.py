"""What `auto` means for the batch size, the validations and the patience."""

import math

from recbole.config import Config
from recbole.data.dataset import Dataset


def choose_schedule(config: Config, dataset: Dataset) -> None:
    pairs = len(dataset)
    if config["train_batch_size"] == "auto":
        # About ten steps an epoch: a step crosses the whole graph, however few pairs it scores.
        config["train_batch_size"] = max(256, 2 ** round(math.log2(pairs / 12)))
    if config["eval_step"] == "auto":
        # Ranking costs users × items, and on large sparse data would take longer than training.
        cost = dataset.user_num * dataset.item_num / (100 * max(pairs, 100_000))
        config["eval_step"] = min(max(1, round(cost)), 5, config["epochs"])
    if config["stopping_step"] == "auto":
        # A small validation set is noisy, and its epochs are cheap.
        epochs = min(max(30, 1_500_000 / pairs), 100)
        config["stopping_step"] = math.ceil(epochs / max(1, config["eval_step"]))

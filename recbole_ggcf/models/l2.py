"""What `auto` means for the L2 weight. docs/results.md has the runs that it is fitted to."""

import math

import numpy as np
from recbole.config import Config
from recbole.data.dataset import Dataset


def choose_l2(config: Config, train: Dataset, temperature: float = 1.0) -> None:
    """Less L2 for more pairs, and for pairs that crowd on few items.

    There, most random negatives are easy, so the loss pulls weakly against the penalty.
    """
    if config["reg_weight"] == "auto":
        shares = np.bincount(train.inter_feat[train.iid_field]) / len(train)
        crowding = train.item_num * (shares @ shares)  # 1 if all items are equally popular.
        weight = np.clip(1.5 / (crowding * math.sqrt(len(train))), 5e-5, 6e-3) / temperature
        config["reg_weight"] = float(f"{weight:.2g}")

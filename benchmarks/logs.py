"""Data sets as plain tables of pairs, and the accuracy of lists on them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import recbole_ggcf
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.training.configuration import configure

_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def shuffled_pairs(settings: dict[str, Any]) -> pd.DataFrame:
    """Each with its `place` among its user's pairs, from 0 to 1."""
    data = InteractionDataset(configure(settings))
    fields = {"user": data.uid_field, "item": data.iid_field}
    columns = {name: data.id2token(x, data.inter_feat[x].to_numpy()) for name, x in fields.items()}
    pairs = pd.DataFrame(columns).sample(frac=1, random_state=0)
    by_user = pairs.groupby("user")["item"]
    return pairs.assign(place=(by_user.cumcount() + 0.5) / by_user.transform("size"))


def fit(pairs: pd.DataFrame, scratch: Path, model: str, **settings: Any) -> recbole_ggcf.Run:
    quiet: dict[str, Any] = {"checkpoint_dir": scratch, "show_progress": False}
    return recbole_ggcf.train(pairs[["user", "item"]], model, **quiet, **settings)


def ndcg(lists: pd.DataFrame, answers: pd.DataFrame) -> float:
    """At 10, over all users who have answers."""
    hits = lists.merge(answers, on=["user", "item"])
    gains = pd.Series(_DISCOUNTS[hits["rank"] - 1], hits["user"]).groupby(level=0).sum()
    counts = answers["user"].value_counts()
    ideal = _DISCOUNTS.cumsum()[counts.clip(upper=10) - 1]
    return float(np.mean(gains.reindex(counts.index, fill_value=0) / ideal))

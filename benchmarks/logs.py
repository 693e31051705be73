"""Data sets as plain tables of pairs, and the accuracy of lists on them."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import recbole_ggcf
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.training.configuration import configure

_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def as_table(data: InteractionDataset) -> pd.DataFrame:
    fields = {"user": data.uid_field, "item": data.iid_field}
    table = pd.DataFrame(
        {k: data.id2token(x, np.asarray(data.inter_feat[x])) for k, x in fields.items()}
    )
    has_times = data.time_field in data.inter_feat
    return table.assign(time=np.asarray(data.inter_feat[data.time_field])) if has_times else table


def shuffled_pairs(settings: dict[str, Any]) -> pd.DataFrame:
    """Each with its `place` among its user's pairs, from 0 to 1."""
    pairs = as_table(InteractionDataset(configure(settings | {"split": "random"}))).sample(
        frac=1, random_state=0
    )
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


def climb(merit: Callable[..., float], ladders: dict[str, list[float]]) -> dict[str, float]:
    """From the middle of each ladder, move one setting by one rung while that raises `merit`."""

    def values(rungs: tuple[int, ...]) -> dict[str, float]:
        return {key: ladders[key][rung] for key, rung in zip(ladders, rungs, strict=True)}

    measure = functools.cache(lambda rungs: merit(**values(rungs)))
    best, before = tuple(len(ladder) // 2 for ladder in ladders.values()), None
    while best != before:
        before = best
        for n, ladder in enumerate(ladders.values()):
            near = (x for x in (best[n], best[n] - 1, best[n] + 1) if 0 <= x < len(ladder))
            best = max(((*best[:n], x, *best[n + 1 :]) for x in near), key=measure)
    return values(best)

"""How much accuracy a user loses by not having been trained on."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

import recbole_ggcf
from benchmarks.suites import Rows, Settings
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.training.configuration import configure
from recbole_ggcf.training.fit import Fit

Ranking = Callable[[str], Iterable[str]]
_DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def accuracy(sets: list[Settings], scratch: Path, model: str) -> Rows:
    """Test NDCG@10 of every tenth user: trained on, given only as a history, and by popularity."""
    for settings in sets:
        yield {"Data": settings["dataset"]} | _measure(_split(settings, scratch), scratch, model)


def _measure(parts: list[pd.DataFrame], scratch: Path, model: str) -> dict[str, str]:
    train, _, test = parts
    chosen = test.user.unique()[::10]
    whole = _fit(parts, scratch, model)
    without = _fit([part[~part.user.isin(chosen)] for part in parts], scratch, model)
    history, valid, answers = (part.groupby("user").item.agg(set) for part in parts)
    popular = train.item.value_counts().index

    def trained_on(user: str) -> Iterable[str]:  # `recommend` would leave out the test items.
        scores = whole.item_vectors @ whole.user_vectors[whole.users.index(user)]
        return np.array(whole.items)[np.argsort(-scores)]

    def as_new(user: str) -> Iterable[str]:
        return without.recommend_for(history[user] & set(without.items), k=1000).item

    def ndcg(ranking: Ranking, user: str) -> float:
        had = history[user] | valid.get(user, set())
        hits = [item in answers[user] for item in ranking(user) if item not in had][:10]
        return _DISCOUNTS @ hits / _DISCOUNTS[: len(answers[user])].sum()

    rankings = {"Trained on": trained_on, "New": as_new, "Popularity": lambda user: popular}
    return {name: f"{np.mean([ndcg(x, u) for u in chosen]):.4f}" for name, x in rankings.items()}


def _split(settings: Settings, scratch: Path) -> list[pd.DataFrame]:
    config = configure(settings | {"checkpoint_dir": str(scratch)})
    fit = Fit(config, data := InteractionDataset(config))
    fields = {"user": data.uid_field, "item": data.iid_field}
    return [
        pd.DataFrame({name: data.id2token(x, loader.dataset[x]) for name, x in fields.items()})
        for loader in (fit.train_data, fit.valid_data, fit.test_data)
    ]


def _fit(parts: list[pd.DataFrame], scratch: Path, model: str) -> recbole_ggcf.Recommender:
    train, valid, test = files = [scratch / f"{name}.csv" for name in ("train", "valid", "test")]
    for part, file in zip(parts, files, strict=True):
        part.to_csv(file, index=False)
    run = recbole_ggcf.train(
        train,
        model,
        valid_file=valid,
        test_file=test,
        final_fit=False,
        checkpoint_dir=scratch,
        show_progress=False,
    )
    return recbole_ggcf.load(run.directory)

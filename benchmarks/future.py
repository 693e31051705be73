"""Trained on the past of a log, and scored on what its users took next."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from recbole.data.interaction import Interaction

import recbole_ggcf
from benchmarks.als import LADDERS
from benchmarks.logs import as_table, climb, ndcg
from benchmarks.suites import Rows, Settings
from recbole_ggcf.data.batches import pairs_of
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.models.trends import Trends
from recbole_ggcf.output.plots import figure
from recbole_ggcf.training.configuration import configure
from recbole_ggcf.training.fit import Fit

_BASELINES = {"ALS": LADDERS, "EASE": {"reg_weight": [30.0, 100, 300, 1000, 3000, 10000, 30000]}}
_TRENDS = 0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16


def past_and_future(settings: Settings, scratch: Path) -> tuple[str, pd.DataFrame]:
    """A file of the first nine tenths of the pairs, and the later pairs of its users."""
    pairs = as_table(InteractionDataset(configure(settings | {"split": "random"})))
    is_past = pairs.time < pairs.time.quantile(0.9, interpolation="higher")
    pairs[is_past].to_parquet(file := scratch / "past.parquet", index=False)
    return str(file), pairs[~is_past & pairs.user.isin(pairs.user[is_past])]


def next_items(sets: list[Settings], scratch: Path) -> Rows:
    """NDCG@10 on the last tenth of a log. In brackets: as a multiple of the lately popular list."""
    multiples = {}
    for settings in sets:
        past, future = past_and_future(settings, scratch)
        run = recbole_ggcf.train(past, "GGCFPlus", checkpoint_dir=scratch, show_progress=False)
        data, served = (
            InteractionDataset(configure({"dataset": past})),
            recbole_ggcf.load(run.directory),
        )
        figures = {
            "Lately popular": _lately_popular(data, future),
            "GGCFPlus": ndcg(served.recommend(), future),
        }
        for model in _BASELINES:
            figures[model], figures[f"{model} with the trend"] = _baseline(model, data, future)
        log = Path(settings["dataset"]).parent.name
        multiples[log] = {k: x / figures["Lately popular"] for k, x in figures.items()}
        cells = {k: f"{x:.4f} ({multiples[log][k]:.2f})" for k, x in figures.items()}
        weights = (served.settings[f"{name}_weight"] for name in ("prior", "trend", "recency"))
        yield {"Log": log, **cells, "Prior, trend, recency": ", ".join(f"{x:g}" for x in weights)}
    plot(multiples)


def plot(multiples: dict[str, dict[str, float]]) -> None:
    """Into the working folder."""
    with figure(Path("future.png"), "What people take next", 1) as (panel,):
        pd.DataFrame(multiples).drop("Lately popular").T.plot.bar(ax=panel, rot=0)
        panel.axhline(1, color="black", linewidth=1)
        panel.set_ylabel("NDCG@10 over the lately popular list's")
        panel.legend(fontsize="small", loc="lower center", ncols=2, framealpha=0.95)


def _lately_popular(data: InteractionDataset, future: pd.DataFrame) -> float:
    """With the half-life that does best on the test itself."""
    (fit := _trained("Pop", data)).go_on_with_all_rows()
    judge, trends = _Judge(fit, future), Trends(fit.train_data.dataset)
    return max(judge.ndcg(trends.lately(x), own=0) for x in (0.01, 0.03, 0.1, np.inf))


def _baseline(model: str, data: InteractionDataset, future: pd.DataFrame) -> tuple[float, float]:
    """Tuned on GGCFPlus's validation pairs: first its own settings, and then the trend's."""
    tuned = climb(lambda **x: _trained(model, data, **x).valid["ndcg@10"], _BASELINES[model])
    fit = _trained(model, data, **tuned)
    weight = max(_TRENDS, key=_Judge(fit, as_table(fit.valid_data.dataset)).with_trend)
    fit.go_on_with_all_rows()
    list(fit.epochs())
    judge = _Judge(fit, future)
    return judge.with_trend(0), judge.with_trend(weight)


def _trained(model: str, data: InteractionDataset, **settings: Any) -> Fit:
    fit = Fit(configure({"dataset": data.config["data_file"], "model": model} | settings), data)
    list(fit.epochs())
    return fit


class _Judge:
    """Holds a model's scores for the users who have answers, in units of their deviation."""

    def __init__(self, fit: Fit, answers: pd.DataFrame) -> None:
        self._train, self._answers, self._users = (
            fit.train_data.dataset,
            answers,
            answers.user.unique(),
        )
        rows = self._train.token2id(self._train.uid_field, list(self._users))
        with torch.no_grad():
            users = Interaction({self._train.uid_field: torch.tensor(rows)})
            scores = fit.model.full_sort_predict(users).view(len(rows), -1).cpu().float()
        self._scores, self._had = scores / scores.std(), pairs_of(self._train)[rows].nonzero()

    def with_trend(self, weight: float) -> float:
        return self.ndcg(weight * Trends(self._train).rise)

    def ndcg(self, bonus: np.ndarray, own: float = 1) -> float:
        scores = torch.tensor(bonus).float().add(self._scores, alpha=own)
        scores[self._had] = scores[:, 0] = -torch.inf
        items = self._train.id2token(
            self._train.iid_field, scores.topk(10).indices.view(-1).numpy()
        )
        lists = pd.DataFrame({"user": np.repeat(self._users, 10), "item": items})
        return ndcg(lists.assign(rank=lists.index % 10 + 1), self._answers)

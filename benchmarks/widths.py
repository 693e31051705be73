"""Accuracy against width, for each of GGCFPlus's spaces alone and for both."""

import itertools
from pathlib import Path

import pandas as pd

from benchmarks.logs import as_table
from benchmarks.suites import Rows, Settings
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.output.plots import figure
from recbole_ggcf.training.configuration import configure
from recbole_ggcf.training.fit import Fit

_COLUMNS = 8, 16, 32, 128
_MODELS: dict[str, Settings] = {
    "Euclidean": {"variant": "euclidean"},
    "Hyperbolic": {"variant": "hyperbolic", "distance": True},
    "Full": {"variant": "full"},
}
_SHORT = {"model": "GGCFPlus", "epochs": 50, "eval_step": 25, "softmax_items": 512}
_SHARPER = 0.65  # Narrow, flat vectors can need a lower temperature than the rule gives.


def accuracy(sets: list[Settings], scratch: Path) -> Rows:
    """Test NDCG@20 by total columns, with that of the long tail in brackets. Draws widths.png."""
    figures = {}
    for settings in sets:
        data = InteractionDataset(configure(settings))
        figures[settings["dataset"]] = _measure(settings, data)
        if settings["dataset"] == "yelp2018":
            sparser(as_table(data)).to_csv(file := scratch / "sparser.csv", index=False)
            own = {"dataset": str(file)}
            figures["sparser yelp2018"] = _measure(own, InteractionDataset(configure(own)))
    _plot(figures)
    for (name, found), model in itertools.product(figures.items(), _MODELS):
        cells = {str(n): "{:.4f} ({:.4f})".format(*found[model, n]) for n in _COLUMNS}
        yield {"Data": name, "Model": model, **cells}


def sparser(pairs: pd.DataFrame) -> pd.DataFrame:
    """For Yelp2018, about 14 pairs a user and 18 an item."""
    pairs = pairs.sample(frac=0.3, random_state=0)
    while True:
        users, items = (pairs.groupby(x)[x].transform("size") for x in ("user", "item"))
        if (is_kept := (users >= 5) & (items >= 6)).all():
            return pairs
        pairs = pairs[is_kept]


Found = dict[tuple[str, int], tuple[float, float]]


def _measure(settings: Settings, data: InteractionDataset) -> Found:
    found = {}
    for (name, model), columns in itertools.product(_MODELS.items(), _COLUMNS):
        size = columns // 2 if name == "Full" else columns
        shape = settings | _SHORT | model | {"embedding_size": size}
        by_rule = _trained(shape, data)
        sharper = _trained(shape | {"temperature": _SHARPER * by_rule.config["temperature"]}, data)
        fit = max(by_rule, sharper, key=lambda x: x.valid["ndcg@20"])
        found[name, columns] = fit.test()["ndcg@20"], fit.test(~fit.popular_items())["ndcg@20"]
    return found


def _trained(settings: Settings, data: InteractionDataset) -> Fit:
    fit = Fit(configure(settings), data)
    list(fit.epochs())
    fit.settle_ranking()
    return fit


def _plot(figures: dict[str, Found]) -> None:
    with figure(Path("widths.png"), "Accuracy by width", len(figures)) as axes:
        for panel, (name, found) in zip(axes, figures.items(), strict=True):
            for number, model in enumerate(_MODELS):
                whole, tail = zip(*(found[model, n] for n in _COLUMNS), strict=True)
                panel.plot(_COLUMNS, whole, "o-", color=f"C{number}", label=model)
                panel.plot(_COLUMNS, tail, ".:", color=f"C{number}", label=f"{model}, long tail")
            panel.set_xscale("log", base=2)
            panel.set_xticks(_COLUMNS, map(str, _COLUMNS))
            panel.set(title=name, xlabel="Columns in all")
        axes[0].set_ylabel("Test NDCG@20")
        axes[0].legend(fontsize="small")

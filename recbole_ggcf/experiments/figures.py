"""The figures of a search and of a comparison."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from recbole.config import Config

from recbole_ggcf.experiments.report import Report
from recbole_ggcf.output.plots import figure, metric_label


def plot_searched_depths(path: Path, config: Config, trials: pd.DataFrame) -> None:
    """Each trial's validation score against its depth; for models without one, its number."""
    has_depth = trials["depth"].notna().all()
    x, trials = "depth" if has_depth else "trial", trials.dropna(subset="valid_score")
    with figure(path, f"{config['model']} on {config['dataset']}") as (axes,):
        for status, marker in ("finished", "o"), ("pruned", "x"):
            if len(some := trials[trials["status"] == status]):
                label = f"{status.capitalize()} trial"
                axes.plot(some[x], some["valid_score"], marker, c="grey", alpha=0.5, label=label)
        if has_depth:
            scores = trials.groupby("depth")["valid_score"]
            best = scores.max() if config["valid_metric_bigger"] else scores.min()
            axes.plot(best.index, best, "o-", label="Best at each depth")
            for depth, score in best.items():
                above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
                axes.annotate(f"{score:.4f}", (depth, score), **above)
        axes.set_xlabel("Layers" if has_depth else "Trial")
        axes.set_ylabel(f"Validation {metric_label(config['valid_metric'].lower())}")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.margins(0.12)
        axes.figure.legend(loc="outside lower center", ncols=3, frameon=False)


def plot_comparison(path: Path, table: Report) -> None:
    panels = {table.metric: "All items"} | table.groups
    places = range(len(table.models))
    colours = ["C0" if model.startswith("GGCF") else "darkgrey" for model in table.models]
    with figure(path, _title(table), len(panels), height=1.6 + 0.4 * len(places)) as row:
        for axes, (column, heading) in zip(row, panels.items(), strict=True):
            scores = table.scores(column)
            errors = scores.std().fillna(0) if table.n_seeds > 1 else None
            bars = axes.barh(places, scores.mean(), xerr=errors, color=colours, capsize=3)
            axes.bar_label(bars, fmt="%.4f", padding=4)
            axes.set(title=heading, xlabel=f"Test {metric_label(table.metric)}")
            axes.set_yticks(places, table.models, parse_math=False)
            axes.set_ylim(len(places) - 0.4, -0.6)
            axes.tick_params(labelleft=axes is row[0])
            axes.grid(axis="y", visible=False)
            axes.margins(x=0.2)


def plot_compared_depths(path: Path, table: Report, labels: Mapping[int, str]) -> None:
    """`labels` names the table's row for each depth."""
    scores = table.scores(table.metric)[list(labels.values())]
    with figure(path, _title(table)) as (axes,):
        axes.errorbar(list(labels), scores.mean(), scores.std().fillna(0), fmt="o-", capsize=3)
        axes.set(xlabel=f"{table.reference}'s layers", ylabel=f"Test {metric_label(table.metric)}")
        axes.set_xticks(list(labels))
        axes.margins(0.12)


def _title(table: Report) -> str:
    if table.n_seeds == 1:
        return f"{table.dataset}: one seed"
    return f"{table.dataset}: mean and standard deviation over {table.n_seeds} seeds"

"""A comparison's results as a table for people, in Markdown and LaTeX."""

import re
from collections.abc import Callable, Iterable

import pandas as pd
from recbole.evaluator import smaller_metrics
from tabulate import tabulate

from recbole_ggcf.experiments.statistics import paired_p_values
from recbole_ggcf.output.plots import metric_label
from recbole_ggcf.training.fit import POPULAR_SHARE

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",  # At the start of a row, this and a star would belong to the line break before.
    "*": "{*}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "–": "--",
}


def first_ggcf(labels: Iterable[str]) -> str | None:
    """The row that a comparison is about."""
    return next((label for label in labels if label in ("GGCF", "GGCFPlus")), None)


class Report:
    """The metrics that were asked for; for the main one also a test, and two groups of items."""

    def __init__(
        self, results: pd.DataFrame, dataset: str, metric: str, asked: list[str], protocol: str
    ) -> None:
        self.dataset, self.metric, self.protocol = dataset, metric, protocol
        self.models, self.n_seeds = list(results["model"].unique()), results["seed"].nunique()
        self.failures = results["model"][results["status"] == "failed"].value_counts()
        self.reference = first_ggcf(self.models) or self.models[0]
        self.results = results[results["status"] != "failed"]

        shown = [name for name in results if name.partition("@")[0] in map(str.lower, asked)]
        self.headings = {name: metric_label(name) for name in [*shown, metric]}
        groups = {f"popular_{metric}": "Popular", f"tail_{metric}": "Long tail"}
        self.groups = {name: title for name, title in groups.items() if name in results}

    def scores(self, column: str) -> pd.DataFrame:
        """A row a seed, and a column a model."""
        scores = self.results.pivot(index="seed", columns="model", values=column)
        return scores.reindex(columns=self.models)

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"[\\`*|\[\]&$~]|<(?=\D)|\b_|_\b", r"\\\g<0>", text)

        rows = self._rows(escape, "**{}**".format)
        body = tabulate(rows, "keys", "github", disable_numparse=True)
        return f"{body}\n\n{escape(self._caption())}\n"

    def latex(self) -> str:
        def escape(text: str) -> str:
            return text.translate(str.maketrans(_LATEX))

        rows = self._rows(escape, r"\textbf{{{}}}".format)
        head, *body = (" & ".join(row) + r" \\" for row in [rows[0], *(r.values() for r in rows)])
        lines = [
            r"% Needs \usepackage{booktabs} and \usepackage{graphicx}.",
            r"\begin{table*}",
            rf"\caption{{{escape(self._caption())}}}",
            rf"\resizebox{{\linewidth}}{{!}}{{\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"

    def _rows(
        self, escape: Callable[[str], str], bold: Callable[[str], str]
    ) -> list[dict[str, str]]:
        columns = {"Model": [escape(model) for model in self.models]}
        for name, heading in (self.headings | self.groups).items():
            means, deviations = self.scores(name).mean(), self.scores(name).std()
            smaller = re.sub(r"^\w+_|@.*", "", name) in smaller_metrics
            best = means.min() if smaller else means.max()
            is_best = (means == best) & (best != 0) & (means.count() == 1 or means.nunique() > 1)
            columns[heading] = [
                (bold if is_best[model] else str)(escape(_number(means[model], deviations[model])))
                for model in self.models
            ]
        p_values = paired_p_values(self.scores(self.metric), self.reference).reindex(self.models)
        columns["p"] = [escape("<0.0001" if p < 1e-4 else _number(p)) for p in p_values]
        for name, digits in ("seconds", 1), ("parameters", 0):
            means = self.scores(name).mean()
            columns[name.capitalize()] = [escape(_number(x, digits=digits)) for x in means]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _caption(self) -> str:
        metric = metric_label(self.metric)
        failed = "".join(f" {model} failed on {n} of them." for model, n in self.failures.items())
        return (
            f"Test results on {self.dataset}: mean ± standard deviation over {self.n_seeds} "
            f"seed{'s' * (self.n_seeds > 1)}.{failed} {self.protocol} "
            f"Popular and long tail: {metric} on the "
            f"{POPULAR_SHARE:.0%} of items with the most training pairs, and on the rest. "
            f"p: paired t-test of {metric} against {self.reference}, Holm-corrected."
        )


def _number(mean: float, deviation: float = float("nan"), digits: int = 4) -> str:
    if pd.isna(mean):
        return "–"
    return f"{mean:,.{digits}f}" + ("" if pd.isna(deviation) else f" ± {deviation:.{digits}f}")

"""Measure the speed and accuracy that the docs publish, and print Markdown tables."""

import argparse
import os
import platform
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from tabulate import tabulate

from benchmarks import accuracy, als, data, future, new_items, new_users, suites, widths

Suite = Callable[..., suites.Rows]

NAMED = ["ml-100k", "lastfm", "ml-1m"]
LOGS = ["online-retail", "complete-journey", "ml-1m-half"]
SUITES: dict[str, tuple[Suite, list[str]]] = {  # With the data sets that each takes by default.
    "als": (als.race, ["gowalla", "yelp2018", "ml-1m"]),
    "phases": (suites.phases, ["ml-1m", "gowalla"]),
    "shapes": (suites.shapes, ["ml-1m", "ml-100k", "lastfm"]),
    "whole": (suites.whole, ["ml-100k", "ml-1m"]),
    "scale": (suites.scale, []),
    "processes": (suites.processes, ["gowalla"]),
    "questions": (suites.questions, ["ml-1m", "gowalla"]),
    "plus": (accuracy.plus, NAMED),
    "models": (accuracy.models, NAMED),
    "parts": (accuracy.parts, NAMED),
    "records": (accuracy.records, ["gowalla", "yelp2018"]),
    "future": (future.next_items, LOGS),
    "new_items": (new_items.accuracy, LOGS),
    "widths": (widths.accuracy, ["gowalla", "yelp2018", "lastfm"]),
    "new_users": (new_users.accuracy, ["ml-1m", "lastfm", "online-retail"]),
    "nightly": (new_users.nightly, ["ml-1m", "lastfm", "online-retail"]),
}
FOR_EACH_MODEL = "whole", "processes", "new_users", "nightly"
WITH_FIXED_SPLITS = "als", "whole", "records"
MODELS = "GGCF", "GGCFPlus"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--datasets", nargs="+", help="in place of each suite's own")
    parser.add_argument(
        "--models", nargs="+", choices=MODELS, default=MODELS, help=f"for {FOR_EACH_MODEL}"
    )
    parser.add_argument("--data_path", type=Path, default=Path("dataset"))
    options = parser.parse_args()

    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "recbole", "numba"))
    print(f"{os.cpu_count()} cores ({platform.machine()}), {libraries}")
    for name in options.suites:
        suite, own = SUITES[name]
        where = options.datasets or own, options.data_path, name not in WITH_FIXED_SPLITS
        if name in FOR_EACH_MODEL:
            for model in options.models:
                _print(f"{model}: {suite.__doc__}", partial(suite, model=model), *where)
        else:
            _print(suite.__doc__, suite, *where)


def _print(
    title: str | None, suite: Suite, datasets: list[str], data_path: Path, joined: bool
) -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        sets = [data.public(name, data_path, scratch, joined) for name in datasets]
        table = tabulate(list(suite(sets, scratch)), "keys", "github", disable_numparse=True)
    print(f"\n{title}\n\n{table}", flush=True)


if __name__ == "__main__":
    main()

"""Time GGCF beside unmodified RecBole and PyTorch Geometric, and print Markdown tables."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from tabulate import tabulate

from benchmarks import data, new_users, suites

SUITES = {  # With the data sets that each takes by default.
    "phases": (suites.phases, ["ml-1m", "gowalla"]),
    "shapes": (suites.shapes, ["ml-1m", "ml-100k", "lastfm"]),
    "whole": (suites.whole, ["ml-1m"]),
    "scale": (suites.scale, []),
    "questions": (suites.questions, ["ml-1m", "gowalla"]),
    "new_users": (new_users.accuracy, ["ml-1m"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--datasets", nargs="+", help="in place of each suite's own")
    parser.add_argument("--data_path", type=Path, default=Path("dataset"))
    options = parser.parse_args()

    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "recbole", "numba"))
    print(f"{os.cpu_count()} cores ({platform.machine()}), {libraries}")
    for name in options.suites:
        suite, own = SUITES[name]
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            sets = [data.public(x, options.data_path, scratch) for x in options.datasets or own]
            table = tabulate(suite(sets, scratch), "keys", "github", disable_numparse=True)
        print(f"\n{suite.__doc__}\n\n{table}", flush=True)


if __name__ == "__main__":
    main()

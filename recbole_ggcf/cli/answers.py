"""What the commands share that ask a saved model."""

import argparse
import io
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from recbole_ggcf.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", metavar="DIR", help="a run's folder, or its model.safetensors")
    parser.add_argument(
        "--exact_ids",
        action="store_true",
        help="for programs: no apostrophe before ids that a spreadsheet would run, such as =1+1",
    )


def add_list_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.set_defaults(takes_ids=True)
    parser.add_argument("--k", "-k", type=int, default=10, help="items in each list (10)")
    candidates = parser.add_mutually_exclusive_group()
    candidates.add_argument("--candidates", nargs="+", metavar="ITEM", help="only these items")
    candidates.add_argument("--candidates_file", metavar="FILE", help="the same, an id a line")


def chosen_ids(ids: list[str] | None, file: str | None) -> list[str] | None:
    if file is None:
        return ids
    try:
        return [line for line in Path(file).read_text(encoding="utf-8-sig").split("\n") if line]
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8 text.") from None


def print_csv(tables: Iterable["pd.DataFrame"], options: argparse.Namespace) -> None:
    from recbole_ggcf.output.spreadsheets import to_csv

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    for number, table in enumerate(tables):
        sys.stdout.write(to_csv(table, header=number == 0, exact=options.exact_ids))

"""What the commands share that ask a saved model."""

import argparse
import io
import logging
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recbole_ggcf.errors import InputError
from recbole_ggcf.output.notes import notes_to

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
    for name, meaning in ("candidates", "only these items"), ("exclude", "never these items"):
        either = parser.add_mutually_exclusive_group()
        either.add_argument(f"--{name}", nargs="+", metavar="ITEM", help=meaning)
        either.add_argument(f"--{name}_file", metavar="FILE", help="the same, an id a line")
    parser.add_argument("--output", metavar="FILE", help=".csv or .parquet (standard output)")


def list_rules(options: argparse.Namespace, *more: str) -> dict[str, Any]:
    """The options that shape a list, as keywords."""
    lists = {name: chosen_ids(options, name) for name in ("candidates", "exclude")}
    return lists | {name: getattr(options, name) for name in ("k", *more)}


def chosen_ids(options: argparse.Namespace, name: str) -> list[str] | None:
    if (file := getattr(options, f"{name}_file")) is None:
        return getattr(options, name)
    try:
        return [line for line in Path(file).read_text(encoding="utf-8-sig").split("\n") if line]
    except UnicodeError:
        raise InputError(f"{file} is not UTF-8 text.") from None


def write_lists(ask: Callable[[], Iterable[pd.DataFrame]], options: argparse.Namespace) -> None:
    """With notes, such as the number of unknown ids, on standard error."""
    from recbole_ggcf.serving.export import csv_pieces, write_tables

    with notes_to(logging.StreamHandler()):
        if options.output:
            write_tables(ask(), Path(options.output), options.exact_ids)
            return
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        sys.stdout.writelines(csv_pieces(ask(), options.exact_ids))

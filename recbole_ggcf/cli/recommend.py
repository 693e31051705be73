"""The best unseen items for known users or for histories, as CSV or Parquet."""

import argparse
from typing import Any

import recbole_ggcf
from recbole_ggcf.cli.answers import add_list_arguments, chosen_ids, list_rules, write_lists
from recbole_ggcf.errors import InputError


def define(parser: argparse.ArgumentParser) -> None:
    who, had = parser.add_mutually_exclusive_group(), parser.add_mutually_exclusive_group()
    who.add_argument("--users", nargs="+", metavar="USER", help="known users (all of them)")
    who.add_argument("--users_file", metavar="FILE", help="the same, an id a line")
    had.add_argument(
        "--history",
        nargs="*",
        metavar="ITEM",
        help="a new user's items, perhaps none; or the fresh clicks of the one in --users",
    )
    had.add_argument("--history_file", metavar="CSV", help="many new users: columns user,item")
    add_list_arguments(parser)
    parser.add_argument("--include_seen", action="store_true", help="items may come again")
    parser.add_argument("--explain", action="store_true", help="name the user's item behind a row")
    parser.add_argument(
        "--unknown",
        default="error",
        help="for unknown users and history items: error (the default), skip, or popular",
    )
    parser.add_argument(
        "--popularity",
        type=float,
        default=0.0,
        metavar="X",
        help="move lists towards popular items, or below 0 towards rare ones; try -0.5",
    )


def run(options: argparse.Namespace) -> None:
    model, users = recbole_ggcf.load(options.directory), chosen_ids(options, "users")
    rules = list_rules(options, "include_seen", "unknown", "popularity", "explain")
    history = _read_histories(options.history_file) if options.history_file else options.history
    if history is None:
        write_lists(lambda: model.recommend_in_batches(users, **rules), options)
    else:
        write_lists(lambda: [model.recommend_for(history, user=users, **rules)], options)


def _read_histories(path: str) -> Any:
    import pandas as pd

    try:
        return pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""], index_col=False)
    except ValueError as error:
        raise InputError(f"{path} is not CSV in UTF-8: {error}") from None

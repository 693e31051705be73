"""Print the items that are most like the given ones, as CSV."""

import argparse

import recbole_ggcf
from recbole_ggcf.cli.answers import add_list_arguments, list_rules, write_lists


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--items", nargs="+", metavar="ITEM", required=True, help="known items")
    add_list_arguments(parser)


def run(options: argparse.Namespace) -> None:
    model = recbole_ggcf.load(options.directory)
    write_lists(lambda: [model.similar_items(options.items, **list_rules(options))], options)

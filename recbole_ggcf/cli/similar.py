"""Print the items that are most like the given ones, as CSV."""

import argparse

import recbole_ggcf
from recbole_ggcf.cli.answers import add_list_arguments, chosen_ids, print_csv


def define(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--items", nargs="+", metavar="ITEM", required=True, help="known items")
    add_list_arguments(parser)


def run(options: argparse.Namespace) -> None:
    model = recbole_ggcf.load(options.directory)
    candidates = chosen_ids(options.candidates, options.candidates_file)
    print_csv([model.similar_items(options.items, options.k, candidates)], options)

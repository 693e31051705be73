"""Print the best unseen items for known users, or for a new one, as CSV."""

import argparse

import recbole_ggcf
from recbole_ggcf.cli.answers import add_list_arguments, chosen_ids, print_csv


def define(parser: argparse.ArgumentParser) -> None:
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--users", nargs="+", metavar="USER", help="known users (all of them)")
    who.add_argument("--users_file", metavar="FILE", help="the same, an id a line")
    who.add_argument("--history", nargs="+", metavar="ITEM", help="the items of a new user")
    add_list_arguments(parser)


def run(options: argparse.Namespace) -> None:
    model = recbole_ggcf.load(options.directory)
    candidates = chosen_ids(options.candidates, options.candidates_file)
    if options.history:
        print_csv([model.recommend_for(options.history, options.k, candidates)], options)
    else:
        users = chosen_ids(options.users, options.users_file)
        print_csv(model.recommend_in_batches(users, options.k, candidates), options)

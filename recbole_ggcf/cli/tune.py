"""Search settings such as the depth, choose on validation, and test the winner."""

import argparse

import recbole_ggcf
from recbole_ggcf.cli.arguments import add_experiment_arguments, keywords


def define(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument("--model", "-m", help="the model to tune (GGCF)")
    parser.add_argument(
        "--params_file",
        metavar="FILE",
        help="the search space (for GGCF hyper.test, else 24 trials of search/MODEL.test)",
    )
    parser.add_argument(
        "--trials", type=int, metavar="N", help="sample N points, in place of the full grid"
    )
    parser.add_argument(
        "--prune_after",
        type=int,
        metavar="EPOCHS",
        help="stop the worse half of the trials after this many epochs, and at each doubling; "
        "0 is never (40 with --trials, else 0)",
    )


def run(options: argparse.Namespace) -> None:
    print(recbole_ggcf.tune(**keywords(options)).attrs["summary"])

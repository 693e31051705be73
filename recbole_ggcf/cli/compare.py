"""Compare models on the same splits over several seeds, with a table and a figure."""

import argparse

import recbole_ggcf
from recbole_ggcf.cli.arguments import add_experiment_arguments, keywords


def define(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument(
        "--models",
        nargs="+",
        metavar="MODEL",
        help="names or module:Class; NAME=FILE gives a row its own settings "
        "(GGCF BPR NGCF LightGCN)",
    )
    parser.add_argument("--seeds", type=int, metavar="N", help="how many, counting from --seed (5)")
    parser.add_argument(
        "--ablation", action="store_true", help="add the three reduced variants of GGCF or GGCFPlus"
    )
    parser.add_argument(
        "--depths",
        nargs="+",
        type=int,
        metavar="K",
        help="add that model with each of these numbers of layers, and plot them",
    )


def run(options: argparse.Namespace) -> None:
    print(recbole_ggcf.compare(**keywords(options)).attrs["summary"])

"""Compare models on the same splits over several seeds, with a table and a figure."""

import argparse

from recbole_ggcf.cli.arguments import add_experiment_arguments, given_settings, positive


def define(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument(
        "--models",
        nargs="+",
        default=["GGCF", "BPR", "NGCF", "LightGCN"],
        metavar="MODEL",
        help="names, or NAME=FILE for a row with its own settings, as in LightGCN=best.yaml "
        "(GGCF BPR NGCF LightGCN)",
    )
    parser.add_argument(
        "--seeds", type=positive, default=5, metavar="N", help="how many, counting from --seed (5)"
    )
    parser.add_argument(
        "--ablation", action="store_true", help="add the three reduced variants of GGCF or GGCFPlus"
    )
    parser.add_argument(
        "--depths",
        nargs="+",
        type=int,
        default=[],
        metavar="K",
        help="add that model with each of these numbers of layers, and plot them",
    )


def run(options: argparse.Namespace) -> None:
    from recbole_ggcf.experiments.comparison import compare

    settings = given_settings(options, "dataset")
    rows = options.models, options.seeds, options.ablation, options.depths
    print(compare(options.config_files, settings, *rows, options.output, options.address))

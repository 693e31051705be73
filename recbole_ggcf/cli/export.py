"""Write user and item vectors whose inner product is the model's score."""

import argparse

import recbole_ggcf
from recbole_ggcf.cli.answers import add_model_arguments


def define(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--output", metavar="FILE", required=True, help=".npz, .parquet or .csv")


def run(options: argparse.Namespace) -> None:
    model = recbole_ggcf.load(options.directory)
    model.export(options.output, options.exact_ids)
    print(
        f"Wrote {len(model.users):,} users and {len(model.items):,} items, "
        f"{model.item_vectors.shape[1]} columns each, to {options.output}"
    )

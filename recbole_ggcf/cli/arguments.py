"""The arguments that all commands share which train models."""

import argparse
import itertools
from collections.abc import Sequence
from typing import Any

from recbole_ggcf.errors import InputError

SETTINGS_HELP = """\
settings:
  Any setting of RecBole or of the model can follow, as --key value or --key=value.

  --n_layers K            depth of a graph model
  --embedding_size D      columns in each space
  --variant NAME          full, euclidean, hyperbolic or no_interaction
  --learning_rate X, --reg_weight X, --temperature X, --epochs N, --seed N
  --topk K, --threads N, --use_gpu false, --show_progress false

  --columns SPEC          user=buyer,item=isbn or, in order, user,item,rating,timestamp
  --format lists          a user and all their items on each line
  --delimiter X, --quotes none|backslash, --sheet NAME, --time_format '%d/%m/%Y'
  --encoding NAME         of a text file that is not UTF-8
  --min_rating X          keep ratings of X and more
  --min_interactions N    keep users and items with N or more (the N-core)
  --split time            hold out each user's latest items, not random ones
  --test_file FILE        your own test pairs; validation is carved out of train
"""


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(settings={})
    parser.epilog = SETTINGS_HELP
    parser.add_argument(
        "--dataset",
        "-d",
        metavar="NAME_OR_FILE",
        help="ml-100k (the default), ml-1m, lastfm or another name under --data_path; "
        "or your own file: CSV or other delimited text, Parquet, JSON lines or a spreadsheet",
    )
    parser.add_argument("--data_path", metavar="DIR", help="where named sets lie (dataset/)")
    parser.add_argument(
        "--config_files",
        nargs="+",
        action="extend",
        default=[],
        metavar="YAML",
        help="files of settings; later ones win, and the command line wins over all",
    )


def add_experiment_arguments(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument(
        "--output",
        metavar="DIR",
        help="the folder for the results (a new one in saved/); "
        "the same command with the same folder continues after an interruption",
    )
    parser.add_argument("--address", metavar="RAY", help="a Ray cluster, such as auto or host:6379")


def given_settings(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The free settings, and those of the named arguments that were given."""
    named = {name: getattr(options, name) for name in ("data_path", *names)}
    return options.settings | {name: x for name, x in named.items() if x is not None}


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_settings(words: Sequence[str]) -> dict[str, str]:
    """`--key=value` and `--key value`. A key alone means true, and several values a list."""
    starts = [place for place, word in enumerate(words) if word.startswith("--")]
    if words and starts[:1] != [0]:
        raise InputError(f"Cannot understand {words[0]!r}. Settings are written as --key value.")
    settings: dict[str, str] = {}
    for start, end in itertools.pairwise([*starts, len(words)]):
        key, equals, first = words[start].removeprefix("--").partition("=")
        values = [*([first] if equals else []), *words[start + 1 : end]] or ["true"]
        value = values[0] if len(values) == 1 else f"[{', '.join(values)}]"
        if settings.setdefault(key.replace("-", "_"), value) != value:
            raise InputError(f"--{key} is given twice, with different values.")
    return settings

"""The arguments that all commands share which train models."""

import argparse
import itertools
from collections.abc import Sequence
from typing import Any

from recbole_ggcf.errors import InputError


def settings_help() -> str:
    from recbole_ggcf.settings.schema import GROUPS

    lines = ["Any setting of RecBole or of the model can follow, as --key value or --key=value."]
    for group in GROUPS:
        lines += ["", f"{group.__doc__}:"]
        lines += [f"  --{key:25}{x.__metadata__[-1]}" for key, x in group.__annotations__.items()]
    return "\n".join(lines)


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(settings={})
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


def keywords(options: argparse.Namespace) -> dict[str, Any]:
    """The free settings and the options that were given, as the command's function takes them."""
    given = {k: x for k, x in vars(options).items() if x is not None and k != "command"}
    return given.pop("settings") | given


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

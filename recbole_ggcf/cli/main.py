"""Choosing the command, and turning errors into messages."""

import argparse
import os
import sys
from collections.abc import Sequence

from recbole_ggcf import __version__
from recbole_ggcf.cli import compare, export, recommend, similar, train, tune
from recbole_ggcf.cli.arguments import parse_settings
from recbole_ggcf.errors import InputError, TrainingError

COMMANDS = {
    m.__name__.rpartition(".")[2]: m for m in (train, tune, compare, recommend, similar, export)
}

_WRONG_PATH = (
    FileNotFoundError,
    FileExistsError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status 2 is the user's mistake, and 1 a failure of the work itself."""
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    try:
        if "settings" in options:
            options.settings = parse_settings(rest)
        elif rest:
            raise InputError(f"{options.command} does not take {' '.join(rest)}. See --help.")
        COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)
    except BrokenPipeError:  # As under `| head`, which has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, *_WRONG_PATH) as error:
        return _fail(error, 2)
    except (TrainingError, OSError, MemoryError, ModuleNotFoundError) as error:
        return _fail(error, 1)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="recbole-ggcf",
        description="GGCF, a graph recommender in Euclidean and hyperbolic space, for RecBole.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        summary = str(module.__doc__)
        module.define(
            commands.add_parser(
                name,
                help=summary,
                description=summary,
                allow_abbrev=False,
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
        )
    return parser


def _fail(error: object, status: int) -> int:
    print(f"recbole-ggcf: {error}", file=sys.stderr)
    return status

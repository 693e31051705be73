"""Choosing the command, and turning errors into messages."""

import argparse
import os
import re
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any, TextIO

from recbole_ggcf import __version__
from recbole_ggcf.cli import compare, export, recommend, similar, train, tune
from recbole_ggcf.cli.arguments import parse_settings, settings_help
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
    try:
        options, rest = _parser().parse_known_args(arguments)
        if "settings" in options:
            options.settings = parse_settings(rest)
            with redirect_stdout(_Expendable(sys.stdout)), redirect_stderr(_Expendable(sys.stderr)):
                COMMANDS[options.command].run(options)
        elif rest:
            raise InputError(f"{options.command} does not take {' '.join(rest)}. See --help.")
        else:
            COMMANDS[options.command].run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)
    except BrokenPipeError:  # As under `| head`, which has seen enough.
        _discard(sys.stdout)
    except (InputError, *_WRONG_PATH) as error:
        return _fail(error, 2)
    except MemoryError as error:
        return _fail(f"out of memory. {error}", 1)
    except (TrainingError, OSError, ImportError) as error:
        return _fail(error, 1)
    return 0


class _Expendable:
    """A stream that a training outlives: its reader may leave, or lack a letter of a name."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            encoding = self._stream.encoding or "utf-8"
            self._stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
            self._stream.flush()
        except BrokenPipeError:
            _discard(self._stream)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _Parser(argparse.ArgumentParser):
    def format_help(self) -> str:
        """The schema is imported only now, so that no other command waits for it."""
        has_settings = self.get_default("settings") is not None
        return super().format_help() + (f"\n{settings_help()}\n" if has_settings else "")

    def _parse_optional(self, word: str) -> Any:
        """Where ids are expected, -9xKq is not an option, though a misspelt --option is."""
        if self.get_default("takes_ids") and not re.fullmatch(r"-h|-k\d*|--[a-z_-]+(=.*)?", word):
            return None
        return super()._parse_optional(word)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="recbole-ggcf",
        description="GGCF, a graph recommender in Euclidean and hyperbolic space, for RecBole.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        summary = str(module.__doc__)
        module.define(
            commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )
    return parser


def _discard(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(error: object, status: int) -> int:
    print(f"recbole-ggcf: {error}", file=_Expendable(sys.stderr))
    return status

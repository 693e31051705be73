"""Settings from text. They are data: nothing here evaluates them."""

import ast
import copy
import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from recbole_ggcf.errors import InputError

_PACKAGE = Path(__file__).parent.parent
# Inside the package once it is built, and beside it in a checkout.
PROPERTIES = (_PACKAGE if (_PACKAGE / "properties").is_dir() else _PACKAGE.parent) / "properties"
DATE = re.compile(r"\d{4}-\d\d[^,\])]*")  # As the bound of an interval.

_WORDS = {"true": True, "false": False, "none": None, "null": None, "~": None}
_TEXT_KEYS = re.compile(
    r"dataset|model|(item_)?columns|delimiter|quotes|sheet|start_from|ip"
    r"|.*_(file|path|dir|FIELD|separator|format)"
)
_BOUND = rf"\s*(-?inf|[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|{DATE.pattern})\s*"


class Loader(yaml.SafeLoader):
    """Safe YAML in which 1e-5 is a number and a date is text."""


Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)
Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def parse_value(text: str) -> Any:
    """A Python literal, or a YAML list or mapping. Anything else stays text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        value = ast.literal_eval(text.strip())
    except ValueError, SyntaxError, TypeError, MemoryError, RecursionError:
        try:
            return yaml.load(text, Loader) if text.startswith(("[", "{")) else text
        except yaml.YAMLError:
            return text
    return value if isinstance(value, str | int | float | list | tuple | dict) else text


def parse_values(settings: dict[str, Any]) -> dict[str, Any]:
    """Parse the values that are text, except names and paths: a folder may be called 2024."""
    return {
        key: parse_value(x) if isinstance(x, str) and not _TEXT_KEYS.fullmatch(key) else x
        for key, x in settings.items()
    }


def as_list(value: Any) -> list[Any]:
    """For a setting that takes one value or several."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def require_intervals(text: str) -> str:
    if not all(re.fullmatch(rf"\s*[\[(]{_BOUND},{_BOUND}[\])]\s*", x) for x in text.split(";")):
        raise ValueError("an interval such as [5,inf)")
    return text


def find_file(name: str | Path) -> Path:
    """The user's file of that name, or else the one that we ship, such as `paper.yaml`."""
    for path in Path(name), PROPERTIES / name, PROPERTIES.parent / name:
        if path.is_file():
            return path
    raise InputError(f"There is no file {name}.")


def read_all(files: Iterable[str | Path]) -> dict[str, Any]:
    return {key: value for file in files for key, value in read_settings(file).items()}


def read_shipped(file: Path) -> dict[str, Any]:
    """The settings in one of our files or RecBole's, if there is such a file."""
    return copy.deepcopy(_read_once(file)) if file.is_file() else {}


def read_settings(path: str | Path) -> dict[str, Any]:
    """Those of a file. `tuned/SET/NAME.yaml` stands for the entry NAME of `tuned/SET.yaml`."""
    folder, name = Path(path).parent, Path(path).stem
    is_entry = folder.parent.name == "tuned" and not Path(path).exists()
    if is_entry and (entry := read_shipped(PROPERTIES / f"tuned/{folder.name}.yaml").get(name)):
        return entry
    try:
        settings = yaml.load(find_file(path).read_bytes(), Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not plain YAML: {error}") from None
    if settings is None:
        return {}
    if not isinstance(settings, dict) or not all(isinstance(key, str) for key in settings):
        raise InputError(f"{path} must hold lines of the form `key: value`.")
    return settings


_read_once = functools.cache(read_settings)

"""Settings from text. They are data: nothing here evaluates them."""

import ast
import re
from pathlib import Path
from typing import Any

import yaml

from recbole_ggcf.errors import InputError

PROPERTIES = Path(__file__).parent / "properties"

_WORDS = {"true": True, "false": False, "none": None, "null": None, "~": None}
_TEXT_KEYS = re.compile(
    r"dataset|model|columns|delimiter|quotes|sheet|time_format|.*(_file|_path|_dir|_FIELD|_separator)"
)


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
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        try:
            return yaml.load(text, Loader) if text.startswith(("[", "{")) else text
        except yaml.YAMLError:
            return text
    return value if isinstance(value, str | int | float | list | tuple | dict) else text


def parse_values(settings: dict[str, Any]) -> dict[str, Any]:
    """Parse the values that are text, except names and paths: a folder may be called 2024."""
    return {
        key: parse_value(value) if isinstance(value, str) and not is_text(key) else value
        for key, value in settings.items()
    }


def is_text(key: str) -> bool:
    return _TEXT_KEYS.fullmatch(key) is not None


def find_file(name: str | Path) -> Path:
    """The user's file of that name, or else the one that we ship, such as `paper.yaml`."""
    for path in Path(name), PROPERTIES / name, PROPERTIES.parent / name:
        if path.is_file():
            return path
    raise InputError(f"There is no file {name}.")


def read_settings(path: str | Path) -> dict[str, Any]:
    try:
        settings = yaml.load(find_file(path).read_bytes(), Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not plain YAML: {error}") from None
    if settings is None:
        return {}
    if not isinstance(settings, dict) or not all(isinstance(key, str) for key in settings):
        raise InputError(f"{path} must hold lines of the form `key: value`.")
    return settings

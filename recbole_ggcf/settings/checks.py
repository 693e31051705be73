"""Settings held against the schema."""

import functools
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from recbole_ggcf.errors import InputError, did_you_mean
from recbole_ggcf.settings.schema import GROUPS, OurModels

_KINDS = {bool: bool, int: float, float: float, dict: dict | None, list: list | tuple}
_PLAIN_WORDS = {
    "a valid integer": "a whole number",
    "a valid number": "a number",
    "a valid boolean": "true or false",
    "a valid string": "text",
    "a valid dictionary": "a mapping such as {key: value}",
    "Value error, ": "",
    "Input should be ": "",
}


def check_keys(given: Iterable[str], known: Collection[str], owner: str) -> None:
    for key in given:
        if key not in known:
            raise InputError(f"{owner} has no setting {key}.{did_you_mean(key, known)}")


def check_values(given: Mapping[str, Any], defaults: Mapping[str, Any], is_ours: bool) -> None:
    """Other models may mean something else by the keys of ours."""
    groups = (group for group in GROUPS if is_ours or group is not OurModels)
    kinds: dict[str, Any] = {key: _KINDS.get(type(value), Any) for key, value in defaults.items()}
    kinds |= {key: kind for group in groups for key, kind in group.__annotations__.items()}
    for key, value in given.items():
        try:
            _validator(kinds.get(key, Any)).validate_python(value, strict=True)
        except ValidationError as error:
            raise InputError(_explained(key, value, error)) from None
        except LookupError as error:
            raise InputError(f"{key}: {error}.") from None


_validator = functools.cache(TypeAdapter)


def _explained(key: str, value: Any, error: ValidationError) -> str:
    """Of the kinds that a setting takes, only those that the value came closest to."""
    problems = [x for x in error.errors() if not x["type"].endswith("_type")] or error.errors()
    if isinstance(value, str) and all(x["type"] == "literal_error" for x in problems):
        problems = error.errors()
    if problems[0]["type"] == "extra_forbidden":
        return f"{key} has no entry {problems[0]['loc'][-1]}."
    wanted = " or ".join(dict.fromkeys(x["msg"] for x in problems))
    for theirs, ours in _PLAIN_WORDS.items():
        wanted = wanted.replace(theirs, ours)
    if problems[0]["input"] is value and " should " not in wanted:
        return f"{key} must be {wanted}, not {value!r}."
    return f"{key} cannot have {problems[0]['input']!r} in it. Expected: {wanted}."

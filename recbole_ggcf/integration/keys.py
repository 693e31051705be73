"""Which settings exist."""

import functools
import inspect
import re
from collections.abc import Iterable
from pathlib import Path

import recbole

from recbole_ggcf.errors import InputError, did_you_mean
from recbole_ggcf.values import PROPERTIES, read_settings

_STOCK = Path(recbole.__file__).parent / "properties"


def check_keys(given: Iterable[str], known: Iterable[str], owner: str) -> None:
    known = set(known)
    for key in given:
        if key not in known:
            raise InputError(f"{owner} has no setting {key}.{did_you_mean(key, known)}")


def check_spelling(given: Iterable[str], model_class: type) -> None:
    """For RecBole's own entry points, where one file may serve many models and users add keys."""
    known = known_keys(model_class)
    for key in set(given) - known:
        if (hint := did_you_mean(key, known, cutoff=0.85)) and key not in _keys_of_all_models():
            raise InputError(f"{model_class.__name__} has no setting {key}.{hint}")


@functools.cache
def known_keys(model_class: type) -> frozenset[str]:
    """The keys in a model's property files, and those that its code reads."""
    name = model_class.__name__
    files = [_STOCK / "overall.yaml", _STOCK / "dataset/sample.yaml", PROPERTIES / "protocol.yaml"]
    files += [folder / f"model/{name}.yaml" for folder in (_STOCK, PROPERTIES)]
    keys = {key for file in files if file.exists() for key in read_settings(file)}
    for cls in model_class.__mro__:
        if cls.__module__.startswith(("recbole.model.general", "recbole_ggcf.models")):
            source = Path(inspect.getfile(cls)).read_text(encoding="utf-8")
            keys.update(re.findall(r"""config\[\s*["'](\w+)""", source))
    return frozenset(keys | {"model", "dataset"} | ({"n_layers"} if name == "NGCF" else set()))


@functools.cache
def _keys_of_all_models() -> frozenset[str]:
    return frozenset(key for file in _STOCK.glob("model/*.yaml") for key in read_settings(file))

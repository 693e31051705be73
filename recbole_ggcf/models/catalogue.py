"""Models by name: ours, RecBole's, and the user's own."""

import contextlib
import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

from recbole.model import general_recommender
from recbole.model.abstract_recommender import GeneralRecommender

from recbole_ggcf.errors import InputError, did_you_mean
from recbole_ggcf.models.als import ALS
from recbole_ggcf.models.baselines import EASE, NGCF, LightGCN
from recbole_ggcf.models.ggcf import GGCF, GGCFPlus
from recbole_ggcf.models.hyperml import HyperML

OURS: dict[str, type[GeneralRecommender]] = {x.__name__: x for x in (GGCF, GGCFPlus, HyperML, ALS)}
STOCK = dict(inspect.getmembers(general_recommender, inspect.isclass))
MODELS = STOCK | {"LightGCN": LightGCN, "NGCF": NGCF, "EASE": EASE} | OURS
USERS_OWN: dict[str, type] = {}  # Those that this process was given, by `module:Class` and by name.


def is_ours(model_class: type) -> bool:
    return issubclass(model_class, tuple(OURS.values()))


def name_of(model_class: type) -> str:
    """What `find_model` finds it by."""
    name = model_class.__name__
    return name if MODELS.get(name) is model_class else f"{model_class.__module__}:{name}"


def model_option(model_class: type) -> str:
    """What a command needs beside a file that names this model."""
    return f" --model {name}" if ":" in (name := name_of(model_class)) else ""


def find_model(name: str) -> type:
    """The class that our commands train. This imports nothing: the name may come from a file."""
    by_name = {key.lower(): model for key, model in MODELS.items()} | {"bprmf": MODELS["BPR"]}
    if found := USERS_OWN.get(name := str(name)) or by_name.get(name.lower()):
        return found
    if ":" in name:
        raise InputError(f"A file cannot make us import {name}. Give --model {name} as well.")
    raise InputError(
        f"There is no general recommender called {name}.{did_you_mean(name, MODELS)} "
        f"The models are {', '.join(sorted(MODELS, key=str.lower))}, or your own as module:Class."
    )


def admit_model(model: Any) -> str:
    """The name for a model that the caller gave: as a name, a class, or `module:Class`."""
    if isinstance(model, str):
        model = _imported(model) if ":" in model and model not in USERS_OWN else find_model(model)
    if not (isinstance(model, type) and issubclass(model, GeneralRecommender)):
        raise InputError(f"{model!r} is not a subclass of RecBole's GeneralRecommender.")
    if ":" in (name := name_of(model)):
        USERS_OWN[name] = model
        if model.__name__ not in MODELS:
            USERS_OWN[model.__name__] = model
    return name


def _imported(name: str) -> Any:
    module, _, attribute = name.partition(":")
    sys.path.append(here := str(Path.cwd()))  # An installed command does not look there.
    try:
        return getattr(importlib.import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(f"Cannot import {name}: {error}") from None
    finally:
        with contextlib.suppress(ValueError):
            sys.path.remove(here)

"""GGCF, a graph recommender in Euclidean and hyperbolic space at once, as a RecBole plugin."""

import importlib
from typing import TYPE_CHECKING, Any

from recbole_ggcf.errors import InputError, TrainingError

if TYPE_CHECKING:
    from recbole_ggcf.integration.quick_start import register
    from recbole_ggcf.models.ggcf import GGCF, GGCFPlus
    from recbole_ggcf.serving.recommender import Recommender, load
    from recbole_ggcf.training.run import Run, resume, train

__version__ = "0.1.0"
__all__ = [
    "GGCF",
    "GGCFPlus",
    "InputError",
    "Recommender",
    "Run",
    "TrainingError",
    "load",
    "register",
    "resume",
    "train",
]

# Imported on first use: `--help` and serving must not wait for torch and RecBole.
_HOMES = {
    "GGCF": "models.ggcf",
    "GGCFPlus": "models.ggcf",
    "Recommender": "serving.recommender",
    "Run": "training.run",
    "load": "serving.recommender",
    "register": "integration.quick_start",
    "resume": "training.run",
    "train": "training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

"""GGCF, a graph recommender in Euclidean and hyperbolic space at once, as a RecBole plugin."""

import importlib
from typing import TYPE_CHECKING, Any

from recbole_ggcf.errors import InputError, TrainingError

if TYPE_CHECKING:
    from recbole_ggcf.experiments.comparison import compare as compare
    from recbole_ggcf.experiments.tuning import tune as tune
    from recbole_ggcf.integration.quick_start import register as register
    from recbole_ggcf.models.ggcf import GGCF as GGCF
    from recbole_ggcf.models.ggcf import GGCFPlus as GGCFPlus
    from recbole_ggcf.models.losses import Loss as Loss
    from recbole_ggcf.serving.recommender import Recommender as Recommender
    from recbole_ggcf.serving.recommender import load as load
    from recbole_ggcf.training.run import Run as Run
    from recbole_ggcf.training.run import resume as resume
    from recbole_ggcf.training.run import train as train

__version__ = "0.1.0"

# Imported on first use: `--help` and serving must not wait for torch and RecBole.
_HOMES = {
    "compare": "experiments.comparison",
    "tune": "experiments.tuning",
    "register": "integration.quick_start",
    "Loss": "models.losses",
    **dict.fromkeys(["GGCF", "GGCFPlus"], "models.ggcf"),
    **dict.fromkeys(["Recommender", "load"], "serving.recommender"),
    **dict.fromkeys(["Run", "resume", "train"], "training.run"),
}
__all__ = ["InputError", "TrainingError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)

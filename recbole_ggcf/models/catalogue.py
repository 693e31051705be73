"""Models by name."""

import inspect

from recbole.model import general_recommender
from recbole.model.abstract_recommender import GeneralRecommender

from recbole_ggcf.errors import InputError, did_you_mean
from recbole_ggcf.models.baselines import EASE, NGCF, LightGCN
from recbole_ggcf.models.ggcf import GGCF, GGCFPlus
from recbole_ggcf.models.hyperml import HyperML

OURS: dict[str, type[GeneralRecommender]] = {"GGCF": GGCF, "GGCFPlus": GGCFPlus, "HyperML": HyperML}
STOCK = dict(inspect.getmembers(general_recommender, inspect.isclass))
MODELS = STOCK | {"LightGCN": LightGCN, "NGCF": NGCF, "EASE": EASE} | OURS


def is_ours(model_class: type) -> bool:
    return issubclass(model_class, tuple(OURS.values()))


def find_model(name: str) -> type:
    """The class that our commands train for a name in any letter case."""
    by_name = {key.lower(): model for key, model in MODELS.items()} | {"bprmf": MODELS["BPR"]}
    if str(name).lower() not in by_name:
        raise InputError(
            f"There is no general recommender called {name}.{did_you_mean(str(name), MODELS)} "
            f"The models are {', '.join(sorted(MODELS, key=str.lower))}."
        )
    return by_name[name.lower()]

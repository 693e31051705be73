"""The defaults of a model, and so the settings that it has."""

from pathlib import Path
from typing import Any

import recbole

from recbole_ggcf.settings.values import PROPERTIES, read_shipped

_STOCK = Path(recbole.__file__).parent / "properties"


def is_shipped(model_class: type) -> bool:
    """Whether a class is RecBole's or ours, and not the user's."""
    return model_class.__module__.partition(".")[0] in ("recbole", "recbole_ggcf")


def lineage(model_class: type) -> list[str]:
    """The names of the shipped classes that a model is or extends, the nearest first."""
    return [cls.__name__ for cls in model_class.__mro__ if is_shipped(cls)]


def model_defaults(model_class: type, with_our_files: bool = True) -> dict[str, Any]:
    """Its parents' defaults, and then those of its property files or its attribute `defaults`."""
    defaults: dict[str, Any] = {}
    folders = [_STOCK, PROPERTIES] if with_our_files else [_STOCK]
    for cls in reversed(model_class.__mro__):
        files = [x / f"model/{cls.__name__}.yaml" for x in folders if is_shipped(cls)]
        defaults |= {key: x for file in files for key, x in read_shipped(file).items()}
        defaults |= vars(cls).get("defaults", {})
    return defaults


def protocol() -> dict[str, Any]:
    return read_shipped(PROPERTIES / "protocol.yaml")


def known_keys(model_class: type) -> set[str]:
    stock = read_shipped(_STOCK / "overall.yaml") | read_shipped(_STOCK / "dataset/sample.yaml")
    depth = ["n_layers"] if "NGCF" in lineage(model_class) else []
    return {"model", "dataset", *stock, *protocol(), *model_defaults(model_class), *depth}


def keys_of_stock_models() -> set[str]:
    return {key for file in _STOCK.glob("model/*.yaml") for key in read_shipped(file)}

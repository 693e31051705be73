"""The values that our searches chose for a named data set, and where they apply."""

from collections.abc import Mapping
from typing import Any

from recbole_ggcf.settings.schema import Filters, Learning, OurModels
from recbole_ggcf.settings.values import PROPERTIES, read_shipped

_SHAPE = {"embedding_size", "n_layers", "variant"}  # Each shape of a model is tuned on its own.
_BEARS_ON_TUNING = {*Filters.__annotations__, *Learning.__annotations__, *OurModels.__annotations__}


def tuned_values(
    dataset: str, model: str, defaults: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Those of the search that ran with the given settings, or none.

    A value that was itself searched may be given, and leaves the others in place.
    """
    entries = read_shipped(PROPERTIES / f"tuned/{dataset}.yaml")
    winner = entries.get(model, {})
    asked = {**defaults, **winner, **given}
    for entry in (x for name, x in entries.items() if name.partition("-")[0] == model):
        values = winner | entry
        conditions = _BEARS_ON_TUNING - (values.keys() - _SHAPE)
        if all(asked.get(key) == values.get(key, defaults.get(key)) for key in conditions):
            return {key: x for key, x in values.items() if key not in ("model", *given)}
    return {}

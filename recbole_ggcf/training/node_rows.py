"""Which of a model's weights have a row for each user or item."""

from typing import Any

import numpy as np


def sides_of(name: str, weight: Any, model: Any) -> list[str]:
    """Whose rows a weight holds, in their order. Each side starts with RecBole's padding."""
    size = len(weight) if weight.ndim else 0
    if size == model.n_users + model.n_items:
        return ["user", "item"]
    sizes = {"user": model.n_users, "item": model.n_items}
    return [side for side, count in sizes.items() if side in name and size == count][:1]


def real_rows(name: str, weight: Any, model: Any) -> Any:
    """An index of all but the padding."""
    if not (sides := sides_of(name, weight, model)):
        return ...
    return np.delete(np.arange(len(weight)), [0, model.n_users][: len(sides)])

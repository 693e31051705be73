"""Timing the questions to a saved model."""

import itertools
from pathlib import Path

import recbole_ggcf
from benchmarks.measuring import Figures, command_seconds, median_seconds, seconds


def measure(folder: Path) -> Figures:
    model = recbole_ggcf.load(folder)
    figures = {"Load": seconds(lambda: recbole_ggcf.load(folder))}
    users, items = itertools.cycle(model.users), model.items[:20]
    figures["One user"] = median_seconds(lambda: model.recommend([next(users)]), budget=1)
    figures["One similar item"] = median_seconds(lambda: model.similar_items(items[0]), budget=1)
    figures["One new user"] = median_seconds(lambda: model.recommend_for(items), budget=3)
    figures["All users"] = median_seconds(model.recommend)
    figures["Command, one user"] = command_seconds("recommend", folder, "--users", next(users))
    figures["Command, all users"] = command_seconds("recommend", folder)
    figures["Command, new user"] = command_seconds("recommend", folder, "--history", *items)
    return figures


def measure_with_torch(folder: Path) -> Figures:
    import torch

    from benchmarks.contenders import bare_ranking

    model = recbole_ggcf.load(folder)
    vectors = torch.tensor(model.user_vectors), torch.tensor(model.item_vectors)
    return {"Bare product and top 10": bare_ranking(*vectors, k=10)}

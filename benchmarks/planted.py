"""A shop of any size, whose users' tastes are known."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from recbole_ggcf import Recommender

_GROUPS = 200  # Each item is in one. A user takes from two of them, and from the whole shop.
_SHARES = np.array([0.55, 0.25, 0.2])


class Shop(NamedTuple):
    tastes: np.ndarray  # Two groups for each user.
    popularity: np.ndarray  # For each item, by a power law. Item i is in group i % _GROUPS.

    @classmethod
    def of(cls, users: int, items: int) -> Shop:
        tastes = np.random.default_rng(0).integers(_GROUPS, size=(users, 2))
        return cls(tastes, np.arange(10, items + 10) ** -0.8)

    def draw(self, users: np.ndarray, seed: int) -> pd.DataFrame:
        """An item for each entry of `users`. Pairs may repeat."""
        random = np.random.default_rng(seed)
        source = random.choice(3, len(users), p=_SHARES)
        groups = np.where(source < 2, self.tastes[users, source.clip(max=1)], -1)
        items = np.empty(len(users), dtype=int)
        for group, rows in pd.Series(groups).groupby(groups).indices.items():
            chances = self._chances(group)
            items[rows] = random.choice(len(chances), len(rows), p=chances)
        return pd.DataFrame({"user": users, "item": items})

    def write(self, rows: int, path: Path) -> pd.DataFrame:
        """Each user has 5 rows, and the others fall by a power law."""
        count = len(self.tastes)
        activity = np.arange(100, count + 100) ** -0.5
        more = np.random.default_rng(1).multinomial(rows - 5 * count, activity / activity.sum())
        log = self.draw(np.arange(count).repeat(5 + more), seed=2).sample(frac=1, random_state=0)
        log.to_csv(path, index=False)
        return log

    def recalls(self, model: Recommender, log: pd.DataFrame) -> tuple[float, float]:
        """Recall@20 on fresh draws for 2,000 users: of the model, and of knowing their tastes."""
        users = np.random.default_rng(3).choice(len(self.tastes), 2000, replace=False)
        had = log[log.user.isin(users)].groupby("user")["item"].agg(set)
        lists = model.recommend(users, k=20).astype({"user": int, "item": int}).groupby("user")
        shares = []
        for user, drawn in self.draw(users.repeat(5), seed=4).groupby("user")["item"]:
            chances = _SHARES @ np.stack([self._chances(x) for x in (*self.tastes[user], -1)])
            chances[list(had[user])] = 0
            both = lists.get_group(user)["item"], np.argpartition(-chances, 20)[:20]
            if answers := set(drawn) - had[user]:
                shares.append([len(answers & set(items)) / len(answers) for items in both])
        ours, best = np.mean(shares, axis=0)
        return ours, best

    def _chances(self, group: int) -> np.ndarray:
        """Within a group, or for -1 within the shop."""
        weights = self.popularity * (group < 0)
        weights[max(group, 0) :: _GROUPS] = self.popularity[max(group, 0) :: _GROUPS]
        return weights / weights.sum()

"""GGCF's score: f^R_u · f^R_i + λ·⟨f^H_u, f^H_i⟩, or cosines in their place, plus a prior."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from recbole.config import Config
from recbole.data.dataset import Dataset
from torch import Tensor, nn

from recbole_ggcf.models.trends import Trends
from recbole_ggcf.ops.features import Features
from recbole_ggcf.ops.sparse import Csr


class Ranking(NamedTuple):
    """The few weights that act on the trained vectors. Training itself knows only the prior."""

    prior_weight: float
    trend_weight: float = 0.0
    recency_weight: float = 0.0
    recency_half_life: float = 10.0

    @classmethod
    def of(cls, config: Config) -> Ranking:
        """One that is not yet fitted changes nothing."""
        given = {key: config[key] for key in cls._fields if config[key] not in (None, "auto")}
        return cls(config["popularity_exponent"])._replace(**given)


class Score(nn.Module):
    log_counts: Tensor

    def __init__(self, config: Config, train: Dataset) -> None:
        super().__init__()
        self.config, self.n_users = config, train.user_num
        self.ranking, self.trends = Ranking.of(config), Trends.of(train)
        keys = "popularity_exponent", "prior_weight", "trend_weight"
        self.has_prior = any(config[key] for key in keys)
        counts = torch.bincount(train.inter_feat[train.iid_field], minlength=train.item_num)
        self.register_buffer("log_counts", counts.log1p(), persistent=False)

    @property
    def prior(self) -> Tensor | None:
        """As training has it."""
        strength = self.config["popularity_exponent"] * self.config["temperature"]
        return strength * self.log_counts if strength else None

    def as_vectors(self, table: Tensor) -> tuple[Tensor, Tensor]:
        """From `Features.table` of all users and then all items, with the prior as a column."""
        users, items, ranking = table[: self.n_users], table[self.n_users :], self.ranking
        if self.trends and ranking.recency_weight:
            latest = self.by_latest_items(users, items, ranking.recency_half_life)
            users = users.lerp(latest, ranking.recency_weight)
        if self.config["distance"]:
            return users, items * self.prior_of(ranking)[:, None]
        if not self.has_prior:
            return users, items
        return F.pad(users, (0, 1), value=1.0), torch.column_stack([items, self.prior_of(ranking)])

    def prior_of(self, ranking: Ranking) -> Tensor:
        """For each item, a term of its score. With the distance, a factor that ranks alike."""
        prior = ranking.prior_weight * self.log_counts
        if self.trends and ranking.trend_weight:
            prior += ranking.trend_weight * torch.from_numpy(self.trends.rise).to(prior.device)
        prior *= self.config["temperature"]
        return (prior.max() - prior).clamp(max=40).exp() if self.config["distance"] else prior

    def with_prior(self, products: Tensor, prior: Tensor) -> Tensor:
        """In place."""
        return products.mul_(prior) if self.config["distance"] else products.add_(prior)

    def by_latest_items(
        self, users: Tensor, items: Tensor, half_life: float, rows: Any = slice(None)
    ) -> Tensor:
        """The `users` of these `rows`, turned to the mean of their latest items."""
        assert self.trends
        weights = Csr.from_scipy(self.trends.latest(half_life)[rows])
        means = Csr(*(x.to(items.device) for x in weights)).times(items.contiguous())
        width = users.shape[1] - 2 * self.config["distance"]  # The time and the 1 stay as they are.
        tastes = F.normalize(means[:, :width]) * users[:, :width].norm(dim=1, keepdim=True)
        return torch.column_stack([tastes, users[:, width:]])

    def of_pairs(self, fused: Features, lambda_: Tensor, places: Tensor, items: Tensor) -> Tensor:
        """As in training, up to a constant. `places` are rows of `fused`: users', then items'."""
        users, others = places[: items.shape[1]].repeat(len(items)), places[items.shape[1] :]
        fused = fused.directions(lambda_.new_ones(())) if self.config["cosine"] else fused
        scores = fused.scores(users, others, lambda_).view_as(items)
        return scores if (prior := self.prior) is None else scores + prior[items]

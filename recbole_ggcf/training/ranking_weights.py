"""Fitting the weights of the prior, the trend and recency on the validation pairs."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.stats
import torch
from recbole.config import Config
from torch import Tensor

from recbole_ggcf.data.batches import pairs_of
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.models.score import Ranking
from recbole_ggcf.ops.kernels import all_dots, pair_dots

# Each group is searched as a whole, while the other stays.
_GROUPS: list[dict[str, list[float]]] = [
    {
        "prior_weight": [0, 0.25, 0.5, 0.6, 0.75, 0.9, 1, 1.5, 2, 3, 5, 100],
        "trend_weight": [0, 0.5, 1, 1.5, 2, 3, 5],
    },
    {"recency_weight": [0, 0.2, 0.4, 0.6, 0.8, 1], "recency_half_life": [1, 3, 10, 40]},
]
_ROUNDS, _TOP, _SHORTLIST, _AT_ONCE = 2, 10, 64, 256
_FEWEST_USERS, _MOST_USERS, _MOST_SCORES = 500, 2500, 2**27
_MORE_WITHOUT_TIMES = 4  # One weight is cheap to search, and its gains are small beside the noise.


class RankingSearch:
    """For the weights that are `auto`. They move only if NDCG gains more than a standard error."""

    def __init__(self, config: Config, with_times: bool) -> None:
        keys = set(Ranking._fields) if with_times else {"prior_weight"}
        if not config["cosine"]:
            keys -= _GROUPS[1].keys()
        self._groups = [
            {k: x for k, x in group.items() if k in keys and config[k] == "auto"}
            for group in _GROUPS
        ]
        self._start, self._with_times = Ranking.of(config), with_times
        self._judges: list[Callable[[Ranking], np.ndarray]] = []

    @torch.no_grad()
    def best(self, model: GGCF, train: Any, held_out: Any) -> Ranking:
        """On these held-out pairs, together with any that it was given before."""
        if any(self._groups) and len(held_out.judged_users()) > 1:
            self._judges.append(
                functools.cache(_Judge(model, train, held_out, self._with_times).ndcg)
            )
        best = self._start
        for group in self._groups * _ROUNDS if self._judges else ():
            values = itertools.product(*group.values())
            choices = [best._replace(**dict(zip(group, x, strict=True))) for x in values]
            winner = max(choices, key=lambda choice: self._ndcg(choice).mean())
            gains = self._ndcg(winner) - self._ndcg(best)
            best = winner if gains.mean() > scipy.stats.sem(gains) else best
        return best

    def _ndcg(self, ranking: Ranking) -> np.ndarray:
        return np.concatenate([judge(ranking) for judge in self._judges])


class _Judge:
    """Ranks a shortlist for a sample of the users: the items that lead under any strong weight."""

    def __init__(self, model: GGCF, train: Any, valid: Any, with_times: bool) -> None:
        self._score, start = model.score, Ranking(model.config["popularity_exponent"])
        count = np.clip(_MOST_SCORES // model.n_items, _FEWEST_USERS, _MOST_USERS)
        count *= 1 if with_times else _MORE_WITHOUT_TIMES
        rows = np.random.default_rng(model.config["seed"]).permutation(valid.judged_users())[:count]
        table = model.graph.to_nodes(model.table()).cpu()
        self._rows, self._own, self._items = rows, table[rows], table[model.n_users :].clone()
        self._latest, self._products = map(functools.cache, (self._turned, self._with_shortlist))

        strong = [start, start._replace(prior_weight=3)]
        if with_times:
            recent = start._replace(trend_weight=0.5, recency_weight=0.8, recency_half_life=3)
            strong += [start._replace(prior_weight=1, trend_weight=2), recent]
        had, answers = pairs_of(train)[rows], pairs_of(valid)[rows]
        self._shortlist = items = torch.cat([self._leaders(x, had) for x in strong], 1).sort()[0]
        places = np.arange(len(rows)).repeat(items.shape[1]), items.numpy().ravel()
        is_had, is_answer = (torch.from_numpy(x[places]).view_as(items) for x in (had, answers))
        is_closed = is_had | (items.diff(prepend=items[:, :1] * 0) == 0)  # Or repeated, or padding.
        self._closed, self._hits = torch.where(is_closed, -torch.inf, 0), is_answer & ~is_closed
        counts = np.diff(answers.indptr) + (0 if valid.misses is None else valid.misses[rows])
        self._discounts = 1 / np.log2(np.arange(2, min(_TOP, items.shape[1]) + 2))
        self._ideal = self._discounts.cumsum()[counts.clip(max=len(self._discounts)) - 1]

    def ndcg(self, ranking: Ranking) -> np.ndarray:
        """For each user."""
        scores = self._mixed(self._products, ranking) + self._closed
        self._score.with_prior(scores, self._score.prior_of(ranking).cpu().take(self._shortlist))
        best = scores.topk(len(self._discounts)).indices
        return self._hits.gather(1, best).numpy() @ self._discounts / self._ideal

    def _leaders(self, ranking: Ranking, had: sp.csr_array) -> Tensor:
        prior, leaders = self._score.prior_of(ranking).cpu(), []
        for n, users in enumerate(self._mixed(self._latest, ranking).split(_AT_ONCE)):
            scores = self._score.with_prior(all_dots(users, self._items), prior)
            scores[had[n * _AT_ONCE : (n + 1) * _AT_ONCE].nonzero()] = -torch.inf
            leaders.append(scores.topk(min(_SHORTLIST, len(prior)), sorted=False).indices)
        return torch.cat(leaders)

    def _mixed(self, of: Callable[[float | None], Tensor], ranking: Ranking) -> Tensor:
        """Vectors, or their products, by the user's own row and by their latest items."""
        if not (ranking.recency_weight and self._score.trends):
            return of(None)
        return of(None).lerp(of(ranking.recency_half_life), ranking.recency_weight)

    def _turned(self, half_life: float | None) -> Tensor:
        if half_life is None:
            return self._own
        return self._score.by_latest_items(self._own, self._items, half_life, self._rows)

    def _with_shortlist(self, half_life: float | None) -> Tensor:
        users, items = self._latest(half_life), self._shortlist
        left = torch.arange(len(users)).repeat_interleave(items.shape[1])
        return pair_dots(
            torch.cat([users, self._items]), left, items.view(-1) + len(users)
        ).view_as(items)

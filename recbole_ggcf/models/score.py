"""GGCF's score: f^R_u · f^R_i + λ·⟨f^H_u, f^H_i⟩, or cosines in their place, plus a prior."""

import scipy.sparse as sp
import torch
import torch.nn.functional as F
from recbole.config import Config
from torch import Tensor, nn

from recbole_ggcf.ops.features import Features


class Score(nn.Module):
    prior: Tensor | None

    def __init__(self, config: Config, pairs: sp.csr_array) -> None:
        super().__init__()
        self.cosine, self.n_users = config["cosine"], pairs.shape[0]
        strength = config["popularity_exponent"] * config["temperature"]
        prior = strength * torch.from_numpy(pairs.sum(axis=0)).log1p() if strength else None
        self.register_buffer("prior", prior, persistent=False)

    def as_vectors(self, table: Tensor) -> tuple[Tensor, Tensor]:
        """From `Features.table` of all users and then all items, with the prior as a column."""
        users, items = table[: self.n_users], table[self.n_users :]
        if self.prior is None:
            return users, items
        return F.pad(users, (0, 1), value=1.0), torch.column_stack([items, self.prior])

    def of_pairs(self, fused: Features, lambda_: Tensor, places: Tensor, items: Tensor) -> Tensor:
        """The same, up to a constant. `places` are rows of `fused`: the users', then the items'."""
        users, others = places[: items.shape[1]].repeat(len(items)), places[items.shape[1] :]
        fused = fused.directions(lambda_.new_ones(())) if self.cosine else fused
        scores = fused.scores(users, others, lambda_).view_as(items)
        return scores if self.prior is None else scores + self.prior[items]

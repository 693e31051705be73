"""What RecBole's metrics need from the scores, without dense tables of the right answers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from recbole.config import Config
from recbole.data.interaction import Interaction
from recbole.evaluator import Collector
from recbole.evaluator.collector import DataStruct
from torch import Tensor

from recbole_ggcf.errors import InputError, TrainingError


class RankingCollector(Collector):
    """Also refuses NaN or all-equal scores, from which RecBole would make metrics."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._batches: list[tuple[Tensor, Tensor]] = []
        self._scores_differ = False
        self.misses: np.ndarray | None = None  # For each user, right answers outside the ranking.
        self._users: list[Tensor] = []
        self.latest_hits: Tensor | None = None  # RecBole's `rec.topk`: a row a user.
        self.top_k: Callable[[Tensor, int], tuple[Tensor, Tensor]] = torch.topk

    def data_collect(self, train_data: Any) -> None:
        """RecBole counts its padding as an item, so that ItemCoverage can never reach 1."""
        super().data_collect(train_data)
        if "data.num_items" in self.data_struct:
            self.data_struct["data.num_items"] -= 1

    def eval_batch_collect(
        self, scores: Tensor, interaction: Interaction, positive_u: Tensor, positive_i: Tensor
    ) -> None:
        self.device = scores.device  # Some models, such as EASE, score on the CPU whatever is set.
        if scores.dim() == 1:  # Predicted labels, not rankings.
            super().eval_batch_collect(scores, interaction, positive_u, positive_i)
            return
        if (k := max(self.topk)) >= scores.shape[1]:
            raise InputError(too_few_items(scores.shape[1] - 1, k))
        best, items = self.top_k(scores, k)  # NaN counts as the largest, and seen items have -inf.
        if not best[:, 0].isfinite().all():
            self._batches.clear()
            raise TrainingError("The model's scores are NaN or infinite, so it ranks nothing.")
        self._scores_differ = self._scores_differ or any(
            (some.isfinite() & (some < best[:, :1])).any() for some in (best, scores)
        )
        if self.misses is not None:
            self._users.append(interaction[self.config["USER_ID_FIELD"]].cpu().unique_consecutive())
        if self.register.need("rec.meanrank"):
            super().eval_batch_collect(scores, interaction, positive_u, positive_i)
            return
        items, (n_users, n_items) = items.cpu(), scores.shape
        answers = (positive_u * n_items + positive_i).unique()
        ranked = torch.arange(n_users)[:, None] * n_items + items
        hits = answers[torch.searchsorted(answers, ranked).clamp_(max=len(answers) - 1)] == ranked
        counts = torch.bincount(answers // n_items, minlength=n_users)
        items = items.where(best.isfinite().cpu(), items[:, :1])  # A short list covers no more.
        self._batches.append((items, torch.column_stack([hits, counts])))

    def get_data_struct(self) -> DataStruct:
        """RecBole 1.2.1's fails on metrics that need counts, such as ItemCoverage."""
        result, differ = DataStruct(), self._scores_differ
        for key, value in list(self.data_struct._data_dict.items()):
            result[key] = value.cpu() if isinstance(value, Tensor) else value
            if isinstance(value, Tensor):
                del self.data_struct[key]
        if self._batches:
            result["rec.items"], result["rec.topk"] = map(
                torch.cat, zip(*self._batches, strict=True)
            )
        if self.misses is not None and "rec.topk" in result:
            result["rec.topk"] = _with_misses(
                result["rec.topk"], torch.cat(self._users), self.misses
            )
        self._batches, self._users, self._scores_differ = [], [], False
        self.latest_hits = result._data_dict.get("rec.topk")
        if not differ and "rec.score" not in result:
            raise TrainingError("The model gives all items the same score, so it ranks nothing.")
        return result


def _with_misses(hits: Tensor, users: Tensor, misses: np.ndarray) -> Tensor:
    """A row's last column counts its right answers. Users who have only misses get rows too."""
    others = np.setdiff1d(np.flatnonzero(misses), users.numpy())
    hits = torch.cat([hits, hits.new_zeros(len(others), hits.shape[1])])
    hits[:, -1] += torch.from_numpy(misses[np.r_[users.numpy(), others]])
    return hits


def too_few_items(items: int, k: int) -> str:
    return (
        f"The data has {items} items, too few to evaluate the top {k}. "
        f"Set a smaller topk, such as --topk {max(1, items // 4)}."
    )

"""What the times of the training pairs tell: which items are rising, and what users had last."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from recbole.data.dataset import Dataset
from scipy.stats import rankdata


class Trends:
    """Age counts pairs and not seconds, so it needs no unit, and "now" is the latest pair."""

    def __init__(self, train: Dataset) -> None:
        fields = train.uid_field, train.iid_field, train.time_field
        self._users, self._items, self._times = (train.inter_feat[x].numpy() for x in fields)
        self._shape = train.user_num, train.item_num
        self._rises: dict[float, np.ndarray] = {}

    @classmethod
    def of(cls, train: Dataset) -> "Trends | None":
        return cls(train) if train.time_field in train.inter_feat else None

    def lately(self, half_life: float) -> np.ndarray:
        """Each item's count, in which a pair halves once that share of all pairs has followed."""
        ages = 1 - self._ranks / len(self._ranks)
        return np.bincount(self._items, 0.5 ** (ages / half_life), self._shape[1])

    def rise(self, half_life: float) -> np.ndarray:
        """log((1 + that count) / (1 + what it would be if the item were taken evenly in time))"""
        if half_life not in self._rises:
            lately, counts = self.lately(half_life), self.lately(np.inf)
            even = counts * lately.sum() / counts.sum()
            self._rises[half_life] = np.log1p(lately) - np.log1p(even)
        return self._rises[half_life]

    def latest(self, half_life: float) -> sp.csr_array:
        """Users × items weights that halve with each `half_life` items that the user had after."""
        ages = self._ages_within_users
        weights = 0.5 ** np.minimum(ages.data / np.float32(half_life), 60)
        return sp.csr_array((weights, ages.indices, ages.indptr), self._shape)

    @cached_property
    def _ranks(self) -> np.ndarray:
        return rankdata(self._times, method="max")

    @cached_property
    def _ages_within_users(self) -> sp.csr_array:
        """The items of one basket are equally old."""
        keys = self._users * (len(self._ranks) + 1) + self._ranks
        ends = np.bincount(self._users).cumsum()[self._users]
        ages = (ends - rankdata(keys, method="max")).astype(np.float32)
        return sp.csr_array((ages, (self._users, self._items)), self._shape)

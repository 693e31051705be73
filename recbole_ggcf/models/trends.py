"""What the times of the training pairs tell: which items are rising, and what users had last."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from recbole.data.dataset import Dataset
from scipy.stats import rankdata

_SHORT_AND_LONG, _ACTIVE = (0.01, 0.1), 0.03  # Half-lives, as shares of all pairs.


class Trends:
    """Age counts pairs and not seconds, so it needs no unit, and "now" is the latest pair."""

    def __init__(self, train: Dataset) -> None:
        fields = train.uid_field, train.iid_field, train.time_field
        self._users, self._items, self._times = (train.inter_feat[x].numpy() for x in fields)
        self._shape = train.user_num, train.item_num

    @classmethod
    def of(cls, train: Dataset) -> Trends | None:
        return cls(train) if train.time_field in train.inter_feat else None

    def lately(self, half_life: float) -> np.ndarray:
        """Each item's count, in which a pair halves once that share of all pairs has followed."""
        return np.bincount(self._items, self._decayed(half_life), self._shape[1])

    @cached_property
    def rise(self) -> np.ndarray:
        """For each item, the log of how much more it is taken now than its count would have it.

        Only users who lack an item can take it, so one that most have had is not held to be fading.
        """
        counts, rises = self.lately(np.inf), []
        for lately in map(self.lately, _SHORT_AND_LONG):
            rises.append(np.log1p(lately) - np.log1p(counts * lately.sum() / counts.sum()))
        activity = np.bincount(self._users, self._decayed(_ACTIVE))
        have_it = np.bincount(self._items, activity[self._users], self._shape[1]) / activity.sum()
        return (np.mean(rises, axis=0) - np.log(1.02 - have_it)).astype(np.float32)

    def latest(self, half_life: float) -> sp.csr_array:
        """Users × items weights that halve with each `half_life` items that the user had after."""
        ages = self._ages_within_users
        weights = 0.5 ** np.minimum(ages.data / np.float32(half_life), 60)
        return sp.csr_array((weights, ages.indices, ages.indptr), self._shape)

    def _decayed(self, half_life: float) -> np.ndarray:
        return 0.5 ** ((1 - self._ranks / len(self._ranks)) / half_life)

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

"""RecBole's sampler and data loaders on sparse matrices, in place of Python sets and lists."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from recbole.config import Config
from recbole.data import dataloader as stock
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.sampler import Sampler
from torch import Tensor

from recbole_ggcf.data.splitting import take
from recbole_ggcf.errors import InputError


def pairs_of(dataset: Dataset) -> sp.csr_array:
    """The users × items matrix of a data set's distinct pairs."""
    fields = dataset.uid_field, dataset.iid_field
    index = tuple(dataset.inter_feat[field].numpy().astype(np.int32) for field in fields)
    shape = dataset.user_num, dataset.item_num
    return sp.csr_array((np.ones(len(index[0]), dtype=bool), index), shape)


class UsedItems:
    """Each user's items so far. Indexing gives RecBole's sets, for code that wants them."""

    def __init__(self, pairs: sp.csr_array) -> None:
        self.pairs = pairs
        self._slots = 8 << int(pairs.nnz).bit_length()

    def __getitem__(self, users: Any) -> Any:
        return self._sets[users]

    def holds(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Whether each user has had each item.

        Looking a pair up is slow, so a table of the hashes of all pairs rules most out first.
        """
        held = self._hashes_in_use[self._hash(users, items)]
        if len(places := np.flatnonzero(held)):
            held[places] = self.pairs[users[places], items[places]]
        return held

    def _hash(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return (users.astype(np.int64) * self.pairs.shape[1] + items) & (self._slots - 1)

    @cached_property
    def _hashes_in_use(self) -> np.ndarray:
        in_use = np.zeros(self._slots, dtype=bool)
        in_use[self._hash(*self.pairs.tocoo().coords)] = True
        return in_use

    @cached_property
    def _sets(self) -> np.ndarray:
        return np.array([set(row) for row in np.split(self.pairs.indices, self.pairs.indptr[1:-1])])


class MatrixSampler(Sampler):
    def get_used_ids(self) -> dict[str, UsedItems]:
        used: Iterable[sp.csr_array] = itertools.accumulate(
            map(pairs_of, self.datasets), lambda a, b: a + b if b.nnz else a
        )
        return {phase: UsedItems(pairs) for phase, pairs in zip(self.phases, used, strict=True)}

    def sample_by_key_ids(self, key_ids: Sequence[int], num: int) -> Tensor:
        """`num` items for each user that the user has not had, laid out as RecBole does."""
        users = np.tile(key_ids, num)
        items, undecided = np.empty(len(users), dtype=np.int64), np.arange(len(users))
        while len(undecided):
            items[undecided] = self.sampling(len(undecided))
            undecided = undecided[self.used_ids.holds(users[undecided], items[undecided])]
        return torch.from_numpy(items)

    def has_every_item(self) -> np.ndarray:
        """For each user, whether no item is left to draw for them."""
        return np.diff(self.used_ids.pairs.indptr) == self.item_num - 1


class TrainLoader(stock.TrainDataLoader):
    """A user who has every item has no negative, and so is in the graph but in no batch."""

    def _init_batch_size_and_step(self) -> None:
        super()._init_batch_size_and_step()
        self.sample_size = 1  # Or RecBole makes a Python list of all rows, which we never use.
        self._rows = self._dataset.inter_feat
        is_full = self._sampler.has_every_item()
        if self.neg_sample_args["distribution"] != "none" and is_full.any():
            self._rows = self._dataset.where(self.uid_field, ~is_full).inter_feat
        if not len(self._rows):
            raise InputError("Every user has every item, so there is nothing to rank below them.")

    def __len__(self) -> int:
        return -(-len(self._rows) // self.step)

    def __iter__(self) -> Iterator[Interaction]:
        for rows in self._batches():
            yield self._neg_sampling(self.transform(self._dataset, self._dataset.join(rows)))

    def _batches(self) -> Iterable[Interaction]:
        size = len(self._rows)
        if self.step >= size and self.neg_sample_args["distribution"] == "none":
            return [Interaction(self._rows.interaction)]  # Order changes nothing in a step.
        order = (
            torch.randperm(size, generator=self.generator) if self.shuffle else torch.arange(size)
        )
        return (take(self._rows, rows) for rows in order.split(min(self.step, size)))


class FullSortLoader(stock.FullSortEvalDataLoader):
    def __init__(
        self, config: Config, dataset: Dataset, sampler: MatrixSampler, shuffle: bool = False
    ) -> None:
        self.uid_field, self.iid_field = dataset.uid_field, dataset.iid_field
        self.is_sequential = False
        self.positives = pairs_of(dataset)
        self._used = sampler.used_ids.pairs
        self.uid2items_num = np.diff(self.positives.indptr)
        self.uid_list = torch.from_numpy(np.flatnonzero(self.uid2items_num))
        self.user_df = dataset.join(Interaction({self.uid_field: self.uid_list}))
        self.sample_size = len(self.uid_list)
        stock.AbstractDataLoader.__init__(self, config, dataset, sampler, shuffle=False)

    def collate_fn(self, index: list[int]) -> tuple[Any, ...]:
        users = take(self.user_df, torch.tensor(index))
        rows = users[self.uid_field].numpy()
        positives = self.positives[rows]
        return users, _coordinates(self._used[rows] > positives), *_coordinates(positives)

    @cached_property
    def uid2history_item(self) -> np.ndarray:
        """For RecBole's case studies. Its own fails for users without a row in this part."""
        return _tensor_a_row(self._used > self.positives)

    @cached_property
    def uid2positive_item(self) -> np.ndarray:
        return _tensor_a_row(self.positives)


def _coordinates(pairs: sp.csr_array) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(index).long() for index in pairs.tocoo().coords)


def _tensor_a_row(pairs: sp.csr_array) -> np.ndarray:
    rows = torch.from_numpy(pairs.indices).long().split(np.diff(pairs.indptr).tolist())
    return np.fromiter(rows, dtype=object, count=len(rows))

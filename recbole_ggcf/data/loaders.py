"""RecBole's sampler and data loaders on sparse matrices, in place of Python sets and lists."""

from collections.abc import Iterator, Sequence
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

from recbole_ggcf.data.dataset import take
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
        """Whether each user has had each item. Only pairs whose hash is taken are looked up."""
        held = self._taken[self._hash(users, items)]
        if len(places := np.flatnonzero(held)):
            held[places] = self.pairs[users[places], items[places]]
        return held

    def _hash(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return (users.astype(np.int64) * self.pairs.shape[1] + items) & (self._slots - 1)

    @cached_property
    def _taken(self) -> np.ndarray:
        taken = np.zeros(self._slots, dtype=bool)
        taken[self._hash(*self.pairs.tocoo().coords)] = True
        return taken

    @cached_property
    def _sets(self) -> np.ndarray:
        return np.array([set(row) for row in np.split(self.pairs.indices, self.pairs.indptr[1:-1])])


class MatrixSampler(Sampler):
    def get_used_ids(self) -> dict[str, UsedItems]:
        used = np.cumsum([pairs_of(dataset) for dataset in self.datasets])
        return {phase: UsedItems(pairs) for phase, pairs in zip(self.phases, used, strict=True)}

    def sample_by_key_ids(self, key_ids: Sequence[int], num: int) -> Tensor:
        """`num` items for each user that the user has not had, laid out as RecBole does."""
        users = np.tile(key_ids, num)
        items, open_ = np.empty(len(users), dtype=np.int64), np.arange(len(users))
        rounds = 0
        while len(open_):
            items[open_] = self.sampling(len(open_))
            open_ = open_[self.used_ids.holds(users[open_], items[open_])]
            if (rounds := rounds + 1) == 100:
                self._require_unused_items(users[open_])
        return torch.from_numpy(items)

    def _require_unused_items(self, users: np.ndarray) -> None:
        full = users[np.diff(self.used_ids.pairs.indptr)[users] == self.item_num - 1]
        if len(full):
            name = self.datasets[0].id2token(self.uid_field, full[0])
            raise InputError(
                f"User {name!r} has every item, so there is none to rank below them. "
                "Leave such users out, for example with user_inter_num_interval."
            )


class TrainLoader(stock.TrainDataLoader):
    def _init_batch_size_and_step(self) -> None:
        super()._init_batch_size_and_step()
        self.sample_size = 1  # Or RecBole makes a Python list of all rows, which we never use.

    def __len__(self) -> int:
        return -(-len(self._dataset) // self.step)

    def __iter__(self) -> Iterator[Interaction]:
        dataset, size = self._dataset, len(self._dataset)
        order = (
            torch.randperm(size, generator=self.generator) if self.shuffle else torch.arange(size)
        )
        for rows in order.split(self.step):
            batch = dataset.join(take(dataset.inter_feat, rows))
            yield self._neg_sampling(self.transform(dataset, batch))


class FullSortLoader(stock.FullSortEvalDataLoader):
    def __init__(
        self, config: Config, dataset: Dataset, sampler: MatrixSampler, shuffle: bool = False
    ) -> None:
        self.uid_field, self.iid_field = dataset.uid_field, dataset.iid_field
        self.is_sequential = False
        self.positives = pairs_of(dataset)
        self.history = sampler.used_ids.pairs > self.positives
        self.uid2items_num = np.diff(self.positives.indptr)
        self.uid_list = torch.from_numpy(np.flatnonzero(self.uid2items_num))
        self.user_df = dataset.join(Interaction({self.uid_field: self.uid_list}))
        self.sample_size = len(self.uid_list)
        stock.AbstractDataLoader.__init__(self, config, dataset, sampler, shuffle=False)

    def collate_fn(self, index: list[int]) -> tuple[Any, ...]:
        users = take(self.user_df, torch.tensor(index))
        rows = users[self.uid_field].numpy()
        return users, _coordinates(self.history[rows]), *_coordinates(self.positives[rows])

    @cached_property
    def uid2history_item(self) -> np.ndarray:
        """For RecBole's case studies. Its own fails for users without a row in this part."""
        return _tensor_a_row(self.history)

    @cached_property
    def uid2positive_item(self) -> np.ndarray:
        return _tensor_a_row(self.positives)


def _coordinates(pairs: sp.csr_array) -> tuple[Tensor, ...]:
    return tuple(torch.from_numpy(index).long() for index in pairs.tocoo().coords)


def _tensor_a_row(pairs: sp.csr_array) -> np.ndarray:
    rows = torch.from_numpy(pairs.indices).long().split(np.diff(pairs.indptr).tolist())
    return np.fromiter(rows, dtype=object, count=len(rows))

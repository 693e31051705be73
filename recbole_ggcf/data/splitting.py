"""The part of our RecBole data set that splits it: RecBole's splits, made safely and fast."""

import itertools
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from recbole.data.interaction import Interaction, cat_interactions

from recbole_ggcf.data.earlier import hold_out_new_pairs
from recbole_ggcf.data.future import FutureDataset
from recbole_ggcf.data.reading import splits_by_time
from recbole_ggcf.data.times import spelt, time_order
from recbole_ggcf.errors import InputError


class SplittingDataset(FutureDataset):
    inter_feat: Any  # A data frame until it is split, and then RecBole's `Interaction`.
    part_of_row: np.ndarray
    seen_before: sp.csr_array | None = None  # By the model that this run goes on from.

    given_parts: list[Self] | None = None
    misses: np.ndarray | None = None  # For each user, held-out pairs that no model can find.

    def build(self) -> list[Self]:
        """The training, validation and test parts.

        No model knows a user who has no training row, so the other two leave such users out.
        """
        self.parts = train, valid, test = self.given_parts or self._new_parts()
        is_trained = train.counts(self.uid_field) > 0
        in_test = test.counts(self.uid_field) > 0
        self.split_facts: dict[str, Any] = {
            "split": self._split_name() if len(valid) + len(test) else "none",
            "tested_users": int((in_test & is_trained).sum()),
            "untrained_test_users": int((in_test & ~is_trained).sum()),
        }
        if self.split_reason:
            self.split_facts["split_reason"] = self.split_reason
        parts = [train, *(part.where(self.uid_field, is_trained) for part in (valid, test))]
        return self._as_the_past_knows(parts) if self.split == "future" else parts

    def with_parts(self, train: list[Self], test: Self | None = None) -> Self:
        """The same data, to be trained on these parts together and validated on nothing."""
        nothing, other = self._take(np.empty(0, dtype=int)), self.copy(self.inter_feat)
        rows = cat_interactions([x.inter_feat for x in train]) if train[1:] else train[0].inter_feat
        other.parts = other.given_parts = [
            self.copy(_by_user(rows, self.uid_field)),
            nothing,
            nothing if test is None else test,
        ]
        return other

    def _new_parts(self) -> list[Self]:
        self._change_feat_format()
        if self.seen_before is not None:
            return self._parts_of_new_pairs()
        if self.fixed_parts:
            return self._parts_of_files()
        if self.split == "future":
            times = self.inter_feat[self.time_field].numpy()[: self.past_rows]
            valid = times.searchsorted(
                self.validation_cut(times) if self.config["eval_step"] else np.inf
            )
            ends = 0, valid, self.past_rows, self.past_rows + self.later_rows
            parts = (self.inter_feat[start:end] for start, end in itertools.pairwise(ends))
            return [self.copy(_by_user(rows, self.uid_field)) for rows in parts]
        if self.split == "time" and not splits_by_time(self.config):  # It was our choice.
            self.sort(by=self.time_field)
            return self.split_by_ratio(self.config["eval_args"]["split"]["RS"], self.uid_field)
        return super().build()

    def _as_the_past_knows(self, parts: list[Self]) -> list[Self]:
        """Without the ids that only come later. A pair with such an item counts as a miss."""
        sizes = {x: int(parts[0].inter_feat[x].max()) + 1 for x in (self.uid_field, self.iid_field)}
        users, items = (self.parts[2].inter_feat[x] >= size for x, size in sizes.items())
        if len(users):
            self.split_facts |= {
                "test_from": spelt(self.cut),
                "later_pairs": len(users),
                "later_pairs_of_new_users": int(users.sum()),
                "later_pairs_of_new_items": int(items.sum()),
            }
        is_new, known = np.arange(self.item_num) >= sizes[self.iid_field], []
        for part in parts:
            known.append(part.where(self.iid_field, ~is_new).with_first_ids(sizes))
            misses = part.where(self.iid_field, is_new).counts(self.uid_field)
            known[-1].misses = misses[: sizes[self.uid_field]]
        return known

    def with_first_ids(self, sizes: dict[str, int]) -> Self:
        """The same rows, in a data set that knows only so many ids of each field."""
        other, ids = self.copy(self.inter_feat), self.field2id_token
        other.field2id_token = ids | {field: ids[field][:size] for field, size in sizes.items()}
        return other

    def counts(self, field: str) -> np.ndarray:
        """The number of rows of each user, or of each item."""
        return np.bincount(np.asarray(self.inter_feat[field], int), minlength=self.num(field))

    def where(self, field: str, is_kept: np.ndarray) -> Self:
        """The rows of those users, or items, that are marked."""
        part = self._take(np.flatnonzero(is_kept[np.asarray(self.inter_feat[field], int)]))
        if self.misses is not None:
            part.misses = self.misses * is_kept if field == self.uid_field else None
        return part

    def judged_users(self) -> np.ndarray:
        """Those who have a row here, or a miss."""
        return np.flatnonzero(
            self.counts(self.uid_field) + (0 if self.misses is None else self.misses)
        )

    def sort(self, by: str, ascending: bool = True) -> None:
        if by != self.time_field or not ascending or isinstance(self.inter_feat, pd.DataFrame):
            super().sort(by, ascending)
        else:
            self.inter_feat = take(self.inter_feat, torch.from_numpy(self._time_order()))

    def split_by_ratio(self, ratios: list[float], group_by: str | None = None) -> list[Self]:
        """RecBole's split, row for row, without its Python loop over the rows."""
        ratios = [ratio / sum(ratios) for ratio in ratios]
        keys = self.inter_feat[group_by].numpy() if group_by else np.zeros(len(self), dtype=int)
        groups = pd.factorize(keys)[0]
        rows = torch.from_numpy(groups).argsort(stable=True).numpy()
        sizes, size_of_group = np.unique(np.bincount(groups), return_inverse=True)
        cuts = np.array([[0, *self._calcu_split_ids(size, ratios), size] for size in sizes])
        counts = np.diff(cuts)[size_of_group]
        part_of_row = np.repeat(np.indices(counts.shape, np.int8)[1].ravel(), counts.ravel())
        self._drop_unused_col()
        return [self._take(rows[part_of_row == part]) for part in range(len(ratios))]

    def _parts_of_files(self) -> list[Self]:
        """Without a file for validation, that is carved out of train, if the run validates."""
        self._drop_unused_col()
        parts = [self._take(np.flatnonzero(self.part_of_row == n)) for n in range(self.fixed_parts)]
        train, *held_out = parts
        for name, part in zip(["validation", "test"][-len(held_out) :], held_out, strict=True):
            _require_known_pairs(train, part, name)
        if len(parts) == 3:
            return parts
        if self.config["eval_args"]["order"] == "TO":
            train.sort(by=self.time_field)
        else:
            train.shuffle()
        shares = self.config["eval_args"]["split"].get("RS", [0.8, 0.1, 0.1])
        valid = shares[1] if self.config["eval_step"] else 0
        return [*train.split_by_ratio([sum(shares) - valid, valid], self.uid_field), *held_out]

    def _parts_of_new_pairs(self) -> list[Self]:
        """The saved model has seen the old pairs, so only new ones can be held out."""
        order = self._time_order() if self.split == "time" else torch.randperm(len(self)).numpy()
        parts = hold_out_new_pairs(self, order)
        return [self._take(order[parts == part]) for part in range(3)]

    def _time_order(self) -> np.ndarray:
        ids = [
            pd.Categorical.from_codes(self.inter_feat[x].numpy() - 1, self.field2id_token[x][1:])
            for x in (self.uid_field, self.iid_field)
        ]
        return time_order(self.inter_feat[self.time_field].numpy(), ids, self.config["seed"])

    def _split_name(self) -> str:
        if self.seen_before is not None:
            return "new pairs"
        if self.fixed_parts:
            return "fixed"
        return self.split + " leave-one-out" * ("LS" in self.config["eval_args"]["split"])

    def _take(self, rows: np.ndarray) -> Self:
        return self.copy(take(self.inter_feat, torch.from_numpy(rows)))


def take(interaction: Interaction, rows: torch.Tensor) -> Interaction:
    """`interaction[rows]`, which in RecBole goes through a Python list."""
    return Interaction({key: interaction[key].index_select(0, rows) for key in interaction})


def _by_user(rows: Interaction, field: str) -> Interaction:
    """As RecBole's splits leave them. The softmax would otherwise sort them at each step."""
    return take(rows, rows[field].argsort(stable=True))


def _require_known_pairs(train: SplittingDataset, part: SplittingDataset, name: str) -> None:
    """Files that spell their ids differently, as 7 and 7.0, would still give metrics."""
    if not (len(train) and len(part)):
        raise InputError(
            f"No {name} pair is left: each is also in an earlier file, or was filtered out."
        )
    for kind, field in ("user", train.uid_field), ("item", train.iid_field):
        if not (train.counts(field) * part.counts(field)).any():
            ours, theirs = (x.id2token(field, int(x.inter_feat[field][0])) for x in (train, part))
            raise InputError(
                f"No {name} pair is left: the {name} file has {kind}s such as {theirs!r}, "
                f"and none of them is in the training file, which has {ours!r}."
            )

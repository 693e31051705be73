"""The part of our RecBole data set that splits it: RecBole's splits, made safely and fast."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction

from recbole_ggcf.data.earlier import hold_out_new_pairs
from recbole_ggcf.data.reading import splits_by_time
from recbole_ggcf.errors import InputError


class SplittingDataset(Dataset):
    inter_feat: Any  # A data frame until it is split, and then RecBole's `Interaction`.
    fixed_parts: int  # How many files the split is given as, if it is.
    part_of_row: np.ndarray
    seen_before: sp.csr_array | None = None  # By the model that this run goes on from.

    def build(self) -> list[Self]:
        """The training, validation and test parts.

        No model knows a user who has no training row, so the other two leave such users out.
        """
        if self.seen_before is not None:
            train, valid, test = self._parts_of_new_pairs()
        else:
            train, valid, test = self._given_parts() if self.fixed_parts else super().build()
        is_trained = train.counts(self.uid_field) > 0
        in_test = test.counts(self.uid_field) > 0
        self.split_facts: dict[str, Any] = {
            "split": self._split_name() if len(valid) + len(test) else "none",
            "tested_users": int((in_test & is_trained).sum()),
            "untrained_test_users": int((in_test & ~is_trained).sum()),
        }
        return [train, *(part.where(self.uid_field, is_trained) for part in (valid, test))]

    def counts(self, field: str) -> np.ndarray:
        """The number of rows of each user, or of each item."""
        return np.bincount(np.asarray(self.inter_feat[field], int), minlength=self.num(field))

    def where(self, field: str, is_kept: np.ndarray) -> Self:
        """The rows of those users, or items, that are marked."""
        return self._take(np.flatnonzero(is_kept[np.asarray(self.inter_feat[field], int)]))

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

    def _given_parts(self) -> list[Self]:
        """Without a file for validation, that is carved out of train, if the run validates."""
        self._change_feat_format()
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
        self._change_feat_format()
        by_time = splits_by_time(self.config)
        order = self._time_order() if by_time else torch.randperm(len(self)).numpy()
        parts = hold_out_new_pairs(self, order)
        return [self._take(order[parts == part]) for part in range(3)]

    def _time_order(self) -> np.ndarray:
        """Equal times fall by a hash of seed, user and item, and not by the order of the file."""
        lots = np.uint64(self.config["seed"])
        for field in self.uid_field, self.iid_field:
            hashes = pd.util.hash_array(self.field2id_token[field], categorize=False)
            lots = pd.util.hash_array(hashes[self.inter_feat[field].numpy()] + lots)
        return np.lexsort((lots, self.inter_feat[self.time_field].numpy()))

    def _split_name(self) -> str:
        if self.seen_before is not None:
            return "new pairs"
        if self.fixed_parts:
            return "fixed"
        order = "time" if splits_by_time(self.config) else "random"
        return f"{order} leave-one-out" if "LS" in self.config["eval_args"]["split"] else order

    def _take(self, rows: np.ndarray) -> Self:
        return self.copy(take(self.inter_feat, torch.from_numpy(rows)))


def describe_protocol(settings: Any, facts: Mapping[str, Any]) -> str:
    if facts["split"] == "none":
        why = ", since too few pairs are new" if settings.get("start_from") else ""
        return f"Split: none{why}. All rows were trained on, so there are no metrics."
    shares = (
        settings["eval_args"]["split"].get("RS", ()) if facts["split"] in ("random", "time") else ()
    )
    split = f"{facts['split']} {':'.join(f'{share:g}' for share in shares)}".strip()
    mode, untrained = settings["eval_args"]["mode"]["test"], facts["untrained_test_users"]
    users = f"{facts['tested_users']:,} users"
    if "sampled_from_users" in facts:
        users = f"a sample of {facts['tested_users']:,} of {facts['sampled_from_users']:,} users"
    return f"Split: {split}. Ranking: {mode}. The test covers {users}" + (
        f", and leaves out {untrained:,} who have no training row." if untrained else "."
    )


def take(interaction: Interaction, rows: torch.Tensor) -> Interaction:
    """`interaction[rows]`, which in RecBole goes through a Python list."""
    return Interaction({key: interaction[key].index_select(0, rows) for key in interaction})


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

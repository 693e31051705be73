"""The part of our RecBole data set that drops rows, and counts why."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from recbole.data.dataset import Dataset
from recbole.utils import FeatureType

from recbole_ggcf.data.reading import PART
from recbole_ggcf.data.times import moment
from recbole_ggcf.errors import InputError
from recbole_ggcf.settings.values import DATE


class FilteringDataset(Dataset):
    """RecBole's filters on whole columns at once, with each pair kept only once."""

    inter_feat: pd.DataFrame
    rows_above_header: int

    def _data_filtering(self) -> None:
        above = self.rows_above_header
        self.rows_read = len(self.inter_feat) + above
        self.dropped: dict[str, int] = {"above the table": above} if above else {}
        self.dropped_pairs = self.inter_feat[[self.uid_field, self.iid_field]][:0].assign(
            is_liked=True
        )
        values = self.config["val_interval"] or {}
        outside = " or ".join(f"{field} outside {kept}" for field, kept in values.items())
        steps: list[tuple[str, Callable[[], None]]] = [
            ("without a user or an item", self._filter_nan_user_or_item),
            ("repeated", self._remove_duplication),  # Only if `rm_dup_inter` picks one.
            (f"with {outside}", self._filter_by_field_value),
            ("repeated", self._keep_distinct_pairs),
            ("missing from the user or item file", self._filter_inter_by_user_or_item),
            ("of users or items outside the k-core", self._keep_the_core),
        ]
        for reason, step in steps:
            before = len(self.inter_feat)
            step()
            if count := before - len(self.inter_feat):
                self.dropped[reason] = self.dropped.get(reason, 0) + count
        if self.inter_feat.empty:
            raise InputError(f"Nothing is left of {self.dataset_name}. {self.reading_report()}")
        self._reset_index()

    def reading_report(self) -> str:
        dropped = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        return f"Read {self.rows_read:,} rows; dropped {dropped or 'none'}."

    def _filter_nan_user_or_item(self) -> None:
        """RecBole takes labels for positions here, and so can drop a good row."""
        for field in self.uid_field, self.iid_field:
            for name in self.feat_name_list:
                if field in (feat := getattr(self, name)) and feat[field].hasnans:
                    setattr(self, name, feat.dropna(subset=field))

    def _filter_by_field_value(self) -> None:
        """An item that a user rated too low to learn from is still one that they have had."""
        before = self.inter_feat
        for field, kept in (self.config["val_interval"] or {}).items():
            if field not in self.field2type:
                raise InputError(f"val_interval names {field}, which {self.dataset_name} lacks.")
            for name in self.feat_name_list:
                if field in (feat := getattr(self, name)):
                    setattr(self, name, feat[self._passes(feat[field], kept)].copy())
        self._remember_dropped(before, is_liked=False)

    def _remember_dropped(self, before: pd.DataFrame, is_liked: bool) -> None:
        """The saved model knows these users too, and what they have had."""
        if len(before) > len(self.inter_feat):
            gone = before.loc[
                ~before.index.isin(self.inter_feat.index), [self.uid_field, self.iid_field]
            ]
            self.dropped_pairs = pd.concat([self.dropped_pairs, gone.assign(is_liked=is_liked)])

    def _passes(self, column: pd.Series, kept: list[object] | str) -> np.ndarray:
        """Text is kept by a list of values, and numbers and times by intervals."""
        is_text = self.field2type[column.name] == FeatureType.TOKEN
        if is_text != isinstance(kept, list):
            form = "a list such as [a, b]" if is_text else "an interval in quotes, as '[3,5]'"
            raise InputError(f"For {column.name}, val_interval needs {form}, not {kept!r}.")
        if isinstance(kept, list):
            truths = [
                f(str(x)) for x in kept if isinstance(x, bool) for f in (str.lower, str.upper)
            ]
            return column.isin([*map(str, kept), *truths]).to_numpy()
        numbers = DATE.sub(lambda date: str(moment(date[0], column, "val_interval")), kept)
        return self._within_intervals(column.to_numpy(), self._parse_intervals_str(numbers))

    def _keep_distinct_pairs(self) -> None:
        """A repeated pair could land in both train and test. It keeps its earliest time."""
        if self.config["repeatable"]:
            return
        frame, (users, items) = self.inter_feat, self._codes()
        pairs = users * (items.max(initial=0) + 1) + items
        if len(set(files := self.config["benchmark_filename"] or ())) < len(files):
            pairs = (
                pairs * len(files) + frame[PART].to_numpy()
            )  # One file serves twice, on purpose.
        if np.diff(np.sort(pairs)).all():
            return
        if self.time_field in frame:
            frame[self.time_field] = frame[self.time_field].groupby(pairs).transform("min")
        self.inter_feat = frame.iloc[np.sort(np.unique(pairs, return_index=True)[1])].copy()

    def _keep_the_core(self) -> None:
        before = self.inter_feat.copy(deep=False)
        self._filter_by_inter_num()
        self._remember_dropped(before, is_liked=True)

    def _filter_by_inter_num(self) -> None:
        if self.user_feat is not None or self.item_feat is not None:
            super()._filter_by_inter_num()  # It filters those tables too.
        elif not (keep := self._core_of(np.ones(len(self.inter_feat), dtype=bool))).all():
            self.inter_feat = self.inter_feat[keep].copy()

    def _core_of(self, is_in: np.ndarray) -> np.ndarray:
        """Which of the marked rows stay, once all their users and items have enough of them."""
        keys = "user_inter_num_interval", "item_inter_num_interval"
        intervals = [self._parse_intervals_str(self.config[key]) for key in keys]
        sides = [x for x in zip(self._codes(), intervals, strict=True) if x[1]]
        while True:
            keep = is_in.copy()
            for codes, allowed in sides:
                keep &= self._within_intervals(np.bincount(codes, is_in), allowed)[codes]
            if (keep == is_in).all():
                return keep
            is_in = keep

    def _codes(self) -> list[np.ndarray]:
        fields = self.uid_field, self.iid_field
        return [self.inter_feat[field].cat.codes.to_numpy(np.int64) for field in fields]

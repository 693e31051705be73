"""The part of our RecBole data set that chooses the split, and cuts the past from the future."""

import logging

import numpy as np

from recbole_ggcf.data.filtering import FilteringDataset
from recbole_ggcf.data.reading import splits_by_time
from recbole_ggcf.data.times import moment, spelt, time_order
from recbole_ggcf.errors import InputError

logger = logging.getLogger(__name__)

FEWEST_WHO_RETURN = 50  # With fewer users, validation would choose by chance.


class FutureDataset(FilteringDataset):
    """For the future split, the rows are the past in its order, then the future, then any others.

    Ids are numbered as they appear, so those of the past come first, whatever the future holds.
    """

    fixed_parts: int  # How many files the split is given as, if it is.
    time_problem: str | None
    split: str  # random, time or future.
    split_reason: str | None = None  # If the user has left the choice to us.
    cut: float
    past_rows: int
    later_rows: int

    def _keep_the_core(self) -> None:
        self._choose_split()
        if self.split != "future":
            super()._keep_the_core()
            return
        frame, is_past = self.inter_feat, self._times() < self.cut
        # Later rows must not keep an earlier one in the core. Those serve only the final fit.
        in_past, in_all = self._core_of(is_past), self._core_of(np.ones_like(is_past))
        parts = in_past, in_all & ~is_past, in_all & is_past & ~in_past
        order = time_order(
            self._times(), [frame[x].array for x in (self.uid_field, self.iid_field)]
        )
        self.inter_feat = frame.iloc[np.concatenate([order[x[order]] for x in parts])].copy()
        self.past_rows, self.later_rows = int(parts[0].sum()), int(parts[1].sum())
        self._remember_dropped(frame, is_liked=True)
        if not self.past_rows:
            raise InputError(f"No row of {self.dataset_name} is left before {spelt(self.cut)}.")

    def _choose_split(self) -> None:
        asked, problem = self.config["split"], self.time_problem or self._why_no_order()
        if asked == "future" and self.fixed_parts:
            raise InputError(f"{self.dataset_name} has a fixed split, so it cannot be cut anew.")
        if splits_by_time(self.config):
            self.split = "future" if asked == "future" else "time"
            if problem := problem or (self._why_no_latest() if self.split == "time" else None):
                raise InputError(f"{problem} Use --split random, or another column for the time.")
        elif asked == "auto" and not problem and self.time_field in self.inter_feat:
            self.split, self.split_reason = "future", "The data has times."
        else:
            self.split, self.split_reason = "random", problem if asked == "auto" else None
        if self.split == "future" and self.config["start_from"]:
            self.split = "time"  # The latest of the new pairs are held out.
        elif self.split == "future":
            self.cut = self._cut()
            if asked == "auto":
                self._settle_for_less()
        if problem and self.time_field in self.inter_feat:
            self.inter_feat = self.inter_feat.drop(columns=self.time_field)
            del self.field2type[self.time_field], self.field2source[self.time_field]
        if self.split_reason and self.split != "future":
            level = logging.WARNING if self.time_problem else logging.INFO
            logger.log(level, "The split is %s. %s", self.split, self.split_reason)

    def _settle_for_less(self) -> None:
        """Judged by the past alone."""
        is_past, times = self._core_of(self._times() < self.cut), self._times()
        is_train = is_past & (times < self.validation_cut(times[is_past]))
        users, items = self._codes()
        is_known = [np.bincount(codes, is_train)[codes] > 0 for codes in (users, items)]
        count = np.count_nonzero(
            np.bincount(users[is_past & ~is_train & is_known[0] & is_known[1]])
        )
        if count < FEWEST_WHO_RETURN:
            self.split = "random" if (problem := self._why_no_latest()) else "time"
            self.split_reason = problem or (
                f"Only {count} known users come back in the time before the test, "
                f"and validating on the future takes {FEWEST_WHO_RETURN}."
            )

    def validation_cut(self, past_times: np.ndarray) -> float:
        train, valid, _ = self.config["eval_args"]["split"]["RS"]
        return _start_of_last(valid / (train + valid), past_times)

    def _cut(self) -> float:
        given, times = self.config["test_from"], self.inter_feat[self.time_field]
        if given is None:
            shares = self.config["eval_args"]["split"]["RS"]
            return _start_of_last(shares[2] / sum(shares), self._times())
        cut = moment(given, times, "test_from") if isinstance(given, str) else given
        if not times.min() < cut <= times.max():
            span = f"{spelt(times.min())} to {spelt(times.max())}"
            raise InputError(f"test_from is {given}, but the rows run from {span}.")
        return cut

    def _why_no_order(self) -> str | None:
        if self.time_field not in self.inter_feat or self.inter_feat.empty:
            return None
        if missing := int(np.count_nonzero(~np.isfinite(times := self._times()))):
            return f"{missing:,} rows of {self.dataset_name} have no time to be ordered by."
        return f"In {self.dataset_name}, all times are equal." if np.ptp(times) == 0 else None

    def _why_no_latest(self) -> str | None:
        split, times = self.config["eval_args"], self.inter_feat[self.time_field]
        is_by_user = split["group_by"] == "user" and "TS" not in split["split"]
        groups = times.groupby(self._codes()[0] * is_by_user)
        if groups.ngroups < len(times) and groups.min().equals(groups.max()):
            return (
                f"In {self.dataset_name}, all of a user's times are equal, so none is the latest."
            )
        return None

    def _times(self) -> np.ndarray:
        return self.inter_feat[self.time_field].to_numpy()


def _start_of_last(share: float, times: np.ndarray) -> float:
    """The time at which that share of the rows begins. Equal times stay on one side."""
    place = round(len(times) * (1 - share))
    if place >= len(times):
        return np.inf
    cut = np.partition(times, place)[place]
    return cut if cut > times.min() else times[times > cut].min(initial=np.inf)

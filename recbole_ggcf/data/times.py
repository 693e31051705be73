"""Moments that the user names, and the order of events."""

import numpy as np
import pandas as pd
import torch

from recbole_ggcf.data.files.cells import seconds
from recbole_ggcf.errors import InputError


def moment(date: str, times: pd.Series, setting: str) -> float:
    """A date that a setting gives, in the terms of a column of times."""
    if not _are_seconds(middle := times.median()):
        raise InputError(
            f"The {times.name} column holds neither dates nor seconds since 1970, "
            f"so {setting} needs numbers for it, such as {middle:.0f}."
        )
    if np.isnan(time := seconds(pd.Series([date.strip()]))[0]):
        raise InputError(f"{setting} has {date!r}, which is no date such as 2024-01-31.")
    return time


def spelt(time: float) -> str:
    """As `--test_from` takes it."""
    if _are_seconds(time):
        return str(pd.Timestamp(round(time * 1e6), unit="us"))
    return np.format_float_positional(time, trim="-")


def time_order(times: np.ndarray, ids: list[pd.Categorical], seed: int = 0) -> np.ndarray:
    """Equal times fall by a hash of the seed and the ids, and not by the order of the file."""
    lots = np.uint64(seed)
    for column in ids:
        hashes = pd.util.hash_array(column.categories.to_numpy(object), categorize=False)
        lots = pd.util.hash_array(hashes[column.codes] + lots)
    order = np.argsort(lots)
    return order[torch.from_numpy(times[order]).argsort(stable=True).numpy()]


def _are_seconds(time: float) -> bool:
    return 1e8 < time < 1e10

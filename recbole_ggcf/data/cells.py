"""Columns of cells as ids, numbers and times."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from recbole_ggcf.errors import InputError


def as_text(column: pa.ChunkedArray) -> pd.Categorical:
    """Each cell exactly as written; empty cells are missing."""
    encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    texts = pd.Index(encoded.dictionary.to_pandas())
    text = pd.Categorical.from_codes(encoded.indices.fill_null(-1).to_numpy(), texts)
    return text.remove_categories("") if "" in texts else text


def as_ids(column: pa.ChunkedArray, where: str) -> pd.Categorical:
    """Text, where whole numbers that a missing value turned into floats lose their ".0"."""
    try:
        if pa.types.is_floating(column.type):
            numbers = pa.chunked_array([pa.array(column.to_numpy(), from_pandas=True)])
            # Casting back fails where the floats are too large to have been exact.
            column = numbers.cast(pa.int64()).cast(column.type).cast(pa.int64())
        return as_text(column)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise InputError(
            f"{where} holds {column.type} values that are not exact ids. Store them as text."
        ) from None


def as_numbers(text: pd.Categorical, where: str) -> np.ndarray:
    return _parse(text, _numbers, where, "a number, such as 4 or 4.5")


def as_times(text: pd.Categorical, where: str) -> np.ndarray:
    """Numbers as they are, or ISO dates as seconds. 01/02/2024 is ambiguous, and refused."""

    def times(values: pd.Series) -> pd.Series:
        if (numbers := _numbers(values)).count() * 2 >= len(values):
            return numbers
        dates = pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()

    return _parse(text, times, where, "a time, such as 1700000000 or 2024-01-31 12:00")


def _numbers(values: pd.Series) -> pd.Series:
    ambiguous = values.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")  # 1,234
    return pd.to_numeric(values.str.replace(",", ".").mask(ambiguous), errors="coerce")


def _parse(
    text: pd.Categorical, parse: Callable[[pd.Series], pd.Series], where: str, expected: str
) -> np.ndarray:
    """Parse each distinct value once."""
    text = text.remove_unused_categories()
    values = pd.Series(text.categories, dtype="string").str.strip()
    parsed = parse(values).to_numpy(dtype=float, na_value=np.nan)
    missing = values.str.lower().isin(["", "na", "n/a", "nan", "null", "none"]).to_numpy()
    if (bad := np.isnan(parsed) & ~missing).any():
        row = np.isin(text.codes, np.flatnonzero(bad)).argmax()
        raise InputError(f"{where} has {text[row]!r} in row {row + 1}, where we need {expected}.")
    return np.append(parsed, np.nan)[text.codes]

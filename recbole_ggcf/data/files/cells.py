"""Columns of cells as ids, numbers and times."""

import contextlib
import uuid
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from recbole_ggcf.data.files.grid import MISSING
from recbole_ggcf.data.limits import MAX_ID_LENGTH
from recbole_ggcf.errors import InputError

_YES_AND_NO = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_IN_A_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_MONTH, _DAY, _YEAR = r"(0?[1-9]|1[0-2])", r"[0-3]?\d", r"(19|20)\d\d"
# Dates that pass for numbers, but are out of order as such: 12.2023, 2023.10, 31.12, 31122023.
_DATES_LIKE_NUMBERS = (
    rf"{_MONTH}[.,]?{_YEAR}",
    rf"{_YEAR}[.,]{_MONTH}",
    rf"{_DAY}[.,](0[1-9]|1[0-2])",
    rf"{_DAY}[0-3]\d{_YEAR}",
)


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
        ids = _as_uuids(column) if _holds_uuids(column) else as_text(column)
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        raise InputError(
            f"{where} holds {column.type} values that are not exact ids. Store them as text."
        ) from None
    for id_ in ids.categories[ids.categories.str.len() > MAX_ID_LENGTH][:1]:
        raise InputError(
            f"{where} has an id of {len(id_):,} characters, {id_[:30]!r}..., "
            f"and the limit is {MAX_ID_LENGTH:,}."
        )
    return ids


def as_numbers(text: pd.Categorical, where: str) -> np.ndarray:
    """With a decimal point or comma. Yes and true are 1; no and false are 0."""

    def numbers(values: pd.Series) -> pd.Series:
        return _numbers(values.str.lower().replace(_YES_AND_NO))

    return _parse(text, numbers, where, "a number, such as 4 or 4.5")


def as_times(text: pd.Categorical, where: str, time_format: str | None) -> np.ndarray:
    """Numbers as they are, and dates as seconds: ISO ones, or those of `time_format`."""

    def times(values: pd.Series) -> pd.Series:
        if time_format:
            return seconds(values, time_format)
        if any(values.str.fullmatch(pattern).all() for pattern in _DATES_LIKE_NUMBERS):
            return pd.Series(np.nan, values.index)
        if _numbers(values[:1000]).count() * 2 >= len(values[:1000]):
            return _numbers(values)
        return seconds(values.str.removesuffix(" UTC"))

    expected = (
        f"a time of the --time_format {time_format}"
        if time_format
        else "a time such as 1700000000 or 2024-01-31 12:00. "
        "Describe any other form as strftime does, as in --time_format '%d/%m/%Y %H:%M'"
    )
    return _parse(text, times, where, expected)


def exact_times(column: pa.ChunkedArray, time_format: str | None) -> np.ndarray | None:
    """Timestamps, and whole numbers too long to spell a date, which need no parsing one by one."""
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.int64()).to_numpy() / _IN_A_SECOND[column.type.unit]
    with contextlib.suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if not time_format and not pa.types.is_temporal(column.type):
            numbers = column.cast(pa.int64()).to_numpy().astype(float)
            return numbers if (numbers > 1e8).any() else None
    return None


def seconds(dates: pd.Series, time_format: str = "ISO8601") -> pd.Series:
    """Since 1970. A date without a zone counts as UTC."""
    parsed = pd.to_datetime(dates, format=time_format, utc=True, errors="coerce")
    return (parsed - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def _holds_uuids(column: pa.ChunkedArray) -> bool:
    """Of their own type, or as bytes that are not text."""
    if "binary" not in str(column.type):
        return column.type == pa.uuid()
    with contextlib.suppress(pa.ArrowInvalid):
        column.cast(pa.large_string())
        return False
    return True


def _as_uuids(column: pa.ChunkedArray) -> pd.Categorical:
    encoded = column.cast(pa.binary(16)).combine_chunks().dictionary_encode()
    texts = [str(uuid.UUID(bytes=value)) for value in encoded.dictionary.to_pylist()]
    return pd.Categorical.from_codes(encoded.indices.fill_null(-1).to_numpy(), texts)


def _numbers(values: pd.Series) -> pd.Series:
    ambiguous = values.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")  # 1,234
    return pd.to_numeric(values.str.replace(",", ".").mask(ambiguous), errors="coerce")


def _parse(
    text: pd.Categorical, parse: Callable[[pd.Series], pd.Series], where: str, expected: str
) -> np.ndarray:
    """Parse each distinct value once."""
    text = text.remove_unused_categories()
    values = pd.Series(text.categories, dtype="string").str.strip()
    present = ~values.str.lower().isin(MISSING).to_numpy()
    parsed = np.full(len(values) + 1, np.nan)  # The last is for code -1, an empty cell.
    parsed[:-1][present] = parse(values[present]).to_numpy(dtype=float, na_value=np.nan)
    if (bad := np.isnan(parsed[:-1]) & present).any():
        row = np.isin(text.codes, np.flatnonzero(bad)).argmax()
        raise InputError(f"{where} has {text[row]!r} in row {row + 1}, where we need {expected}.")
    return parsed[text.codes]

"""Refusing, before it starts, work that cannot fit."""

import psutil

from recbole_ggcf.errors import InputError

MAX_ROWS = 1_000_000_000  # Both directions of every edge must have a 32-bit index.
BYTES_PER_ROW = 150  # At the peak, while the table is read, split and made into a graph.


def require_rows(rows: int, source: object, text_bytes: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more rows than the limit of {MAX_ROWS:,}.")
    require_memory(max(rows * BYTES_PER_ROW, text_bytes), f"Reading {source}", "Use a part of it.")


def require_memory(size: float, task: str, advice: str) -> None:
    total = psutil.virtual_memory().total
    if size > total:
        raise InputError(
            f"{task} needs at least {size / 1e9:,.1f} GB of memory, "
            f"and this machine has {total / 1e9:,.1f} GB. {advice}"
        )

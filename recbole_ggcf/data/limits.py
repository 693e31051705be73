"""Refusing, before it starts, work that cannot fit."""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

from recbole_ggcf.errors import InputError

MAX_ROWS = 1_000_000_000  # Both directions of every edge must have a 32-bit index.
MAX_ID_LENGTH = 1000  # An exported .npz gives every id the room of the longest.
BYTES_PER_ROW = 100  # At the peak, while the table is read, split and made into a graph.
BYTES_PER_CHARACTER = 2  # A text file is held once as text, and once as cells.

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_rows(rows: int, source: object, text_bytes: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source} has more rows than the limit of {MAX_ROWS:,}.")
    size = max(rows * BYTES_PER_ROW, text_bytes * BYTES_PER_CHARACTER)
    require_memory(size, f"Reading {source}", "Use a part of it.")


def require_memory(size: float, task: str, advice: str, limit: int | None = None) -> None:
    """`limit` is that of a GPU, if the work is for one."""
    if size > (limit := limit or min(_memory_limits())):
        raise InputError(
            f"{task} needs about {size / 1e9:,.1f} GB of memory, "
            f"and this process may use {limit / 1e9:,.1f} GB. {advice}"
        )


def _memory_limits() -> Iterator[int]:
    """The machine's, that of `ulimit -v`, and those of a container or a batch job."""
    yield psutil.virtual_memory().total
    if not psutil.LINUX:
        return
    if (address_space := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        yield address_space
    with contextlib.suppress(OSError):
        own = (PurePosixPath(x.partition(":/")[2]) for x in _OWN_GROUPS.read_text().splitlines())
        for group in {group for path in own for group in (path, *path.parents)}:
            for file in f"{group}/memory.max", f"memory/{group}/memory.limit_in_bytes":
                with contextlib.suppress(OSError, ValueError):  # It is absent, or says "max".
                    yield int((_GROUPS / file).read_text())

"""Keeping the memory of one training step for the next."""

import ctypes
import functools
import gc
import platform

import psutil
import pyarrow

_LARGE = 3.5e9  # Bytes. In a smaller process, the page faults would cost more than this gains.
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # From <malloc.h>.


@functools.cache
def keep_freed_memory() -> None:
    """Make glibc reuse freed blocks, as torch's CUDA allocator does, for the whole process.

    By default it hands large blocks back to the system, so that each step pays page faults for
    every table that it makes. `embedding_bag` has no `out=` to avoid this with.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def release_freed_memory() -> None:
    """Between the phases of a large run, whose blocks differ in size and would not be reused."""
    if psutil.Process().memory_info().rss > _LARGE and platform.libc_ver()[0] == "glibc":
        gc.collect()
        pyarrow.default_memory_pool().release_unused()
        ctypes.CDLL(None).malloc_trim(0)

"""Keeping the memory of one training step for the next."""

import ctypes
import functools
import platform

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

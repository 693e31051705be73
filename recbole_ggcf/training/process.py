"""What training needs from the caller's process, and gives back as it found it."""

import os
import random
import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from recbole_ggcf.errors import InputError

_trained_in: int | None = None  # The process that has started OpenMP's threads.


@contextmanager
def kept_generators() -> Iterator[None]:
    python, numpy = random.getstate(), np.random.get_state()
    cudnn = torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count() * torch.cuda.is_initialized())):
            yield
    finally:
        torch.backends.cudnn.benchmark, torch.backends.cudnn.deterministic = cudnn
        random.setstate(python)
        np.random.set_state(numpy)


@contextmanager
def borrowed_process(threads: int | None) -> Iterator[None]:
    """Training may seed the random generators, and set the number of threads, inside this."""
    _require_own_threads()
    before = torch.get_num_threads()
    torch.set_num_threads(threads or before)
    try:
        with kept_generators(), threadpool_limits(threads, user_api="blas"):
            yield
    except RuntimeError as error:  # That is what torch raises when memory runs out.
        if not re.search("out of memory|can't allocate memory|not enough memory", str(error)):
            raise
        raise MemoryError(str(error).splitlines()[0].rpartition("Allocator: ")[2]) from error
    finally:
        torch.set_num_threads(before)


def _require_own_threads() -> None:
    """A forked child inherits OpenMP's pool without its threads, and would abort or hang."""
    global _trained_in
    _trained_in = _trained_in or os.getpid()
    if _trained_in != os.getpid():
        raise InputError(
            "This process was forked from one that has trained, and so cannot train. "
            'Start it with spawn, as in multiprocessing.get_context("spawn").Pool().'
        )

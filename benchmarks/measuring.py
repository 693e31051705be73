"""Clocks, and a fresh process for each contender."""

import multiprocessing
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from typing import Any

Figures = dict[str, float]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    if (torch := sys.modules.get("torch")) and torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def median_seconds(work: Callable[[], object], budget: float = 4.0) -> float:
    """The median of as many calls as start within `budget` seconds."""
    times = [seconds(work)]
    while sum(times) < budget:
        times.append(seconds(work))
    return statistics.median(times)


def command_seconds(*arguments: object, budget: float = 4.0) -> float:
    """A whole `recbole-ggcf` command, from the start of Python."""
    command = [sys.executable, "-m", "recbole_ggcf", *map(str, arguments)]
    return median_seconds(lambda: subprocess.run(command, check=True, capture_output=True), budget)


def isolated(measure: Callable[..., Figures], *arguments: Any) -> Figures:
    """`measure`'s figures and peak memory, from a process that no other contender has touched."""
    # A spawned process would inherit this one's peak memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(_with_peak_memory, measure, *arguments).result()


def _with_peak_memory(measure: Callable[..., Figures], *arguments: Any) -> Figures:
    del sys.argv[1:]  # RecBole would read it.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        figures = measure(*arguments)
    unit = 1 if sys.platform == "darwin" else 1024
    return figures | {"peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9}

"""The ways in which we change other libraries: for good, or for the length of a block."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Repair = Callable[..., Any]


def repair(owner: Any, name: str, replacement: Repair) -> None:
    """From now on, `owner.name(...)` calls `replacement(original, ...)`.

    A function is also replaced in each module that has already imported it.
    """
    original = getattr(owner, name)

    @functools.wraps(original)
    def repaired(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    if isinstance(owner, type):
        static = isinstance(vars(owner).get(name), staticmethod)
        setattr(owner, name, staticmethod(repaired) if static else repaired)
        return
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get(name) is original:
            setattr(module, name, repaired)


@contextmanager
def replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)

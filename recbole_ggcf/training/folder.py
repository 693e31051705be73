"""The folder of a run."""

import itertools
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from recbole_ggcf.errors import InputError
from recbole_ggcf.files import write_atomically

LOCK = ".lock"


def new_folder(parent: Path, *words: str) -> Path:
    """A folder that no other run has, named for the words and the time."""
    name = re.sub(r"[^\w.-]+", "_", "-".join([*words, time.strftime("%Y%m%d-%H%M%S")]))
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        try:
            (folder := parent / (name if number == 1 else f"{name}-{number}")).mkdir()
        except FileExistsError:
            continue
        break
    return folder


def is_unused(folder: Path) -> bool:
    return not folder.exists() or (
        folder.is_dir() and all(p.name == LOCK for p in folder.iterdir())
    )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees this lock when its holder dies, however that happens."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is working in {folder}.") from None
    with lock:
        yield


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content, indent=2) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError:
        raise InputError(f"{path} is damaged.") from None

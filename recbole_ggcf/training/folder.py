"""The folder of a run or an experiment."""

import itertools
import json
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from recbole.config import Config

from recbole_ggcf.errors import DamagedFileError, InputError
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.output.files import PARTIAL, write_atomically

LOCK = ".lock"
# These may change between an interruption and the rest; the data has its own fingerprint.
_PLACES = "data_path", "data_file", "valid_file", "test_file", "item_file", "checkpoint_dir"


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


def contents(folder: Path) -> set[str]:
    """The names in a folder, without what a killed process leaves behind."""
    names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    return {x for x in names - {LOCK} if not (x.endswith(PARTIAL) and LOCK in names)}


def occupied(folder: Path, hint: str = "") -> InputError:
    return InputError(f"{folder} is not an empty folder, and we overwrite nothing.{hint}")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees this lock when its holder dies, however that happens."""
    if str(folder).encode(errors="ignore").decode() != str(folder):
        raise InputError(f"The name {folder} is not UTF-8 text, which our libraries need.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is working in {folder}.") from None
    with lock:
        yield


def without_places(config: Config) -> dict[str, Any]:
    """The settings that decide a result, as JSON gives them back."""
    settings = stored_settings(config).items()
    return json.loads(
        json.dumps(
            {k: x for k, x in settings if k not in (*_PLACES, "show_progress", "expected_data")}
        )
    )


def write_json(path: Path, content: Any) -> None:
    write_atomically(path, json.dumps(content, indent=2) + "\n")


def read_json[T](path: Path, kind: type[T], **more: Any) -> T:
    """The object in a file, with `more` entries, as a dict or a dataclass."""
    try:
        return TypeAdapter(kind).validate_python(json.loads(path.read_bytes()) | more)
    except ValueError, TypeError:
        raise DamagedFileError(f"{path} is damaged.") from None

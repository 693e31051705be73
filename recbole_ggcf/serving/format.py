"""The saved model: one safetensors file that needs nothing else. docs/serving.md has its layout."""

import json
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from recbole_ggcf.errors import DamagedFileError, InputError
from recbole_ggcf.output.files import write_atomically

MODEL_FILE = "model.safetensors"
FORMAT, VERSION = "recbole_ggcf", 1

_AS_JSON = "settings", "users", "items"
_AS_ARRAYS = "user_vectors", "item_vectors", "seen_offsets", "seen_items", "seen_in_graph"


@dataclass(frozen=True)
class SavedModel:
    settings: dict[str, Any]
    users: list[str]
    items: list[str]
    weights: dict[str, np.ndarray]
    user_vectors: np.ndarray
    item_vectors: np.ndarray
    seen_offsets: np.ndarray  # User u has seen seen_items[seen_offsets[u] : seen_offsets[u + 1]].
    seen_items: np.ndarray
    seen_in_graph: np.ndarray  # For each of those, whether it was trained on.

    def seen_by(self, user: int) -> np.ndarray:
        return self.seen_items[self.seen_offsets[user] : self.seen_offsets[user + 1]]

    def has_any(self, is_marked: np.ndarray) -> np.ndarray:
        """For each user, whether any of their entries in `seen_items` is marked."""
        return np.diff(np.r_[0, is_marked.cumsum()][self.seen_offsets]) > 0

    @cached_property
    def is_trained_user(self) -> np.ndarray:
        """The others have no edge in the graph, so their vectors are noise."""
        return self.has_any(self.seen_in_graph)

    @cached_property
    def is_trained_item(self) -> np.ndarray:
        return np.bincount(self.seen_items[self.seen_in_graph], minlength=len(self.items)) > 0

    def write(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in _AS_ARRAYS}
        arrays |= {f"weights.{name}": array for name, array in self.weights.items()}
        for name in _AS_JSON:
            arrays[name] = np.frombuffer(json.dumps(getattr(self, name)).encode(), np.uint8)
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        metadata = {"format": FORMAT, "format_version": str(VERSION), "crc32": _checksum(arrays)}
        write_atomically(path, safetensors.numpy.save(arrays, metadata))

    @classmethod
    def read(cls, path: Path) -> "SavedModel":
        try:
            with safetensors.safe_open(path, "np") as file:
                metadata = file.metadata() or {}
                _require_known_format(path, metadata)
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if _checksum(arrays) != metadata["crc32"]:
                raise DamagedFileError(f"{path} is damaged: its checksum is wrong.")
            fields = {name: json.loads(arrays.pop(name).tobytes()) for name in _AS_JSON}
            fields |= {name: arrays.pop(name) for name in _AS_ARRAYS}
        except InputError:
            raise
        except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
            raise DamagedFileError(f"{path} is damaged, or is no saved model ({error}).") from None
        return cls(weights={k.removeprefix("weights."): x for k, x in arrays.items()}, **fields)


def _require_known_format(path: Path, metadata: dict[str, str]) -> None:
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path} is not a model that recbole_ggcf saved.")
    if (version := int(metadata["format_version"])) > VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer recbole_ggcf; "
            f"this one reads up to version {VERSION}. Please upgrade."
        )


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return f"{checksum:08x}"

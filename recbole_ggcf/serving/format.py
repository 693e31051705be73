"""The saved model: one safetensors file that needs nothing else. docs/serving.md has its layout."""

import json
import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import safetensors.numpy

from recbole_ggcf.errors import DamagedFileError, InputError
from recbole_ggcf.output.files import write_atomically
from recbole_ggcf.serving.item_text import TextModel

MODEL_FILE = "model.safetensors"
FORMAT, VERSION = "recbole_ggcf", 2
DEFAULT_LEAN = 3.0

_AS_JSON = "settings", "users", "items"
_AS_ARRAYS = "user_vectors", "item_vectors", "seen_offsets", "seen_items"
_AS_FLAGS = "seen_in_graph", "seen_is_liked"


class Scoring(NamedTuple):
    taste_columns: int  # The vectors' later columns hold a bias, such as a time or a prior.
    temperature: float  # Scores over this are logits.
    lean: float = DEFAULT_LEAN  # A history of n items leans on popularity by this over √n.
    is_distance: bool = False  # Then −log(−score) stands for the score in a logit.

    def levelled(self, scores: np.ndarray) -> np.ndarray:
        """Scores in the units in which the prior is a term."""
        return -np.log((-scores).clip(min=1e-6)) if self.is_distance else scores

    def as_sums(self, items: np.ndarray) -> np.ndarray:
        """Items' vectors whose last column is the prior as such a term, and not as a factor."""
        if not self.is_distance:
            return items
        return np.column_stack([items[:, :-1] / items[:, -1:], -np.log(items[:, -1])])

    def from_sums(self, items: np.ndarray, lift: float) -> np.ndarray:
        """Back again, with `lift` added to the prior."""
        prior = items[:, -1:] + lift
        if not self.is_distance:
            return np.hstack([items[:, :-1], prior])
        return np.hstack([items[:, :-1], np.ones_like(prior)]) * np.exp(-prior)


@dataclass(frozen=True)
class SavedModel:
    settings: dict[str, Any]
    scoring: Scoring
    users: list[str]  # Those whom a filter dropped come last, and have no vectors.
    items: list[str]
    weights: dict[str, np.ndarray]
    user_vectors: np.ndarray
    item_vectors: np.ndarray
    seen_offsets: np.ndarray  # User u has seen seen_items[seen_offsets[u] : seen_offsets[u + 1]].
    seen_items: np.ndarray
    seen_in_graph: np.ndarray  # For each of those, whether it was trained on.
    seen_is_liked: np.ndarray  # And whether it passed the filters on values, such as the rating.
    text: TextModel | None = None  # These three are for a model with an item file.
    titles: dict[str, str] = field(default_factory=dict)
    new_items: list[int] = field(default_factory=list)  # Rows whose vectors are from their text.

    def number(self, setting: str) -> float:
        """0 for a setting that the model lacks, or that was yet to be fitted."""
        value = self.settings.get(setting)
        return value if isinstance(value, int | float) else 0

    def entries_of(self, user: int) -> slice:
        return slice(self.seen_offsets[user], self.seen_offsets[user + 1])

    @cached_property
    def is_trained_user(self) -> np.ndarray:
        """For each of `user_vectors`. The others have no edge in the graph, and are noise."""
        ends = np.r_[0, self.seen_in_graph.cumsum()][self.seen_offsets]
        return np.diff(ends)[: len(self.user_vectors)] > 0

    @cached_property
    def item_counts(self) -> np.ndarray:
        """The number of training pairs of each item. One without any is noise too, or new."""
        return np.bincount(self.seen_items[self.seen_in_graph], minlength=len(self.items))

    def write(self, path: Path) -> None:
        arrays = {name: getattr(self, name) for name in (*_AS_ARRAYS, *_AS_FLAGS)}
        arrays |= {f"weights.{name}": array for name, array in self.weights.items()}
        texts = {name: getattr(self, name) for name in _AS_JSON}
        texts["scoring"] = self.scoring._asdict()
        if self.text:
            texts |= {x: getattr(self, x) for x in ("titles", "new_items")}
            texts["text"] = self.text._asdict()
            arrays["text.weights"] = texts["text"].pop("weights")
        arrays |= {
            name: np.frombuffer(json.dumps(x).encode(), np.uint8) for name, x in texts.items()
        }
        arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
        metadata = {"format": FORMAT, "format_version": str(VERSION), "crc32": _checksum(arrays)}
        write_atomically(path, safetensors.numpy.save(arrays, metadata))

    @classmethod
    def find(cls, path: Path) -> SavedModel:
        """In a run's folder, or at the path itself."""
        if (file := path / MODEL_FILE if path.is_dir() else path).is_file():
            return cls.read(file)
        if (path / "best.pth").exists():
            raise InputError(f"{path} has no {MODEL_FILE}: only models with vectors can be served.")
        raise InputError(f"There is no saved model at {path}.")

    @classmethod
    def read(cls, path: Path) -> SavedModel:
        try:
            with safetensors.safe_open(path, "np") as file:
                metadata = file.metadata() or {}
                version = _known_version(path, metadata)
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if _checksum(arrays) != metadata["crc32"]:
                raise DamagedFileError(f"{path} is damaged: its checksum is wrong.")
            fields = {name: json.loads(arrays.pop(name).tobytes()) for name in _AS_JSON}
            if version == 1:
                scoring = _scoring_of_version_1(fields["settings"])
                arrays["seen_is_liked"] = np.ones_like(arrays["seen_in_graph"])
            else:
                scoring = Scoring(**json.loads(arrays.pop("scoring").tobytes()))
            fields |= {name: arrays.pop(name) for name in (*_AS_ARRAYS, *_AS_FLAGS)}
            fields |= _item_file_fields(arrays) if "text" in arrays else {}
        except InputError:
            raise
        except (safetensors.SafetensorError, KeyError, ValueError, TypeError) as error:
            raise DamagedFileError(f"{path} is damaged, or is no saved model ({error}).") from None
        weights = {name.removeprefix("weights."): x for name, x in arrays.items()}
        return cls(scoring=scoring, weights=weights, **fields)


def _item_file_fields(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    fields = {x: json.loads(arrays.pop(x).tobytes()) for x in ("titles", "new_items", "text")}
    return fields | {"text": TextModel(**fields["text"], weights=arrays.pop("text.weights"))}


def _scoring_of_version_1(settings: dict[str, Any]) -> Scoring:
    """Those files hold only GGCF and GGCFPlus."""
    spaces = 1 if settings["variant"] in ("euclidean", "hyperbolic") else 2
    return Scoring(spaces * settings["embedding_size"], settings["temperature"])


def _known_version(path: Path, metadata: dict[str, str]) -> int:
    if metadata.get("format") != FORMAT:
        raise InputError(f"{path} is not a model that recbole_ggcf saved.")
    if (version := int(metadata["format_version"])) > VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer recbole_ggcf; "
            f"this one reads up to version {VERSION}. Please upgrade."
        )
    return version


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.data, checksum)
    return f"{checksum:08x}"

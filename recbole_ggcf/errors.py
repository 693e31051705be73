"""Errors that carry a message for the user, and need no traceback."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A setting, file or id that we cannot work with."""


class DamagedFileError(InputError):
    """A file that we wrote, and that is no longer as we wrote it."""


class TrainingError(ValueError):
    """Training diverged, or the model's scores cannot rank anything."""


def did_you_mean(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that names the nearest known name, or nothing if none is near."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=cutoff)
    return f" Did you mean {by_lower_case[nearest[0]]}?" if nearest else ""

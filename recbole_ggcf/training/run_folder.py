"""The files of a run, and when a new run may take over their folder."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recbole.config import Config

from recbole_ggcf.errors import DamagedFileError, InputError
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.models.catalogue import admit_model
from recbole_ggcf.output.files import write_atomically
from recbole_ggcf.serving.format import MODEL_FILE
from recbole_ggcf.training.checkpoints import BEST, LAST
from recbole_ggcf.training.configuration import RunConfig
from recbole_ggcf.training.folder import (
    LOCK,
    contents,
    occupied,
    read_json,
    without_places,
    write_json,
)
from recbole_ggcf.training.inputs import COPIES, use_copies

SETTINGS, RESULT, LOG = "settings.json", "result.json", "train.log"
_BEFORE_A_CHECKPOINT = {SETTINGS, LOG, LAST, MODEL_FILE, *COPIES.values()}


def stored_config(folder: Path, model: Any = None) -> Config:
    """`model` is for a run of the user's own class, which no file can make us import."""
    settings = read_json(path := folder / SETTINGS, dict)
    if not settings.keys() >= {"model", "dataset", "eval_args", "seed", "threads"}:
        raise DamagedFileError(f"{path} is damaged.")
    if model is not None:
        name = admit_model(model)
        if name.rpartition(":")[2] != str(settings["model"]).rpartition(":")[2]:
            raise InputError(f"The run in {folder} is of {settings['model']}, not of {name}.")
        settings["model"] = name
    try:
        config = RunConfig(settings)
    except InputError as error:
        raise InputError(f"{path} cannot be used: {error}") from None
    use_copies(config, folder)
    return config


def require_available(folder: Path, config: Config, copies: Mapping[str, bytes]) -> None:
    """It must be empty, or hold an interrupted run: the same one, or one with nothing to lose."""
    if not contents(folder):
        return
    if not _is_unfinished(folder):
        raise occupied(folder)
    inputs = {Path(x).resolve().parent for key in COPIES if (x := config[key])}
    is_expendable = _is_fruitless(folder) and (copies or folder.resolve() not in inputs)
    if not (is_expendable or _is_same(folder, config, copies)):
        raise occupied(folder, f" To continue its run, use --resume {folder}.")


def start(folder: Path, config: Config, copies: Mapping[str, bytes]) -> None:
    """The settings are written first: they mark all else in the folder as ours."""
    if _is_unfinished(folder) and _is_same(folder, config, copies):
        config["expected_data"] = stored_config(folder)["expected_data"]
    else:
        _clear_if_fruitless(folder)
        write_json(folder / SETTINGS, stored_settings(config))
        for name, content in copies.items():
            write_atomically(folder / name, content)
    use_copies(config, folder)


def remove_if_fruitless(folder: Path) -> None:
    """A run that was refused leaves nothing in the way of the corrected command."""
    with contextlib.suppress(OSError):
        if _clear_if_fruitless(folder):
            (folder / LOCK).unlink(missing_ok=True)
            folder.rmdir()


def _is_unfinished(folder: Path) -> bool:
    with contextlib.suppress(InputError, FileNotFoundError):
        return bool(stored_config(folder)) and not (folder / RESULT).exists()
    return False


def _is_same(folder: Path, config: Config, copies: Mapping[str, bytes]) -> bool:
    """Whether the folder has a checkpoint of a run with these settings and tables."""
    return (
        bool(contents(folder) & {BEST, LAST})
        and without_places(stored_config(folder)) == without_places(config)
        and all((folder / name).read_bytes() == content for name, content in copies.items())
    )


def _is_fruitless(folder: Path) -> bool:
    return all(x in _BEFORE_A_CHECKPOINT or x.startswith("events.out.") for x in contents(folder))


def _clear_if_fruitless(folder: Path) -> bool:
    if is_fruitless := _is_fruitless(folder):
        for name in contents(folder):
            (folder / name).unlink()
    return is_fruitless

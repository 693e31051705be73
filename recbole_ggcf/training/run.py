"""`train()` and `resume()`."""

import contextlib
import importlib.metadata
import os
import platform
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from recbole.config import Config

from recbole_ggcf import __version__
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.data.frames import FRAME_FILE, write_frame
from recbole_ggcf.errors import InputError, TrainingError
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.serving.format import MODEL_FILE
from recbole_ggcf.training.curve import plot_curve
from recbole_ggcf.training.folder import LOCK, is_unused, locked, new_folder, read_json, write_json
from recbole_ggcf.training.progress import fit_with_progress, logger, logging_to
from recbole_ggcf.training.saving import model_saver
from recbole_ggcf.training.settings import Files, RunConfig, configure, gather
from recbole_ggcf.training.trainer import BEST, LAST
from recbole_ggcf.training.training import Training, using_threads

SETTINGS, RESULT, LOG = "settings.json", "result.json", "train.log"


@dataclass(frozen=True, repr=False)
class Run:
    """A finished run: its folder, and the contents of its `result.json`."""

    directory: Path
    model: str
    dataset: str
    seed: int
    best_epoch: int
    epochs: int
    seconds: float
    valid: dict[str, float]
    test: dict[str, float]
    data: dict[str, Any]
    config: dict[str, Any]
    versions: dict[str, str]

    def __repr__(self) -> str:
        return f"Run({self.model} on {self.dataset} in {self.directory}, test={self.test})"


def train(
    dataset: str | os.PathLike[str] | pd.DataFrame | None = None,
    model: str | None = None,
    *,
    config_files: Files = (),
    output: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Run:
    """Train and test a model (GGCF) on a name (ml-100k), a file or a DataFrame.

    Everything is written into `output`, or else into a new folder under `saved/`.
    """
    frame = dataset if isinstance(dataset, pd.DataFrame) else None
    named = {"dataset": dataset if frame is None else FRAME_FILE, "model": model}
    settings |= {key: x for key, x in named.items() if x is not None}
    config = configure(gather(config_files, settings))
    if output is None:
        output = new_folder(Path(config["checkpoint_dir"]), config["model"], config["dataset"])
    folder = Path(output)
    _require_unused(folder)
    with locked(folder):
        _require_unused(folder)  # Another run may have come and gone meanwhile.
        try:
            if frame is not None:
                write_frame(frame, folder / FRAME_FILE, config)
                config["data_file"] = str((folder / FRAME_FILE).absolute())
            return _run(config, folder)
        except BaseException as error:
            if isinstance(error, InputError) or not (folder / SETTINGS).exists():
                _remove_if_fruitless(folder)
            raise


def resume(directory: str | os.PathLike[str]) -> Run:
    """Finish an interrupted run as if nothing had happened. A finished one is left as it is."""
    folder = Path(directory)
    if (folder / RESULT).exists():
        return Run(folder, **read_json(folder / RESULT))
    if not (folder / SETTINGS).exists():
        raise InputError(f"There is no run to resume in {folder}: it has no {SETTINGS}.")
    with locked(folder):
        config = RunConfig(read_json(folder / SETTINGS))
        if (folder / FRAME_FILE).exists():
            config["data_file"] = str((folder / FRAME_FILE).absolute())
        return _run(config, folder)


def _run(config: Config, folder: Path) -> Run:
    started = time.monotonic()
    config["checkpoint_dir"] = str(folder.absolute())
    config["threads"] = config["threads"] or torch.get_num_threads()
    with logging_to(folder / LOG, config["show_progress"]), using_threads(config["threads"]):
        training = Training(config, InteractionDataset(config))
        write_json(folder / SETTINGS, stored_settings(config))
        try:
            test = _fit_and_test(training, folder)
            return _finish(training, test, folder, time.monotonic() - started)
        except (KeyboardInterrupt, OSError, TrainingError) as error:
            if (folder / BEST).exists():
                logger.warning("The best model so far is in %s.", folder)
            if not isinstance(error, TrainingError):
                logger.warning("To continue: recbole-ggcf train --resume %s", folder)
            logger.debug("Stopped: %r", error)
            raise


def _fit_and_test(training: Training, folder: Path) -> dict[str, float]:
    if isinstance(training.model, GGCF):
        training.trainer.on_best = model_saver(training, folder / MODEL_FILE)
    fit_with_progress(training, training.config["model"])
    test = training.test()
    if training.config["final_fit"]:
        with tempfile.TemporaryDirectory() as scratch:
            final = training.on_all_data(scratch)
            fit_with_progress(final, "Final fit")
        model_saver(final, folder / MODEL_FILE)()
    return test


def _finish(training: Training, test: dict[str, float], folder: Path, seconds: float) -> Run:
    config, trainer = training.config, training.trainer
    plot_curve(folder / "curve.png", f"{config['model']} on {config['dataset']}", trainer)
    run = Run(
        directory=folder,
        model=config["model"],
        dataset=config["dataset"],
        seed=config["seed"],
        best_epoch=trainer.best_epoch,
        epochs=len(trainer.history),
        seconds=round(seconds + trainer.earlier_seconds, 2),
        valid=training.valid,
        test=test,
        data=training.dataset.facts(),
        config=stored_settings(config),
        versions=_versions(),
    )
    logger.debug("Best epoch %d; test: %s", run.best_epoch, test)
    write_json(folder / RESULT, {k: x for k, x in asdict(run).items() if k != "directory"})
    (folder / LAST).unlink(missing_ok=True)
    return run


def _require_unused(folder: Path) -> None:
    if not is_unused(folder):
        hint = (
            f" To continue its run, use --resume {folder}." if (folder / SETTINGS).exists() else ""
        )
        raise InputError(f"{folder} is not an empty folder, and we overwrite nothing.{hint}")


def _remove_if_fruitless(folder: Path) -> None:
    """A run that was refused leaves nothing in the way of the corrected command."""
    if not (folder / BEST).exists():
        with contextlib.suppress(OSError):
            for name in SETTINGS, LOG, FRAME_FILE, LOCK:
                (folder / name).unlink(missing_ok=True)
            folder.rmdir()


def _versions() -> dict[str, str]:
    libraries = "recbole", "torch", "numpy", "scipy", "pandas", "numba"
    ours = {"recbole_ggcf": __version__, "python": platform.python_version()}
    return ours | {name: importlib.metadata.version(name) for name in libraries}

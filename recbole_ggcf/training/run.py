"""`train()` and `resume()`."""

import importlib.metadata
import os
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from recbole.config import Config

from recbole_ggcf import __version__
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.errors import DamagedFileError, InputError, TrainingError
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.serving.format import MODEL_FILE, SavedModel
from recbole_ggcf.training import run_folder
from recbole_ggcf.training.curve import plot_curve
from recbole_ggcf.training.folder import locked, new_folder, read_json, write_json
from recbole_ggcf.training.inputs import as_files, take_tables
from recbole_ggcf.training.process import borrowed_process
from recbole_ggcf.training.progress import fit_with_progress, logger, logging_to
from recbole_ggcf.training.run_folder import LOG, RESULT, SETTINGS
from recbole_ggcf.training.saving import model_saver
from recbole_ggcf.training.settings import Files, configure, gather
from recbole_ggcf.training.trainer import BEST, LAST
from recbole_ggcf.training.training import Training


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
    dataset: Any = None,
    model: str | None = None,
    *,
    config_files: Files = (),
    output: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Run:
    """Train and test a model (GGCF) on a name (ml-100k), a file, a table or a sparse matrix.

    Everything is written into `output`, or else into a new folder under `saved/`.
    """
    settings |= {key: x for key, x in (("dataset", dataset), ("model", model)) if x is not None}
    tables = take_tables(settings)
    config = configure(gather(config_files, settings))
    config["threads"] = config["threads"] or torch.get_num_threads()
    copies = as_files(tables, config)
    if output is None:
        output = new_folder(Path(config["checkpoint_dir"]), config["model"], config["dataset"])
    run_folder.require_available(folder := Path(output), config, copies)
    with locked(folder):
        run_folder.require_available(folder, config, copies)  # Another may have come and gone.
        try:
            run_folder.start(folder, config, copies)
            return _run(config, folder)
        except (InputError, MemoryError):
            run_folder.remove_if_fruitless(folder)
            raise


def resume(directory: str | os.PathLike[str]) -> Run:
    """Finish an interrupted run as if nothing had happened.

    A finished one is left as it is, except that a lost or damaged model is written again.
    """
    folder = Path(directory)
    if (folder / RESULT).exists():
        run = read_json(folder / RESULT, Run, directory=folder)
        if run.model in ("GGCF", "GGCFPlus") and not _is_whole(folder / MODEL_FILE):
            with locked(folder), _working(run_folder.stored_config(folder), folder) as training:
                training.trainer.load_best()
                _save_model(training, run.best_epoch, folder)
        return run
    if not (folder / SETTINGS).exists():
        raise InputError(f"There is no run to resume in {folder}: it has no {SETTINGS}.")
    with locked(folder):
        return _run(run_folder.stored_config(folder), folder)


@contextmanager
def _working(config: Config, folder: Path) -> Iterator[Training]:
    config["checkpoint_dir"] = str(folder.absolute())
    with logging_to(folder / LOG, config["show_progress"]), borrowed_process(config["threads"]):
        try:
            dataset = InteractionDataset(config)
            write_json(folder / SETTINGS, stored_settings(config))  # With the data's fingerprint.
            yield Training(config, dataset)
        except (KeyboardInterrupt, OSError, TrainingError) as error:
            if (folder / BEST).exists():
                logger.warning("The best model so far is in %s.", folder)
            if not isinstance(error, TrainingError):
                logger.warning("To continue: recbole-ggcf train --resume %s", folder)
            logger.debug("Stopped: %r", error)
            raise


def _run(config: Config, folder: Path) -> Run:
    started = time.monotonic()
    with _working(config, folder) as training:
        trainer, is_served = training.trainer, isinstance(training.model, GGCF)
        if is_served:
            trainer.on_best = model_saver(training, folder / MODEL_FILE)
        fit_with_progress(training, config["model"])
        test = training.test()
        logger.debug("Best epoch %d; test: %s", trainer.best_epoch, test)
        if is_served:
            _save_model(training, trainer.best_epoch, folder)
        plot_curve(folder / "curve.png", f"{config['model']} on {config['dataset']}", trainer)
        run = Run(
            directory=folder,
            model=config["model"],
            dataset=config["dataset"],
            seed=config["seed"],
            best_epoch=trainer.best_epoch,
            epochs=len(trainer.history),
            seconds=round(time.monotonic() - started + trainer.earlier_seconds, 2),
            valid=training.valid,
            test=test,
            data=training.dataset.facts(),
            config=stored_settings(config),
            versions=_versions(),
        )
        write_json(folder / RESULT, {k: x for k, x in asdict(run).items() if k != "directory"})
        (folder / LAST).unlink(missing_ok=True)
    return run


def _save_model(training: Training, best_epoch: int, folder: Path) -> None:
    if training.config["final_fit"] and len(training.train_data.dataset) < len(training.dataset):
        training = training.on_all_data(best_epoch)
        fit_with_progress(training, "Final fit")
    model_saver(training, folder / MODEL_FILE)()


def _is_whole(model_file: Path) -> bool:
    try:
        SavedModel.read(model_file)
    except (DamagedFileError, FileNotFoundError):
        return False
    return True


def _versions() -> dict[str, str]:
    libraries = "recbole", "torch", "numpy", "scipy", "pandas", "numba"
    ours = {"recbole_ggcf": __version__, "python": platform.python_version()}
    return ours | {name: importlib.metadata.version(name) for name in libraries}

"""`train()` and `resume()`."""

import importlib.metadata
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import torch
from recbole.config import Config

from recbole_ggcf import __version__
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.errors import DamagedFileError, InputError, TrainingError
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.models.catalogue import model_option
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.serving.format import MODEL_FILE, SavedModel
from recbole_ggcf.training import run_folder
from recbole_ggcf.training.checkpoints import LAST, FolderCheckpoints
from recbole_ggcf.training.configuration import Files, configure, gather
from recbole_ggcf.training.curve import plot_curve
from recbole_ggcf.training.distributed.team import help_the_first_host, team
from recbole_ggcf.training.finishing import finish
from recbole_ggcf.training.fit import Fit
from recbole_ggcf.training.folder import locked, new_folder, read_json, write_json
from recbole_ggcf.training.geometry import plot_geometry
from recbole_ggcf.training.inputs import as_files, copies_in_scratch, set_tables_aside
from recbole_ggcf.training.item_file import ItemFile
from recbole_ggcf.training.process import borrowed_process
from recbole_ggcf.training.progress import logger, logging_to, with_progress, with_tensorboard
from recbole_ggcf.training.run_folder import LOG, RESULT, SETTINGS
from recbole_ggcf.training.saving import Saver, vectors_of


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
    is_served: bool = False  # Whether the model has vectors, and so a `model.safetensors`.
    test_errors: dict[str, float] = field(default_factory=dict)  # Standard errors, for a sample.
    baselines: dict[str, dict[str, float]] = field(default_factory=dict)  # Popular lists' tests.
    geometry: dict[str, float] = field(default_factory=dict)  # GGCF's learned β, β′ and λ.

    def __repr__(self) -> str:
        return f"Run({self.model} on {self.dataset} in {self.directory}, test={self.test})"


def train(
    dataset: Any = None,
    model: str | type | None = None,
    *,
    config_files: Files = (),
    output: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Run:
    """Train and test a model (GGCF) on a name (ml-100k), a file, a table or a sparse matrix.

    Everything is written into `output`, or else into a new folder under `saved/`. With a
    `group_offset`, this host only helps the first one, and returns None.
    """
    tables, settings = set_tables_aside(dataset, settings)
    config = configure(gather(config_files, model=model, **settings))
    config["threads"] = config["threads"] or max(torch.get_num_threads() // config["nproc"], 1)
    copies = as_files(tables, config)
    if config["group_offset"]:
        with copies_in_scratch(config, copies):
            return help_the_first_host(config)  # type: ignore
    if output is None:
        output = new_folder(Path(config["checkpoint_dir"]), config["model"], config["dataset"])
    run_folder.require_available(folder := Path(output), config, copies)
    with locked(folder):
        run_folder.require_available(folder, config, copies)  # Another may have come and gone.
        try:
            run_folder.start(folder, config, copies)
            return _run(config, folder)
        except InputError, MemoryError:
            run_folder.remove_if_fruitless(folder)
            raise


def resume(directory: str | os.PathLike[str], model: str | type | None = None) -> Run:
    """Finish an interrupted run as if nothing had happened. One of your own `model` needs it again.

    A finished run is left as it is, except that a lost or damaged model is written again.
    """
    folder = Path(directory)
    if (folder / RESULT).exists():
        run = read_json(folder / RESULT, Run, directory=folder)
        if run.is_served and not _is_whole(folder / MODEL_FILE):
            with locked(folder), _working(run_folder.stored_config(folder, model), folder) as fit:
                fit.checkpoints.load_best(fit.trainer)
                fit.best_epoch, fit.valid = run.best_epoch, run.valid
                finish(fit, _item_file(fit), folder)
        return run
    if not (folder / SETTINGS).exists():
        raise InputError(f"There is no run to resume in {folder}: it has no {SETTINGS}.")
    with locked(folder):
        return _run(run_folder.stored_config(folder, model), folder)


@contextmanager
def _working(config: Config, folder: Path) -> Iterator[Fit]:
    config["checkpoint_dir"], checkpoints = str(folder.absolute()), FolderCheckpoints(folder)
    with logging_to(folder / LOG, config["show_progress"]), borrowed_process(config["threads"]):
        try:
            dataset = InteractionDataset(config)
            settings = stored_settings(config) | {"expected_data": dataset.digest}
            write_json(folder / SETTINGS, settings)
            with team(config):
                fit = Fit(config, dataset, checkpoints)
                del dataset  # The fit has its own copy.
                yield fit
        except (KeyboardInterrupt, OSError, TrainingError) as error:
            if checkpoints.best.exists():
                logger.warning("The best model so far is in %s.", folder)
            if not isinstance(error, TrainingError):
                again = model_option(config.model_class)
                logger.warning("To continue: recbole-ggcf train --resume %s%s", folder, again)
            logger.debug("Stopped: %r", error)
            raise


def _run(config: Config, folder: Path) -> Run:
    with _working(config, folder) as fit:
        checkpoints, title = fit.checkpoints, f"{config['model']} on {config['dataset']}"
        if vectors_of(fit.model):
            checkpoints.before_best = partial(Saver(fit).save, folder / MODEL_FILE)
        elif config["final_fit"] is True or config["item_file"]:
            key = "item_file" if config["item_file"] else "final_fit"
            raise InputError(f"{key} is for a model to serve, and that takes one with vectors.")
        item_file = _item_file(fit)
        list(with_tensorboard(with_progress(fit, config["model"]), fit, folder))
        checkpoints.before_best, epochs = lambda: None, len(fit.trainer.history)
        plot_curve(folder / "curve.png", title, fit.trainer)
        findings = _geometry(fit, folder, title) | finish(fit, item_file, folder)
        run = Run(
            directory=folder,
            model=config["model"],
            dataset=config["dataset"],
            seed=config["seed"],
            best_epoch=fit.best_epoch,
            epochs=epochs,
            seconds=round(checkpoints.seconds, 2),
            valid=fit.valid,
            versions=_versions(),
            **findings,
        )
        write_json(folder / RESULT, {k: x for k, x in asdict(run).items() if k != "directory"})
        (folder / LAST).unlink(missing_ok=True)
    return run


def _item_file(fit: Fit) -> ItemFile | None:
    return ItemFile(fit.dataset) if fit.config["item_file"] else None


def _geometry(fit: Fit, folder: Path, title: str) -> dict[str, Any]:
    """Of the best epoch."""
    if not isinstance(model := fit.model, GGCF):
        return {}
    if model.variant.hyperbolic:
        train = fit.train_data.dataset
        plot_geometry(folder / "geometry.png", title, model, train.counts(train.iid_field))
    return {"geometry": model.scalars()}


def _is_whole(model_file: Path) -> bool:
    try:
        SavedModel.read(model_file)
    except DamagedFileError, FileNotFoundError:
        return False
    return True


def _versions() -> dict[str, str]:
    libraries = "recbole", "torch", "numpy", "scipy", "pandas", "numba"
    ours = {"recbole_ggcf": __version__, "python": platform.python_version()}
    return ours | {name: importlib.metadata.version(name) for name in libraries}

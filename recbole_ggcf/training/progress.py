"""What a run tells while it works: a log file, notes, a progress bar and TensorBoard's events."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from recbole_ggcf.integration.trainer import Epoch
from recbole_ggcf.output.notes import logger, notes_to
from recbole_ggcf.settings.defaults import model_defaults
from recbole_ggcf.training.fit import Fit


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk, let the next checkpoint report it, once and clearly."""


@contextlib.contextmanager
def logging_to(path: Path, console: bool) -> Iterator[None]:
    file, notes = _LogFile(path, "a", "utf-8", errors="backslashreplace"), logging.StreamHandler()
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    notes.setLevel(logging.INFO if console else logging.WARNING)
    try:
        with notes_to(file, notes):
            yield
    finally:
        with contextlib.suppress(OSError):
            file.close()


def progress_bar(total: int, title: str, unit: str, show: bool, done: int = 0) -> tqdm:
    interval = 0.1 if sys.stderr.isatty() else 10  # Do not flood a redirected stream.
    return tqdm(
        total=total, initial=done, desc=title, unit=unit, disable=not show, mininterval=interval
    )


def with_progress(fit: Fit, title: str) -> Iterator[Epoch]:
    trainer = fit.trainer
    with progress_bar(trainer.epochs, title, "epoch", fit.config["show_progress"]) as bar:
        for epoch in fit.epochs():
            metrics = "".join(f", {name} {value}" for name, value in epoch["valid"].items())
            logger.debug("Epoch %d: loss %.5f%s", epoch["epoch"], epoch["loss"], metrics)
            status = f"loss {epoch['loss']:.4f}"
            if trainer.best_epoch and fit.valid_data and fit.valid:
                best = f"{trainer.best_valid_score:.4f} at epoch {trainer.best_epoch}"
                status += f", best {trainer.valid_metric} {best}"
            bar.set_postfix_str(status, refresh=False)
            bar.update(epoch["epoch"] - bar.n)
            yield epoch


def with_tensorboard(epochs: Iterator[Epoch], fit: Fit, folder: Path) -> Iterator[Epoch]:
    """The events of RecBole's own trainer, under its names and with its steps."""
    with SummaryWriter(str(folder)) as events:
        for epoch in epochs:
            step = epoch["epoch"] - 1
            events.add_scalar("Loss/Train", epoch["loss"] * len(fit.train_data), step)
            if epoch["valid"]:
                events.add_scalar("Vaild_score", epoch["valid"][fit.trainer.valid_metric], step)
            yield epoch
        settings = {key: fit.config[key] for key in ("model", *model_defaults(type(fit.model)))}
        settings = {key: x if np.isscalar(x) else str(x) for key, x in settings.items()}
        best = {"hparam/best_valid_result": fit.trainer.best_valid_score}
        events.add_hparams(settings, best, run_name=".")

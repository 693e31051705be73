"""What a run tells while it works: a log file, notes on standard error, and a progress bar."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from recbole_ggcf.training.training import Training

logger = logging.getLogger("recbole_ggcf")


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk, let the next checkpoint report it, once and clearly."""


@contextlib.contextmanager
def logging_to(path: Path, console: bool) -> Iterator[None]:
    file, notes = (
        _LogFile(path, encoding="utf-8", errors="backslashreplace"),
        logging.StreamHandler(),
    )
    file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    notes.setLevel(logging.INFO if console else logging.WARNING)
    before = logger.level, logger.propagate, logger.handlers
    logger.setLevel(logging.DEBUG)
    logger.propagate, logger.handlers = False, [file, notes]
    try:
        yield
    finally:
        level, logger.propagate, logger.handlers = before
        logger.setLevel(level)
        with contextlib.suppress(OSError):
            file.close()


def progress_bar(total: int, title: str, unit: str, show: bool, done: int = 0) -> tqdm:
    interval = 0.1 if sys.stderr.isatty() else 10  # Do not flood a redirected stream.
    return tqdm(
        total=total, initial=done, desc=title, unit=unit, disable=not show, mininterval=interval
    )


def fit_with_progress(training: Training, title: str) -> None:
    trainer = training.trainer
    with progress_bar(trainer.epochs, title, "epoch", training.config["show_progress"]) as bar:
        for epoch in training.epochs():
            metrics = "".join(f", {name} {value}" for name, value in epoch["valid"].items())
            logger.debug("Epoch %d: loss %.5f%s", epoch["epoch"], epoch["loss"], metrics)
            status = f"loss {epoch['loss']:.4f}"
            if trainer.best_epoch and trainer.eval_step:
                best = f"{trainer.best_valid_score:.4f} at epoch {trainer.best_epoch}"
                status += f", best {trainer.valid_metric} {best}"
            bar.set_postfix_str(status, refresh=False)
            bar.update(epoch["epoch"] - bar.n)

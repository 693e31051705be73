"""Where a training keeps its best weights: in memory, or in a folder from which it can resume."""

import copy
import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from recbole_ggcf.errors import DamagedFileError
from recbole_ggcf.integration.state import (
    load_model_state,
    model_state,
    read_checkpoint,
    write_checkpoint,
    write_state,
)
from recbole_ggcf.integration.trainer import FastTrainer

logger = logging.getLogger(__name__)

BEST, LAST = "best.pth", "last.pth"
_SECONDS_AT_RISK = 30  # Between validations, a checkpoint is written only this often.
_PROGRESS = "history", "best_epoch", "cur_step", "best_valid_score"


class Checkpoints:
    """For a training that is never resumed. It writes nothing."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self.before_best: Callable[[], None] = lambda: None  # Runs before a best epoch is written.

    @property
    def seconds(self) -> float:
        """Of the whole training, before any interruption too."""
        return time.monotonic() - self._started

    def restore(self, trainer: FastTrainer) -> None:
        """Before the first epoch."""

    def keep(self, trainer: FastTrainer) -> None:
        """After each epoch."""
        if trainer.best_epoch == len(trainer.history) and trainer.history[-1]["valid"]:
            self._best = copy.deepcopy(model_state(trainer.model))

    def load_best(self, trainer: FastTrainer) -> None:
        load_model_state(trainer.model, self._best)

    def amend_best(self, **entries: Any) -> None:
        """With what was settled after the epochs."""


class FolderCheckpoints(Checkpoints):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.best, self.last = folder / BEST, folder / LAST
        self._written = time.monotonic()

    def restore(self, trainer: FastTrainer) -> None:
        """From the later checkpoint, as long as the best one so far is there."""
        try:
            states = [read_checkpoint(self.best)] if self.best.exists() else []
        except DamagedFileError as error:
            raise DamagedFileError(f"{error} Delete it, and the run starts again.") from None
        try:
            states += [read_checkpoint(self.last)] if self.last.exists() else []
        except DamagedFileError as error:
            logger.warning("%s Going on without it.", error)
        if not (states := [x for x in states if self.best.exists() or not x["best_epoch"]]):
            self.last.unlink(missing_ok=True)
            return
        state = max(states, key=lambda state: state["epoch"])
        load_model_state(trainer.model, state)
        trainer.optimizer.load_state_dict(state["optimizer"])
        for name in _PROGRESS:
            setattr(trainer, name, state[name])
        self._started -= state["seconds"]

    def keep(self, trainer: FastTrainer) -> None:
        is_due = time.monotonic() - self._written > _SECONDS_AT_RISK
        if not (is_due or trainer.history[-1]["valid"] or trainer.is_finished):
            return
        is_best = trainer.best_epoch == len(trainer.history)
        if is_best and (trainer.history[-1]["valid"] or not trainer.is_finished):
            self.before_best()  # Otherwise the run is about to save the same model.
        more = {"history": trainer.history, "best_epoch": trainer.best_epoch}
        path = self.best if is_best else self.last
        write_checkpoint(trainer, path, len(trainer.history) - 1, **more, seconds=self.seconds)
        self._written = time.monotonic()

    def load_best(self, trainer: FastTrainer) -> None:
        load_model_state(trainer.model, read_checkpoint(self.best))

    def amend_best(self, **entries: Any) -> None:
        write_state(read_checkpoint(self.best) | entries, self.best)

"""The trainer of our own runs: it keeps a history, and can continue after any epoch."""

import copy
import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from recbole.config import Config
from recbole.utils import init_seed
from torch import nn

from recbole_ggcf.errors import DamagedFileError
from recbole_ggcf.integration.checkpoints import (
    load_model_state,
    model_state,
    read_checkpoint,
    write_checkpoint,
)
from recbole_ggcf.integration.trainer import FastTrainer

logger = logging.getLogger(__name__)

BEST, LAST = "best.pth", "last.pth"


class Epoch(TypedDict):
    epoch: int  # From 1.
    loss: float  # The mean over the steps.
    valid: dict[str, float]  # Empty if this epoch was not validated.


class _NoTensorboard:
    """The history and its plot take its place."""

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *args, **kwargs: None


class RunTrainer(FastTrainer):
    tensorboard = _NoTensorboard()
    epochs: int
    eval_step: int

    def __init__(self, config: Config, model: nn.Module) -> None:
        super().__init__(config, model)
        self.folder = Path(self.checkpoint_dir)
        self.saved_model_file = str(self.folder / BEST)
        self.history: list[Epoch] = []
        self.best_epoch = 0
        self.on_best: Callable[[], None] = lambda: None
        self.earlier_seconds = 0.0  # Before the run was interrupted.
        self._started = time.monotonic()

    def run(self, train_data: Any, valid_data: Any) -> Iterator[Epoch]:
        """Train epoch by epoch with RecBole's `fit`, from where the folder's checkpoints end."""
        self._restore()
        self.eval_collector.data_collect(train_data)
        last, self.eval_step = self.epochs, min(self.eval_step, self.epochs)
        while (epoch := len(self.history)) < last and self.cur_step <= self.stopping_step:
            # A seed for each epoch, so that a resumed run draws what an unbroken one would.
            seed = int(np.random.SeedSequence([self.config["seed"], epoch]).generate_state(1)[0])
            init_seed(seed, self.config["reproducibility"])
            train_data.generator.manual_seed(seed)
            self.history.append(Epoch(epoch=epoch + 1, loss=0.0, valid={}))
            self.start_epoch, self.epochs = epoch, epoch + 1
            self.fit(train_data, valid_data, verbose=False)
            if self.best_epoch != epoch + 1:
                self._write(LAST, epoch)
            yield self.history[-1]

    def _train_epoch(self, train_data: Any, *args: Any, **kwargs: Any) -> Any:
        loss = super()._train_epoch(train_data, *args, **kwargs)
        self.history[-1]["loss"] = float(np.sum(loss)) / len(train_data)
        return loss

    def _valid_epoch(self, valid_data: Any, show_progress: bool = False) -> tuple[float, Any]:
        score, self.history[-1]["valid"] = super()._valid_epoch(valid_data, show_progress)
        return score, self.history[-1]["valid"]

    def _save_checkpoint(self, epoch: int, verbose: bool = True, **kwargs: Any) -> None:
        self.best_epoch = epoch + 1
        self.on_best()  # First: if we die in between, resuming repeats this epoch.
        self._write(BEST, epoch)

    def _write(self, name: str, epoch: int) -> None:
        seconds = self.earlier_seconds + time.monotonic() - self._started
        more = {"history": self.history, "best_epoch": self.best_epoch, "seconds": seconds}
        write_checkpoint(self, self.folder / name, epoch, **more)

    def _restore(self) -> None:
        """From the later checkpoint, as long as the best one so far is there."""
        best, last, states = self.folder / BEST, self.folder / LAST, []
        try:
            states += [read_checkpoint(best)] if best.exists() else []
        except DamagedFileError as error:
            raise DamagedFileError(f"{error} Delete it, and the run starts again.") from None
        try:
            states += [read_checkpoint(last)] if last.exists() else []
        except DamagedFileError as error:
            logger.warning("%s Going on without it.", error)
        if not (states := [x for x in states if best.exists() or not x["best_epoch"]]):
            last.unlink(missing_ok=True)
            return
        state = max(states, key=lambda state: state["epoch"])
        load_model_state(self.model, state)
        self.optimizer.load_state_dict(state["optimizer"])
        self.cur_step, self.best_valid_score = state["cur_step"], state["best_valid_score"]
        self.history, self.best_epoch = state["history"], state["best_epoch"]
        self.earlier_seconds = state["seconds"]


class MemoryTrainer(RunTrainer):
    """For trainings that are never resumed: it writes nothing, and remembers the best weights."""

    def load_best(self, model_file: str | None = None) -> None:
        load_model_state(self.model, self._best)

    def _restore(self) -> None:
        pass

    def _write(self, name: str, epoch: int) -> None:
        if name == BEST:
            self._best = copy.deepcopy(model_state(self.model))

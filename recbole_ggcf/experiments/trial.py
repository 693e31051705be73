"""One training inside a Ray worker. It gets its data from Ray, and sends back only numbers."""

import json
import tempfile
import time
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
import torch._dynamo  # Any optimizer imports it, and a worker's first trial should not be charged.
from ray import tune
from recbole.utils import ModelType

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.training.process import borrowed_process
from recbole_ggcf.training.settings import RunConfig
from recbole_ggcf.training.trainer import MemoryTrainer
from recbole_ggcf.training.training import Training

POPULAR_SHARE = 0.2


@dataclass(frozen=True)
class Trial:
    name: str
    settings: dict[str, Any]
    tested: bool = False


@dataclass
class Outcome:
    status: str  # running, finished, pruned, failed, or died if the worker did.
    error: str = ""
    valid_score: float | None = None
    best_epoch: int = 0
    epochs: int = 0
    seconds: float = 0.0
    parameters: int = 0
    valid: dict[str, float] = field(default_factory=dict)
    test: dict[str, float] = field(default_factory=dict)
    popular: dict[str, float] = field(default_factory=dict)
    tail: dict[str, float] = field(default_factory=dict)
    split: dict[str, Any] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        """The status that users see, for whom a trial that died has failed."""
        return "failed" if self.error else self.status


class Worker(tune.Trainable):
    """A step is `epochs_a_step` epochs, after which Tune may prune the trial."""

    def setup(  # type: ignore[override]
        self,
        config: dict[str, int],
        trials: list[Trial],
        dataset: InteractionDataset,
        epochs_a_step: int | None,
    ) -> None:
        self._start = lambda number: _steps(trials[number], dataset, epochs_a_step)
        self._steps = self._start(config["number"])

    def reset_config(self, new_config: dict[str, int]) -> bool:
        """Take the next trial in the same process, which saves importing torch again."""
        self.cleanup()
        self._steps = self._start(new_config["number"])
        return True

    def step(self) -> dict[str, Any]:
        try:
            outcome, merit = next(self._steps)
        except Exception as error:
            outcome, merit = Outcome("failed", f"{type(error).__name__}: {error}"), -np.inf
        done = outcome.status != "running"
        return {"outcome": json.dumps(asdict(outcome)), "merit": merit, "done": done}

    def cleanup(self) -> None:
        self._steps.close()


def _steps(
    trial: Trial, dataset: InteractionDataset, epochs_a_step: int | None
) -> Generator[tuple[Outcome, float]]:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, borrowed_process(trial.settings["threads"]):
        config = RunConfig(trial.settings | {"checkpoint_dir": scratch} | _own_gpu(trial))
        training = Training(config, dataset, MemoryTrainer)
        trainer = training.trainer

        def report(status: str) -> tuple[Outcome, float]:
            outcome = Outcome(status, epochs=len(trainer.history), best_epoch=trainer.best_epoch)
            outcome.seconds = round(time.monotonic() - started, 2)
            outcome.parameters = _count_parameters(training.model)
            if trainer.best_epoch and training.valid:
                outcome.valid, outcome.valid_score = training.valid, trainer.best_valid_score
            return outcome, trainer.best_valid_score * (1 if trainer.valid_metric_bigger else -1)

        for epoch in training.epochs():
            if epochs_a_step and epoch["epoch"] % epochs_a_step == 0 and trainer.best_epoch:
                yield report("running")
        outcome, merit = report("finished")
        if trial.tested:
            popular = _popular_items(training)
            outcome.test, outcome.split = training.test(), training.dataset.split_facts
            outcome.popular, outcome.tail = training.test(popular), training.test(~popular)
    yield outcome, merit


def _own_gpu(trial: Trial) -> dict[str, int]:
    """Ray shows a trial only the GPU that it has given it, as number 0."""
    return {"gpu_id": 0} if trial.settings["gpu_id"] != "" else {}


def _popular_items(training: Training) -> np.ndarray:
    data = training.train_data.dataset
    places = np.argsort(-data.counts(data.iid_field), kind="stable").argsort()
    return places < POPULAR_SHARE * (data.item_num - 1)


def _count_parameters(model: Any) -> int:
    if model.type == ModelType.TRADITIONAL:  # What these fit is not a torch parameter.
        fitted = (x for name, x in model.other_parameter().items() if "interaction" not in name)
        return max((x.numel() if torch.is_tensor(x) else np.size(x) for x in fitted), default=0)
    return sum(weight.numel() for weight in model.parameters() if weight.requires_grad)

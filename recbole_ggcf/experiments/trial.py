"""One training inside a Ray worker. It gets its data from Ray, and sends back only numbers."""

import json
import tempfile
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
import torch._dynamo  # Any optimizer imports it, and a worker's first trial should not be charged.
from ray import tune
from recbole.config import Config
from recbole.utils import ModelType

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.models.catalogue import admit_model
from recbole_ggcf.training.configuration import RunConfig
from recbole_ggcf.training.fit import Fit
from recbole_ggcf.training.process import borrowed_process


@dataclass(frozen=True)
class Trial:
    name: str
    settings: dict[str, Any]
    model: type  # A worker may have no other way to the user's own class.
    tested: bool = False

    @classmethod
    def of(cls, name: str, config: Config, tested: bool = False, **changes: Any) -> Trial:
        # Ray shows a trial only the GPU that it has given it, as number 0.
        gpu = {"gpu_id": 0} if config["gpu_id"] != "" else {}
        return cls(name, stored_settings(config) | gpu | changes, config.model_class, tested)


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
    with tempfile.TemporaryDirectory() as scratch, borrowed_process(trial.settings["threads"]):
        config = RunConfig(
            trial.settings | {"model": admit_model(trial.model), "checkpoint_dir": scratch}
        )
        fit = Fit(config, dataset)
        trainer = fit.trainer

        def report(status: str) -> tuple[Outcome, float]:
            outcome = Outcome(status, epochs=len(trainer.history), best_epoch=trainer.best_epoch)
            outcome.seconds = round(fit.checkpoints.seconds, 2)
            outcome.parameters = _count_parameters(fit.model)
            if not fit.valid:
                return outcome, -np.inf
            outcome.valid, outcome.valid_score = (
                fit.valid,
                (score := fit.valid[trainer.valid_metric]),
            )
            return outcome, score if trainer.valid_metric_bigger else -score

        for epoch in fit.epochs():
            if epochs_a_step and epoch["epoch"] % epochs_a_step == 0 and trainer.best_epoch:
                yield report("running")
        fit.settle_ranking()
        outcome, merit = report("finished")
        if trial.tested:
            if fit.go_on_to_the_test():
                list(fit.epochs())
            popular = fit.popular_items()
            outcome.test, outcome.split = fit.test(), fit.dataset.split_facts
            outcome.popular, outcome.tail = fit.test(popular), fit.test(~popular)
    yield outcome, merit


def _count_parameters(model: Any) -> int:
    if model.type == ModelType.TRADITIONAL:  # What these fit is not a torch parameter.
        fitted = (x for name, x in model.other_parameter().items() if "interaction" not in name)
        return max((x.numel() if torch.is_tensor(x) else np.size(x) for x in fitted), default=0)
    return sum(weight.numel() for weight in model.parameters() if weight.requires_grad)

"""Running trials on Ray Tune, with each outcome kept on disk as soon as it is known."""

import contextlib
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from tqdm import tqdm

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.errors import InputError
from recbole_ggcf.experiments.cluster import connected
from recbole_ggcf.experiments.trial import Outcome, Trial, Worker
from recbole_ggcf.settings.defaults import is_shipped
from recbole_ggcf.training.folder import read_json, write_json
from recbole_ggcf.training.progress import logger, progress_bar


class TrialRunner(contextlib.ExitStack):
    """Starts Ray only when a trial is missing, and stops it on leaving the `with` block."""

    def __init__(self, folder: Path, dataset: InteractionDataset, address: str | None) -> None:
        super().__init__()
        self.folder, self.dataset, self.address = folder, dataset, address
        self._scratch = ""

    def run(self, trials: Sequence[Trial], prune_after: int = 0) -> list[Outcome]:
        """Trials with an outcome are not run again, unless their worker died."""
        missing = [t for t in trials if (known := self._read(t)) is None or known.status == "died"]
        if missing:
            self._scratch = self._scratch or self.enter_context(connected(self.address))
            show = self.dataset.config["show_progress"]
            with progress_bar(
                len(trials), "Trials", "trial", show, len(trials) - len(missing)
            ) as bar:
                self._tune(missing, prune_after, _Recorder(missing, self._write, bar))
        return [self._read(trial) or Outcome("died", "Ray did not run it.") for trial in trials]

    def _tune(self, trials: list[Trial], prune_after: int, recorder: tune.Callback) -> None:
        threads = max(trial.settings["threads"] for trial in trials)
        if threads > (cores := max(node["Resources"].get("CPU", 0) for node in ray.nodes())):
            if not self.address:
                raise InputError(f"threads is {threads}, but this machine has {cores:.0f} cores.")
            logger.warning("Waiting for the cluster to get a node with %d cores.", threads)
        has_gpu = self.dataset.config["use_gpu"] and "GPU" in ray.cluster_resources()
        for model in {trial.model for trial in trials if not is_shipped(trial.model)}:
            _send_with_its_code(model)
        worker = tune.with_parameters(
            Worker, trials=trials, dataset=self.dataset, epochs_a_step=prune_after
        )
        pruning = ASHAScheduler(metric="merit", mode="max", max_t=2**20, reduction_factor=2)
        tune.run(
            worker,
            config={"number": tune.grid_search(list(range(len(trials))))},
            resources_per_trial={"cpu": threads, "gpu": int(has_gpu)},
            scheduler=pruning if prune_after else None,
            callbacks=[recorder],
            storage_path=self._scratch,
            reuse_actors=True,
            raise_on_failed_trial=False,
            verbose=0,
        )

    def _path(self, trial: Trial) -> Path:
        return self.folder / "outcomes" / f"{trial.name}.json"

    def _read(self, trial: Trial) -> Outcome | None:
        return read_json(path, Outcome) if (path := self._path(trial)).exists() else None

    def _write(self, trial: Trial, outcome: Outcome) -> None:
        self._path(trial).parent.mkdir(exist_ok=True)
        write_json(self._path(trial), asdict(outcome))


def _send_with_its_code(model: type) -> None:
    """Ray sends a class that can be imported as its name, and a worker may lack the module."""
    package = sys.modules.get(model.__module__.partition(".")[0])
    if package and getattr(sys.modules.get(model.__module__), model.__name__, None) is model:
        ray.cloudpickle.register_pickle_by_value(package)


class _Recorder(tune.Callback):
    def __init__(
        self, trials: list[Trial], write: Callable[[Trial, Outcome], None], bar: tqdm
    ) -> None:
        self._trials, self._write, self._bar = trials, write, bar

    def on_trial_complete(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        outcome = Outcome(**json.loads(trial.last_result["outcome"]))
        self._record(
            trial, replace(outcome, status="pruned") if outcome.status == "running" else outcome
        )

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self._record(trial, Outcome("died", "Its worker died, for example for lack of memory."))

    def _record(self, ray_trial: Any, outcome: Outcome) -> None:
        trial = self._trials[ray_trial.config["number"]]
        self._write(trial, outcome)
        log = logger.warning if outcome.error else logger.debug
        log("Trial %s %s: %s", trial.name, outcome.status, outcome.error or outcome.valid)
        self._bar.update()

"""The search for a model's settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from recbole_ggcf.data.splitting import describe_split
from recbole_ggcf.errors import InputError, TrainingError
from recbole_ggcf.experiments.experiment import PROTOCOL, configure_trial, experiment
from recbole_ggcf.experiments.figures import plot_searched_depths
from recbole_ggcf.experiments.trial import Outcome, Trial
from recbole_ggcf.files import write_atomically
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.models.catalogue import find_model
from recbole_ggcf.search_space import grid, read_space, sample
from recbole_ggcf.spreadsheets import to_csv
from recbole_ggcf.training.folder import write_json
from recbole_ggcf.training.settings import Files, gather

TRIALS, PRUNE_AFTER = 24, 40
_NOT_THE_MODELS = "checkpoint_dir", "show_progress", "use_gpu", "gpu_id"


def tune(
    config_files: Files,
    settings: Mapping[str, Any],
    params_file: str | None,
    budget: int | None,
    prune_after: int | None,
    output: str | None,
    address: str | None,
) -> str:
    """Try the grid, or `budget` sampled points. Writes the results, and returns a summary."""
    fixed = gather(config_files, settings)
    if params_file is None and (model := find_model(fixed.get("model", "GGCF")).__name__) != "GGCF":
        params_file, budget = f"search/{model}.test", budget or TRIALS
    space = read_space(params_file := params_file or "hyper.test")
    for key in space:
        if key in settings:
            raise InputError(f"{key} is searched in {params_file}, so it cannot be set as well.")
        if key in (*PROTOCOL, "model"):
            raise InputError(f"{key} cannot be searched: the trials' scores would not compare.")
    base = configure_trial({key: x for key, x in fixed.items() if key not in space})
    if prune_after is None:
        prune_after = PRUNE_AFTER if budget else 0
    if prune_after < 0 or not base["eval_step"]:
        raise InputError("Tuning needs validation (eval_step above 0), and --prune_after from 0.")

    points = sample(space, budget, base["seed"]) if budget else grid(space)
    configs = {str(n): configure_trial(fixed | point) for n, point in enumerate(points, start=1)}
    trials = [Trial(name, stored_settings(config)) for name, config in configs.items()]
    with experiment("tune", configs, {"prune_after": prune_after}, output, address) as runner:
        folder, outcomes = runner.folder, runner.run(trials, prune_after)
        table = _table(points, outcomes)
        write_atomically(folder / "trials.csv", to_csv(table))
        scores = table["valid_score"].where(table["status"] == "finished").astype(float)
        if scores.isna().all():
            raise TrainingError(f"No trial finished; see {folder}/trials.csv. {outcomes[0].error}")
        best = int(scores.idxmax() if base["valid_metric_bigger"] else scores.idxmin())
        chosen = fixed | {"model": base["model"]} | points[best]
        chosen = {key: x for key, x in chosen.items() if key not in _NOT_THE_MODELS}
        write_atomically(folder / "best.yaml", yaml.safe_dump(chosen, sort_keys=False))
        depths = [config["n_layers"] for config in configs.values()]
        plot_searched_depths(folder / "layers.png", base, table.assign(depth=depths))

        # Training is repeatable, so the winner is trained again where its test is wanted.
        (winner,) = runner.run([Trial(f"{best + 1}-test", trials[best].settings, tested=True)])
        if winner.error:
            raise TrainingError(f"The winner could not be tested. {winner.error}")
        result = {
            "trial": best + 1,
            "settings": chosen,
            "valid": winner.valid,
            "test": winner.test,
            "data": winner.split,
        }
        write_json(folder / "result.json", result)
    return _summary(table, best, winner, base["valid_metric_bigger"], folder)


def _table(points: Sequence[Mapping[str, Any]], outcomes: Sequence[Outcome]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "trial": number,
            **point,
            "valid_score": outcome.valid_score,
            "status": outcome.verdict,
            "best_epoch": outcome.best_epoch,
            "seconds": outcome.seconds,
            "error": outcome.error,
        }
        for number, (point, outcome) in enumerate(zip(points, outcomes, strict=True), start=1)
    )


def _summary(table: pd.DataFrame, best: int, winner: Outcome, bigger: bool, folder: Path) -> str:
    counts = ", ".join(f"{n} {status}" for status, n in table["status"].value_counts().items())
    leaders = table.sort_values("valid_score", ascending=not bigger, kind="stable").head(10)
    return "\n\n".join(
        [
            f"{len(table)} trials: {counts}. The best on validation:",
            leaders.drop(columns="error").to_string(index=False),
            describe_split(winner.split),
            f"Trial {best + 1} wins. Its test: "
            + ", ".join(f"{name} {value:.4f}" for name, value in winner.test.items()),
            f"Saved in {folder}. To train it: recbole-ggcf train --config_files {folder}/best.yaml",
        ]
    )

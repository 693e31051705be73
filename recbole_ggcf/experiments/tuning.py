"""The search for a model's settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from recbole.config import Config

from recbole_ggcf.data.protocol import describe_protocol
from recbole_ggcf.errors import InputError, TrainingError
from recbole_ggcf.experiments.experiment import PROTOCOL, configure_trial, experiment
from recbole_ggcf.experiments.figures import plot_searched_depths
from recbole_ggcf.experiments.trial import Outcome, Trial
from recbole_ggcf.models.catalogue import find_model, model_option
from recbole_ggcf.output.files import write_atomically
from recbole_ggcf.output.spreadsheets import to_csv
from recbole_ggcf.settings.defaults import lineage
from recbole_ggcf.settings.search_space import grid, read_space, sample
from recbole_ggcf.settings.values import PROPERTIES
from recbole_ggcf.training.configuration import Files, gather
from recbole_ggcf.training.folder import write_json
from recbole_ggcf.training.inputs import set_tables_aside

TRIALS, PRUNE_AFTER = 24, 40
_NOT_THE_MODELS = "checkpoint_dir", "show_progress", "use_gpu", "gpu_id"


def tune(
    dataset: Any = None,
    model: str | type | None = None,
    *,
    params_file: str | Path | None = None,
    trials: int | None = None,
    prune_after: int | None = None,
    config_files: Files = (),
    output: str | Path | None = None,
    address: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Try a grid, or as many sampled points as `trials`. Returns the rows of `trials.csv`.

    Their `attrs` hold the `directory` of the results, and a `summary` for people.
    """
    tables, settings = set_tables_aside(dataset, settings)
    fixed = gather(config_files, model=model, **settings)
    family = lineage(find_model(fixed.get("model", "GGCF")))[0]
    if params_file is None and family != "GGCF":
        params_file, trials = PROPERTIES / f"search/{family}.test", trials or TRIALS
        if not params_file.exists():
            raise InputError(f"{fixed['model']} needs a --params_file: we ship no search for it.")
    space = read_space(params_file := params_file or "hyper.test")
    for key in space:
        if key in settings:
            raise InputError(f"{key} is searched in {params_file}, so it cannot be set as well.")
        if key in (*PROTOCOL, "model"):
            raise InputError(f"{key} cannot be searched: the trials' scores would not compare.")
    base = configure_trial({key: x for key, x in fixed.items() if key not in space})
    if prune_after is None:
        prune_after = PRUNE_AFTER if trials else 0
    if prune_after < 0 or not base["eval_step"]:
        raise InputError("Tuning needs validation (eval_step above 0), and --prune_after from 0.")

    points = grid(space) if trials is None else sample(space, trials, base["seed"])
    configs = {str(n): configure_trial(fixed | point) for n, point in enumerate(points, start=1)}
    tried = [Trial.of(name, config) for name, config in configs.items()]
    options = {"prune_after": prune_after}
    with experiment("tune", configs, options, tables, output, address) as runner:
        folder, outcomes = runner.folder, runner.run(tried, prune_after)
        table = _table(points, outcomes)
        write_atomically(folder / "trials.csv", to_csv(table))
        scores = table["valid_score"].where(table["status"] == "finished").astype(float)
        if scores.isna().all():
            raise TrainingError(f"No trial finished; see {folder}/trials.csv. {outcomes[0].error}")
        best = int(scores.idxmax() if base["valid_metric_bigger"] else scores.idxmin())
        chosen = fixed | {"model": tried[best].settings["model"]}
        chosen |= tried[best].settings["tuned_values"] | points[best]
        chosen |= {key: str(folder.absolute() / x) for key, x in fixed.items() if str(x) in tables}
        chosen = {key: x for key, x in chosen.items() if key not in _NOT_THE_MODELS}
        write_atomically(folder / "best.yaml", yaml.safe_dump(chosen, sort_keys=False))
        depths = [config["n_layers"] for config in configs.values()]
        plot_searched_depths(folder / "layers.png", base, table.assign(depth=depths))

        # Training is repeatable, so the winner is trained again where its test is wanted.
        (winner,) = runner.run([replace(tried[best], name=f"{best + 1}-test", tested=True)])
        if winner.error:
            raise TrainingError(f"The winner could not be tested. {winner.error}")
        found = {"valid": winner.valid, "test": winner.test, "data": winner.split}
        write_json(folder / "result.json", {"trial": best + 1, "settings": chosen} | found)
    table.attrs = {"directory": folder, "summary": _summary(table, best, winner, base, folder)}
    return table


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


def _summary(table: pd.DataFrame, best: int, winner: Outcome, config: Config, folder: Path) -> str:
    counts = ", ".join(f"{n} {status}" for status, n in table["status"].value_counts().items())
    is_loss = not config["valid_metric_bigger"]
    leaders = table.sort_values("valid_score", ascending=is_loss, kind="stable").head(10)
    return "\n\n".join(
        [
            f"{len(table)} trials: {counts}. The best on validation:",
            leaders.drop(columns="error").to_string(index=False),
            describe_protocol(config, winner.split),
            f"Trial {best + 1} wins. Its test: "
            + ", ".join(f"{name} {value:.4f}" for name, value in winner.test.items()),
            f"Saved in {folder}. To train it: recbole-ggcf train --config_files {folder}/best.yaml"
            + model_option(config.model_class),
        ]
    )

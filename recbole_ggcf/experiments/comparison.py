"""Models side by side, on the same splits."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
from recbole.config import Config

from recbole_ggcf.data.splitting import describe_split
from recbole_ggcf.errors import InputError, TrainingError
from recbole_ggcf.experiments.experiment import configure_trial, experiment
from recbole_ggcf.experiments.figures import plot_compared_depths, plot_comparison
from recbole_ggcf.experiments.tables import Table, first_ggcf
from recbole_ggcf.experiments.trial import Outcome, Trial
from recbole_ggcf.files import write_atomically
from recbole_ggcf.integration.config import stored_settings
from recbole_ggcf.integration.keys import check_keys, known_keys
from recbole_ggcf.models.catalogue import find_model
from recbole_ggcf.spreadsheets import to_csv
from recbole_ggcf.training.settings import gather
from recbole_ggcf.values import read_settings
from recbole_ggcf.variants import VARIANTS

Settings = dict[str, Any]


def compare(
    config_files: Sequence[str],
    settings: Mapping[str, Any],
    models: Sequence[str],
    n_seeds: int,
    ablation: bool,
    depths: Sequence[int],
    output: str | None,
    address: str | None,
) -> str:
    """Train each of `models` with each seed. Writes the results, and returns the table."""
    rows = settings_of_rows(models, config_files, gather((), settings), ablation)
    configs = {label: configure_trial(row) for label, row in rows.items()}
    by_depth = _depth_labels(configs, depths)
    for depth, label in by_depth.items():
        configs[label] = configure_trial(rows[_subject(rows, "--depths")] | {"n_layers": depth})
    first = next(iter(configs.values()))
    seeds = range(first["seed"], first["seed"] + n_seeds)
    cells = {
        (label, seed): Trial(f"{n}-{seed}", stored_settings(config) | {"seed": seed}, tested=True)
        for seed in seeds
        for n, (label, config) in enumerate(configs.items(), start=1)
    }
    with experiment("compare", configs, {"seeds": n_seeds}, output, address) as runner:
        folder, outcomes = runner.folder, runner.run(list(cells.values()))
        results = pd.DataFrame(map(_row, cells, outcomes))
        write_atomically(folder / "results.csv", to_csv(results))
        if not any(outcome.test for outcome in outcomes):
            cause = outcomes[0].error or "The split leaves no test pairs."
            raise TrainingError(f"No model was tested; see {folder}/results.csv. {cause}")
        protocol = describe_split(next(outcome.split for outcome in outcomes if outcome.test))
        table = Table(results, first["dataset"], first["valid_metric"].lower(), protocol)
        write_atomically(folder / "table.md", table.markdown())
        write_atomically(folder / "table.tex", table.latex())
        plot_comparison(folder / "comparison.png", table)
        if by_depth:
            plot_compared_depths(folder / "layers.png", table, by_depth)
    return f"{table.markdown()}\nSaved in {folder}"


def settings_of_rows(
    models: Sequence[str], config_files: Sequence[str], settings: Settings, ablation: bool
) -> dict[str, Settings]:
    """Each row's settings: from the shared files, then its own file, then the command line.

    A shared file that names a `model` is for that model alone. Any other shared setting is for
    the models that have it.
    """
    own = {}
    for entry in models:
        label, _, file = entry.partition("=")
        given = read_settings(file) if file else {}
        model = find_model(given.get("model", label)).__name__
        label = model if label.lower() == model.lower() or not file else label
        if label in own:
            raise InputError(f"{label} is listed twice. Give one another name, as in Other=a.yaml.")
        own[label] = given | {"model": model}
    if "model" in settings:
        raise InputError("compare takes --models, not --model.")

    known = {row["model"]: known_keys(find_model(row["model"])) for row in own.values()}
    files = [read_settings(file) for file in config_files]
    for file, given in zip(config_files, files, strict=True):
        if "model" in given and find_model(given["model"]).__name__ not in known:
            raise InputError(f"{file} is for {given['model']}, which is not among the models.")
    for given in *files, settings:
        check_keys(given, frozenset().union(*known.values()), "This comparison")

    def share(given: Settings, model: str) -> Settings:
        if find_model(given.get("model", model)).__name__ != model:
            return {}
        return {key: x for key, x in given.items() if key in known[model]}

    rows = {}
    for label, row in own.items():
        layers = [*(share(x, row["model"]) for x in files), row, share(settings, row["model"])]
        rows[label] = {key: x for layer in layers for key, x in layer.items()}
    if ablation:
        name = _subject(rows, "--ablation")
        reduced = (variant for variant in VARIANTS if variant != "full")
        rows |= {f"{name} ({variant})": rows[name] | {"variant": variant} for variant in reduced}
    return rows


def _subject(labels: Iterable[str], option: str) -> str:
    if name := first_ggcf(labels):
        return name
    raise InputError(f"{option} needs GGCF or GGCFPlus among the models.")


def _depth_labels(configs: Mapping[str, Config], depths: Sequence[int]) -> dict[int, str]:
    """The model's own row serves for its own depth."""
    if not depths:
        return {}
    name = _subject(configs, "--depths")
    return {
        k: name if k == configs[name]["n_layers"] else f"{name} ({k} layer{'s' * (k != 1)})"
        for k in sorted(depths)
    }


def _row(cell: tuple[str, int], outcome: Outcome) -> Settings:
    return {
        "model": cell[0],
        "seed": cell[1],
        "seconds": outcome.seconds,
        **outcome.test,
        **{f"popular_{name}": value for name, value in outcome.popular.items()},
        **{f"tail_{name}": value for name, value in outcome.tail.items()},
        **outcome.split,
        "valid_score": outcome.valid_score,
        "best_epoch": outcome.best_epoch,
        "parameters": outcome.parameters,
        "status": outcome.verdict,
        "error": outcome.error,
    }

"""Models side by side, on the same splits."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from recbole.config import Config

from recbole_ggcf.data.protocol import describe_protocol
from recbole_ggcf.errors import InputError, TrainingError
from recbole_ggcf.experiments.experiment import configure_trial, experiment
from recbole_ggcf.experiments.figures import plot_compared_depths, plot_comparison
from recbole_ggcf.experiments.report import Report, first_ggcf
from recbole_ggcf.experiments.trial import Outcome, Trial
from recbole_ggcf.models.catalogue import admit_model, find_model, name_of
from recbole_ggcf.models.variants import VARIANTS
from recbole_ggcf.output.files import write_atomically
from recbole_ggcf.output.spreadsheets import to_csv
from recbole_ggcf.settings.checks import check_keys
from recbole_ggcf.settings.defaults import known_keys
from recbole_ggcf.settings.values import as_list, read_settings
from recbole_ggcf.training.configuration import Files, gather
from recbole_ggcf.training.inputs import Settings, set_tables_aside


def compare(
    dataset: Any = None,
    models: Sequence[str | type] = ("GGCF", "BPR", "NGCF", "LightGCN"),
    *,
    seeds: int = 5,
    ablation: bool = False,
    depths: Sequence[int] = (),
    config_files: Files = (),
    output: str | Path | None = None,
    address: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Train each of `models` with each seed. Returns the rows of `results.csv`.

    Their `attrs` hold the `directory` of the results, and a `summary` for people.
    """
    if seeds < 1 or not models:
        raise InputError("A comparison needs at least one seed and one model.")
    tables, settings = set_tables_aside(dataset, settings)
    settings = gather((), **settings)
    rows = settings_of_rows(as_list(models), as_list(config_files), settings, ablation)
    configs = {label: configure_trial(row) for label, row in rows.items()}
    by_depth = _depth_labels(configs, depths)
    for depth, label in by_depth.items():
        configs[label] = configure_trial(rows[_subject(rows, "--depths")] | {"n_layers": depth})
    first = next(iter(configs.values()))
    cells = {
        (label, seed): Trial.of(f"{n}-{seed}", config, tested=True, seed=seed)
        for seed in range(first["seed"], first["seed"] + seeds)
        for n, (label, config) in enumerate(configs.items(), start=1)
    }
    with experiment("compare", configs, {"seeds": seeds}, tables, output, address) as runner:
        folder, outcomes = runner.folder, runner.run(list(cells.values()))
        results = pd.DataFrame(map(_row, cells, outcomes, strict=True))
        write_atomically(folder / "results.csv", to_csv(results))
        if not any(outcome.test for outcome in outcomes):
            cause = outcomes[0].error or "The split leaves no test pairs."
            raise TrainingError(f"No model was tested; see {folder}/results.csv. {cause}")
        protocol = describe_protocol(first, next(x.split for x in outcomes if x.test))
        if tuned := [label for label, config in configs.items() if config["tuned_values"]]:
            protocol += f" With our tuned settings for this data set: {', '.join(tuned)}."
        asked = first["metrics"] if "metrics" in first.external_config_dict else ["Recall", "NDCG"]
        table = Report(results, first["dataset"], first["valid_metric"].lower(), asked, protocol)
        write_atomically(folder / "table.md", table.markdown())
        write_atomically(folder / "table.tex", table.latex())
        plot_comparison(folder / "comparison.png", table)
        if by_depth:
            plot_compared_depths(folder / "layers.png", table, by_depth)
    results.attrs = {"directory": folder, "summary": f"{table.markdown()}\nSaved in {folder}"}
    return results


def settings_of_rows(
    models: Sequence[str | type], config_files: Sequence[str], settings: Settings, ablation: bool
) -> dict[str, Settings]:
    """Each row's settings: from the shared files, then its own file, then the command line.

    A shared file that names a `model` is for that model alone. Any other shared setting is for
    the models that have it.
    """
    own = {}
    for entry in models:
        label, _, file = entry.partition("=") if isinstance(entry, str) else (entry, "", "")
        given = read_settings(file) if file else {}
        if isinstance(label, str) and "model" in given and ":" not in label:
            model = name_of(find_model(given["model"]))
            label = model if label.lower() == model.lower() else label
        else:
            label = find_model(model := admit_model(label)).__name__
        if label in own:
            raise InputError(f"{label} is listed twice. Give one another name, as in Other=a.yaml.")
        own[label] = given | {"model": model}
    if "model" in settings:
        raise InputError("compare takes --models, not --model.")

    known = {row["model"]: known_keys(find_model(row["model"])) for row in own.values()}
    files = [read_settings(file) for file in config_files]
    for file, given in zip(config_files, files, strict=True):
        if "model" in given and name_of(find_model(given["model"])) not in known:
            raise InputError(f"{file} is for {given['model']}, which is not among the models.")
    for given in *files, settings:
        check_keys(given, set().union(*known.values()), "This comparison")

    def share(given: Settings, model: str) -> Settings:
        if name_of(find_model(given.get("model", model))) != model:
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

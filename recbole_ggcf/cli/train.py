"""Train a model, test it, and save it."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

import recbole_ggcf
from recbole_ggcf.cli.arguments import add_data_arguments, keywords
from recbole_ggcf.errors import InputError

if TYPE_CHECKING:
    from recbole_ggcf.training.run import Run

_WEIGHTS = "prior_weight", "trend_weight", "recency_weight"


def define(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    parser.add_argument(
        "--model",
        "-m",
        help="GGCF (the default), GGCFPlus (our own recipe), HyperML, ALS, "
        "a general recommender of RecBole such as LightGCN, or your own as module:Class",
    )
    parser.add_argument("--output", metavar="DIR", help="the run's folder (a new one in saved/)")
    parser.add_argument("--resume", metavar="DIR", help="finish the interrupted run in this folder")


def run(options: argparse.Namespace) -> None:
    given = keywords(options)
    if not options.resume:
        result = recbole_ggcf.train(**given)
        print(summary(result) if result else "Done. The run's folder is on the first host.")
    elif given.keys() - {"resume", "model"}:
        raise InputError("--resume takes nothing else but --model: a run keeps its settings.")
    else:
        print(summary(recbole_ggcf.resume(options.resume, options.model)))


def summary(result: Run) -> str:
    refit = ", fitted on all rows" if result.config["final_fit"] else ""
    parts = "\n".join(_facts(result)), _metrics(result), f"Saved in {result.directory}{refit}"
    return "\n\n".join(filter(None, parts))


def _facts(result: Run) -> Iterator[str]:
    from recbole_ggcf.data.protocol import describe_protocol

    data, config = result.data, result.config
    yield (
        f"{result.model} on {result.dataset}: {data['users']:,} users, {data['items']:,} items, "
        f"{data['interactions']:,} interactions"
    )
    yield from (f"Dropped {count:,} rows {reason}" for reason, count in data["dropped"].items())
    if data.get("new_items"):
        yield f"{data['new_items']:,} new items have a vector from their text"
    if "split" in data:  # The results of 0.1.0 lack it.
        yield describe_protocol(config, data)
    if tuned := config.get("tuned_values"):
        yield "Tuned for this data set: " + ", ".join(f"{key} {x}" for key, x in tuned.items())
    if config.get("trend_weight") or config.get("recency_weight"):
        yield "Ranked with " + ", ".join(f"{key} {config[key]}" for key in _WEIGHTS)
    if result.geometry:
        yield "Learned " + ", ".join(f"{key} {x:.3g}" for key, x in result.geometry.items())
    seconds = f"{result.seconds:.0f} s"
    yield f"Best epoch {result.best_epoch} of {result.epochs}, seed {result.seed}, {seconds}"


def _metrics(result: Run) -> str:
    if not (metrics := list(result.test or result.valid)):
        return ""
    columns = {"valid": result.valid, "test": result.test, "± error": result.test_errors}
    columns = {f"  {name:>7}": x for name, x in (columns | result.baselines).items() if x}
    width = max(map(len, metrics))
    lines = [" " * width + "".join(columns)]
    for metric in metrics:
        cells = {name: f"{x[metric]:.4f}" if metric in x else "" for name, x in columns.items()}
        lines.append(metric.ljust(width) + "".join(x.rjust(len(k)) for k, x in cells.items()))
    return "\n".join(lines)

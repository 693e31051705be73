"""Train a model, test it, and save it."""

import argparse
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


def summary(result: "Run") -> str:
    from recbole_ggcf.data.protocol import describe_protocol

    data, metrics = result.data, list(result.test or result.valid)
    tuned = ", ".join(f"{key} {x}" for key, x in result.config.get("tuned_values", {}).items())
    weights = ", ".join(f"{key} {result.config.get(key)}" for key in _WEIGHTS)
    lines = [
        f"{result.model} on {result.dataset}: {data['users']:,} users, {data['items']:,} items, "
        f"{data['interactions']:,} interactions",
        *(f"Dropped {count:,} rows {reason}" for reason, count in data["dropped"].items()),
        *(
            [describe_protocol(result.config, data)] if "split" in data else []
        ),  # Not in the results of 0.1.0.
        *([f"Tuned for this data set: {tuned}"] if tuned else []),
        *(
            [f"Ranked with {weights}"]
            if result.config.get("trend_weight") or result.config.get("recency_weight")
            else []
        ),
        f"Best epoch {result.best_epoch} of {result.epochs}, seed {result.seed}, "
        f"{result.seconds:.0f} s",
        "",
    ]
    if metrics:
        width = max(map(len, metrics))
        columns = {"valid": result.valid, "test": result.test, "± error": result.test_errors}
        columns |= result.baselines
        parts = {f"  {name:>7}": x for name, x in columns.items() if x}
        lines.append(" " * width + "".join(parts))
        for metric in metrics:
            cells = (
                (f"{x[metric]:.4f}" if metric in x else "").rjust(len(name))
                for name, x in parts.items()
            )
            lines.append(f"{metric:{width}}{''.join(cells)}")
        lines.append("")
    refit = ", fitted on all rows" if result.config["final_fit"] else ""
    return "\n".join([*lines, f"Saved in {result.directory}{refit}"])

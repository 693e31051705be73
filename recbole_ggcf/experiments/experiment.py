"""What tuning and comparison share: one data set, one protocol, and a folder that can continue."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from recbole.config import Config
from recbole.utils import dataset_arguments

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.data.files.table import Table
from recbole_ggcf.errors import InputError
from recbole_ggcf.experiments.runner import TrialRunner
from recbole_ggcf.output.files import write_atomically
from recbole_ggcf.settings import schema
from recbole_ggcf.training.configuration import configure
from recbole_ggcf.training.distributed.team import team_size
from recbole_ggcf.training.fit import require_workable
from recbole_ggcf.training.folder import (
    contents,
    locked,
    new_folder,
    occupied,
    read_json,
    without_places,
    write_json,
)
from recbole_ggcf.training.inputs import as_files, copies_in_scratch
from recbole_ggcf.training.process import kept_generators
from recbole_ggcf.training.progress import logger, logging_to

PLAN = "plan.json"
# These decide what is measured, and on which pairs, so they cannot differ within an experiment.
PROTOCOL = (
    *("dataset", "data_path", "data_file", "seed", "repeatable", *dataset_arguments),
    *(schema.Files.__annotations__ | schema.Filters.__annotations__),
    *(key for key in schema.Evaluation.__annotations__ if key != "eval_batch_size"),
)


def configure_trial(settings: Mapping[str, Any]) -> Config:
    """With one thread unless set: a trial a core is the fastest way through many."""
    config = configure({"final_fit": False} | dict(settings))
    config["threads"] = config["threads"] or 1
    if config["final_fit"] is True or config["start_from"]:
        raise InputError("final_fit and start_from are for `train`: trials keep no model.")
    if team_size(config) > 1:
        raise InputError("nproc and world_size are for `train`: trials spread out with --address.")
    return config


@contextlib.contextmanager
def experiment(
    command: str,
    configs: Mapping[str, Config],
    options: Mapping[str, Any],
    tables: dict[str, Table],
    output: str | os.PathLike[str] | None,
    address: str | None,
) -> Iterator[TrialRunner]:
    """Check the named configurations, read their data once, and claim the folder."""
    first = next(iter(configs.values()))
    for name, config in configs.items():
        for key in PROTOCOL:
            if config[key] != first[key]:
                raise InputError(
                    f"All must share one protocol, but {key} is {config[key]} for {name} "
                    f"and {first[key]} for {next(iter(configs))}."
                )
    settings = {name: without_places(config) for name, config in configs.items()}
    copies = as_files(tables, first)
    with copies_in_scratch(first, copies):  # The folder may hold the results for other data.
        dataset = InteractionDataset(first)
    for config in configs.values():
        require_workable(config, dataset)
    plan = {"command": command, "data": dataset.digest, **options, "settings": settings}

    parent = Path(first["checkpoint_dir"])
    folder = Path(output) if output else new_folder(parent, command, first["dataset"])
    if (names := contents(folder)) and PLAN not in names:
        raise occupied(folder)
    with locked(folder):
        if any(folder.glob("outcomes/*.json")) and (
            change := _change(read_json(folder / PLAN, dict), plan)
        ):
            raise InputError(
                f"{folder} holds results with a different {change}. "
                "They cannot be mixed with new ones; choose another --output."
            )
        write_json(folder / PLAN, plan)
        for name, content in copies.items():
            write_atomically(folder / name, content)
        with logging_to(folder / f"{command}.log", first["show_progress"]), kept_generators():
            logger.info(dataset.reading_report())
            try:
                with TrialRunner(folder, dataset, address) as runner:
                    yield runner
            except KeyboardInterrupt:
                logger.warning("To continue, run the same command with --output %s", folder)
                raise


def _change(old: Any, new: Any, name: str = "") -> str | None:
    """The first entry that differs, if any."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        if old == new:
            return None
        return "data set" if name == "data" else f"{name} ({old}, now {new})"
    if name == "settings" and list(old) != list(new):
        return "list of trials"
    changes = (_change(old.get(key), new.get(key), key) for key in old | new)
    return next(filter(None, changes), None)

"""A helper's process. It gets its settings on standard input, and ends when that is closed."""

import json
import os
import sys
import threading
from typing import Any

import numpy as np
import torch
from recbole.data.interaction import Interaction

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.errors import InputError
from recbole_ggcf.models.catalogue import admit_model
from recbole_ggcf.training.configuration import RunConfig
from recbole_ggcf.training.distributed.steps import receive, shared_gradients
from recbole_ggcf.training.distributed.team import as_helper
from recbole_ggcf.training.process import borrowed_process


def help_with_steps(settings: dict[str, Any], rank: int, file: str | None) -> None:
    settings["gpu_id"] = _gpu(settings["gpu_id"], place=rank - settings["group_offset"])
    own = {key: settings[key] for key in ("model", "use_gpu", "gpu_id")}
    config = RunConfig(settings)
    if config["device"].type == "cuda":
        torch.cuda.set_device(config["device"])
    dataset = InteractionDataset(config)
    with borrowed_process(config["threads"]), as_helper(config, rank, file):
        while any(message := receive()):
            rows, facts = Interaction(message[0]), message[1]
            if "settings" in facts:  # A training begins, on these rows.
                config = RunConfig(facts["settings"] | own | {"init_rounds": 0})
                train = dataset.with_config(config).copy(rows).with_first_ids(facts["sizes"])
                model = config.model_class(config, train)
            else:
                if facts["seed"] != torch.initial_seed():
                    torch.manual_seed(facts["seed"])
                    np.random.seed([facts["seed"], rank])
                shared_gradients(model, rows)


def _gpu(ids: Any, place: int) -> str:
    """A host's processes take the GPUs that are listed, or those after the only one."""
    listed = str(ids).strip("() ,").split(",")
    return listed[place] if place < len(listed) else listed[0] and str(int(listed[0]) + place)


def _leave_with_the_caller() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    order = json.loads(sys.stdin.readline())
    threading.Thread(target=_leave_with_the_caller, daemon=True).start()
    try:
        admit_model(sys.argv[1])
        help_with_steps(*order)
    except (InputError, OSError, MemoryError) as error:
        sys.exit(f"Process {order[1]}: {error}")

"""RecBole's logs go beside its checkpoints, not into the working folder."""

import contextlib
import functools
import logging
import secrets
from pathlib import Path
from typing import Any

from recbole.config import Config
from recbole.trainer import Trainer
from recbole.trainer import trainer as trainer_module
from recbole.utils import get_local_time
from recbole.utils import logger as logger_module
from torch.utils.tensorboard import SummaryWriter

from recbole_ggcf.integration.patching import Repair, repair, replaced

_handlers: list[logging.Handler] = []


def install() -> None:
    repair(logger_module, "init_logger", _init_logger)
    repair(Trainer, "__init__", _without_tensorboard)
    Trainer.tensorboard = functools.cached_property(_open_tensorboard)
    Trainer.tensorboard.__set_name__(Trainer, "tensorboard")


def _new_path(config: Config, folder: str) -> Path:
    name = f"{config['model']}-{get_local_time()}-{secrets.token_hex(3)}"
    return Path(config["checkpoint_dir"], folder, name)


def _init_logger(_: Repair, config: Config) -> None:
    """RecBole's does nothing the second time, so a second run writes to the first one's log."""
    root = logging.getLogger()
    while _handlers:
        root.removeHandler(_handlers[-1])
        _handlers.pop().close()
    path = _new_path(config, "log").with_suffix(".log")
    path.parent.mkdir(parents=True, exist_ok=True)
    file = logging.FileHandler(path, encoding="utf-8")
    file.addFilter(logger_module.RemoveColorFilter())
    _handlers.extend([file] if root.handlers else [logging.StreamHandler(), file])
    for handler in _handlers:
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s  %(message)s"))
        root.addHandler(handler)
    root.setLevel(logging.INFO)
    with contextlib.suppress(ValueError):
        root.setLevel(str(config["state"]).upper())


def _without_tensorboard(initialise: Repair, trainer: Trainer, *args: Any, **kwargs: Any) -> None:
    with replaced(trainer_module, "get_tensorboard", lambda logger: None):
        initialise(trainer, *args, **kwargs)
    del trainer.tensorboard


def _open_tensorboard(trainer: Trainer) -> SummaryWriter:
    """On first use, so that a trainer which only evaluates writes nothing."""
    return SummaryWriter(str(_new_path(trainer.config, "log_tensorboard")))

"""RecBole's `.pth` files, as tensors and plain values that torch's safe loader reads."""

import io
import pickle
import secrets
from pathlib import Path
from typing import Any

import torch
from recbole.trainer import Trainer

from recbole_ggcf.errors import InputError
from recbole_ggcf.files import write_atomically
from recbole_ggcf.integration.config import plain, stored_settings
from recbole_ggcf.integration.patching import Repair, repair


def install() -> None:
    repair(Trainer, "__init__", _name_uniquely)
    repair(Trainer, "_save_checkpoint", _save)


def model_state(model: Any) -> dict[str, Any]:
    # The rest, such as EASE's matrices, a model computes from the data when it is built.
    other = {
        name: value
        for name, value in model.other_parameter().items()
        if isinstance(value, torch.Tensor | int | float)
    }
    return {"state_dict": model.state_dict(), "other_parameter": plain(other)}


def load_model_state(model: Any, state: dict[str, Any]) -> None:
    model.load_state_dict(state["state_dict"])
    model.load_other_parameter(state["other_parameter"])


def write_checkpoint(trainer: Trainer, path: Path, epoch: int, **more: Any) -> None:
    state = {
        "config": stored_settings(trainer.config),
        "epoch": epoch,
        "cur_step": trainer.cur_step,
        "best_valid_score": float(trainer.best_valid_score),
        **model_state(trainer.model),
        "optimizer": plain(trainer.optimizer.state_dict()),
    }
    buffer = io.BytesIO()
    torch.save(state | more, buffer)
    write_atomically(path, buffer.getvalue())


def read_checkpoint(path: str | Path, device: torch.device | str = "cpu") -> dict[str, Any]:
    try:
        return torch.load(path, map_location=device, weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError):
        raise InputError(
            f"{path} is damaged, or holds Python objects, which could run code if we loaded them."
        ) from None


def _name_uniquely(initialise: Repair, trainer: Trainer, *args: Any, **kwargs: Any) -> None:
    """RecBole names the file by the second, so that parallel runs overwrite each other."""
    initialise(trainer, *args, **kwargs)
    stem = trainer.saved_model_file.removesuffix(".pth")
    trainer.saved_model_file = f"{stem}-{secrets.token_hex(3)}.pth"


def _save(
    _: Repair, trainer: Trainer, epoch: int, verbose: bool = True, saved_model_file: str = ""
) -> None:
    """RecBole pickles its `Config`, writes in place, and overwrites a finished run on resuming."""
    path = Path(saved_model_file or trainer.saved_model_file)
    if trainer.config["local_rank"] == 0 and not (epoch < 0 and path.exists()):
        write_checkpoint(trainer, path, epoch)
        if verbose:
            trainer.logger.info("Saving current: %s", path)

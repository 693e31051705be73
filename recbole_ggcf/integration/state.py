"""RecBole's `.pth` files, as tensors and plain values that torch's safe loader reads."""

import pickle
import secrets
import zipfile
from pathlib import Path
from typing import Any

import torch
from recbole.trainer import Trainer

from recbole_ggcf.errors import DamagedFileError, InputError
from recbole_ggcf.integration.config import plain, stored_settings
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.output.files import replacing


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
    device = next(model.parameters()).device
    other = state["other_parameter"].items()
    model.load_other_parameter({k: x.to(device) if torch.is_tensor(x) else x for k, x in other})


def write_checkpoint(trainer: Trainer, path: Path, epoch: int, **more: Any) -> None:
    state = {
        "config": stored_settings(trainer.config),
        "epoch": epoch,
        "cur_step": trainer.cur_step,
        "best_valid_score": float(trainer.best_valid_score),
        **model_state(trainer.model),
        "optimizer": plain(trainer.optimizer.state_dict()),
    }
    write_state(state | more, path)


def write_state(state: dict[str, Any], path: Path) -> None:
    with replacing(path) as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # After a full disk or Ctrl-C, torch fails again to close.
            raise error.__context__ or error from None


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    """On the CPU, so that no failure of a GPU can pass for damage to the file."""
    with Path(path).open("rb") as file:
        try:
            if zipfile.ZipFile(file).testzip():  # torch writes checksums, but reads none.
                raise zipfile.BadZipFile
            file.seek(0)
            return torch.load(file, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError:
            raise InputError(
                f"{path} holds Python objects, which could run code if we loaded them."
            ) from None
        except (zipfile.BadZipFile, RuntimeError, OSError, EOFError, ValueError) as error:
            if "memory" in str(error):
                raise
            raise DamagedFileError(f"{path} is damaged.") from None


def _name_uniquely(initialise: Repair, trainer: Trainer, *args: Any, **kwargs: Any) -> None:
    """RecBole names the file by the second, so that parallel runs overwrite each other."""
    initialise(trainer, *args, **kwargs)
    stem = trainer.saved_model_file.removesuffix(".pth")
    name = [f"{stem}-{secrets.token_hex(3)}.pth"]
    if not trainer.config["single_spec"]:  # The first process writes the file that all read.
        torch.distributed.broadcast_object_list(name)
    (trainer.saved_model_file,) = name


def _save(
    _: Repair, trainer: Trainer, epoch: int, verbose: bool = True, saved_model_file: str = ""
) -> None:
    """RecBole pickles its `Config`, writes in place, and overwrites a finished run on resuming."""
    path = Path(saved_model_file or trainer.saved_model_file)
    if trainer.config["local_rank"] == 0 and not (epoch < 0 and path.exists()):
        write_checkpoint(trainer, path, epoch)
        if verbose:
            trainer.logger.info("Saving current: %s", path)
    if not trainer.config["single_spec"]:  # Or another process could read it before it is there.
        torch.distributed.barrier()

"""Our one trainer: RecBole's, with a leaner step and evaluation, and epochs one at a time."""

import contextlib
import math
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import torch
from recbole.config import Config
from recbole.data.interaction import Interaction
from recbole.trainer import Trainer
from recbole.utils import early_stopping, init_seed
from torch import Tensor, nn
from tqdm import tqdm

from recbole_ggcf.errors import TrainingError
from recbole_ggcf.integration.collector import RankingCollector
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.integration.state import load_model_state, read_checkpoint
from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.settings.auto import with_auto

_GROUPS_OF_USERS = 100  # RecBole's metrics give only means, so errors come from those of groups.


def install() -> None:
    repair(Trainer, "__init__", _settle_auto)
    repair(Trainer, "_build_optimizer", _use_parameter_groups)
    repair(Trainer, "_check_nan", lambda _, trainer, loss: _require_finite(loss.item(), "loss"))


class Epoch(TypedDict):
    epoch: int  # From 1.
    loss: float  # The mean over the steps.
    valid: dict[str, float]  # Empty if this epoch was not validated.


class FastTrainer(Trainer):
    best_valid_score: float
    cur_step: int  # Validations since the best one.

    def __init__(self, config: Config, model: nn.Module) -> None:
        super().__init__(config, model)
        self.eval_collector = RankingCollector(config)
        self.history: list[Epoch] = []
        self.best_epoch = 0

    def run(self, train_data: Any, valid_data: Any) -> Iterator[Epoch]:
        """The epochs after those of `history`, until validation stops improving."""
        self.eval_collector.data_collect(train_data)
        if self.config["train_neg_sample_args"]["dynamic"]:
            train_data.get_model(self.model)
        every = min(self.eval_step, self.epochs) if valid_data else 0
        while not self.is_finished:
            done = len(self.history)
            # A seed for each epoch, so that a resumed run draws what an unbroken one would.
            seed = int(np.random.SeedSequence([self.config["seed"], done]).generate_state(1)[0])
            init_seed(seed, self.config["reproducibility"])
            train_data.generator.manual_seed(seed)
            if self.config["m_step"] and done % self.config["m_step"] == 0:
                self.model.e_step()  # NCL's clustering.
            loss = float(np.sum(self._train_epoch(train_data, done)))
            self.wandblogger.log_metrics({"epoch": done, "train_loss": loss, "train_step": done})
            valid, is_best = {}, not every
            if every and (done + 1) % every == 0:
                score, valid = self._valid_epoch(valid_data)
                self.wandblogger.log_metrics(valid | {"valid_step": done // every}, head="valid")
                self.best_valid_score, self.cur_step, _, is_best = early_stopping(
                    score, self.best_valid_score, self.cur_step, math.inf, self.valid_metric_bigger
                )
            self.best_epoch = done + 1 if is_best else self.best_epoch
            self.history.append(Epoch(epoch=done + 1, loss=loss / len(train_data), valid=valid))
            yield self.history[-1]

    @property
    def is_finished(self) -> bool:
        return len(self.history) >= self.epochs or self.cur_step > self.stopping_step

    def _build_optimizer(self, **kwargs: Any) -> torch.optim.Optimizer:
        optimizer = super()._build_optimizer(**kwargs)
        if not isinstance(optimizer, torch.optim.Adam):
            return optimizer
        return type(optimizer)(
            [group | {"fused": True} for group in optimizer.param_groups], fused=True
        )

    def train_step(self, batch: Interaction, loss_func: Callable[..., Any]) -> Tensor:
        """Update the model, and return the loss without waiting for the device."""
        self.optimizer.zero_grad()
        loss = self.find_gradients(batch, loss_func)
        if self.clip_grad_norm:
            nn.utils.clip_grad_norm_(self.model.parameters(), **self.clip_grad_norm)
        self.optimizer.step()
        return loss

    def find_gradients(self, batch: Interaction, loss_func: Callable[..., Any]) -> Tensor:
        losses = loss_func(batch.to(self.device))
        loss: Any = sum(losses) if isinstance(losses, tuple) else losses
        loss.backward()
        return loss.detach()

    def _train_epoch(
        self,
        train_data: Any,
        epoch_idx: int,
        loss_func: Callable[..., Any] | None = None,
        show_progress: bool = False,
    ) -> Any:
        if warmup := self.config["warmup_epochs"]:
            for group in self.optimizer.param_groups:
                full = group.setdefault("initial_lr", group["lr"])
                group["lr"] = full * min((epoch_idx + 1) / warmup, 1)
        if self.enable_amp or self.enable_scaler or not self.config["single_spec"]:
            return super()._train_epoch(train_data, epoch_idx, loss_func, show_progress)
        self.model.train()
        batches = tqdm(train_data, desc=f"Train {epoch_idx:>5}", disable=not show_progress)
        loss_func = loss_func or self.model.calculate_loss
        loss = float(sum(self.train_step(batch, loss_func) for batch in batches))
        _require_finite(loss, "loss")
        _require_finite(sum(float(p.detach().sum()) for p in self.model.parameters()), "weights")
        return loss

    def evaluate(
        self,
        eval_data: Any,
        load_best_model: bool = True,
        model_file: str | None = None,
        show_progress: bool = False,
    ) -> dict[str, float] | None:
        if not eval_data:
            return None
        if load_best_model:
            load_model_state(self.model, read_checkpoint(model_file or self.saved_model_file))
        model, self.eval_collector.misses = (
            self.model.eval(),
            getattr(eval_data.dataset, "misses", None),
        )
        with model.frozen() if isinstance(model, VectorRecommender) else contextlib.nullcontext():
            metrics = super().evaluate(eval_data, False, show_progress=show_progress)
        return {name: float(value) for name, value in metrics.items()}

    def standard_errors(self) -> dict[str, float]:
        """Of the latest evaluation, for the metrics that are means over users."""
        metrics = self.evaluator.metric_class.values()
        means = [metric for metric in metrics if metric.metric_need == ["rec.topk"]]
        hits = self.eval_collector.latest_hits
        if not means or hits is None:
            return {}
        count = min(len(hits), _GROUPS_OF_USERS)
        groups = [{"rec.topk": hits[start::count]} for start in range(count)]
        table = pd.concat([pd.DataFrame(map(x.calculate_metric, groups)) for x in means], axis=1)
        return table.sem().round(5).to_dict()


def _settle_auto(initialise: Repair, trainer: Trainer, config: Config, model: Any) -> None:
    counts = getattr(model, "data_counts", None)
    initialise(trainer, with_auto(config, counts) if counts else config, model)


def _use_parameter_groups(build: Repair, trainer: Trainer, **kwargs: Any) -> torch.optim.Optimizer:
    """RecBole gives all parameters one learning rate."""
    if "params" not in kwargs and hasattr(trainer.model, "parameter_groups"):
        rate = kwargs.get("learning_rate", trainer.learning_rate)
        kwargs["params"] = trainer.model.parameter_groups(rate)
    return build(trainer, **kwargs)


def _require_finite(value: float, name: str) -> None:
    """RecBole lets an infinite loss pass."""
    if not math.isfinite(value):
        raise TrainingError(
            f"Training diverged: the {name} became {value}. "
            "A lower learning_rate or a higher reg_weight may help."
        )

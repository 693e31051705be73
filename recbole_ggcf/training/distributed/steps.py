"""What the leader and its helpers tell each other."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import safetensors.torch
import torch
import torch.distributed as dist
from recbole.data.interaction import Interaction
from torch import Tensor

from recbole_ggcf.data.splitting import take
from recbole_ggcf.integration.config import stored_settings


def send(tensors: dict[str, Tensor], **facts: Any) -> None:
    """From the leader to all helpers, as safetensors and JSON, so that no message can run code."""
    content = json.dumps(facts).encode() + b"\n" + safetensors.torch.save(tensors)
    with reporting_a_death():
        dist.broadcast(torch.tensor(len(content)), src=0)
        dist.broadcast(torch.frombuffer(bytearray(content), dtype=torch.uint8), src=0)


def receive() -> tuple[dict[str, Tensor], dict[str, Any]]:
    with reporting_a_death():
        dist.broadcast(size := torch.tensor(0), src=0)
        dist.broadcast(content := torch.empty(int(size), dtype=torch.uint8), src=0)
    facts, _, tensors = content.numpy().tobytes().partition(b"\n")
    return safetensors.torch.load(tensors), json.loads(facts)


def lead(trainer: Any, train: Any) -> None:
    """From now on, the helpers take part in this trainer's steps."""
    sizes = {field: train.num(field) for field in (train.uid_field, train.iid_field)}
    send(train.inter_feat.interaction, settings=stored_settings(trainer.config), sizes=sizes)

    def find_gradients(batch: Interaction, _: Any) -> Tensor:
        send(batch.interaction, seed=torch.initial_seed())  # Each epoch has its own.
        return shared_gradients(trainer.model, batch)

    trainer.find_gradients = find_gradients


def shared_gradients(model: Any, batch: Interaction) -> Tensor:
    """All processes call this at once. The leader is left with the loss and the gradients."""
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    with reporting_a_death():
        for weight in weights:
            dist.broadcast(weight.detach(), src=0)
    rank, size = dist.get_rank(), dist.get_world_size()
    (rows,) = torch.where(batch[model.USER_ID] % size == rank)
    model.zero_grad()
    loss = torch.zeros((), device=model.device)
    if len(rows):
        loss = model.calculate_loss(take(batch, rows).to(model.device)) * (len(rows) / len(batch))
        loss.backward()
    for weight in weights:
        weight.grad = torch.zeros_like(weight) if weight.grad is None else weight.grad.contiguous()
    with reporting_a_death():
        for total in (loss := loss.detach()), *(weight.grad for weight in weights):
            dist.reduce(total, dst=0)
    return loss


@contextmanager
def reporting_a_death() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ConnectionError("One of the run's processes has died, or is out of reach.") from error

"""The implementations that we time, each from its file to a model that can train."""

import importlib
import itertools
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

from benchmarks.measuring import Figures, median_seconds, seconds

Settings = dict[str, Any]

EQUAL_SETTINGS = {
    "n_layers": 3,
    "embedding_size": 64,
    "train_batch_size": 4096,
    "metrics": ["Recall", "NDCG", "MRR", "Hit", "Precision"],
    "topk": [10, 20],
    "valid_metric": "NDCG@10",
    "valid_users": None,  # All of them, as in stock RecBole.
    "load_col": {"inter": ["user_id", "item_id"]},
}


class Ready(NamedTuple):
    trainer: Any
    train_data: Any
    valid_data: Any
    step: Callable[[Any], object]


def measure(contender: str, settings: Settings, phases: Collection[str]) -> Figures:
    """Seconds for the step and other `phases`. Importing the libraries is not timed."""
    import torch
    import torch._dynamo  # Any optimizer imports it.

    torch.set_num_threads(settings.pop("threads", torch.get_num_threads()))
    prepare = _CONTENDERS[contender](EQUAL_SETTINGS | settings)
    ready: list[Ready] = []
    figures = {"start": seconds(lambda: ready.append(_first_step(prepare)))}
    trainer, train_data, valid_data, step = ready[0]
    batches = itertools.cycle(list(itertools.islice(_batches(train_data), 30)))
    median_seconds(lambda: step(next(batches)), budget=0.5)
    figures["step"] = median_seconds(lambda: step(next(batches)), budget=6)
    if "epoch" in phases:
        figures["epoch"] = median_seconds(lambda: trainer._train_epoch(train_data, 0))
    if "evaluation" in phases:
        figures["evaluation"] = median_seconds(lambda: _evaluate(trainer, valid_data))
    if "bare" in phases:
        users, items = trainer.model.current_vectors()
        figures["bare"] = bare_ranking(users, items, k=20)
    return figures


def measure_reading(path: str) -> Figures:
    """From a user's own file to the data set."""
    from recbole_ggcf.data.dataset import InteractionDataset
    from recbole_ggcf.training.configuration import configure

    config = configure({"dataset": path})
    return {"read": seconds(lambda: InteractionDataset(config))}


def measure_run(settings: Settings) -> Figures:
    """A whole `train()`, without the imports."""
    for library in "torch._dynamo", "matplotlib.figure", "matplotlib.backends.backend_agg":
        importlib.import_module(library)
    from recbole_ggcf.training.run import train

    return {"run": seconds(lambda: train(**settings, show_progress=False))}


def bare_ranking(users: Any, items: Any, k: int) -> float:
    """Only the matrix product and top-k, in batches of the size that suits them best."""

    def rank(size: int) -> None:
        for batch in users.split(size):
            (batch @ items.T).topk(k)

    return min(median_seconds(partial(rank, size), budget=1) for size in (64, 256, 1024))


def _first_step(prepare: Callable[[], Ready]) -> Ready:
    ready = prepare()
    ready.step(next(_batches(ready.train_data)))
    return ready


def _batches(train_data: Any) -> Iterator[Any]:
    return (batch.to(train_data.config["device"]) for batch in train_data)


def _evaluate(trainer: Any, valid_data: Any) -> None:
    """As after an epoch: the vectors have to be propagated again."""
    trainer.model.train()
    trainer.model.restore_user_e = None
    trainer.evaluate(valid_data, load_best_model=False)


def _ours(settings: Settings) -> Callable[[], Ready]:
    from recbole_ggcf.data.dataset import InteractionDataset
    from recbole_ggcf.training.configuration import configure
    from recbole_ggcf.training.fit import Fit

    def prepare() -> Ready:
        config = configure(settings)
        run = Fit(config, InteractionDataset(config))
        trainer, loss = run.trainer, run.model.calculate_loss
        return Ready(trainer, run.train_data, run.valid_data, lambda x: trainer.train_step(x, loss))

    return prepare


def _stock(settings: Settings, model_class: Any = None) -> Callable[[], Ready]:
    """RecBole as published, given back the names that NumPy and SciPy have dropped."""
    import numpy as np

    from recbole_ggcf.integration import libraries

    libraries.install()
    vars(np).update(float_=np.float64, complex_=np.complex128, unicode_=np.str_)
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.trainer import Trainer
    from recbole.utils import get_model

    if "val_interval" in settings:
        settings["load_col"] = {"inter": ["user_id", "item_id", "rating"]}
    if settings["model"] == "NGCF":
        settings["hidden_size_list"] = [settings["embedding_size"]] * settings["n_layers"]

    def prepare() -> Ready:
        config = Config(config_dict=settings)
        train_data, valid_data, _ = data_preparation(config, create_dataset(config))
        model = (model_class or get_model(config["model"]))(config, train_data.dataset)
        trainer = Trainer(config, model.to(config["device"]))

        def step(batch: Any) -> None:
            trainer.optimizer.zero_grad()
            model.calculate_loss(batch).backward()
            trainer.optimizer.step()

        return Ready(trainer, train_data, valid_data, step)

    return prepare


def _geometric(settings: Settings) -> Callable[[], Ready]:
    import torch

    # PyG's import needs this name, which torch has dropped. Its LightGCN runs no scripted code.
    vars(torch.jit).setdefault("script", lambda function: function)
    from benchmarks.geometric import GeometricLightGCN

    return _stock(settings, GeometricLightGCN)


_CONTENDERS: dict[str, Callable[[Settings], Callable[[], Ready]]] = {
    "ours": _ours,
    "stock": _stock,
    # By default RecBole evaluates one user at a time. This is the batch that our commands use.
    "stock, large evaluation batch": lambda x: _stock(x | {"eval_batch_size": 2**23}),
    "PyG": _geometric,
}

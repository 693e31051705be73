import importlib.machinery
import sys
from types import SimpleNamespace

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import recbole_ggcf


def test_tensorboard_gets_each_epoch_under_recboles_names(run):
    events = EventAccumulator(str(run.directory)).Reload()
    assert [event.step for event in events.Scalars("Loss/Train")] == [0, 1, 2, 3, 4]
    best = max(event.value for event in events.Scalars("Vaild_score"))
    assert best == pytest.approx(run.valid["ndcg@10"])


def test_wandbs_steps_count_up(shop, monkeypatch):
    logged = []
    wandb = SimpleNamespace(
        __spec__=importlib.machinery.ModuleSpec("wandb", None),
        run=SimpleNamespace(summary={}),
        define_metric=lambda *args, **kwargs: None,
        log=lambda metrics, commit: logged.append(metrics),
    )
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    recbole_ggcf.train(shop, epochs=6, eval_step=2, log_wandb=True)
    assert [x["train_step"] for x in logged if "train_step" in x] == [0, 1, 2, 3, 4, 5]
    assert [x["valid_step"] for x in logged if "valid_step" in x] == [0, 1, 2]

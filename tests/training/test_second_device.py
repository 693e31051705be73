"""A GPU's path through our code, on an emulated device in a process of its own."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import recbole_ggcf
from tests import second_device
from tests.helpers import interrupted

_kept = []


def install():
    _kept.append(second_device.install())


def train_and_resume(shop, folder, settings):
    before = second_device.Emulated.operations
    with interrupted(after="best.pth"):
        recbole_ggcf.train(shop, output=folder, **settings)
    return recbole_ggcf.resume(folder), second_device.Emulated.operations - before


@pytest.fixture(scope="module")
def process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), install) as process:
        yield process


@pytest.mark.parametrize(
    "settings",
    [
        *({"model": x} for x in ["GGCF", "GGCFPlus", "HyperML", "LightGCN", "BPR", "EASE", "Pop"]),
        {"model": "ALS", "iterations": 2},
        {"model": "GGCFPlus", "split": "future", "trend_weight": 1, "recency_weight": 0.5},
        {"model": "NGCF", "message_dropout": 0.0},
        {"model": "EASE", "metrics": ["NDCG", "GAUC"]},
        {"model": "GGCF", "train_neg_sample_args": {"dynamic": True, "candidate_num": 3}},
        {"model": "GGCF", "eval_args": {"mode": "uni20"}},
    ],
    ids=str,
)
def test_train_resume_and_the_final_fit_give_what_the_cpu_gives(process, shop, settings):
    settings = settings | {"epochs": 3, "eval_step": 1, "show_progress": False}
    task = process.submit(train_and_resume, shop, Path("run").absolute(), settings)
    on_cpu, (run, operations) = recbole_ggcf.train(shop, use_gpu=False, **settings), task.result()
    assert operations > 0
    assert run.test == pytest.approx(on_cpu.test, abs=0.01)
    if run.config["final_fit"]:
        ours, theirs = (recbole_ggcf.load(x.directory).item_vectors for x in (run, on_cpu))
        np.testing.assert_allclose(ours, theirs, atol=2e-3)

"""A run among other work: the caller's generators, pipes, forks, and the limits of the machine."""

import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch

import recbole_ggcf
from recbole_ggcf import GGCF, InputError
from recbole_ggcf.data import limits
from tests.helpers import COMMAND, made_up_table, prepare, python


def draws():
    return random.random(), np.random.random(), torch.rand(1).item()


def test_the_callers_generators_come_back_as_they_were(shop):
    for seed in random.seed, np.random.seed, torch.manual_seed:
        seed(7)
    expected = draws()
    for seed in random.seed, np.random.seed, torch.manual_seed:
        seed(7)
    recbole_ggcf.train(shop, epochs=1)
    assert draws() == expected


def test_a_run_outlives_the_reader_of_its_output(shop):
    words = *COMMAND, "train", f"--dataset={shop}", "--epochs=3", "--output=run"
    process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait() == 0
    assert Path("run/result.json").exists()


def test_it_trains_where_no_cache_can_be_written_and_refuses_to_in_a_fork(shop):
    script = """
import multiprocessing, sys, numba.core.caching, recbole_ggcf
numba.core.caching.CacheImpl._locator_classes.clear()
print(recbole_ggcf.train(sys.argv[1], "LightGCN", epochs=1).epochs)
with multiprocessing.get_context("fork").Pool(1) as pool:
    pool.apply_async(recbole_ggcf.train, sys.argv[1:], error_callback=print).wait(60)
"""
    epochs, error = python(script, shop).splitlines()
    assert epochs == "1"
    assert 'get_context("spawn")' in error


def test_a_name_that_is_not_text(command):
    made_up_table().to_csv(name := os.fsdecode(b"caf\xe9.csv"))
    done = command("train", "--dataset", name, "--epochs=1", "--output", "run")
    assert done.status == 0
    assert "caf?.csv" in done.out
    assert "not UTF-8" in command("train", "--dataset", name, "--output", name + ".run").err


def test_what_cannot_fit_is_refused(shop, monkeypatch):
    with pytest.raises(InputError, match="GB of memory"):
        recbole_ggcf.train(shop, embedding_size=10**12)
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    for data in shop, made_up_table():
        with pytest.raises(InputError, match="limit of 100"):
            recbole_ggcf.train(data)


@pytest.mark.parametrize("file", ["job/memory.max", "memory/job/step/memory.limit_in_bytes"])
def test_a_containers_limit_applies(file, tmp_path, monkeypatch):
    Path("own").write_text("0::/job/step\n")
    Path(file).parent.mkdir(parents=True)
    Path(file).write_text("2000000000\n")
    Path("memory.max").write_text("max\n")
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    with pytest.raises(InputError, match=r"may use 2\.0 GB"):
        limits.require_memory(3e9, "This", "")


@pytest.mark.parametrize("allocate", [torch.empty, np.empty])
def test_a_failed_allocation_is_one_line(command, shop, allocate, monkeypatch):
    monkeypatch.setattr(GGCF, "calculate_loss", lambda *_: allocate(2**58))
    done = command("train", "--dataset", shop, "--show_progress=false")
    assert done.status == 1
    assert done.err.startswith("recbole-ggcf: out of memory.")
    assert done.err.count("\n") == 1


def test_a_full_gpu_is_not_taken_for_a_damaged_file(command, shop, monkeypatch):
    def load(*args, **kwargs):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB")

    monkeypatch.setattr(torch, "load", load)
    done = command("train", "--dataset", shop, "--stopping_step=1")  # It goes back to its best.
    assert "CUDA out of memory" in done.err


def test_sampled_evaluation_scores_few_pairs_at_once(monkeypatch):
    training, sizes = prepare("ml-100k", eval_args={"mode": "uni100"}, embedding_size=4), []
    predict = training.model.predict
    monkeypatch.setattr(training.model, "predict", lambda x: sizes.append(len(x)) or predict(x))
    training.test()
    assert max(sizes) <= 4096

"""`register()` breaks nothing that RecBole runs without it."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from recbole.quick_start import run_recbole

from recbole_ggcf.integration import libraries
from tests.helpers import made_up_table, write_atomic

# RecBole's several processes ask for NCCL and a GPU each. This gives them gloo and the CPU.
TWO_PROCESSES = """
import json, sys, torch
from recbole.config import Config
from recbole.trainer import trainer

def on_cpu(config):
    address = f"tcp://127.0.0.1:{config['port']}"
    torch.distributed.init_process_group("gloo", address, rank=config["local_rank"], world_size=2)
    config.final_config_dict.update(device=torch.device("cpu"), single_spec=False)

Config._init_device = on_cpu
parallel = trainer.DistributedDataParallel
trainer.DistributedDataParallel = lambda model, device_ids: parallel(model)

if __name__ == "__main__":
    import recbole_ggcf
    recbole_ggcf.register()
    from recbole.quick_start import run
    model, port, settings = json.loads(sys.argv.pop())
    print(run(model, "shop", None, settings, nproc=2, port=port)["test_result"]["recall@20"])
"""


@pytest.mark.parametrize("model", ["GGCF", "BPR"])
def test_two_processes_share_one_checkpoint(atomic, model):
    Path("run.py").write_text(TWO_PROCESSES)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = atomic | {"epochs": 15, "topk": 20, "learning_rate": 0.02, "train_batch_size": 128}
    words = sys.executable, "run.py", json.dumps([model, port, settings])
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert float(done.stdout.split()[-1]) > 0.6  # A random ranking has 0.41.
    assert len(list(Path("saved").glob("*.pth"))) == 1


def test_the_names_that_numpy_dropped_are_back(monkeypatch):
    names = "long", "bool", "float_", "unicode_", "object"
    for name in names:
        monkeypatch.delitem(vars(np), name)
    libraries.install()
    assert [np.dtype(vars(np)[name]).kind for name in names] == list("ibfUO")


@pytest.mark.parametrize("model", ["FM", "SASRecF"])
def test_other_families_train_with_sequences_of_tokens(tmp_path, model):
    table = made_up_table()
    settings = write_atomic(table, tmp_path) | {"epochs": 1, "show_progress": False}
    lines = ["item_id:token\tclass:token_seq", *(f"i{n}\tall g{n % 3}" for n in range(60))]
    Path("shop/shop.item").write_text("\n".join(lines))
    settings["load_col"] = {"inter": ["user_id", "item_id", "rating", "timestamp"], "item": "*"}
    settings |= {"threshold": {"rating": 3}} if model == "FM" else {"train_neg_sample_args": None}
    metrics = run_recbole(model, config_dict=settings)["test_result"]
    assert {"auc", "logloss"} == metrics.keys() if model == "FM" else "ndcg@10" in metrics
    assert np.isfinite(list(metrics.values())).all()


def test_one_file_may_serve_for_validation_and_test(tmp_path):
    for part, rows in ("train", made_up_table()[:400]), ("test", made_up_table()[400:]):
        settings = write_atomic(rows, tmp_path)
        Path("shop/shop.inter").rename(f"shop/shop.{part}.inter")
    settings |= {"benchmark_filename": ["train", "test", "test"], "show_progress": False}
    result = run_recbole("EASE", config_dict=settings)
    assert result["test_result"] == result["best_valid_result"]

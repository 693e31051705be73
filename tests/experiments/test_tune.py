import contextlib
import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import psutil
import pytest
import ray
import yaml

import recbole_ggcf
from recbole_ggcf.experiments.cluster import connected
from tests.helpers import COMMAND, made_up_table, wait_for

# Python runs this first in each process, Ray's own too.
WATCH = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        with open(os.environ["CONTACTED"], "a") as file:
            print(arguments[1][0], file=file)
sys.addaudithook(watch)
"""
LOOPBACK = {"127.0.0.1", "::ffff:127.0.0.1", "::1", "localhost"}


def outcomes():
    return {file: file.stat().st_mtime_ns for file in Path("out/outcomes").glob("*.json")}


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_grid_on_a_private_ray(offline, shop, tmp_path):
    Path("a.test").write_text("n_layers choice [1,2,3,4]\nlearning_rate choice [0.01,0.003,1e30]")
    Path("sitecustomize.py").write_text(WATCH)
    (contacted := tmp_path / "contacted").touch()
    (home := tmp_path / "home").mkdir()
    watched = {"PYTHONPATH": str(tmp_path), "CONTACTED": str(contacted), "HOME": str(home)}
    words = f"tune --dataset {shop} --params_file a.test --epochs 3 --output out".split()
    driver = psutil.Popen([*COMMAND, *words], env=os.environ | watched)

    wait_for(outcomes, driver)
    family = driver.children(recursive=True)
    sockets = [x for x in psutil.net_connections() if x.status == psutil.CONN_LISTEN]
    assert sockets
    assert {x.laddr.ip for x in sockets} <= LOOPBACK
    assert driver.wait() == 0
    assert not list(filter(is_alive, family))
    assert set(contacted.read_text().split()) <= LOOPBACK
    assert not (home / ".ray").exists()

    trials = pd.read_csv("out/trials.csv")
    assert sorted(trials.n_layers) == sorted([1, 2, 3, 4] * 3)
    assert list(trials.status) == ["finished", "finished", "failed"] * 4
    assert trials.error[2].startswith("TrainingError")
    winner, best = trials.loc[trials.valid_score.idxmax()], Path("out/best.yaml")
    assert yaml.safe_load(best.read_text())["n_layers"] == winner.n_layers
    tested = [file.stem for file in outcomes() if json.loads(file.read_text())["test"]]
    assert tested == [f"{winner.trial}-test"]
    assert Path("out/layers.png").stat().st_size > 10_000

    again = recbole_ggcf.train(config_files=best, threads=1)
    assert again.valid["ndcg@10"] == winner.valid_score
    assert again.test == json.loads(Path("out/result.json").read_text())["test"]


def test_after_kill_9_it_continues_and_refuses_to_mix(launch, command):
    made_up_table().to_csv("a.csv")
    Path("a.test").write_text("n_layers choice [1,2,3,4]\nlearning_rate choice [0.01,0.02]")
    words = "tune --dataset a.csv --model NGCF --params_file a.test --output out --epochs 30"
    driver = psutil.Popen([*COMMAND, *words.split()], stderr=subprocess.DEVNULL)
    wait_for(lambda: len(outcomes()) >= 2, driver)
    driver.suspend()  # Or it could finish while we look for its processes.
    family = driver.children(recursive=True)
    agents = [x for x in family if is_alive(x) and "agent" in " ".join(x.cmdline()[:3]).lower()]
    driver.kill()
    driver.wait()
    wait_for(lambda: not any(is_alive(x) for x in family if x not in agents))
    for agent in filter(is_alive, agents):  # These idle for a minute before they leave.
        agent.kill()
    before = outcomes()
    assert len(before) < 8

    assert "8 finished" in launch(*words.split())
    assert before.items() < outcomes().items()
    sizes = {json.loads(file.read_text())["parameters"] for file in outcomes()}
    assert len(sizes) == 4  # Depth means depth for NGCF.

    assert "different reg_weight" in command(*words.split(), "--reg_weight=1").err
    made_up_table()[1:].to_csv("a.csv")
    assert "different data set" in command(*words.split()).err


def test_an_absent_cluster_is_named(offline, command, shop):
    done = command("tune", "--dataset", shop, "--model=BPR", "--address=127.0.0.1:6390")
    assert done.status == 2
    assert "Cannot join a Ray cluster at 127.0.0.1:6390" in done.err


@pytest.mark.parametrize(
    ("line", "words", "message"),
    [
        ("n_layers choice [1, 2]", "--n_layers 2", "cannot be set as well"),
        ("n_layer choice [1, 2]", "", "Did you mean n_layers"),
        ("n_layers choice [1, -2]", "", "n_layers must be"),
        ("seed choice [1, 2]", "", "cannot be searched"),
        ("learning_rate loguniform -8,-2", "", "--trials"),
        ("n_layers choice [1, 2]", "--eval_step 0", "needs validation"),
    ],
)
def test_mistakes_are_refused_before_any_trial(offline, command, line, words, message):
    Path("a.test").write_text(line)
    done = command("tune", "--params_file", "a.test", *words.split())
    assert done.status == 2
    assert message in done.err
    assert not Path("saved").exists()


def test_best_yaml_holds_the_tuned_values_that_the_winner_had(offline):
    Path("a.test").write_text("reg_weight choice [0.1]")
    recbole_ggcf.tune(params_file="a.test", epochs=1, output="out")
    best = yaml.safe_load(Path("out/best.yaml").read_text())
    assert [best[key] for key in ("learning_rate", "init_lambda")] == [0.005334, 0.7003]


def test_a_process_can_start_ray_twice(offline):
    for number in 1, 2:
        with connected(None):
            assert ray.get(ray.put(number)) == number


def test_ray_gets_torchs_count_of_gpus(offline, monkeypatch):
    asked = {}
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    monkeypatch.setattr("ray.init", lambda *args, **options: asked.update(options))
    with connected(None):
        assert asked["num_gpus"] == 0

"""Two processes over gloo on loopback."""

import socket
import subprocess
from pathlib import Path

import numpy as np
import psutil
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from tests.helpers import COMMAND, made_up_log, made_up_table, wait_for


def test_two_hosts_train_what_one_process_does(monkeypatch):
    log, shop = made_up_log(items=300), "shop.csv"
    log.assign(item=log.item.mask(log.index > 3900, "late")).to_csv(shop)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"world_size": 2, "ip": "127.0.0.1", "port": free.getsockname()[1]}
    options = [f"--{key}={x}" for key, x in meeting.items()]
    second = subprocess.Popen(
        [*COMMAND, "train", f"--dataset={shop}", "--group_offset=1", *options]
    )
    settings = {"epochs": 6, "threads": 1}
    run = recbole_ggcf.train(shop, output="two", **meeting, **settings)
    assert second.wait() == 0
    assert {path.name for path in Path().iterdir()} == {shop, "two"}
    assert run.test == pytest.approx(recbole_ggcf.train(shop, output="one", **settings).test)
    ours, theirs = (recbole_ggcf.load(x).item_vectors for x in ("one", "two"))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_a_killed_helper_ends_the_run_which_then_resumes():
    made_up_table().to_csv("a.csv")
    settings = {"model": "GGCFPlus", "epochs": 60, "eval_step": 1, "stopping_step": 60}
    options = ["--dataset=a.csv", "--output=two", *(f"--{k}={x}" for k, x in settings.items())]
    leader = psutil.Popen([*COMMAND, "train", "--nproc=2", *options], stderr=subprocess.PIPE)
    (helper,) = wait_for(leader.children, leader)
    wait_for(Path("two/best.pth").exists, leader)
    helper.kill()
    message = leader.communicate()[1].decode()
    assert leader.returncode == 1
    assert "has died" in message
    assert "--resume two" in message
    assert "Traceback" not in message

    run, alone = recbole_ggcf.resume("two"), recbole_ggcf.train("a.csv", output="one", **settings)
    assert (run.config["nproc"], run.epochs) == (2, 60)
    assert run.valid["ndcg@10"] == pytest.approx(alone.valid["ndcg@10"], abs=0.01)
    assert not any("helper" in " ".join(x.cmdline()) for x in psutil.Process().children())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model": "BPR", "nproc": 2}, "RecBole's own run"),
        ({"group_offset": 1}, "at least group_offset"),
        ({"nproc": 3, "world_size": 2}, "at least group_offset"),
    ],
)
def test_impossible_teams_are_refused(shop, settings, message):
    with pytest.raises(InputError, match=message):
        recbole_ggcf.train(shop, **settings)

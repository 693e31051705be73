"""Both commands on a real cluster of two nodes with a core each."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import psutil
import pytest

import recbole_ggcf
from tests.helpers import made_up_table

ADDRESS = "127.0.0.1:6391"


@pytest.fixture(scope="module")
def nodes(offline):
    start = [Path(sys.executable).with_name("ray"), "start", "--block", "--num-cpus=1"]
    start += ["--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
    head = ["--head", "--port=6391", "--include-dashboard=false", "--disable-usage-stats"]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "1")
        patch.setenv("RAY_AUTH_MODE", "disabled")
        started = []
        try:
            for options in [*head, f"--temp-dir={folder}"], [f"--address={ADDRESS}"]:
                node = psutil.Popen(start + options, cwd=folder, stdout=subprocess.PIPE, text=True)
                started.append(node)
                assert any("runtime started" in line for line in node.stdout)
            yield started
        finally:
            for process in [x for node in started for x in (node, *node.children(recursive=True))]:
                process.kill()


MORTAL = """
import os
from recbole_ggcf import GGCF

class Mortal(GGCF):
    def calculate_loss(self, interaction):
        try:
            os.mkdir({marker!r})
        except FileExistsError:
            return super().calculate_loss(interaction)
        os.kill(os.getpid(), 9)  # Only the first worker to get here.
"""


def test_compare(nodes, launch):
    made_up_table().to_csv("a.csv")  # The workers have another working folder.
    Path("own.yaml").write_text("n_layers: 1")
    models = "GGCF", "LightGCN=own.yaml", "HyperML", "Pop", "EASE"
    options = f"--dataset a.csv --seeds 2 --epochs 2 --ablation --output out --address {ADDRESS}"
    printed = launch("compare", "--models", *models, "--depths", "1", "3", *options.split())

    results = pd.read_csv("out/results.csv").set_index(["model", "seed"])
    assert list(results.status) == ["finished"] * 18
    assert results[["seconds", "popular_ndcg@10", "tail_ndcg@10"]].notna().all(axis=None)
    assert results.parameters["GGCF", 2020] == 2 * 102 * 64 + 3
    assert results.parameters["GGCF (euclidean)", 2020] == 102 * 64
    alone = recbole_ggcf.train("a.csv", "LightGCN", n_layers=1, epochs=2, seed=2021, threads=1)
    assert dict(results.loc["LightGCN", 2021][list(alone.test)]) == alone.test
    alone = recbole_ggcf.train("a.csv", n_layers=1, epochs=2, threads=1)
    assert dict(results.loc["GGCF (1 layer)", 2020][list(alone.test)]) == alone.test
    assert Path("out/layers.png").stat().st_size > 10_000
    assert "Split: time 0.8:0.1:0.1. Only " in printed
    assert "Ranking: full. The test covers 40 users." in printed
    assert Path("out/table.md").read_text(encoding="utf-8") in printed
    assert "GGCF (no\\_interaction)" in Path("out/table.tex").read_text(encoding="utf-8")
    assert Path("out/comparison.png").stat().st_size > 10_000


def test_sampling_with_pruning_survives_a_dead_worker(nodes, launch, shop, tmp_path):
    Path("a.test").write_text("learning_rate loguniform -12,-4")
    Path("mortal.py").write_text(MORTAL.format(marker=str(tmp_path / "died")))
    options = "--params_file a.test --trials 10 --prune_after 2 --epochs 10 --output out"
    where = f"--dataset={shop}", f"--address={ADDRESS}"
    launch("tune", "--model=mortal:Mortal", *where, *options.split())

    trials = pd.read_csv("out/trials.csv").set_index("trial")
    assert len(trials) == 10
    assert set(trials.status) == {"finished", "pruned", "failed"}
    assert list(trials.error.dropna().str.contains("died")) == [True]
    assert trials.status[json.loads(Path("out/result.json").read_text())["trial"]] == "finished"

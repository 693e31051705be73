import json
import subprocess
import sys
from pathlib import Path

import pytest

import recbole_ggcf
from tests.helpers import ROOT, python


def test_a_run_writes_only_its_own_folder(command, shop):
    done = command("train", "--dataset", shop, "--epochs", 2, "--n_layers=1", "--topk", 5)
    (folder,) = Path("saved").iterdir()
    assert list(Path().iterdir()) == [Path("saved")]
    assert {"model.safetensors", "train.log", "curve.png"} <= {p.name for p in folder.iterdir()}
    result = json.loads((folder / "result.json").read_text())
    assert {"seed", "best_epoch", "seconds", "valid", "versions"} <= result.keys()
    assert (result["model"], result["config"]["n_layers"]) == ("GGCF", 1)
    assert [result["data"][key] for key in ("users", "items", "interactions")] == [40, 60, 480]
    assert done.status == 0
    assert f"{result['test']['ndcg@5']:.4f}" in done.out
    assert "epoch/s" in done.err or "s/epoch" in done.err


def test_a_seed_gives_the_same_result_in_another_process(run, shop):
    script = [sys.executable, ROOT / "run_recbole_ggcf.py", f"--dataset={shop}", "--epochs=5"]
    subprocess.run([*script, "--output=again"], check=True, capture_output=True)
    assert (
        Path("again/model.safetensors").read_bytes()[-9999:]
        == ((run.directory / "model.safetensors").read_bytes()[-9999:])
    )
    assert json.loads(Path("again/result.json").read_text())["test"] == run.test
    assert recbole_ggcf.train(shop, epochs=5, seed=1).test != run.test


def test_later_files_win_and_the_command_line_wins_over_all(command, shop):
    Path("a.yaml").write_text("n_layers: 1\nreg_weight: 1e-5\nepochs: 9")
    files = "--config_files", "paper.yaml", "a.yaml"
    command("train", "--dataset", shop, *files, "--epochs=1", "--output", "run")
    config = json.loads(Path("run/result.json").read_text())["config"]
    assert [config[key] for key in ("temperature", "reg_weight", "epochs")] == [1, 1e-5, 1]


def test_bprmf_means_bpr(shop):
    assert recbole_ggcf.train(shop, "bprmf", epochs=1).model == "BPR"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--n_layer 2", "Did you mean n_layers?"),
        ("--n_layers -1", "n_layers must be greater than or equal to 0"),
        ("--n_layers 2.5", "n_layers must be a whole number"),
        ("--n_layers 1 --n_layers 2", "given twice"),
        ("--learning_rate fast", "learning_rate must be a number"),
        ("--temperature 0", "temperature must be"),
        ("--variant flat", "no_interaction"),
        ("--model BPR --n_layers 2", "BPR has no setting n_layers"),
        ("--model LiteGCN", "Did you mean LightGCN?"),
        ("--model SASRec", "no general recommender"),
        ("--model RaCT", "three separate runs"),
        ("--model EASE --final_fit", "one with vectors"),
        ("--valid_metric NDCG@7", "not among the metrics"),
        ("--eval_args {spilt:1}", "eval_args"),
        ("--dataset ml-100", "Did you mean ml-100k?"),
        ("--dataset missing.csv", "no file"),
        ("--config_files missing.yaml", "no file missing.yaml"),
        ("--resume nowhere", "no run to resume"),
        ("--resume . --epochs 2", "takes nothing else"),
        ("ml-1m", "Cannot understand"),
    ],
)
def test_a_mistake_gets_status_2_and_leaves_no_file(command, words, message):
    done = command("train", *words.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert not [path for path in Path().rglob("*") if path.is_file()]


def test_nothing_is_overwritten(command, run, shop):
    before = {file: file.read_bytes() for file in run.directory.iterdir()}
    assert command("train", "--dataset", shop, "--output", run.directory).status == 2
    assert command("train", "--resume", run.directory).status == 0
    assert {file: file.read_bytes() for file in run.directory.iterdir()} == before


def test_help_imports_no_heavy_library():
    script = """
import contextlib, sys
from recbole_ggcf.cli.main import main
with contextlib.suppress(SystemExit):
    main(["train", "--help"])
print({"numpy", "torch", "recbole"} & set(sys.modules))
"""
    output = python(script)
    assert "--n_layers" in output
    assert output.endswith("set()\n")


def test_the_defaults_are_accurate_on_ml_100k():
    assert recbole_ggcf.train().test["ndcg@10"] > 0.28

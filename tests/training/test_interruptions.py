"""Whatever stops a run, the best model so far stays, and resuming ends as an unbroken run does."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import recbole_ggcf
from recbole_ggcf import GGCF, InputError
from recbole_ggcf.training.folder import locked
from tests.helpers import COMMAND, interrupted, made_up_table, wait_for

LONG = {"epochs": 40, "stopping_step": 40}


def outcome(run):
    return run.best_epoch, run.epochs, run.valid, run.test


def fail_at_write(monkeypatch, number, error):
    count, sync = itertools.count(1), os.fsync

    def failing(descriptor):
        if next(count) >= number:
            raise error
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", failing)


@pytest.mark.parametrize("signal_", [signal.SIGKILL, signal.SIGINT])
def test_a_signal(shop, signal_):
    options = (f"--{key}={value}" for key, value in LONG.items())
    process = subprocess.Popen(
        [*COMMAND, "train", f"--dataset={shop}", "--output=run", *options],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(Path("run/best.pth").exists, process)
    process.send_signal(signal_)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == {signal.SIGKILL: -9, signal.SIGINT: 130}[signal_]
    assert len(recbole_ggcf.load("run").recommend("u1")) == 10
    assert outcome(recbole_ggcf.resume("run")) == outcome(recbole_ggcf.train(shop, **LONG))


@pytest.mark.parametrize("write", range(5, 12))
def test_a_full_disk_at_any_write(command, shop, write, monkeypatch):
    run = recbole_ggcf.train(shop, epochs=5, reg_weight=0.075)
    assert run.best_epoch > 1  # So that some write replaces an earlier best model.
    with monkeypatch.context() as patch:
        fail_at_write(patch, write, OSError(errno.ENOSPC, "No space left on device"))
        done = command(
            "train", "--dataset", shop, "--epochs=5", "--reg_weight=0.075", "--output=run"
        )
    assert done.status == 1
    assert "No space left" in done.err
    assert "--resume run" in done.err
    assert len(recbole_ggcf.load("run").recommend("u1")) == 10
    assert outcome(recbole_ggcf.resume("run")) == outcome(run)
    assert recbole_ggcf.load("run").recommend().equals(recbole_ggcf.load(run.directory).recommend())


@pytest.mark.parametrize("model", ["GGCF", "GGCFPlus", "NGCF", "BPR"])
def test_a_moved_run_on_a_dataframe_resumes_to_its_early_stop(model, monkeypatch):
    settings = {"stopping_step": 3, "eval_step": 2, "train_batch_size": 64}
    settings |= {"softmax_items": 20} if model == "GGCFPlus" else {}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        fail_at_write(patch, 9, KeyboardInterrupt)
        recbole_ggcf.train(made_up_table(), model, output="run", **settings)
    shutil.move("run", "moved")
    unbroken = recbole_ggcf.train(made_up_table(), model, **settings)
    assert outcome(recbole_ggcf.resume("moved")) == outcome(unbroken)


def test_resuming_refuses_changed_data_and_a_folder_in_use(monkeypatch):
    made_up_table().to_csv("a.csv")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        fail_at_write(patch, 6, KeyboardInterrupt)
        recbole_ggcf.train("a.csv", output="run")
    with locked(Path("run")), pytest.raises(InputError, match="Another run"):
        recbole_ggcf.resume("run")
    made_up_table()[1:].to_csv("a.csv")
    with pytest.raises(InputError, match="not the data that this run started with"):
        recbole_ggcf.resume("run")


@pytest.mark.parametrize("value", [float("inf"), float("nan")])
def test_divergence_stops_the_run_and_keeps_the_best_model(command, shop, value, monkeypatch):
    loss = GGCF.calculate_loss

    def diverging(model, batch):
        return loss(model, batch) + (value if Path("run/best.pth").exists() else 0)

    monkeypatch.setattr(GGCF, "calculate_loss", diverging)
    done = command("train", "--dataset", shop, "--output=run")
    assert done.status == 1
    assert "Training diverged" in done.err
    assert recbole_ggcf.load("run").recommend().score.notna().all()


@pytest.mark.parametrize("after", ["settings.json", "dataframe.parquet", "best.pth", "curve.png"])
def test_the_same_command_works_again(run, after):
    with interrupted(after):
        recbole_ggcf.train(made_up_table(), epochs=5, output="run")
    Path("run/.lock").touch()
    Path("run/best.pth.partial").touch()  # As `kill -9` leaves them.
    assert outcome(recbole_ggcf.train(made_up_table(), epochs=5, output="run")) == outcome(run)


def test_a_run_that_was_stopped_while_reading_resumes(run, shop):
    with interrupted("settings.json"):
        recbole_ggcf.train(shop, epochs=5, output="run")
    assert outcome(recbole_ggcf.resume("run")) == outcome(run)


def test_another_command_takes_only_a_folder_with_nothing_to_lose(shop):
    for after in "settings.json", "best.pth":
        with interrupted(after):
            recbole_ggcf.train(made_up_table(), epochs=2, output=after[0])
    assert recbole_ggcf.train(shop, epochs=1, output="s").epochs == 1
    for data, epochs in (made_up_table(), 1), (made_up_table()[1:], 2):
        with pytest.raises(InputError, match="--resume b"):
            recbole_ggcf.train(data, epochs=epochs, output="b")
    Path("mine").mkdir()
    Path("mine/settings.json").write_text('{"editor": "mine"}')
    with pytest.raises(InputError, match="overwrite nothing"):
        recbole_ggcf.train(shop, output="mine")


def zero_the_middle(path):
    content = bytearray(Path(path).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 999] = bytes(999)
    Path(path).write_bytes(content)


def test_a_damaged_last_checkpoint_is_seen_and_passed_over(command, shop):
    with interrupted("last.pth"):
        recbole_ggcf.train(shop, output="run", **LONG)
    zero_the_middle("run/last.pth")
    assert "last.pth is damaged" in command("train", "--resume=run").err
    assert outcome(recbole_ggcf.resume("run")) == outcome(recbole_ggcf.train(shop, **LONG))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("best.pth", None),
        ("best.pth", b"PK"),
        *(("settings.json", x) for x in [b"{", b"[]", b'{"model": "GGCF"}', b"\xff"]),
        *(("result.json", x) for x in [b"", b"null", b'{"seed": 1}']),
    ],
)
def test_a_damaged_file_is_named_in_one_line(command, shop, name, content):
    with interrupted("best.pth"):
        recbole_ggcf.train(shop, output="run", show_progress=False)
    zero_the_middle(f"run/{name}") if content is None else Path("run", name).write_bytes(content)
    done = command("train", "--resume=run")
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert f"{name} is damaged" in done.err


@pytest.mark.parametrize("damage", [os.remove, zero_the_middle, lambda x: os.truncate(x, 99)])
def test_a_lost_model_is_written_again(run, damage):
    shutil.copytree(run.directory, "run")
    damage("run/model.safetensors")
    assert outcome(recbole_ggcf.resume("run")) == outcome(run)
    assert recbole_ggcf.load("run").recommend().equals(recbole_ggcf.load(run.directory).recommend())

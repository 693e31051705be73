"""RecBole's own functions, after `register()`."""

import os
import pickle
from pathlib import Path

import pytest
import torch
from recbole.config import Config
from recbole.data import data_preparation
from recbole.data.dataset import Dataset
from recbole.data.interaction import Interaction
from recbole.quick_start import load_data_and_model, objective_function, run_recbole
from recbole.trainer import HyperTuning, Trainer
from recbole.utils.case_study import full_sort_topk

import recbole_ggcf
from recbole_ggcf import InputError
from tests.helpers import ROOT, made_up_table, python, write_atomic

QUICK = {"epochs": 2, "show_progress": False}


def checkpoints():
    return sorted(Path("saved").glob("*.pth"))


@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus", "HyperML", "BPR", "LightGCN", "NGCF"])
def test_train_and_load(atomic, name):
    result = run_recbole(name, config_dict=atomic | QUICK)
    (file,) = checkpoints()
    config, model, _, _, _, test = load_data_and_model(file)
    assert type(model).__name__ == name
    assert Trainer(config, model).evaluate(test, model_file=file) == result["test_result"]
    assert os.listdir() == ["saved"]  # noqa: PTH208


def test_a_fresh_process_needs_only_register_and_keeps_safe_loading(atomic):
    script = f"""
import torch, recbole_ggcf
load = torch.load
recbole_ggcf.register()
from recbole.quick_start import run_recbole
print(run_recbole(model="GGCF", config_dict={atomic | QUICK})["test_result"], torch.load is load)
"""
    expected = run_recbole("GGCF", config_dict=atomic | QUICK)["test_result"]
    assert python(script) == f"{expected} True\n"


@pytest.mark.parametrize("name", ["LightGCN", "NGCF"])
def test_stock_graphs_are_whole_and_scores_follow_the_weights(atomic, name):
    run_recbole(name, config_dict=atomic | QUICK)
    _, model, _, train, _, _ = load_data_and_model(checkpoints()[0])
    assert model.norm_adj_matrix._nnz() == 2 * len(train.dataset)
    assert model.eval().forward()[0].equal(model.forward()[0])  # No dropout.
    users = Interaction({"user_id": torch.arange(5)})
    before = model.full_sort_predict(users)
    model.load_state_dict({key: x.flip(0) for key, x in model.state_dict().items()})
    assert not model.full_sort_predict(users).allclose(before)


@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus"])
def test_ggcf_trains_on_recboles_own_data_set_and_trainer(atomic, name):
    config = Config(name, config_dict=atomic | {"epochs": 20, "valid_metric": "Recall@20"})
    train, valid, _ = data_preparation(config, Dataset(config))
    model = recbole_ggcf.GGCF(config, train.dataset)
    assert Trainer(config, model).fit(train, valid)[0] > 0.6  # A random ranking has 0.4.


def test_a_checkpoint_cannot_run_code():
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    torch.save({"config": Payload()}, "a.pth")
    with pytest.raises(InputError, match="could run code"):
        load_data_and_model("a.pth")
    assert not Path("ran").exists()


def test_a_checkpoint_refuses_reordered_data(tmp_path):
    run_recbole("BPR", config_dict=write_atomic(made_up_table(), tmp_path) | QUICK)
    write_atomic(made_up_table()[::-1], tmp_path)
    with pytest.raises(InputError, match="reordered"):
        load_data_and_model(checkpoints()[0])


def test_runs_in_one_second_keep_their_own_checkpoints_and_logs(atomic, monkeypatch):
    monkeypatch.setattr("recbole.trainer.trainer.get_local_time", lambda: "now")
    for name in "BPR", "BPR":
        run_recbole(name, config_dict=atomic | QUICK)
    assert len(checkpoints()) == 2
    logs = [log.read_text() for log in Path("saved/log").iterdir()]
    assert [log.count("test result") for log in logs] == [1, 1]


def test_resuming_a_finished_run_does_not_overwrite_it(atomic):
    run_recbole("BPR", config_dict=atomic | QUICK | {"epochs": 1})
    (file,) = checkpoints()
    before = file.read_bytes()
    config, model, _, train, valid, _ = load_data_and_model(file)
    trainer = Trainer(config, model)
    trainer.resume_checkpoint(file)
    trainer.fit(train, valid)
    assert file.read_bytes() == before


def test_no_cache_is_read_or_written(atomic):
    Path("saved").mkdir()
    caches = {"shop-Dataset.pth", "shop-for-BPR-dataloader.pth"}
    for name in caches:
        Path("saved", name).write_bytes(pickle.dumps(None))
    asked = {"save_dataset": True, "save_dataloaders": True}
    assert run_recbole("BPR", config_dict=atomic | QUICK | asked)["test_result"]
    assert len(checkpoints()) == len(caches) + 1


def test_top_k_for_a_user_without_test_rows(tmp_path):
    table = made_up_table().reset_index(drop=True)
    table.loc[len(table)] = "rare", "i1", 5.0, 0
    run_recbole("GGCF", config_dict=write_atomic(table, tmp_path) | QUICK)
    _, model, dataset, _, _, test = load_data_and_model(checkpoints()[0])
    _, items = full_sort_topk(dataset.token2id("user_id", ["rare"]), model, test, 59, model.device)
    assert set(dataset.id2token("item_id", items[0].cpu())) == set(table.item) - {"i1"}


def test_an_unknown_model_is_named():
    with pytest.raises(InputError, match=r"no model called LiteGCN\. Did you mean LightGCN"):
        run_recbole("LiteGCN", "ml-100k")
    assert not torch.is_anomaly_enabled()


def test_tuning_reports_validation_metrics_to_ray(atomic):
    result = objective_function(atomic | QUICK | {"model": "BPR"})
    assert result["ndcg@10"] == result["best_valid_result"]["ndcg@10"]
    assert result["ndcg@10"] != result["test_result"]["ndcg@10"]


def hyper_tuning(atomic, params_file, **options):
    Path("fixed.yaml").write_text(str(atomic | {"model": "GGCF", "epochs": 1}))
    files = {"params_file": str(params_file), "fixed_config_file_list": ["fixed.yaml"]}
    return HyperTuning(objective_function, **files, **options)


def test_hyper_tuning_tries_every_point_of_the_shipped_file(atomic):
    from recbole_ggcf.settings.search_space import grid, read_space

    tuning = hyper_tuning(atomic, ROOT / "hyper.test", algo="exhaustive")
    tuning.run()
    assert len(tuning.params2result) == len(grid(read_space(ROOT / "hyper.test"))) > 10
    tuning.export_result("result.txt")
    assert all(f"n_layers:{depth}" in Path("result.txt").read_text() for depth in (1, 2, 3, 4))


@pytest.mark.parametrize("algo", ["random", "bayes"])
def test_hyper_tuning_samples(atomic, algo):
    Path("a.test").write_text("learning_rate loguniform -8,-4\n")
    tuning = hyper_tuning(atomic, "a.test", algo=algo, max_evals=2)
    tuning.run()
    assert len(tuning.params2result) == 2


def test_hyper_tuning_refuses_a_range_as_a_grid_and_a_clash(atomic, monkeypatch):
    Path("a.test").write_text("learning_rate loguniform -8,-4\n")
    with pytest.raises(InputError, match="needs `choice`"):
        hyper_tuning(atomic, "a.test", algo="exhaustive").run()
    monkeypatch.setattr("sys.argv", ["run", "--n_layers=2"])
    with pytest.raises(InputError, match="override every trial"):
        hyper_tuning(atomic, ROOT / "hyper.test").run()


def test_our_command_gives_a_checkpoint_that_recbole_loads(shop):
    run = recbole_ggcf.train(shop, epochs=5, split="random")
    config, model, _, _, _, test = load_data_and_model(run.directory / "best.pth")
    assert isinstance(model, recbole_ggcf.GGCF)
    config["checkpoint_dir"] = "saved"
    assert Trainer(config, model).evaluate(test, load_best_model=False) == run.test

"""RecBole's own `Config` and data sets, after `register()`."""

import os
from pathlib import Path

import pytest
import torch
from recbole.config import Config
from recbole.data import create_dataset

from recbole_ggcf import InputError
from recbole_ggcf.settings.values import PROPERTIES, read_settings
from tests.helpers import made_up_table, write_atomic


def config(model="GGCF", **settings):
    return Config(model, settings.pop("dataset", "ml-100k"), config_dict=settings)


def test_ggcf_has_its_property_file():
    shipped, found = read_settings(PROPERTIES / "model/GGCF.yaml"), config()
    assert {key: found[key] for key in shipped} == shipped


def test_values_are_data():
    Path("a.yaml").write_text("first: 2024-10\nsecond: __import__('os').mkdir('ran')\nthird: 1e-3")
    found = Config("BPR", "ml-100k", ["a.yaml"], {"fourth": "2024-10", "topk": "[5, 10]"})
    assert [found[key] for key in ("first", "third", "fourth")] == ["2024-10", 0.001, "2024-10"]
    assert found["topk"] == [5, 10]
    Path("a.yaml").write_text("first: !!python/object/apply:os.mkdir [ran]")
    with pytest.raises(InputError, match="not plain YAML"):
        Config("BPR", "ml-100k", ["a.yaml"])
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"n_layer": 2}, "Did you mean n_layers"), ({"n_layers": -1}, "n_layers must be")],
)
def test_mistakes_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        config(**settings)


def test_the_validation_metric_follows_topk():
    assert config("BPR", topk=20)["valid_metric"] == "MRR@20"


def test_depth_means_depth_for_ngcf():
    assert config("NGCF", n_layers=4)["hidden_size_list"] == [64] * 4
    with pytest.raises(InputError, match="clashes"):
        config("NGCF", n_layers=4, hidden_size_list=[8])


def test_the_choice_of_device_is_obeyed(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    assert config(use_gpu=False)["device"] == torch.device("cpu")
    assert config(gpu_id=1)["device"] == torch.device("cuda", 1)
    assert os.environ["CUDA_VISIBLE_DEVICES"] == "3,5"


def test_data_path_is_obeyed_for_ml_100k(tmp_path):
    assert len(create_dataset(config(**write_atomic(made_up_table(), tmp_path, "ml-100k")))) == 480


def test_titles_and_genres_load():
    columns = {"inter": ["user_id", "item_id"], "item": ["item_id", "movie_title", "class"]}
    dataset = create_dataset(config("BPR", load_col=columns))
    title = dataset.item_feat["movie_title"][dataset.token2id("item_id", "1")]
    assert list(dataset.id2token("movie_title", title)) == ["Toy", "Story"]


def test_gaps_are_filled_and_cost_no_good_row(tmp_path):
    table = made_up_table()[:4].assign(user=[None, "a", "b", "c"], item=["w", "x", None, "z"])
    settings = write_atomic(table.assign(rating=[1, 4, 1, None]), tmp_path)
    columns = {"inter": ["user_id", "item_id", "rating"]}
    dataset = create_dataset(config("BPR", load_col=columns, **settings))
    assert list(dataset.id2token("item_id", dataset.inter_feat["item_id"].to_numpy())) == ["x", "z"]
    assert list(dataset.inter_feat["rating"]) == [4, 4]

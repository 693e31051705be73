"""The settings that follow the data, and those that we tuned for a named data set."""

import pytest
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.trainer import Trainer

import recbole_ggcf
from recbole_ggcf.errors import InputError
from recbole_ggcf.settings.auto import Counts, with_auto
from recbole_ggcf.settings.values import PROPERTIES, read_settings
from recbole_ggcf.training.configuration import configure, gather
from tests.helpers import ROOT, made_up_table, prepare

SCHEDULE = "train_batch_size", "eval_step", "stopping_step"
ENTRIES = [(x.stem, name) for x in sorted(PROPERTIES.glob("tuned/*")) for name in read_settings(x)]


@pytest.mark.parametrize(
    ("pairs", "users", "items", "given", "expected"),
    [
        (5_000, 1_000, 2_000, {}, (512, 1, 100)),
        (836_478, 6_040, 3_629, {}, (65_536, 1, 30)),
        (92_834, 1_893, 17_633, {}, (8_192, 3, 10)),
        (10**7, 100_000, 50_000, {}, (2**20, 1, 30)),
        (10**7, 100_000, 10**6, {}, (2**20, 5, 6)),
        (10**7, 100_000, 10**6, {"epochs": 2}, (2**20, 2, 15)),
        (10**7, 100_000, 50_000, {"eval_step": 1, "train_batch_size": 9}, (9, 1, 30)),
    ],
)
def test_the_schedule_follows_the_data(pairs, users, items, given, expected):
    config = with_auto(configure(given), Counts(users, items, pairs, pairs))
    assert tuple(config[key] for key in SCHEDULE) == expected


def test_l2_follows_the_training_pairs_and_the_temperature():
    def weight(**settings):
        return prepare("ml-100k", reg_weight="auto", **settings).config["reg_weight"]

    assert (weight(), weight(temperature=0.1), weight(model="LightGCN")) == (0.17, 0.017, 0.0017)
    with pytest.raises(InputError, match="reg_weight must be a number"):
        weight(model="NGCF")


def test_one_config_gives_each_data_set_its_own_values(atomic):
    config, found = Config("GGCF", "ml-100k"), []
    for source in Config("GGCF", config_dict=atomic), config:
        train, _, _ = data_preparation(config, create_dataset(source))
        model = recbole_ggcf.GGCF(config, train.dataset)
        found.append((train.step, model.config["reg_weight"], Trainer(config, model).stopping_step))
    assert found == [(256, 0.6, 100), (8192, 0.17, 30)]
    assert {config[key] for key in (*SCHEDULE, "reg_weight")} == {"auto"}


def test_a_run_records_what_auto_became():
    config = recbole_ggcf.train(made_up_table(), epochs=1).config
    assert [config[key] for key in (*SCHEDULE, "reg_weight")] == [256, 1, 100, 0.6]


def test_ggcfs_untuned_defaults_are_accurate():
    """As a file of one's own, ml-100k gets no tuned values. Popularity has 0.14."""
    file = configure({})["data_path"] + "/ml-100k.inter"
    run = recbole_ggcf.train(file, epochs=30, split="random", final_fit=False)
    assert run.config["tuned_values"] == {}
    assert run.test["ndcg@10"] > 0.28


@pytest.mark.parametrize(("dataset", "name"), ENTRIES)
def test_tuned_values_apply_unasked_or_as_a_file(dataset, name):
    tuned = read_settings(PROPERTIES / f"tuned/{dataset}.yaml")[name]
    asked = {key: tuned[key] for key in ("model", *name.split("-")[1:2])}
    as_file = gather(f"tuned/{dataset}/{name}.yaml")
    for given in [as_file] if name == "paper" else [as_file, asked]:
        config = configure({"dataset": dataset} | given)
        assert {key: config[key] for key in tuned} == tuned


@pytest.mark.parametrize(
    "given",
    [
        {"temperature": 1},
        {"n_layers": 2, "variant": "euclidean"},
        {"n_layers": 7},
        {"loss_type": "CE"},
        {"min_rating": 4},
        {"model": "LightGCN", "embedding_size": 8},
        {"dataset": str(ROOT / "ml-100k")},
    ],
    ids=str,
)
def test_tuned_values_apply_only_where_they_were_tuned(given):
    config = configure(given)
    assert (config["reg_weight"], config["tuned_values"]) == ("auto", {})


def test_a_searched_value_may_be_given_and_the_run_tells_of_the_others(command):
    printed = command("train", "--variant=euclidean", "--reg_weight=0.5", "--epochs=1").out
    assert "Tuned for this data set: n_layers 3, learning_rate 0.005334, init_lambda" in printed
    assert configure({"model": "NGCF"})["hidden_size_list"] == [64] * 4
    assert configure({"model": "NGCF", "hidden_size_list": [8]})["n_layers"] == 1

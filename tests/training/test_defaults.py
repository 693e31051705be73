"""The settings that follow the data, and those that we tuned for a named data set."""

from types import SimpleNamespace

import pytest
from recbole.trainer import Trainer

import recbole_ggcf
from recbole_ggcf.errors import InputError
from recbole_ggcf.models.auto import choose_schedule
from recbole_ggcf.training.settings import configure
from recbole_ggcf.values import PROPERTIES, read_settings
from tests.helpers import made_up_table, prepare

SCHEDULE = "train_batch_size", "eval_step", "stopping_step"


class Counts(SimpleNamespace):
    def __len__(self):
        return self.pairs


@pytest.mark.parametrize(
    ("pairs", "users", "items", "given", "expected"),
    [
        (5_000, 1_000, 2_000, {}, (512, 1, 100)),
        (836_478, 6_040, 3_629, {}, (65_536, 1, 30)),
        (92_834, 1_893, 17_633, {}, (8_192, 3, 10)),
        (10**7, 100_000, 50_000, {}, (2**20, 5, 6)),
        (10**7, 100_000, 50_000, {"epochs": 2}, (2**20, 2, 15)),
        (10**7, 100_000, 50_000, {"eval_step": 1, "train_batch_size": 9}, (9, 1, 30)),
    ],
)
def test_the_schedule_follows_the_data(pairs, users, items, given, expected):
    config = configure(given)
    choose_schedule(config, Counts(pairs=pairs, user_num=users, item_num=items))
    assert tuple(config[key] for key in SCHEDULE) == expected


def test_l2_follows_the_training_pairs_and_the_temperature():
    def weight(**settings):
        return prepare("ml-100k", reg_weight="auto", **settings).config["reg_weight"]

    assert (weight(), weight(temperature=0.1), weight(model="LightGCN")) == (0.17, 0.017, 0.0017)
    with pytest.raises(InputError, match="reg_weight must be a number"):
        weight(model="NGCF")


def test_a_fresh_config_trains_on_prepared_data(shop):
    data, config = prepare(shop), configure({"epochs": 1})
    trainer = Trainer(config, recbole_ggcf.GGCF(config, data.train_data.dataset))
    score, _ = trainer.fit(data.train_data, data.valid_data, saved=False)
    assert score > 0


def test_a_run_records_what_auto_became():
    config = recbole_ggcf.train(made_up_table(), epochs=1).config
    assert [config[key] for key in (*SCHEDULE, "reg_weight")] == [256, 1, 100, 0.6]


@pytest.mark.parametrize(
    "file",
    sorted(PROPERTIES.glob("tuned/*/*.yaml")),
    ids=lambda file: f"{file.parent.name}/{file.stem}",
)
def test_tuned_settings_apply_unasked(file):
    tuned = read_settings(file)
    asked = {key: tuned[key] for key in ("model", *file.stem.split("-")[1:2])}
    config = configure({"dataset": file.parent.name} | (tuned if file.stem == "paper" else asked))
    assert {key: config[key] for key in tuned} == tuned


def test_given_settings_win_over_tuned_ones():
    assert configure({"variant": "euclidean", "reg_weight": 0.5})["reg_weight"] == 0.5
    assert configure({"model": "NGCF"})["hidden_size_list"] == [64] * 4
    assert configure({"model": "NGCF", "hidden_size_list": [8]})["n_layers"] == 1

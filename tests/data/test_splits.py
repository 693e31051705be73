import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch

from recbole_ggcf import InputError
from recbole_ggcf.data.batches import UsedItems
from recbole_ggcf.serving.format import SavedModel
from tests.helpers import made_up_table, pairs, prepare, python, read, write_atomic

TABLE = made_up_table()

STOCK_SPLITS = """
import json, sys
import numpy as np
vars(np).update(float_=float, complex_=complex, unicode_=str)
from recbole.config import Config
from recbole.data import create_dataset
from recbole.utils import init_seed
found = []
for settings in json.loads(sys.argv.pop()):
    config = Config("BPR", config_dict=settings)
    init_seed(config["seed"], True)
    parts = create_dataset(config).build()
    found.append([[part[field].tolist() for field in ("user_id", "item_id")] for part in parts])
print(json.dumps(found))
"""


def parts(training):
    return [x.dataset for x in (training.train_data, training.valid_data, training.test_data)]


def test_a_seed_gives_the_split_of_unmodified_recbole(atomic):
    columns = {"load_col": {"inter": ["user_id", "item_id", "rating"]}}
    cases = [
        {"dataset": "ml-100k", "seed": 3} | columns,
        atomic | columns | {"val_interval": {"rating": "[3,inf)"}},
        atomic | {"item_inter_num_interval": "[7,inf)", "user_inter_num_interval": "[8,inf)"},
        atomic | {"eval_args": {"split": {"RS": [6, 2, 2]}, "group_by": "none"}},
        atomic | {"eval_args": {"split": {"LS": "valid_and_test"}}},
    ]
    stock = json.loads(python(STOCK_SPLITS, json.dumps(cases)))
    for settings, expected in zip(cases, stock, strict=True):
        ours = parts(prepare(**settings))
        assert [[x["user_id"].tolist(), x["item_id"].tolist()] for x in ours] == expected


def test_repeats_are_counted_and_no_held_out_pair_is_in_the_graph():
    pd.concat([TABLE] * 3).to_csv("a.csv", index=False)
    training = prepare("a.csv")
    assert training.dataset.dropped == {"repeated": 960}
    train, valid, test = (set(pairs(part)) for part in parts(training))
    assert len(train | valid | test) == len(train) + len(valid) + len(test) == 480

    graph, data = training.model.graph, training.train_data.dataset
    matrix = graph.to_nodes(graph.adjacency() @ graph.to_rows(torch.eye(102)))
    assert ((matrix[:41, 41:] > 0).numpy() == data.inter_matrix().toarray()).all()


def test_a_split_by_time_holds_out_the_latest_to_the_second():
    dates = pd.to_datetime(TABLE.timestamp, unit="s")
    TABLE.assign(timestamp=dates).to_csv("a.csv", index=False)
    latest = TABLE.sort_values("timestamp").groupby("user").tail(1)
    test = parts(prepare("a.csv", split="time"))[2]
    assert set(pairs(test)) == set(zip(latest.user, latest.item, strict=True))


def test_the_k_core_is_a_fixed_point(shop):
    dataset = read(shop, min_interactions=7)
    kept = pd.DataFrame(pairs(dataset))
    assert min(kept[side].value_counts().min() for side in kept) == 7
    assert sum(dataset.dropped.values()) == 480 - len(kept) > 0


@pytest.mark.parametrize("form", ["paths", "atomic"])
def test_own_test_file_with_validation_carved_out_of_train(form, tmp_path):
    if form == "paths":
        TABLE[:400].to_csv("train.csv", index=False)
        TABLE[390:].to_csv("test.csv", index=False)
        training = prepare("train.csv", test_file="test.csv")
    else:
        for part, rows in ("train", TABLE[:400]), ("test", TABLE[390:]):
            write_atomic(rows, tmp_path)
            (tmp_path / "shop/shop.inter").rename(tmp_path / f"shop/shop.{part}.inter")
        training = prepare("shop", data_path=".")
    train, valid, test = map(pairs, parts(training))
    rows = list(zip(TABLE.user, TABLE.item, strict=True))
    assert valid
    assert sorted(train + valid) == sorted(rows[:400])
    assert test == rows[400:]


@pytest.mark.parametrize(
    ("settings", "held_out"),
    [
        ({"eval_args": {"split": {"RS": [1, 0, 0]}}}, 0),
        ({"eval_args": {"split": {"RS": [2, 1, 1]}}}, 120),
        ({"eval_step": 0}, 0),
    ],
)
def test_the_share_carved_out_of_train_follows_the_settings(shop, settings, held_out):
    unseen = TABLE.pivot(index="user", columns="item", values="rating").isna().idxmax(axis=1)
    unseen.rename("item").to_csv("test.csv")
    training = prepare(shop, test_file="test.csv", **settings)
    assert [len(part) for part in parts(training)] == [480 - held_out, held_out, 40]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (TABLE[:9], "each is also in an earlier file"),
        (TABLE.assign(user=TABLE.user + ".0"), r"users such as 'u\d+\.0'.* has 'u\d+'"),
        (TABLE.assign(item=TABLE.item.str.upper()), r"items such as 'I\d+'.* has 'i\d+'"),
    ],
)
def test_a_test_file_that_tests_nothing_is_refused(shop, test, message):
    test.to_csv("test.csv")
    with pytest.raises(InputError, match=f"No test pair is left.*{message}"):
        prepare(shop, test_file="test.csv")


def test_with_nothing_held_out_all_is_trained_on_and_no_metric_reported(command, shop):
    split = "--eval_args", "{split: {RS: [1, 0, 0]}}"
    done = command("train", "--dataset", shop, "--epochs=2", "--output=run", *split)
    assert "no metrics" in done.out
    assert "ndcg" not in done.out
    assert SavedModel.read(Path("run/model.safetensors")).seen_in_graph.sum() == 480


def test_equal_times_fall_by_the_seed_and_not_by_the_order_of_the_file():
    def held_out(table, seed):
        table.to_csv("a.csv")
        return set(pairs(parts(prepare("a.csv", split="time", seed=seed))[2]))

    days = TABLE.assign(timestamp=TABLE.timestamp % 2)
    assert held_out(days, 1) == held_out(days[::-1], 1) == held_out(days.sort_values("item"), 1)
    assert held_out(days, 1) != held_out(days, 2)
    with pytest.raises(InputError, match="times are equal"):
        held_out(TABLE.assign(timestamp=5), 1)


def test_negatives_are_items_that_the_user_has_not_had(shop):
    loader = prepare(shop, train_neg_sample_args={"sample_num": 20}).train_data
    had = loader.dataset.inter_matrix().toarray() > 0
    users, items = (np.concatenate([x[key] for x in loader]) for key in ("user_id", "item_id"))
    assert (np.bincount(items) == 20 * had.sum(0)[: items.max() + 1]).all()
    assert len(users) == 20 * had.sum()
    for batch in loader:
        assert batch["neg_item_id"].min() > 0
        assert not had[batch["user_id"], batch["neg_item_id"]].any()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (made_up_table(items=15, each=5), "too few to evaluate the top 20"),
        (made_up_table(each=2), "too small to validate"),
    ],
)
def test_too_little_data(table, message):
    table.to_csv("a.csv", index=False)
    with pytest.raises(InputError, match=message):
        prepare("a.csv")


def test_a_negative_is_any_item_that_the_user_has_not_had():
    """Few pairs in a large matrix, so that their hashes collide."""
    had = sp.csr_array(np.random.default_rng(0).random((300, 400)) < 0.002)
    users, items = np.indices(had.shape).reshape(2, -1)
    assert (UsedItems(had).holds(users, items) == had.toarray().ravel()).all()

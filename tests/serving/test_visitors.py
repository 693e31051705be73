"""Every visitor gets a good list, under the shop's rules."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.serving.format import SavedModel
from tests.helpers import made_up_table

TABLE = made_up_table(users=90)
COUNTS = TABLE.item.value_counts()


def third(items):
    return [int(item[1:]) % 3 for item in items]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    run = recbole_ggcf.train(TABLE, "GGCFPlus", epochs=20, output=tmp_path_factory.mktemp("run"))
    return recbole_ggcf.load(run.directory)


@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus", "HyperML", "LightGCN", "NGCF", "BPR", "SGL"])
def test_any_model_with_vectors_is_served_and_follows_a_history(name):
    settings = {"epochs": 20, "learning_rate": 0.01, "train_batch_size": 256}
    model = recbole_ggcf.load(recbole_ggcf.train(TABLE, name, **settings).directory)
    for taste in range(3):
        history = [f"i{n}" for n in range(taste, 24, 3)]
        assert third(model.recommend_for(history, k=5).item).count(taste) >= 4
        assert third(model.recommend(f"u{taste}", k=5).item).count(taste) >= 3


@pytest.mark.parametrize("name", ["EASE", "NeuMF"])
def test_a_model_without_vectors_is_not(name):
    run = recbole_ggcf.train(TABLE, name, epochs=1)
    with pytest.raises(InputError, match="only models with vectors"):
        recbole_ggcf.load(run.directory)


def test_no_history_gets_the_most_popular(model):
    assert list(COUNTS[model.recommend_for([]).item]) == list(COUNTS[:10])


def test_a_short_history_leans_on_popularity_where_there_are_no_tastes():
    random, chances = np.random.default_rng(0), 1 / np.arange(1, 81)
    rows = [
        (user, item)
        for user in range(300)
        for item in random.choice(80, 10, replace=False, p=chances / chances.sum())
    ]
    settings = {"epochs": 20, "split": "random", "prior_weight": 0.5}
    flat, tastes = (
        SavedModel.find(recbole_ggcf.train(table, "GGCFPlus", **settings).directory).scoring.lean
        for table in (pd.DataFrame(rows, columns=["user", "item"]), made_up_table(users=300))
    )
    assert flat > tastes


def test_fresh_clicks_move_a_known_users_list(model):
    assert model.recommend_for([], user="u0").equals(model.recommend("u0"))
    clicks = [x for x in ("i1", "i4", "i7", "i10", "i13") if x not in model.history("u0")]
    before, after = model.recommend("u0", k=99), model.recommend_for(clicks, k=99, user="u0")
    assert set(after.item) == set(before.item) - set(clicks)
    assert third(after.item[:20]).count(1) > third(before.item[:20]).count(1)


def test_many_histories_at_once(model):
    rows = [("a", "i0"), ("b", "i1"), ("a", "i3"), ("u5", None)]
    found = model.recommend_for(pd.DataFrame(rows, columns=["user", "item"]))
    for name, history in ("a", ["i0", "i3"]), ("b", ["i1"]), ("u5", []):
        assert list(found.item[found.user == name]) == list(model.recommend_for(history).item)


def test_unknown_users_and_items(model):
    with pytest.raises(InputError, match="item 'new one'"):
        model.recommend_for(["i0", "new one"])
    for unknown in "skip", "popular":
        assert model.recommend_for(["i0", "?"], unknown=unknown).equals(model.recommend_for("i0"))
    assert model.recommend(["?", "u1"], unknown="skip").equals(model.recommend("u1"))
    assert model.recommend("?", unknown="popular").equals(model.recommend_for([]).assign(user="?"))
    assert list(model.recommend_for([], candidates=["?", "i1"], exclude="??").item) == ["i1"]
    with pytest.raises(InputError, match="unknown must be"):
        model.recommend("u1", unknown="ignore")


def test_exclude_and_include_seen(model):
    best = list(model.recommend("u1", k=12).item)
    assert list(model.recommend("u1", exclude=best[:2]).item) == best[2:]
    assert set(model.recommend("u1", k=99, include_seen=True).item) == set(TABLE.item)
    assert "i0" in set(model.recommend_for("i0", k=99, include_seen=True).item)
    similar = list(model.similar_items("i0", k=3).similar)
    assert list(model.similar_items("i0", k=2, exclude=similar[0]).similar) == similar[1:]


@pytest.mark.parametrize("strength", [-1.0, 0.5])
def test_popularity_adds_to_the_score_over_the_temperature(model, strength):
    plain, moved = (
        model.recommend("u1", k=99, popularity=x).set_index("item").score for x in (0, strength)
    )
    added = (moved - plain) / model.settings["temperature"]
    np.testing.assert_allclose(added, strength * np.log1p(COUNTS[added.index]), atol=1e-4)


def test_a_user_whom_a_filter_dropped_is_known():
    rows = [("harsh", "i0", 1.0), *(("brief", f"i{n}", 5.0) for n in (1, 4, 7))]
    table = pd.concat([TABLE.assign(rating=5.0), pd.DataFrame(rows, columns=TABLE.columns[:3])])
    run = recbole_ggcf.train(table, epochs=9, min_rating=3, min_interactions=4)
    model = recbole_ggcf.load(run.directory)
    assert list(model.recommend("harsh").item) == list(model.recommend_for([], exclude="i0").item)
    assert list(model.recommend("brief").item) == list(model.recommend_for(["i1", "i4", "i7"]).item)
    assert (model.history("harsh"), sorted(model.history("brief"))) == ([], ["i1", "i4", "i7"])


def test_a_users_history_is_oldest_first():
    model = recbole_ggcf.load(recbole_ggcf.train(TABLE, epochs=1, split="time").directory)
    assert model.history("u1") == list(TABLE[TABLE.user == "u1"].sort_values("timestamp").item)


def test_threads_get_the_answers_that_one_gets(model):
    histories = list(itertools.combinations(model.items[:9], 2))
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(model.recommend_for, histories))
    assert all(x.equals(model.recommend_for(h)) for x, h in zip(found, histories, strict=True))

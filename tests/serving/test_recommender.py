import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from recbole.quick_start import load_data_and_model

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.models.variants import VARIANTS
from recbole_ggcf.serving import ranking
from tests.helpers import made_up_table

TABLE = made_up_table()
SEEN = TABLE.groupby("user").item.agg(set)


@pytest.fixture
def model(run):
    return recbole_ggcf.load(run.directory)


@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_loaded_model_answers_as_the_trained_one(shop, name, variant):
    settings = {"variant": variant, "epochs": 3, "init_std": 0.1, "final_fit": False}
    folder = recbole_ggcf.train(shop, name, split="random", **settings).directory
    loaded = recbole_ggcf.load(folder)
    _, trained, dataset, *_ = load_data_and_model(folder / "best.pth")
    items, trained = dataset.field2id_token["item_id"], trained.cpu()

    scores = trained.eval().full_sort_predict({"user_id": torch.arange(41)}).view(41, 61)
    for user, found in loaded.recommend(k=5).groupby("user"):
        expected = pd.Series(scores[dataset.token2id("user_id", user)].numpy(), items)
        expected = expected.drop(["[PAD]", *SEEN[user]]).nlargest(5)
        assert list(found.item) == list(expected.index)
        np.testing.assert_allclose(found.score, expected, atol=1e-5)


def test_a_list_ends_when_no_unseen_item_remains(model, monkeypatch):
    monkeypatch.setattr(ranking, "_SCORES_AT_ONCE", 400)  # Several batches.
    found = model.recommend(k=10**9)
    assert list(found.columns) == ["user", "item", "rank", "score"]
    assert found.user.nunique() == 40
    for user, rows in found.groupby("user"):
        assert sorted(rows.item) == sorted(set(TABLE.item) - SEEN[user])
        assert list(rows["rank"]) == list(range(1, 49))
        assert rows.score.is_monotonic_decreasing


@pytest.mark.parametrize("final_fit", [False, True])
def test_an_item_rated_below_the_threshold_is_still_seen(shop, final_fit):
    run = recbole_ggcf.train(shop, epochs=1, min_rating=3, min_interactions=3, final_fit=final_fit)
    model = recbole_ggcf.load(run.directory)
    for user, rows in model.recommend(k=100).groupby("user"):
        assert set(rows.item) == set(model.items) - SEEN[user]


def test_candidates(model):
    everything = model.recommend("u1", k=100)
    candidates = [everything.item[7], min(SEEN["u1"]), everything.item[2]]
    assert list(model.recommend("u1", candidates=candidates).item) == candidates[::-2]
    assert model.recommend("u1", candidates=[]).empty
    assert model.recommend([]).empty


@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus"])
def test_similar_items_by_cosine_without_the_time_or_the_prior(shop, name):
    model = recbole_ggcf.load(recbole_ggcf.train(shop, name, epochs=1).directory)
    vectors = torch.tensor(model.item_vectors[:, :-1])
    cosines = torch.cosine_similarity(vectors, vectors[model.items.index("i5")][None])
    expected = pd.Series(cosines.numpy(), model.items).drop("i5").nlargest(4)
    found = model.similar_items(["i5"], k=4)
    assert list(found.similar) == list(expected.index)
    np.testing.assert_allclose(found.score, expected, atol=1e-5)


def test_bad_questions_are_named(model):
    for ask, message in [
        (lambda: model.recommend(["u1", "nobody"]), "user 'nobody'"),
        (lambda: model.recommend("u1", candidates=["nothing"]), "item 'nothing'"),
        (lambda: model.recommend_for(["[PAD]"]), r"item '\[PAD\]'"),
        (lambda: model.recommend("u1", popularity=float("nan")), "popularity must be"),
        (lambda: model.similar_items(404), "item '404'"),
        (lambda: model.recommend(k=0), "k must be"),
    ]:
        with pytest.raises(InputError, match=message):
            ask()


def test_ids_may_be_asked_for_as_they_were_trained_on():
    numbers = TABLE.assign(user=TABLE.user.str[1:].astype(float), item=TABLE.item.str[1:].map(int))
    model = recbole_ggcf.load(recbole_ggcf.train(numbers, epochs=1).directory)
    expected = model.recommend(["3", "7"])
    for ids in [3.0, 7], np.float32([3, 7]), torch.tensor([3, 7]), list(torch.tensor([3.0, 7])):
        assert model.recommend(ids).equals(expected)
    assert model.recommend(torch.tensor(3)).equals(model.recommend("3"))


@given(st.integers(1, 3000), st.integers(1, 40), st.sampled_from([3, 10**6]))
def test_top_k_equals_a_full_sort(columns, k, levels):
    scores = np.random.default_rng(columns).integers(levels, size=(3, columns)).astype(float)
    found = ranking.top_k(scores, k)
    assert (np.take_along_axis(scores, found, 1) == -np.sort(-scores)[:, :k]).all()
    assert all(len(set(row)) == len(row) for row in found)

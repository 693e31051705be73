"""A user or an item without a training row has a vector of noise, which must make no answer."""

import numpy as np
import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.serving.format import SavedModel
from tests.helpers import made_up_table

TABLE = made_up_table()[["user", "item"]]
LATE = pd.DataFrame(
    [("late", "i0"), ("late", "i3"), ("late", "rare"), ("u0", "rare"), ("lost", "rare")],
    columns=["user", "item"],
)
TEST = pd.concat([TABLE[440:], LATE])


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tested")
    return recbole_ggcf.train(TABLE[:440], test_file=TEST, epochs=9, final_fit=False, output=folder)


def test_an_untrained_item_is_refused_and_never_recommended(tested):
    model = recbole_ggcf.load(tested.directory)
    for ask in model.similar_items, model.recommend_for:
        with pytest.raises(InputError, match="not trained on any row for the item 'rare'"):
            ask(["rare"])
    assert set(model.recommend(k=99).item) == set(TABLE.item)
    assert set(model.similar_items(["i0", "i1"], k=99).similar) == set(TABLE.item)
    model.export("a.npz")
    assert set(np.load("a.npz")["item_ids"]) == set(TABLE.item)


def test_an_untrained_user_is_answered_from_their_items(tested):
    model = recbole_ggcf.load(tested.directory)
    found, expected = model.recommend("late"), model.recommend_for(["i0", "i3"])
    pd.testing.assert_frame_equal(found, expected.assign(user="late"))
    assert model.recommend("lost").equals(model.recommend_for([]).assign(user="lost"))
    assert not {"late", "lost"} & set(model.users)  # So no export has their rows of noise.


@pytest.mark.parametrize("model", ["GGCF", "Pop", "EASE"])
@pytest.mark.parametrize("mode", ["full", "uni20"])
def test_the_metrics_cover_trained_users_only(command, model, mode):
    settings = {"epochs": 2, "eval_args": {"mode": mode}, "final_fit": False}
    known = TABLE[440:]
    strangers = pd.concat([known, known.assign(user="new " + known.user)])
    alone, mixed = (
        recbole_ggcf.train(TABLE[:440], model, test_file=test, **settings)
        for test in (known, strangers)
    )
    count = known.user.nunique()
    facts = {"split": "fixed", "tested_users": count, "untrained_test_users": count}
    assert facts.items() <= mixed.data.items()
    assert f"covers {count} users, and leaves out {count}" in (
        command("train", "--resume", mixed.directory).out
    )
    if model != "GGCF":  # Whose first values depend on the number of users.
        assert mixed.test == alone.test


@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus", "BPR"])
def test_by_default_own_data_is_fitted_whole_and_reports_the_honest_test(name):
    """Each rare item has one row, with a user of its own third of the catalogue."""
    rare = pd.DataFrame({"user": [f"u{n}" for n in range(30)], "item": range(90, 120)})
    test = pd.concat([TABLE[440:], rare.assign(item="i" + rare.item.astype(str))])
    whole, part = (
        recbole_ggcf.train(TABLE[:440], name, test_file=test, epochs=30, **settings)
        for settings in ({}, {"final_fit": False})
    )
    assert whole.test == part.test
    assert SavedModel.read(whole.directory / "model.safetensors").seen_in_graph.sum() == 510
    found = recbole_ggcf.load(whole.directory).similar_items(test.item[-30:], k=3)
    thirds = found[["item", "similar"]].map(lambda item: int(item[1:]) % 3)
    assert (thirds.item == thirds.similar).mean() > 0.7


def test_named_sets_and_other_models_are_not_fitted_again(atomic, shop):
    assert not recbole_ggcf.train(**atomic, epochs=1).config["final_fit"]
    assert not recbole_ggcf.train(shop, "EASE").config["final_fit"]


def test_a_user_with_every_item_does_not_stop_the_final_fit():
    everything = pd.DataFrame({"user": "all", "item": TABLE.item.unique()})
    run = recbole_ggcf.train(pd.concat([TABLE, everything]), epochs=2)
    assert set(recbole_ggcf.load(run.directory).recommend().user) == set(TABLE.user)
    with pytest.raises(InputError, match="'all' has every item"):
        recbole_ggcf.train(pd.concat([TABLE, everything]), eval_args={"mode": "uni20"})

"""Titles, reasons and new items."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from tests.helpers import made_up_log, python

KINDS = np.array(["jazz", "folk", "punk"])
LOG = made_up_log(users=200, items=240, rows=5000)


def described(numbers):
    kinds = KINDS[np.array(numbers) % 3]
    titles = [f"The {kind} album {number}" for kind, number in zip(kinds, numbers, strict=True)]
    return pd.DataFrame({"item": [f"i{n}" for n in numbers], "title": titles, "genre": kinds})


def thirds(ids):
    return ids.str[1:].astype(int) % 3


ITEMS = described(range(1, 270))  # i0 has no row, and those from i240 on are new.
NEW = list(ITEMS.item[-30:])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    items = ITEMS.assign(title=ITEMS.title.mask(ITEMS.item == "i3", "=HYPERLINK(1)"))
    folder = tmp_path_factory.mktemp("described")
    return recbole_ggcf.train(LOG, "GGCFPlus", item_file=items, epochs=30, output=folder).directory


@pytest.fixture
def model(folder):
    return recbole_ggcf.load(folder)


def test_titles_stay_text_and_may_be_missing(command, folder):
    printed = command("recommend", folder, "--history", "--candidates", "i0", "i3", "i4").out
    found = pd.read_csv(io.StringIO(printed), keep_default_na=False).set_index("item").title
    assert found.to_dict() == {"i0": "", "i3": "'=HYPERLINK(1)", "i4": "The folk album 4"}
    assert "The jazz album" in command("similar", folder, "--items", "i6").out


def test_the_reason_is_an_own_item_of_the_same_taste(model, command, folder):
    found = model.recommend_for(["i6", "i4", "i5"], k=60, explain=True)
    assert (thirds(found.because) == thirds(found.item)).all()
    assert set(found.because_title) == set(described([4, 5, 6]).title)
    for user, rows in model.recommend(["u1", "u2"], explain=True).groupby("user"):
        assert set(rows.because) <= set(model.history(user))
    assert set(model.recommend_for([], explain=True).because) == {""}
    assert ",because" in command("recommend", folder, "--users", "u1", "--explain").out


@pytest.mark.parametrize(
    "settings",
    [
        {"model": "GGCFPlus"},
        {"model": "GGCFPlus", "distance": True, "embedding_size": 4, "final_fit": False},
        {"model": "GGCF", "split": "random"},
        {"model": "ALS", "embedding_size": 3, "epochs": 1},
    ],
    ids=str,
)
def test_new_items_go_to_those_who_like_their_kind_and_do_not_flood(settings):
    run = recbole_ggcf.train(LOG, item_file=ITEMS, **{"epochs": 20} | settings)
    model = recbole_ggcf.load(run.directory)
    found = model.recommend(k=5, candidates=NEW)
    assert (thirds(found.item) == thirds(found.user)).mean() > 0.95
    assert 0 < model.recommend().item.isin(NEW).mean() < 0.02
    assert set(thirds(model.recommend_for(["i241"], k=5).item)) == {1}
    assert set(thirds(model.similar_items(["i241"], k=5).similar)) == {1}
    model.export("vectors.npz")
    exported, first = np.load("vectors.npz"), found.iloc[0]
    user = exported["user_vectors"][exported["user_ids"] == first.user][0]
    item = exported["item_vectors"][exported["item_ids"] == first["item"]][0]
    assert user @ item == pytest.approx(first.score, rel=1e-3)
    later = recbole_ggcf.train(LOG, start_from=run.directory, item_file=ITEMS)
    assert later.data["new_items"] == 30


def test_they_get_more_where_people_take_new_items():
    fresh = 240 + 3 * (LOG.index // 100) + thirds(LOG.user)
    log = LOG.assign(item=LOG.item.mask(LOG.index % 2 == 0, "i" + fresh.astype(str)))
    run = recbole_ggcf.train(log, "GGCFPlus", item_file=described(range(400)), epochs=20)
    assert recbole_ggcf.load(run.directory).recommend().item.isin(log.item).mean() < 0.98


def test_an_item_that_a_filter_dropped_is_not_new():
    log = pd.concat([LOG, LOG[:1].assign(item="i240")])
    run = recbole_ggcf.train(log, item_file=ITEMS, min_interactions=2, epochs=1)
    assert set(NEW) - set(recbole_ggcf.load(run.directory).items) == {"i240"}


def test_add_items_gives_what_training_gives_and_can_be_saved(model):
    before = model.recommend("u1", candidates=list(LOG.item))
    model.add_items(ITEMS[-1:].assign(item=[1000]))
    vectors = dict(zip(model.items, model.item_vectors, strict=True))
    np.testing.assert_allclose(vectors["1000"], vectors["i269"], atol=1e-5)
    model.add_items({"item": ["i4"], "title": ["Renamed"]})
    model.save("more.safetensors")
    again = recbole_ggcf.load("more.safetensors")
    assert again.recommend(k=300).equals(model.recommend(k=300))
    assert list(again.recommend_for([], candidates="i4").title) == ["Renamed"]
    assert list(again.recommend("u1", candidates=list(LOG.item)).score) == list(before.score)
    with pytest.raises(InputError, match="overwrite nothing"):
        model.save("more.safetensors")


def test_add_items_needs_no_training_library(folder):
    script = """
import sys, recbole_ggcf
model = recbole_ggcf.load(sys.argv[1])
model.add_items([{"item": "x", "title": "The punk album", "genre": "punk"}])
print(model.similar_items("x", k=1).title[0], {"sklearn", "scipy", "torch"} & set(sys.modules))
"""
    printed = python(script, folder)
    assert "punk" in printed
    assert printed.endswith("set()\n")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"item": ["x", "x"], "title": ["A", "B"]}, "is repeated"),
        ({"item": ["x"], "colour": ["red"]}, "one or more of: title, genre"),
        ({"item": [None], "title": ["A"]}, "nothing in its item column"),
        (Path("items.csv"), "takes a table"),
    ],
)
def test_a_bad_table_changes_nothing(model, table, message):
    with pytest.raises(InputError, match=message):
        model.add_items(table)
    assert len(model.items) == 270


def test_add_items_needs_an_item_file(run):
    with pytest.raises(InputError, match="--item_file"):
        recbole_ggcf.load(run.directory).add_items(ITEMS)

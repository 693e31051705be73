"""`start_from`: today's model goes on from yesterday's."""

from pathlib import Path

import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.serving.format import SavedModel
from tests.helpers import ROOT, interrupted, made_up_table, pairs, prepare

TABLE = made_up_table(users=300)[["user", "item"]]
FEW_MORE = pd.DataFrame(
    [*(("newcomer", f"i{n}") for n in (0, 3, 6, 9)), *((f"u{n}", "i61") for n in (1, 4, 7, 10))],
    columns=["user", "item"],
)


@pytest.fixture(scope="module")
def yesterday(tmp_path_factory):
    """It has not seen the last 600 rows."""
    settings = {"epochs": 30, "embedding_size": 16, "output": tmp_path_factory.mktemp("run")}
    return recbole_ggcf.train(TABLE[:3000], "GGCFPlus", **settings).directory


@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus", "LightGCN", "BPR", "HyperML"])
def test_a_few_rows_keep_the_lists_and_the_settings_and_add_the_newcomers(name):
    old = recbole_ggcf.train(TABLE, name, epochs=30, embedding_size=16, learning_rate=0.01)
    today = pd.concat([FEW_MORE, TABLE[::-1]])  # In another order, so that all rows move.
    run = recbole_ggcf.train(today, start_from=old.directory)
    assert (run.model, run.config["embedding_size"], run.epochs) == (name, 16, 5)
    assert (run.valid, run.test) == ({}, {})
    before, after = (recbole_ggcf.load(x.directory) for x in (old, run))
    kept = before.recommend().merge(after.recommend(), on=["user", "item"]).user.value_counts()
    assert (kept >= 8).sum() > 0.9 * 300
    assert "newcomer" in after.users
    assert [int(x[1:]) % 3 for x in after.recommend("newcomer", k=3).item] == [0] * 3
    assert [int(x[1:]) % 3 for x in after.similar_items("i61", k=3).similar] == [1] * 3


def test_what_it_validated_or_tested_on_is_not_held_out_again():
    tested = recbole_ggcf.train(TABLE, epochs=1, final_fit=False)
    assert recbole_ggcf.train(TABLE, start_from=tested.directory, epochs=1).test == {}


@pytest.mark.parametrize("has_test_file", [False, True])
def test_only_pairs_that_it_never_saw_are_held_out(yesterday, has_test_file):
    TABLE[: 3500 if has_test_file else None].to_csv("a.csv")
    TABLE[2900:].drop(TABLE.index[3000:3500]).to_csv("test.csv")
    files = {"test_file": "test.csv"} if has_test_file else {}
    fit = prepare("a.csv", start_from=str(yesterday), **files)
    valid, test = (set(pairs(x.dataset)) for x in (fit.valid_data, fit.test_data))
    assert valid | test <= set(TABLE[3000:].itertuples(index=False, name=None))
    assert (len(valid), len(test)) == ((125, 100) if has_test_file else (150, 150))


def test_it_resumes_and_ends_fitted_on_all_rows(yesterday):
    with interrupted("best.pth"):
        recbole_ggcf.train(TABLE, start_from=yesterday, output="run")
    run, unbroken = recbole_ggcf.resume("run"), recbole_ggcf.train(TABLE, start_from=yesterday)
    assert run.test == unbroken.test
    assert run.test["recall@20"] > 0.7
    assert run.data["split"] == "new pairs"
    assert SavedModel.find(Path("run")).seen_in_graph.sum() == 3600


def test_a_file_of_version_1_can_start_a_run():
    path = ROOT / "tests/serving/saved_models/version-1.safetensors"
    run = recbole_ggcf.train(made_up_table(), start_from=path)
    before, after = (recbole_ggcf.load(x).recommend() for x in (path, run.directory))
    assert len(before.merge(after, on=["user", "item"])) > 0.7 * len(before)


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (TABLE, {"model": "BPR"}, "cannot start a BPR"),
        (TABLE, {"embedding_size": 8}, "cannot change to 8"),
        (TABLE[3000:], {}, "needs the old rows"),
        (TABLE, {"start_from": "nowhere"}, "no saved model"),
    ],
    ids=["model", "shape", "rows", "path"],
)
def test_what_does_not_fit_is_refused(yesterday, table, settings, message):
    with pytest.raises(InputError, match=message):
        recbole_ggcf.train(table, **{"start_from": yesterday} | settings)

import numpy as np
import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf import InputError
from tests.helpers import made_up_log, made_up_table

LOG = made_up_log(items=300).drop_duplicates(["user", "item"])
CUT = int(LOG.time.iloc[-400])
PAST, LATER = LOG[LOG.time < CUT], LOG[LOG.time >= CUT]


@pytest.mark.parametrize("model", ["GGCFPlus", "BPR"])
@pytest.mark.parametrize("core", [None, 9])
def test_later_rows_never_reach_the_tested_model(model, core):
    other = LATER.assign(item=LATER.item.to_numpy()[::-1])[::2]
    other = pd.concat([other, LATER.assign(user="late", item=LATER.item + "x")])
    settings = {"test_from": CUT, "epochs": 10, "min_interactions": core, "final_fit": False}
    first, second = (
        recbole_ggcf.train(pd.concat([later, PAST]), model, **settings) for later in (LATER, other)
    )
    assert first.valid == second.valid
    assert first.test != second.test
    first, second = (recbole_ggcf.load(run.directory) for run in (first, second))
    assert first.items == second.items
    np.testing.assert_array_equal(first.item_vectors, second.item_vectors)
    np.testing.assert_array_equal(first.user_vectors, second.user_vectors)


def test_new_items_are_misses_and_new_users_are_counted():
    rows = [("u1", "fresh", CUT), ("u2", "fresh", CUT), ("stranger", "i1", CUT)]
    unseen = min(set(PAST.item) - set(PAST.item[PAST.user == "u1"]))
    later = pd.DataFrame([*rows, ("u1", unseen, CUT)], columns=PAST.columns)
    everything = PAST.item.nunique()
    settings = {"test_from": CUT, "topk": [10, everything], "epochs": 1}
    run = recbole_ggcf.train(pd.concat([PAST, later]), "GGCFPlus", **settings)
    assert run.test[f"recall@{everything}"] == (0.5 + 0) / 2
    counts = [run.data[f"later_pairs{x}"] for x in ("", "_of_new_users", "_of_new_items")]
    assert (counts, run.data["tested_users"]) == ([4, 1, 2], 2)
    assert "fresh" in recbole_ggcf.load(run.directory).items


@pytest.mark.parametrize(
    ("table", "split", "reason"),
    [
        (LOG, "future", "The data has times."),
        (made_up_table(), "time", "known users come back"),
        (LOG.assign(time=5), "random", "all times are equal"),
        (LOG.assign(time="01/02/2024"), "random", "--time_format"),
        (LOG.assign(time="soon"), "random", "soon"),
        (LOG.assign(date=LOG.time), "random", "could be time or date"),
    ],
)
def test_the_run_says_which_split_it_chose_and_why(command, table, split, reason):
    table.to_csv("a.csv", index=False)
    done = command("train", "--dataset=a.csv", "--epochs=1")
    assert f"Split: {split}" in done.out
    assert reason in done.out
    assert ("lately popular" in done.out, "popular" in done.out) == (split != "random", True)
    if split == "random":
        assert command("train", "--dataset=a.csv", "--split=future").status == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"test_from": "2031-01-01"}, "the rows run from 2023-11-14"),
        ({"test_from": "yesterday"}, "no date"),
        ({"test_from": CUT, "split": "random"}, "cut of --split future"),
        ({"columns": "weight=time"}, "each pair counts once"),
    ],
)
def test_what_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        recbole_ggcf.train(LOG, **settings)


def test_a_date_cuts_where_its_seconds_do():
    by_date, by_seconds = (
        recbole_ggcf.train(LOG, "Pop", test_from=x) for x in ("2023-11-17", 1_700_179_200)
    )
    assert by_date.data == by_seconds.data
    assert by_date.data["later_pairs"] == (LOG.time >= 1_700_179_200).sum()

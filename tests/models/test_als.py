import sys

import pytest

import recbole_ggcf
from tests.helpers import made_up_table

TASTES = made_up_table(users=90).drop(columns="timestamp")


def test_als_learns_tastes_and_is_served():
    run = recbole_ggcf.train(TASTES, "ALS", embedding_size=3, reg_weight=1, confidence=2)
    assert run.test["recall@20"] > 0.7 > run.baselines["popular"]["recall@20"]
    found = recbole_ggcf.load(run.directory).recommend("u1", k=5)
    assert {int(item[1:]) % 3 for item in found.item} == {1}


def test_without_implicit_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "implicit", None)
    with pytest.raises(recbole_ggcf.InputError, match="extra `als`"):
        recbole_ggcf.train(TASTES, "ALS")

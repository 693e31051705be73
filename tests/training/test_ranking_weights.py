import numpy as np
import pandas as pd
import pytest

import recbole_ggcf
from recbole_ggcf.models.score import Ranking
from recbole_ggcf.training.ranking_weights import RankingSearch
from tests.helpers import made_up_log


def trained(log, **settings):
    return recbole_ggcf.train(log, "GGCFPlus", epochs=30, **settings)


def test_a_fashion_gets_a_trend():
    log = made_up_log(users=400, items=300, rows=8000, fashion=0.3)
    run = trained(log)
    assert run.config["trend_weight"] > 0
    assert run.test["ndcg@10"] > 1.2 * trained(log, trend_weight=0).test["ndcg@10"]
    assert run.baselines["lately popular"]["ndcg@10"] > run.baselines["popular"]["ndcg@10"]
    for_a_stranger = recbole_ggcf.load(run.directory).recommend_for([], k=5)
    assert set(for_a_stranger.item) <= {f"i{n}" for n in range(16, 24)}


def test_changing_tastes_get_recency_and_a_history_has_an_order():
    log = made_up_log(users=300, items=300, rows=9000, drift=True)
    run = trained(log)
    assert run.config["recency_weight"] > 0
    assert run.test["ndcg@10"] > 1.2 * trained(log, recency_weight=0).test["ndcg@10"]
    model, history = recbole_ggcf.load(run.directory), [f"i{n}" for n in range(0, 30, 3)]
    history += [f"i{n}" for n in range(1, 31, 3)]
    shares = [
        (model.recommend_for(x, k=20).item.str[1:].astype(int) % 3 == 1).mean()
        for x in (history, history[::-1])
    ]
    assert shares[0] > shares[1] + 0.3


def test_weights_that_lose_on_the_whole_validation_are_dropped(shop, monkeypatch):
    plain = trained(shop, prior_weight=0.75, split="random")
    monkeypatch.setattr(RankingSearch, "best", lambda *_: Ranking(prior_weight=100))
    run = trained(shop, split="random")
    assert (run.config["prior_weight"], run.valid, run.test) == (0.75, plain.valid, plain.test)


def test_the_random_split_uses_no_times():
    config = trained(made_up_log(fashion=0.3), split="random").config
    assert (config["trend_weight"], config["recency_weight"]) == (0, 0)


@pytest.mark.parametrize("seed", range(3))
def test_tiny_sparse_data_without_tastes_does_as_well_as_popularity(seed):
    random, chances = np.random.default_rng(seed), 1 / np.arange(1, 1501)
    items = random.choice(1500, 4000, p=chances / chances.sum())
    run = trained(pd.DataFrame({"user": random.integers(700, size=4000), "item": items}))
    assert run.test["ndcg@10"] > 0.97 * run.baselines["popular"]["ndcg@10"]

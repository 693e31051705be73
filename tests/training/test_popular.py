import pytest

from recbole_ggcf.training import popular
from tests.helpers import prepare


@pytest.mark.parametrize("spare", [0, 15, 1000])
def test_the_popular_list_has_the_metrics_of_a_whole_ranking(shop, monkeypatch, spare):
    fit = prepare(shop, topk=[5], valid_metric="NDCG@5")
    parts = fit.config, fit.train_data, fit.test_data
    monkeypatch.setattr(popular, "_SPARE_ITEMS", spare)
    found = popular.metrics_of_lists(*parts, half_life=None)
    monkeypatch.setattr(popular._OneList, "top_k", lambda _, scores, k: scores.topk(k))
    assert found == popular.metrics_of_lists(*parts, half_life=None)
    assert found["popular"]["ndcg@5"] > 0

import pytest
import torch
from recbole.data import dataloader
from recbole.sampler import Sampler
from recbole.trainer import Trainer

from recbole_ggcf import TrainingError
from tests.helpers import prepare


@pytest.mark.parametrize("batch", [1, 400, 10**6])
@pytest.mark.parametrize("extra", ["MAP", "GAUC"])
def test_the_metrics_are_those_of_recboles_own_loader_and_collector(shop, batch, extra):
    metrics = ["Recall", "NDCG", "MRR", "Hit", "Precision", extra]
    training = prepare(shop, metrics=metrics, eval_batch_size=batch, metric_decimal_place=7)
    config, ours = training.config, training.test()
    parts = [x.dataset for x in (training.train_data, training.valid_data, training.test_data)]
    sampler = Sampler(["train", "valid", "test"], parts).set_phase("test")
    loader = dataloader.FullSortEvalDataLoader(config, parts[2], sampler)
    assert ours == Trainer(config, training.model).evaluate(loader, load_best_model=False)


@pytest.mark.parametrize(
    "settings",
    [
        {"metrics": ["NDCG", "ItemCoverage", "GiniIndex", "TailPercentage"]},
        {"eval_args": {"mode": "uni20"}},
        {"train_neg_sample_args": {"distribution": "popularity"}},
        {"train_neg_sample_args": {"dynamic": True, "candidate_num": 3}},
    ],
)
def test_recboles_other_protocols_work(shop, settings):
    training = prepare(shop, epochs=20, **settings)
    assert len(list(training.epochs())) == 20
    floor = 0.45 if "eval_args" in settings else 0.25  # Chance gives 0.34 and 0.14.
    assert training.test()["ndcg@20"] > floor


@pytest.mark.parametrize(("value", "message"), [(torch.nan, "NaN"), (0, "same score")])
def test_scores_that_rank_nothing_give_no_metrics(shop, value, message):
    training = prepare(shop, model="BPR")
    training.model.item_embedding.weight.data.fill_(value)
    with pytest.raises(TrainingError, match=message):
        training.test()


def test_full_coverage_is_1(shop):
    training = prepare(shop, model="Pop", metrics=["ItemCoverage"], topk=59)
    list(training.epochs())
    assert training.test() == {"itemcoverage@59": 1}

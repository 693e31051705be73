"""The parts of our own recipe, alone and together."""

import pytest
import torch

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.models.variants import VARIANTS
from tests import reference
from tests.helpers import assert_close, made_up_table, prepare, triples
from tests.models.test_ggcf import DEVICES, all_scores, assert_same_loss_and_gradients


@pytest.mark.parametrize("use_gpu", DEVICES)
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    "change",
    [{}, {"cosine": False}, {"popularity_exponent": 0}, {"loss_type": "BPR"}, {"n_layers": 0}],
    ids=str,
)
def test_scores_and_gradients_follow_the_literal_equations(shop, variant, change, use_gpu):
    settings = {"embedding_size": 12, "init_std": 0.2, "init_beta": 0.3, "init_lambda": 0.7}
    settings |= {"reg_weight": 0.02, "hyperbolic_reg_weight": 0.05, "use_gpu": use_gpu}
    training = prepare(shop, model="GGCFPlus", variant=variant, **settings | change)
    model, config = training.model, training.config
    had, whole = (
        training.train_data.dataset.inter_matrix().toarray(),
        next(iter(training.train_data)),
    )

    for batch in whole, whole[:4]:
        weights = {k: x.cpu().double().requires_grad_() for k, x in model.state_dict().items()}
        layers = reference.layers(reference.adjacency(had), weights, config["n_layers"], variant)
        fused = reference.fuse(layers)
        score = reference.cosines if config["cosine"] else reference.scores
        scores = score(fused, fused, weights["lambda_"], variant)
        scores = scores + torch.cat([torch.zeros(41), reference.prior(had, config)])
        if config["loss_type"] == "BPR":
            expected = reference.loss(scores, weights, triples(model, batch), config)
        else:
            users, items = batch["user_id"], batch["item_id"]
            logits = scores[:41, 41:] / config["temperature"]
            expected = reference.cross_entropy(logits, had, users, items, 0.4)
            expected = expected + reference.l2(weights, torch.stack([users, items + 41]), config)
        assert_same_loss_and_gradients(model, batch, expected, weights)
    assert_close(all_scores(model.eval()), scores[:41, 41:])


def test_it_is_ggcf_with_other_defaults(shop):
    plus = recbole_ggcf.train(shop, "ggcfplus", epochs=3)
    keys = recbole_ggcf.load(plus.directory).settings.keys() - {"model", "dataset"}
    settings = {key: plus.config[key] for key in keys}
    assert recbole_ggcf.train(shop, "GGCF", **settings).valid == plus.valid
    assert [settings[key] for key in ("train_batch_size", "temperature")] == [480, 0.62]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train_neg_sample_args": {"sample_num": 5}}, "CE chooses its own negatives"),
        ({"loss_type": "BPR", "train_neg_sample_args": None}, "a way to draw negatives"),
        ({"loss_type": "softmax"}, "BPR or CE"),
        ({"softmax_items": 0}, "greater than or equal to 1"),
        ({"popularity_exponent": -1}, "greater than or equal to 0"),
        ({"cosine": "yes please"}, "true or false"),
    ],
)
def test_impossible_settings_are_named(shop, settings, message):
    with pytest.raises(InputError, match=message):
        recbole_ggcf.train(shop, "GGCFPlus", **settings)


def test_its_accuracy_on_ml_100k():
    """Tuned EASE has 0.2581 on this split, and GGCF 0.2471."""
    assert recbole_ggcf.train("ml-100k", "GGCFPlus", epochs=50).valid["ndcg@10"] > 0.255


def test_the_spectral_start_knows_tastes_before_any_step():
    made_up_table(users=90).to_csv("a.csv", index=False)
    settings = {"model": "GGCFPlus", "split": "random", "embedding_size": 2, "n_layers": 0}
    random, spectral = (prepare("a.csv", init_rounds=x, **settings).test() for x in (0, 10))
    assert spectral["recall@20"] > random["recall@20"] + 0.15

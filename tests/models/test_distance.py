"""The hyperbolic distance as the softmax's logit, and what a run shows of its geometry."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.settings.auto import Counts, with_auto
from recbole_ggcf.training.configuration import configure
from tests import reference
from tests.helpers import assert_close, made_up_log, made_up_table, prepare
from tests.models.test_ggcf import DEVICES, all_scores, assert_same_loss_and_gradients


@pytest.mark.parametrize("use_gpu", DEVICES)
@pytest.mark.parametrize("variant", ["hyperbolic", "full", "no_interaction"])
def test_loss_gradients_and_ranking_follow_the_literal_equations(shop, variant, use_gpu):
    settings = {"embedding_size": 6, "init_beta": 0.3, "init_lambda": 0.7, "use_gpu": use_gpu}
    training = prepare(shop, model="GGCFPlus", variant=variant, distance=True, **settings)
    model, config, batch = training.model, training.config, next(iter(training.train_data))
    had = training.train_data.dataset.inter_matrix().toarray()
    weights = {k: x.cpu().double().requires_grad_() for k, x in model.state_dict().items()}
    on_sphere = {k: config["start_radius"] * F.normalize(x) for k, x in weights.items() if x.ndim}
    fused = reference.fuse(
        reference.layers(reference.adjacency(had), weights | on_sphere, 2, variant)
    )
    cosh = -weights["lambda_"] * reference.scores(fused, fused, 1, "hyperbolic")
    if variant != "hyperbolic":
        cosh = cosh + 1 - reference.cosines(fused, fused, 1, "euclidean")
    logits = (reference.prior(had, config) - cosh[:41, 41:].log()) / config["temperature"]
    expected = reference.cross_entropy(logits, had, batch["user_id"], batch["item_id"], 0.4)
    assert_same_loss_and_gradients(model, batch, expected, weights)
    ranked = -(-all_scores(model.eval())).log() / config["temperature"]
    assert_close(ranked - ranked.mean(), logits - logits.mean())


@pytest.mark.parametrize(
    ("variant", "columns", "pairs", "is_on"),
    [
        ("hyperbolic", 32, 250_000, True),
        ("hyperbolic", 64, 250_000, False),
        ("full", 8, 250_000, True),
        ("full", 16, 250_000, False),
        ("euclidean", 8, 250_000, False),
        ("hyperbolic", 8, 50_000, False),
        ("hyperbolic", 8, 10**7, False),
    ],
)
def test_it_is_on_for_narrow_vectors_on_large_sparse_data(variant, columns, pairs, is_on):
    config = configure({"model": "GGCFPlus", "variant": variant, "embedding_size": columns})
    assert with_auto(config, Counts(20_000, 20_000, pairs, pairs))["distance"] is is_on


@pytest.mark.parametrize("change", [{"variant": "euclidean"}, {"loss_type": "BPR"}])
def test_where_it_has_no_meaning_it_is_refused(shop, change):
    with pytest.raises(InputError, match="distance needs"):
        recbole_ggcf.train(shop, "GGCFPlus", distance=True, **change)


@pytest.mark.parametrize("variant", ["hyperbolic", "full"])
def test_it_is_served_exactly_and_for_every_visitor(variant):
    log, settings = made_up_log(items=300), {"variant": variant, "embedding_size": 4, "epochs": 40}
    run = recbole_ggcf.train(log, "GGCFPlus", distance=True, trend_weight=0.2, **settings)
    model = recbole_ggcf.load(run.directory)
    found, user = model.recommend("u1"), model.user_vectors[model.users.index("u1")]
    products = model.item_vectors[list(map(model.items.index, found.item))] @ user
    np.testing.assert_allclose(found.score, products, rtol=1e-4)
    for lists in found, model.recommend_for(["i1", "i4", "i7", "i10"]):
        assert (lists.item.str[1:].astype(int) % 3 == 1).mean() >= 0.8
    counts = log.drop_duplicates(["user", "item"]).item.value_counts()
    rare, popular = (counts[model.recommend("u1", popularity=x).item].mean() for x in (-2, 2))
    assert rare < counts[found.item].mean() < popular
    assert counts[model.recommend_for([]).item].mean() > counts.quantile(0.8)
    later = recbole_ggcf.train(log, start_from=run.directory)
    assert later.config["distance"] is True


def test_a_run_shows_its_geometry(command, shop):
    printed = command("train", "--dataset", shop, "--epochs=2", "--output=run").out
    run = recbole_ggcf.resume("run")
    assert run.geometry == pytest.approx({"beta": 0.1, "beta_prime": 0.1, "lambda": 0.8}, abs=0.01)
    assert "Learned beta 0.1" in printed
    assert (run.directory / "geometry.png").stat().st_size > 10_000


@pytest.mark.parametrize("settings", [{"embedding_size": 1}, {"variant": "euclidean"}])
def test_only_a_hyperbolic_half_is_drawn(settings):
    run = recbole_ggcf.train(made_up_table(), epochs=1, **settings)
    assert (run.directory / "geometry.png").exists() == ("variant" not in settings)


def test_the_spaces_by_name(shop):
    model = prepare(shop, init_std=0.1).model
    spaces = model.spaces()
    (users, items), ball = spaces["lorentz"], spaces["poincare"][1]
    fused = [
        (flat, curved) for flat, curved in zip(spaces["euclidean"], (users, items), strict=True)
    ]
    assert_close(reference.scores(*fused, model.lambda_, "full"), all_scores(model.eval()))
    assert_close(2 * ball.norm(dim=1).atanh(), torch.asinh(items[:, 1:].norm(dim=1)))

import copy

import pytest
import torch
from recbole.data.interaction import Interaction
from recbole.model.abstract_recommender import GeneralRecommender

import recbole_ggcf
from recbole_ggcf.models.variants import VARIANTS
from recbole_ggcf.ops.sparse import Csr
from tests import reference
from tests.helpers import assert_close, gradients, prepare, triples

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = [pytest.param(False, id="cpu"), pytest.param(True, id="cuda", marks=cuda)]
TABLES = "euclidean_embedding.weight", "hyperbolic_embedding.weight"


def all_scores(model):
    users = Interaction({"user_id": torch.arange(model.n_users)}).to(model.device)
    return model.full_sort_predict(users).view(model.n_users, -1)


def assert_same_loss_and_gradients(model, batch, expected, weights):
    expected.backward()
    loss = model.train().calculate_loss(batch.to(model.device))
    actual = gradients(model, loss)
    assert_close(loss, expected)
    for name, weight in weights.items():
        zeros = torch.zeros_like(weight)
        assert_close(actual.get(name, zeros), zeros if weight.grad is None else weight.grad)


@pytest.mark.parametrize("use_gpu", DEVICES)
@pytest.mark.parametrize("spread", [0.003, 0.3])
@pytest.mark.parametrize("n_layers", range(5))
@pytest.mark.parametrize("variant", VARIANTS)
def test_scores_and_gradients_follow_the_literal_equations(
    shop, variant, n_layers, spread, use_gpu
):
    settings = {"embedding_size": 12, "init_std": spread, "init_beta": 0.3, "init_lambda": 0.7}
    settings |= {"reg_weight": 0.02, "hyperbolic_reg_weight": 0.05, "use_gpu": use_gpu}
    training = prepare(shop, variant=variant, n_layers=n_layers, **settings)
    model, edges = training.model, training.train_data.dataset.inter_matrix().toarray()
    model.beta_prime.data *= -0.6
    whole = next(iter(training.train_data))

    for batch in whole, whole[:4]:  # For few rows, the last layer computes no others.
        weights = {k: x.cpu().double().requires_grad_() for k, x in model.state_dict().items()}
        fused = reference.fuse(
            reference.layers(reference.adjacency(edges), weights, n_layers, variant)
        )
        scores = reference.scores(fused, fused, weights["lambda_"], variant)
        expected = reference.loss(scores, weights, triples(model, batch), training.config)
        assert_same_loss_and_gradients(model, batch, expected, weights)
    assert_close(all_scores(model.eval()), scores[: model.n_users, model.n_users :])


@pytest.mark.parametrize("use_gpu", DEVICES)
@pytest.mark.parametrize("norms", [(0, 0), (0, 25), (25, 0), (25, 25), (1e-20, 1e-20), "same"])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", ["GGCF", "GGCFPlus"])
def test_everything_is_finite(shop, name, variant, norms, use_gpu):
    """The padding rows are isolated nodes."""
    training = prepare(shop, model=name, variant=variant, n_layers=4, init_beta=1, use_gpu=use_gpu)
    model = training.model
    for place, key in enumerate(TABLES):
        table = model.get_parameter(key).data
        if norms == "same":  # The two views agree, and every centroid cancels.
            table.fill_(25 / 8)
        else:
            table *= norms[place] / table.norm(dim=1, keepdim=True)
    loss = model.calculate_loss(next(iter(training.train_data)).to(model.device))
    assert loss.isfinite()
    assert all(x.isfinite().all() for x in gradients(model, loss).values())
    assert all_scores(model.eval()).isfinite().all()


def test_the_public_class_and_its_state(shop):
    model = prepare(shop, embedding_size=8).model
    assert type(model) is recbole_ggcf.GGCF
    assert isinstance(model, GeneralRecommender)
    shapes = {name: tuple(x.shape) for name, x in model.state_dict().items()}
    assert shapes == dict.fromkeys(TABLES, (41 + 61, 8)) | dict.fromkeys(
        ["beta", "beta_prime", "lambda_"], ()
    )


def test_the_second_l2_weight_follows_the_first(shop):
    fits = [prepare(shop, reg_weight=0.5, hyperbolic_reg_weight=x) for x in (None, 0.5, 0)]
    batch = next(iter(fits[0].train_data))
    unset, same, zero = (fit.model.calculate_loss(batch) for fit in fits)
    assert unset == same > zero


def test_the_scalars_learn_at_their_own_rate(shop):
    optimizer = prepare(shop, learning_rate=0.5, scalar_lr_ratio=0.1).trainer.optimizer
    assert [group["lr"] for group in optimizer.param_groups] == [0.5, 0.05]


def test_predictions_share_one_propagation(shop, monkeypatch):
    training, calls = prepare(shop), []
    model, batch = training.model.eval(), next(iter(training.train_data))
    vectors = model.vectors
    monkeypatch.setattr(model, "vectors", lambda: calls.append(1) or vectors())
    assert_close(model.predict(batch), all_scores(model)[batch["user_id"], batch["item_id"]], 1e-5)
    assert len(calls) == 1


@pytest.mark.parametrize("name", ["GGCF", "HyperML", "LightGCN", "NGCF"])
@pytest.mark.parametrize("change", ["step", "load", "data"])
def test_scores_are_never_stale(shop, name, change):
    training = prepare(shop, model=name)
    model = training.model.eval()
    before = all_scores(model)
    if change == "step":
        training.trainer.train_step(next(iter(training.train_data)), model.calculate_loss)
    elif change == "load":
        model.load_state_dict({key: 2 * x for key, x in model.state_dict().items()})
    else:
        max(model.parameters(), key=torch.numel).data.mul_(-2)
    fresh = copy.deepcopy(model).train().eval()
    assert not all_scores(model).equal(before)
    assert all_scores(model).equal(all_scores(fresh))


@pytest.mark.parametrize("name", ["GGCF", "HyperML", "LightGCN"])
def test_off_the_cpu_a_step_reads_no_value_on_the_host(shop, name, monkeypatch):
    """The meta device takes a GPU's path through our code, and has no values to read."""
    training = prepare(shop, model=name)
    batch, model = next(iter(training.train_data)).to("meta"), training.model.to("meta")
    times = Csr.times  # That device lacks the product with a vector.
    monkeypatch.setattr(Csr, "times", lambda m, x: times(m, x.view(len(x), -1)).view_as(x))
    found = gradients(model, model.calculate_loss(batch))
    assert found.keys() == dict(model.named_parameters()).keys()


@cuda
def test_a_step_on_a_gpu_does_not_wait_for_it(shop):
    training = prepare(shop, use_gpu=True)
    batch, model = next(iter(training.train_data)).to("cuda"), training.model
    training.trainer.train_step(batch, model.calculate_loss)
    torch.cuda.set_sync_debug_mode("error")
    try:
        loss = training.trainer.train_step(batch, model.calculate_loss)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert loss.isfinite()

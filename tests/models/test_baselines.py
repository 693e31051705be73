import pytest
import torch
from recbole.data.interaction import Interaction
from recbole.model import general_recommender as stock

import recbole_ggcf
from recbole_ggcf.models.catalogue import STOCK
from tests import reference
from tests.helpers import assert_close, gradients, made_up_table, prepare, triples

USERS = Interaction({"user_id": torch.arange(41)})
# A random ranking has a Recall@20 of 0.41 here.
TASTES = made_up_table(users=90).drop(columns="timestamp")
QUICK = {"epochs": 10, "eval_step": 10, "learning_rate": 0.01, "train_batch_size": 256}
SLOW_TO_LEARN = "CDAE", "DiffRec", "LDiffRec", "ENMF", "MacridVAE", "MultiDAE"
OWN_SETTINGS = {name: {"epochs": 100} for name in SLOW_TO_LEARN}
OWN_SETTINGS["DGCF"] = {"train_batch_size": 128}  # It samples as many users.
LEARN_NO_TASTE_HERE = {"Pop", "Random", "ConvNCF", "FISM", "NNCF"}


def beside_stock(training, name):
    return getattr(stock, name)(training.config, training.train_data.dataset)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("LightGCN", {"n_layers": 0}),
        ("LightGCN", {"n_layers": 1, "require_pow": True, "reg_weight": 0.1}),
        ("LightGCN", {"n_layers": 3, "require_pow": False, "reg_weight": 0.1}),
        ("NGCF", {"message_dropout": 0.0, "reg_weight": 0.1}),
        ("NGCF", {"message_dropout": 0.2, "node_dropout": 0.3, "hidden_size_list": [8, 4]}),
    ],
)
def test_our_subclasses_have_stock_scores_and_gradients(shop, name, settings):
    training = prepare(shop, model=name, **settings)
    ours, theirs = training.model, beside_stock(training, name)
    assert type(ours).__name__ == name
    assert type(ours) is not type(theirs)
    theirs.load_state_dict(ours.state_dict())
    whole = next(iter(training.train_data))
    for batch in whole, whole[:4]:
        results = []
        for model in ours, theirs:
            torch.manual_seed(1)
            loss = model.calculate_loss(batch)
            results.append(gradients(model, loss) | {"loss": loss.sum()})
        for key, expected in results[1].items():
            assert_close(results[0][key], expected, 1e-4)
    assert_close(ours.eval().full_sort_predict(USERS), theirs.eval().full_sort_predict(USERS), 1e-5)


@pytest.mark.parametrize("users", [40, 90], ids=["more items", "more users"])
def test_our_ease_has_stock_scores(users):
    made_up_table(users).to_csv("shop.csv", index=False)
    training = prepare("shop.csv", model="EASE", reg_weight=3.0)
    ours, theirs = training.model, beside_stock(training, "EASE")
    pairs = Interaction({"user_id": torch.arange(41), "item_id": torch.arange(41)})
    assert_close(
        ours.full_sort_predict(USERS).view(-1), theirs.full_sort_predict(USERS).view(-1), 1e-5
    )
    assert_close(ours.predict(pairs), theirs.predict(pairs), 1e-5)


def test_the_euclidean_variant_is_stock_lightgcn(shop):
    shared = {"n_layers": 3, "reg_weight": 0.1}
    ggcf = prepare(shop, variant="euclidean", temperature=1, **shared).model
    training = prepare(shop, model="LightGCN", require_pow=True, **shared)
    lightgcn, batch = beside_stock(training, "LightGCN"), next(iter(training.train_data))
    ggcf.euclidean_embedding.weight.data = lightgcn.get_ego_embeddings().detach()
    (actual,) = gradients(ggcf, ggcf.calculate_loss(batch)).values()
    expected = gradients(lightgcn, lightgcn.calculate_loss(batch)).values()
    assert_close(actual, torch.cat(list(expected)), 1e-4)
    assert_close(ggcf.full_sort_predict(USERS), lightgcn.full_sort_predict(USERS), 1e-5)


def test_hyperml_follows_its_equations(shop):
    training = prepare(shop, model="HyperML", init_std=0.2, margin=2.0, distortion_weight=0.3)
    model, batch = training.model, next(iter(training.train_data))
    table = model.embedding.weight.detach().double().requires_grad_()
    user, *items = table[triples(model, batch)]
    curved = [reference.distance(*map(reference.exp_origin, (user, item))) for item in items]
    flat = [reference.norm(user - item) for item in items]
    distortion = sum((d - e).abs() / e for d, e in zip(curved, flat, strict=True))
    expected = (torch.relu(2 + curved[0] ** 2 - curved[1] ** 2) + 0.3 * distortion).mean()
    expected.backward()

    loss = model.calculate_loss(batch)
    assert_close(loss, expected)
    assert_close(gradients(model, loss)["embedding.weight"], table.grad)
    assert_close(model.eval().predict(batch), -curved[0].cosh()[:, 0])


def test_pop_counts_every_training_pair(shop):
    training = prepare(shop, model="Pop", train_batch_size=10_000, epochs=2)
    list(training.epochs())
    counts = torch.bincount(training.train_data.dataset["item_id"], minlength=61)
    assert_close(training.model.full_sort_predict(USERS[:1]), counts / counts.max(), 1e-6)


@pytest.mark.parametrize(
    "name", sorted({*STOCK, "HyperML"} - LEARN_NO_TASTE_HERE - {"RaCT", "NCL"})
)
def test_general_recommenders_learn(name):
    """Our commands refuse RaCT, and NCL needs FAISS."""
    result = recbole_ggcf.train(TASTES, name.lower(), **QUICK | OWN_SETTINGS.get(name, {}))
    assert result.test["recall@20"] > 0.55


@pytest.mark.parametrize("name", sorted(LEARN_NO_TASTE_HERE))
def test_the_others_run_and_rank_every_unseen_item(shop, name):
    assert recbole_ggcf.train(shop, name, epochs=1, topk=[10, 49]).test["recall@49"] == 1

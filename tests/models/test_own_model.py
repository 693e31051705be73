"""The user's own class, through each way in. The example is the one in the docs."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import yaml
from recbole.model.abstract_recommender import GeneralRecommender
from recbole.model.general_recommender import BPR, LightGCN, MultiVAE, RecVAE
from recbole.quick_start import load_data_and_model, run_recbole
from recbole.utils import InputType

import recbole_ggcf
from recbole_ggcf import InputError
from recbole_ggcf.models.catalogue import USERS_OWN
from tests.helpers import ROOT, interrupted, made_up_table

PAGE = (ROOT / "docs/own-model.md").read_text(encoding="utf-8")
(EXAMPLE,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


def forget():
    sys.modules.pop("hinge", None)
    USERS_OWN.clear()


@pytest.fixture(autouse=True)
def example(own_working_folder):
    Path("hinge.py").write_text(EXAMPLE)
    made_up_table().to_csv("ratings.csv")
    yield
    forget()


def test_the_page_compares_it_with_ggcf(offline):
    assert len(EXAMPLE.splitlines()) < 25
    printed = subprocess.run([sys.executable, "hinge.py"], capture_output=True, text=True).stdout
    scores = dict(re.findall(r"(\w*GGCF) +([\d.]+)", printed))
    assert scores["GGCF"] != scores["HingeGGCF"]
    assert min(map(float, scores.values())) > 0.2  # A random ranking has 0.09.


def test_the_pages_command_and_a_model_that_stands_alone(command):
    (line,) = re.findall(r"^recbole-ggcf (.*)", PAGE, re.MULTILINE)
    assert "HingeGGCF on ratings.csv" in command(*line.split()).out
    forget()
    model = recbole_ggcf.load("run")
    assert (model.settings["gap"], len(model.recommend("u1"))) == (2, 10)


def test_no_file_imports_it_and_the_message_says_what_will(command):
    words = "train", "--dataset=ratings.csv", "--epochs=3"
    with interrupted("best.pth"):
        recbole_ggcf.train("ratings.csv", "hinge:HingeGGCF", epochs=3, output="run")
    forget()
    Path("a.yaml").write_text("model: hinge:HingeGGCF")
    for asked in ["train", "--resume=run"], [*words, "--config_files=a.yaml"]:
        assert "--model hinge:HingeGGCF" in command(*asked).err
    assert "--model hinge:HingeGGCF" in command("compare", "--models", "Mine=a.yaml").err
    with pytest.raises(InputError, match="cannot make us import"):
        load_data_and_model("run/best.pth")
    assert "hinge" not in sys.modules
    assert "not of BPR" in command("train", "--resume=run", "--model=BPR").err
    assert command("train", "--resume=run", "--model=hinge:HingeGGCF").status == 0


def test_tuning_it_from_python_on_a_table(offline, tmp_path, monkeypatch):
    """The module is where no worker would look for it."""
    Path("elsewhere").mkdir()
    Path("hinge.py").rename("elsewhere/hinge.py")
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    Path("a.test").write_text("gap choice [0.5, 2.0]")
    model = "hinge:HingeGGCF"
    trials = recbole_ggcf.tune(made_up_table(), model, params_file="a.test", epochs=5, output="out")
    assert (list(trials.gap), list(trials.status)) == ([0.5, 2], ["finished"] * 2)
    assert f"best.yaml --model {model}" in trials.attrs["summary"]
    assert yaml.safe_load(Path("out/best.yaml").read_text())["model"] == model
    again = recbole_ggcf.train(config_files="out/best.yaml", threads=1)
    assert again.valid["ndcg@10"] == trials.valid_score.max()


@pytest.mark.parametrize("parent", [recbole_ggcf.GGCFPlus, BPR, MultiVAE, RecVAE])
def test_an_empty_subclass_trains_as_its_parent_does(atomic, parent):
    child, settings = type("Child", (parent,), {}), atomic | {"epochs": 2, "show_progress": False}
    ours = [recbole_ggcf.train(model=x, **settings).test for x in (child, parent.__name__)]
    recbole_ggcf.register(child)
    theirs = [
        run_recbole(x, config_dict=settings)["test_result"] for x in ("Child", parent.__name__)
    ]
    assert (ours[0], theirs[0]) == (ours[1], theirs[1])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("absent:Model", "No module named"),
        ("hinge:Other", "Other"),
        ("hinge:HingeLoss", "subclass"),
    ],
)
def test_a_model_that_is_not_there(model, message):
    with pytest.raises(InputError, match=message):
        recbole_ggcf.train("ratings.csv", model)


def test_a_subclass_of_recboles_lightgcn_gets_our_defaults_for_it(shop):
    run = recbole_ggcf.train(shop, type("Child", (LightGCN,), {}), epochs=20)
    assert run.config["reg_weight"] == 0.006
    assert run.test["recall@20"] > 0.7
    assert len(recbole_ggcf.load(run.directory).recommend_for("i0")) == 10


def test_a_model_that_outgrows_its_vectors_trains_and_is_not_served(shop):
    class Biased(BPR):
        def __init__(self, config, dataset):
            super().__init__(config, dataset)
            self.bias = torch.nn.Parameter(torch.zeros(self.n_items))

        def calculate_loss(self, batch):
            return super().calculate_loss(batch) - self.bias[batch["item_id"]].mean()

        def full_sort_predict(self, batch):
            return super().full_sort_predict(batch).view(-1, self.n_items) + self.bias

    run = recbole_ggcf.train(shop, Biased, epochs=2)
    assert (run.epochs, run.is_served) == (2, False)
    assert not (run.directory / "model.safetensors").exists()


def test_a_plain_general_recommender_with_its_own_setting(shop):
    class Factors(GeneralRecommender):
        input_type, defaults = InputType.PAIRWISE, {"width": 8, "learning_rate": 0.05}

        def __init__(self, config, dataset):
            super().__init__(config, dataset)
            self.left = torch.nn.Parameter(torch.randn(self.n_users, config["width"]) / 10)
            self.right = torch.nn.Parameter(torch.randn(self.n_items, config["width"]) / 10)

        def predict(self, batch, item="item_id"):
            return (self.left[batch["user_id"]] * self.right[batch[item]]).sum(1)

        def calculate_loss(self, batch):
            return (self.predict(batch, "neg_item_id") - self.predict(batch)).sigmoid().mean()

    assert recbole_ggcf.train(shop, Factors, epochs=30, width=4).test["recall@20"] > 0.6
    with pytest.raises(InputError, match="Did you mean width"):
        recbole_ggcf.train(shop, Factors, widht=4)

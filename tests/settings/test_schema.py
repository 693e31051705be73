"""The schema, the property files, `--help` and the docs agree; and what cannot work is refused."""

import importlib.util
import json
import re
from pathlib import Path

import pytest
from recbole.data.dataset import Dataset

import recbole_ggcf
from recbole_ggcf.cli.arguments import settings_help
from recbole_ggcf.models.catalogue import MODELS, is_ours
from recbole_ggcf.settings.checks import check_values
from recbole_ggcf.settings.defaults import model_defaults, protocol
from recbole_ggcf.settings.schema import GROUPS
from recbole_ggcf.training.configuration import configure
from tests.helpers import ROOT

HELP = {key: x.__metadata__[-1] for group in GROUPS for key, x in group.__annotations__.items()}


def documented_row(key, configs):
    """The defaults are GGCF's, then GGCFPlus's if that differs; or else the first model's."""
    values = [config[key] for config in configs if key in config]
    values = values[:2] if key in configs[0] else values[:1]
    shown = (re.sub(r'"|^null$', "", json.dumps(x)) for x in values if not isinstance(x, dict))
    return f"| `{key}` | {' / '.join(dict.fromkeys(shown))} | {HELP[key]} |"


def test_the_help_and_the_docs_show_every_setting():
    models = "GGCF", "GGCFPlus", "HyperML", "NGCF", "ALS"
    configs = [configure({"model": x, "dataset": "a.csv"}).internal_config_dict for x in models]
    docs = (ROOT / "docs/settings.md").read_text(encoding="utf-8")
    assert not "\n".join(row for key in HELP if (row := documented_row(key, configs)) not in docs)
    assert all(f"--{key} " in settings_help() for key in HELP)


@pytest.mark.parametrize("model", MODELS.values())
def test_the_defaults_keep_to_the_schema(model):
    defaults = protocol() | model_defaults(model)
    check_values(defaults, {}, is_ours(model))
    if is_ours(model):
        assert model_defaults(model).keys() <= HELP.keys()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--eval_args={'mode':'labeled'}", "ranks nothing"),
        ("--eval_args={'mode':'labeled'} --metrics AUC", "needs labels"),
        ("--eval_args={'mode':'uni0'}", "eval_args cannot have 'uni0'"),
        ("--eval_args={'spilt':1}", "no entry spilt"),
        ("--eval_args={'split':{'RS':[0,1,1]}}", "nothing to train on"),
        ("--metrics AUC", "need a mode"),
        ("--metrics Accuracy", "must be among"),
        ("--model BPR --train_neg_sample_args null", "a way to draw negatives"),
        ("--model NeuMF --train_neg_sample_args null", "a way to draw negatives"),
        ("--train_neg_sample_args={'dynamic':True}", "candidate_num"),
        ("--learner sparse_adam", "sparse gradients"),
        ("--model NGCF --enable_amp", "full precision"),
        ("--log_wandb true", "pip install wandb"),
        (f"--eval_batch_size {10**30}", "less than or equal to"),
        ("--eval_step soon", "eval_step must be a whole number or 'auto'"),
        ("--encoding klingon", "unknown encoding"),
        ("--user_inter_num_interval 5+", "an interval such as"),
        ("--eval_args={'split':{'TS':[8,1,1]}}", "needs RecBole 1.2.1"),
    ],
)
def test_what_would_fail_later_gets_status_2(command, shop, words, message, monkeypatch):
    monkeypatch.delattr(Dataset, "time_based_split", raising=False)
    if "wandb" in words and importlib.util.find_spec("wandb"):
        pytest.skip("wandb is installed")
    done = command("train", "--dataset", shop, "--output=run", *words.split())
    assert done.status == 2
    assert message in done.err
    assert not Path("run").exists()


@pytest.mark.parametrize(
    "settings",
    [
        {"train_batch_size": 10**12, "eval_batch_size": 10**12},
        {"eval_args": {"split": {"RS": [0.8, 0, 0.2]}}},
        {"metrics": ["Recall", "TailPercentage"], "tail_ratio": 0.3},
    ],
    ids=str,
)
def test_unusual_settings_that_work(shop, settings):
    assert recbole_ggcf.train(shop, epochs=20, **settings).test["recall@20"] > 0.7


def test_labels_from_a_csv(shop):
    labelled = {"threshold": {"rating": 3}, "eval_args": {"mode": "labeled"}}
    run = recbole_ggcf.train(shop, "NeuMF", epochs=2, metrics="AUC", **labelled)
    assert 0.3 < run.test["auc"] < 0.7  # The made-up ratings are noise.

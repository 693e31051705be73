"""The rules that tie settings together. RecBole accepts any value, and ignores several."""

import importlib.util
from collections.abc import Iterable, Iterator
from typing import Any

from recbole.config import Config
from recbole.evaluator import metric_types
from recbole.utils import EvaluatorType

from recbole_ggcf.errors import InputError, did_you_mean
from recbole_ggcf.models.als import ALS
from recbole_ggcf.models.base import VectorRecommender
from recbole_ggcf.models.catalogue import is_ours
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.settings.auto import can_use_distance
from recbole_ggcf.settings.checks import check_values
from recbole_ggcf.settings.defaults import keys_of_stock_models, known_keys, lineage
from recbole_ggcf.settings.values import as_list

_WITHOUT_K = "gauc", "auc", "mae", "rmse", "logloss"
_LEARNERS = "adam", "adamw", "sgd", "adagrad", "rmsprop", "sparse_adam"
_SAMPLED_BATCH = 4096  # RecBole's. A sampled pair takes whole vectors, and not just one score.


def apply_rules(config: Config) -> None:
    """Refuse what cannot work, and fill in the settings that follow from others."""
    given, settings, model = (
        config.external_config_dict,
        config.final_config_dict,
        config.model_class,
    )
    _check_spelling([*config.file_config_dict, *config.variable_config_dict], model)
    check_values(given, config.internal_config_dict, is_ours(model))
    mode = settings["eval_args"].get("mode", "full")
    modes = set(mode.values()) if isinstance(mode, dict) else {mode}
    for problem in _problems(settings, modes, model):
        raise InputError(problem)
    _match_valid_metric(settings, chosen="valid_metric" in given)
    if modes != {"full"} and "eval_batch_size" not in given:
        settings["eval_batch_size"] = _SAMPLED_BATCH
    if issubclass(model, GGCF) and "popularity_exponent" in given and "prior_weight" not in given:
        settings["prior_weight"] = None  # A prior that the user has set is not fitted anew.
    if issubclass(model, ALS):
        settings.update(train_batch_size=2**40, train_neg_sample_args=None)  # One call fits it.
    if "NGCF" in lineage(model):
        _match_ngcf_depth(settings, given)
    if issubclass(model, GGCF) and not model.losses[settings["loss_type"]].needs_negatives:
        if given.get("train_neg_sample_args"):
            loss = settings["loss_type"]
            raise InputError(f"{loss} chooses its own negatives: leave out train_neg_sample_args.")
        settings["train_neg_sample_args"] = None


def _problems(settings: dict[str, Any], modes: set[str], model: type) -> Iterator[str]:
    kinds = {metric_types.get(metric.lower()) for metric in as_list(settings["metrics"])}
    negatives = settings["train_neg_sample_args"] or {}
    if not (hasattr(model, "input_type") or "loss_type" in settings):
        yield f"{model.__name__} needs an input_type, such as InputType.PAIRWISE."
    if None in kinds:
        yield f"metrics must be among {', '.join(metric_types)}, not {settings['metrics']}."
    if EvaluatorType.VALUE in kinds and (len(kinds) > 1 or "full" in modes):
        yield "Metrics such as AUC go with no ranking metric, and need a mode such as uni100."
    if any(shares[0] == 0 for shares in settings["eval_args"].get("split", {}).values()):
        yield "The split in eval_args leaves nothing to train on."
    if settings["learner"].lower() not in _LEARNERS:
        yield f"learner must be one of {', '.join(_LEARNERS)}, not {settings['learner']}."
    if negatives.get("dynamic") and not negatives.get("candidate_num"):
        yield "Dynamic negatives need a candidate_num in train_neg_sample_args."
    if settings.get("reg_weight") == "auto" and not {"GGCF", "LightGCN"} & set(lineage(model)):
        yield f"For {model.__name__}, reg_weight must be a number, not 'auto'."
    if issubclass(model, GGCF) and settings["distance"] is True and not can_use_distance(settings):
        yield "distance needs cosine, loss_type CE, a hyperbolic half and an init_lambda above 0."
    if issubclass(model, ALS) and not importlib.util.find_spec("implicit"):
        yield "ALS needs our extra `als`: pip install implicit"
    if settings["enable_amp"] and issubclass(model, VectorRecommender):
        yield f"enable_amp must be false: {model.__name__} works in full precision."
    if (
        issubclass(model, GGCF)
        and not settings["cosine"]
        and settings["recency_weight"] not in (0, "auto")
    ):
        yield "recency_weight mixes directions, so it needs cosine true."
    if issubclass(model, GGCF) and settings["loss_type"] not in model.losses:
        yield f"loss_type must be {' or '.join(model.losses)}, not {settings['loss_type']!r}."


def _check_spelling(given: Iterable[str], model: type) -> None:
    """Only near misses: with RecBole, one file may serve many models, and users add keys."""
    known = known_keys(model)
    for key in set(given) - known:
        if (hint := did_you_mean(key, known, cutoff=0.85)) and key not in keys_of_stock_models():
            raise InputError(f"{model.__name__} has no setting {key}.{hint}")


def _match_valid_metric(settings: dict[str, Any], chosen: bool) -> None:
    """With `topk=20` alone, RecBole fails after an epoch, looking for a metric at 10."""
    metrics, topk = as_list(settings["metrics"]), as_list(settings["topk"])
    name, at, k = str(settings["valid_metric"]).partition("@")
    names = [metric.lower() for metric in metrics]
    has_k = name.lower() not in _WITHOUT_K
    if name.lower() in names and (k in map(str, topk) if has_k else not at):
        return
    if chosen:
        raise InputError(
            f"valid_metric {settings['valid_metric']} is not among the metrics {metrics} "
            f"at topk {topk}. It is written like NDCG@10."
        )
    name = name if name.lower() in names else metrics[0]
    settings["valid_metric"] = name if name.lower() in _WITHOUT_K else f"{name}@{topk[0]}"


def _match_ngcf_depth(settings: dict[str, Any], given: dict[str, Any]) -> None:
    """NGCF's depth is the length of `hidden_size_list`; RecBole ignores `n_layers` for it."""
    sizes = list(settings["hidden_size_list"])
    if "hidden_size_list" not in given:
        sizes = sizes[:1] * settings.get("n_layers", len(sizes))
    elif given.get("n_layers", len(sizes)) != len(sizes):
        raise InputError(f"n_layers={given['n_layers']} clashes with hidden_size_list={sizes}.")
    settings.update(hidden_size_list=sizes, n_layers=len(sizes))

"""Which values the settings take."""

import codecs
import contextlib
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from recbole.evaluator import metric_types

from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.keys import check_keys
from recbole_ggcf.models.baselines import LightGCN
from recbole_ggcf.models.catalogue import is_ours
from recbole_ggcf.models.ggcf import GGCF
from recbole_ggcf.values import is_text
from recbole_ggcf.variants import VARIANTS

Rule = tuple[Callable[[Any], Any], str]  # A test, and what it asks for.

_BOUND = r"\s*(-?inf|[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|\d{4}-\d\d[^,\])]*)\s*"
_INTERVAL = rf"\s*[\[(]{_BOUND},{_BOUND}[\])]\s*"


def _number(x: Any) -> bool:
    return isinstance(x, int | float) and not isinstance(x, bool) and math.isfinite(x)


def _whole(least: int) -> Rule:
    return lambda x: type(x) is int and x >= least, f"a whole number of at least {least}"


def _one_of(*choices: Any) -> Rule:
    return lambda x: x in choices, " or ".join(map(str, choices))


def _or(other: Any, rule: Rule) -> Rule:
    return lambda x: x == other or rule[0](x), rule[1] + (f", or {other}" if other else "")


def _each(rule: Rule) -> Rule:
    def test(x: Any) -> bool:
        return bool(x) and all(map(rule[0], x)) if isinstance(x, list) else rule[0](x)

    return test, f"{rule[1]}, or a list of such"


def _intervals(x: Any) -> bool:
    return all(re.fullmatch(_INTERVAL, part) for part in str(x).split(";"))


def _filters(x: Any) -> bool:
    return all(isinstance(kept, list) or _intervals(kept) for kept in x.values())


def _split(x: Any) -> bool:
    ((kind, value),) = x.items()
    if kind == "LS":
        return value in ("valid_and_test", "valid_only", "test_only")
    return kind in ("RS", "TS") and len(value) == 3 and min(value) >= 0 and value[0] > 0


_NUMBER: Rule = _number, "a number"
_POSITIVE: Rule = lambda x: _number(x) and x > 0, "a number above 0"
_WEIGHT: Rule = lambda x: _number(x) and x >= 0, "a number of at least 0"
_RATE: Rule = lambda x: _number(x) and 0 <= x < 1, "a number from 0 to below 1"
_COUNTS: Rule = _or(None, (_intervals, "an interval such as [5,inf)"))
_MODE: Rule = lambda x: re.fullmatch(r"full|labeled|(uni|pop)\d+", x), "full, uni100 or pop100"
_NO_NEGATIVES: Rule = lambda x: x is None, "left out, since loss_type CE chooses its own negatives"

_RULES: dict[str, Rule] = {
    **dict.fromkeys(["embedding_size", "epochs", "eval_batch_size"], _whole(1)),
    **dict.fromkeys(["eval_step", "stopping_step"], _or("auto", _whole(0))),
    **dict.fromkeys(["threads", "min_interactions"], _or(None, _whole(1))),
    **dict.fromkeys(["learning_rate", "temperature", "init_std"], _POSITIVE),
    **dict.fromkeys(
        ["reg_weight", "weight_decay", "scalar_lr_ratio", "margin", "distortion_weight"], _WEIGHT
    ),
    **dict.fromkeys(["node_dropout", "message_dropout"], _RATE),
    **dict.fromkeys(["user_inter_num_interval", "item_inter_num_interval"], _COUNTS),
    "seed": (lambda x: type(x) is int and 0 <= x < 2**32, "a whole number from 0 to 2^32 - 1"),
    "n_layers": _whole(0),
    "train_batch_size": _or("auto", _whole(1)),
    "hyperbolic_reg_weight": _or(None, _WEIGHT),
    "min_rating": _or(None, _NUMBER),
    "variant": _one_of(*VARIANTS),
    "split": _or(None, _one_of("random", "time")),
    "format": _or(None, _one_of("lists", "jsonl")),
    "quotes": _or(None, _one_of("double", "backslash", "none")),
    "final_fit": _one_of(True, False, "auto"),
    "rm_dup_inter": _or(None, _one_of("first", "last")),
    "encoding": _or(None, (codecs.lookup, "an encoding such as utf-8 or cp1252")),
    "gpu_id": (lambda x: re.fullmatch(r"[\d,() ]*", str(x)), "the number of a GPU"),
    "val_interval": _or(None, (_filters, "a mapping such as {rating: '[3,inf)'}")),
    "clip_grad_norm": _or(None, (lambda x: x["max_norm"] > 0, "a mapping such as {max_norm: 5}")),
    "topk": _each(_whole(1)),
    "metrics": _each((lambda x: x.lower() in metric_types, " or ".join(metric_types))),
    "learner": (
        lambda x: x.lower() in ("adam", "adamw", "sgd", "adagrad", "rmsprop", "sparse_adam"),
        "adam, adamw, sgd, adagrad or rmsprop",
    ),
    "eval_args.split": (_split, "such as {RS: [0.8, 0.1, 0.1]} or {LS: valid_and_test}"),
    "eval_args.order": _one_of("RO", "TO"),
    "eval_args.group_by": _one_of("user", "none", None),
    "eval_args.mode": (
        lambda x: all(map(_MODE[0], x.values() if isinstance(x, dict) else [x])),
        _MODE[1],
    ),
    "train_neg_sample_args.distribution": _one_of("uniform", "popularity", None),
    "train_neg_sample_args.sample_num": _whole(1),
}
_OUR_MODELS_RULES: dict[str, Rule] = {
    "loss_type": _one_of("BPR", "CE"),
    "temperature": _or("auto", _POSITIVE),
    "softmax_items": _whole(1),
    **dict.fromkeys(
        ["popularity_exponent", "history_exponent"],
        (lambda x: _number(x) and 0 <= x <= 1, "a number from 0 to 1"),
    ),
    "enable_amp": (lambda x: not x, "false, since hyperbolic points need full precision"),
    "train_neg_sample_args": (lambda x: x.get("distribution", True), "a way to draw negatives"),
}
_BY_DEFAULTS_TYPE: dict[type, Rule] = {
    bool: (lambda x: isinstance(x, bool), "true or false"),
    int: _NUMBER,
    float: _NUMBER,
    dict: _or(None, (lambda x: isinstance(x, dict), "a mapping such as {key: value}")),
    list: (lambda x: isinstance(x, list | tuple), "a list such as [64, 64]"),
}
_NESTED = "eval_args", "train_neg_sample_args"


def check_values(given: Mapping[str, Any], defaults: Mapping[str, Any], model: type) -> None:
    """Refuse values that break a rule or, where there is none, differ in kind from the default."""
    rules = _RULES | _OUR_MODELS_RULES if is_ours(model) else _RULES
    if issubclass(model, GGCF | LightGCN):
        rules = rules | {"reg_weight": _or("auto", _WEIGHT)}
    if issubclass(model, GGCF) and given.get("loss_type", defaults.get("loss_type")) == "CE":
        rules = rules | {"train_neg_sample_args": _NO_NEGATIVES}
    for key, value in given.items():
        rule = rules.get(key) or _BY_DEFAULTS_TYPE.get(type(defaults.get(key)))
        if rule and not is_text(key) and not _passes(rule, value):
            raise InputError(f"{key} must be {rule[1]}, not {value!r}.")
        if key in _NESTED and isinstance(value, dict):
            parts = {f"{key}.{part}": x for part, x in value.items()}
            check_keys(parts, [f"{key}.{part}" for part in defaults[key]], "RecBole")
            check_values(parts, {}, model)


def _passes(rule: Rule, value: Any) -> bool:
    with contextlib.suppress(TypeError, ValueError, AttributeError, LookupError):
        return bool(rule[0](value))
    return False

"""Repairs to RecBole's own `HyperTuning`, which needs the `hyperopt` extra."""

import itertools
import sys
from typing import Any

from recbole.trainer import HyperTuning, hyper_tuning

from recbole_ggcf.errors import InputError
from recbole_ggcf.integration.patching import Repair, repair
from recbole_ggcf.settings.search_space import Range, read_space


def install() -> None:
    repair(HyperTuning, "_build_space_from_file", _read_space)
    repair(HyperTuning, "run", _run)


def _read_space(_: Repair, file: str) -> dict[str, Any]:
    """RecBole evaluates the file as code, skips lines with tabs, and fails on comments."""
    from hyperopt import hp

    def dimension(name: str, values: list[Any] | Range) -> Any:
        if isinstance(values, Range):
            return (hp.loguniform if values.logarithmic else hp.uniform)(name, *values[:2])
        return hp.choice(name, [repr(x) if isinstance(x, list | dict) else x for x in values])

    return {name: dimension(name, values) for name, values in read_space(file).items()}


def _run(run: Repair, tuning: HyperTuning) -> None:
    """RecBole's exhaustive search fails on today's hyperopt, and stopped early before that."""
    from hyperopt import space_eval

    for name in tuning.space:
        if any(argument.startswith(f"--{name}=") for argument in sys.argv[1:]):
            raise InputError(f"{name} is searched, and --{name} would override every trial.")
    if getattr(tuning.algo, "func", None) is not hyper_tuning.exhaustive_search:
        run(tuning)
        return
    choices = hyper_tuning._parameters(tuning.space)
    for name, node in tuning.space.items():
        if getattr(node, "name", None) == "float":
            raise InputError(f"An exhaustive search needs `choice` for {name}, not a range.")
    for point in itertools.product(*choices.values()):
        tuning.trial(space_eval(tuning.space, dict(zip(choices, point, strict=True))))
    if tuning.display_file is not None:
        tuning.plot_hyper()

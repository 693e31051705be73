"""Search files in RecBole's `hyper.test` format, and the points that they give."""

import itertools
import math
from pathlib import Path
from typing import Any, NamedTuple

from recbole_ggcf.errors import InputError
from recbole_ggcf.settings.values import find_file, parse_value, parse_values

MAX_TRIALS = 10_000


class Range(NamedTuple):
    """`uniform`, or `loguniform` with bounds that are natural logarithms, as in hyperopt."""

    low: float
    high: float
    logarithmic: bool

    def at(self, share: float) -> float:
        value = self.low + share * (self.high - self.low)
        return float(f"{math.exp(value) if self.logarithmic else value:.4g}")


Space = dict[str, list[Any] | Range]


def read_space(path: str | Path) -> Space:
    """Lines of `name choice [a, b]`, `name uniform low,high`, `loguniform` or `quniform`."""
    space: Space = {}
    try:
        lines = find_file(path).read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text.") from None
    for number, line in enumerate(lines, start=1):
        if not (words := line.partition("#")[0].split(maxsplit=2)):
            continue
        try:
            if len(words) < 3 or words[0] in space:
                raise InputError("a line names one new setting, as in `n_layers choice [1, 2]`")
            space[words[0]] = _dimension(*words)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}.") from None
    if not space:
        raise InputError(f"{path} names no setting to search.")
    return space


def grid(space: Space) -> list[dict[str, Any]]:
    for name, values in space.items():
        if isinstance(values, Range):
            raise InputError(
                f"{name} is a continuous range, so there is no grid. "
                "List its values with `choice`, or sample the space (--trials N)."
            )
    _require_few(math.prod(map(len, space.values())))
    return [dict(zip(space, point, strict=True)) for point in itertools.product(*space.values())]


def sample(space: Space, count: int, seed: int) -> list[dict[str, Any]]:
    """Up to `count` distinct points of a Sobol sequence, which covers each setting evenly."""
    from scipy.stats import qmc

    _require_few(count)
    points: dict[str, dict[str, Any]] = {}
    for shares in qmc.Sobol(len(space), seed=seed).random_base2(count.bit_length() + 6):
        point = {
            name: values.at(share)
            if isinstance(values, Range)
            else values[int(share * len(values))]
            for (name, values), share in zip(space.items(), shares, strict=True)
        }
        points[repr(point)] = point
        if len(points) == count:
            break
    return list(points.values())


def _dimension(name: str, kind: str, text: str) -> list[Any] | Range:
    values = parse_value(text.strip())
    if kind == "choice":
        if not isinstance(values, list | tuple) or not values:
            raise InputError("choice needs a list, such as [1, 2]")
        choices = (parse_values({name: value})[name] for value in values)
        return list({repr(choice): choice for choice in choices}.values())
    if kind not in ("uniform", "loguniform", "quniform"):
        raise InputError(f"{kind} is none of choice, uniform, loguniform and quniform")
    form = "low,high,step" if kind == "quniform" else "low,high"
    numbers = values if isinstance(values, list | tuple) else ()
    finite = all(type(x) in (int, float) and math.isfinite(x) for x in numbers)
    if len(numbers) != len(form.split(",")) or not finite or numbers[0] >= numbers[1]:
        raise InputError(f"{kind} needs the numbers {form}")
    if kind == "quniform":
        return _multiples(*numbers)
    low, high = numbers
    if kind == "loguniform" and (0 < low < high < 1 or high > 50):
        raise InputError("loguniform takes natural logarithms: -9.2,-4.6 is 0.0001 to 0.01")
    return Range(low, high, logarithmic=kind == "loguniform")


def _multiples(low: float, high: float, step: float) -> list[float]:
    if step <= 0:
        raise InputError("quniform needs a step above 0")
    first, last = round(low / step), round(high / step)
    _require_few(last - first + 1)
    step = int(step) if step == int(step) else step
    return [round(n * step, 12) for n in range(first, last + 1)]


def _require_few(count: int) -> None:
    if not 0 < count <= MAX_TRIALS:
        raise InputError(f"a search has from 1 to {MAX_TRIALS:,} points, not {count:,}")

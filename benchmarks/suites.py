"""What is timed against what. Each suite gives the rows of one table."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import recbole_ggcf
from benchmarks import serving
from benchmarks.contenders import measure, measure_reading, measure_run
from benchmarks.measuring import command_seconds, isolated
from benchmarks.planted import Shop

Rows = Iterator[dict[str, str]]
Settings = dict[str, Any]

_PHASES = "step", "epoch", "start", "evaluation"
_SHAPES: list[Settings] = [
    {"n_layers": 1},
    {"n_layers": 4},
    {"embedding_size": 32},
    {"embedding_size": 256},
    {"threads": 1},
]
_VARIANTS = "euclidean", "hyperbolic", "no_interaction"


def phases(sets: list[Settings], scratch: Path) -> Rows:
    """Each phase at equal settings. In brackets: how many times faster than stock LightGCN."""
    isolated(measure, "ours", sets[0] | {"model": "GGCF"}, ())  # Compiles the kernels.
    for settings in sets:
        stock: dict[str, float] = {}
        for contender, model, timed in [
            ("stock", "LightGCN", _PHASES),
            ("stock, large evaluation batch", "LightGCN", ["evaluation"]),
            ("PyG", "LightGCN", ["step"]),
            ("ours", "GGCF", [*_PHASES, "bare"]),
            ("ours", "LightGCN", _PHASES),
            ("stock", "NGCF", ["step"]),
            ("ours", "NGCF", ["step"]),
        ]:
            figures = isolated(measure, contender, settings | {"model": model}, timed)
            stock = stock or figures
            row = {"Data": settings["dataset"], "Model": f"{model}, {contender}"}
            for phase in filter(timed.__contains__, _PHASES):
                row[phase.capitalize()] = _against(figures[phase], stock[phase])
            row["Peak GB"] = f"{figures['peak GB']:.1f}"
            yield row | ({"Bare ranking": _time(figures["bare"])} if "bare" in figures else {})


def shapes(sets: list[Settings], scratch: Path) -> Rows:
    """A step in other shapes. In brackets: against stock LightGCN in the same shape."""
    first, *others = sets
    cases = [(first, shape) for shape in _SHAPES] + [(settings, {}) for settings in others]
    for settings, shape in [*cases, *((first, {"variant": name}) for name in _VARIANTS)]:
        common = settings | {key: x for key, x in shape.items() if key != "variant"}
        stock = isolated(measure, "stock", common | {"model": "LightGCN"}, ())["step"]
        ours = isolated(measure, "ours", settings | shape | {"model": "GGCF"}, ())["step"]
        yield {
            "Data": settings["dataset"],
            "Change": ", ".join(f"{key} {x}" for key, x in shape.items()),
            "LightGCN, stock": _time(stock),
            "GGCF": _against(ours, stock),
        }


def whole(sets: list[Settings], scratch: Path, model: str) -> Rows:
    """Whole commands at their defaults. The first run also compiles the row kernels."""
    yield {"Command": "--help", "Time": _time(command_seconds("train", "--help"))}
    for number, settings in enumerate([sets[0], *sets]):
        folder = scratch / f"run-{number}"
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(scratch / "kernels")):
            time = _train(settings | {"model": model}, folder)
        result = json.loads((folder / "result.json").read_text())
        yield {
            "Command": f"train {settings['dataset']}{'' if number else ', first run'}",
            "Time": _time(time),
            "Epochs": str(result["epochs"]),
            "Test NDCG@10": f"{result['test']['ndcg@10']:.4f}",
        }


def scale(sets: list[Settings], scratch: Path) -> Rows:
    """GGCFPlus's default run on a shop with planted tastes. Recall@20 is on 5 more draws a user."""
    for users in 100_000, 1_000_000:
        shop, file = Shop.of(users, users // 10), scratch / f"{users}.csv"
        log, folder = shop.write(20 * users, file), scratch / f"run-{users}"
        reading = isolated(measure_reading, str(file))
        run = isolated(measure_run, {"dataset": str(file), "model": "GGCFPlus", "output": folder})
        ours, best = shop.recalls(recbole_ggcf.load(folder), log)
        yield {
            "Users, items, rows": f"{users:,}, {users // 10:,}, {len(log):,}",
            "Reading": _time(reading["read"]),
            "Whole run": _time(run["run"]),
            "Peak GB": f"{run['peak GB']:.1f}",
            "Epochs": str(json.loads((folder / "result.json").read_text())["epochs"]),
            "Recall@20": f"{ours:.3f}",
            "Knowing the tastes": f"{best:.3f} ({ours / best:.0%})",
        }


def processes(sets: list[Settings], scratch: Path, model: str) -> Rows:
    """Twenty epochs on one thread, in one process and in two."""
    for settings in sets:
        settings = settings | {"model": model, "epochs": 20, "eval_step": 20, "threads": 1}
        row = {"Data": settings["dataset"]}
        for count in 1, 2:
            folder = scratch / f"{settings['dataset']}-{count}"
            time = _train(settings | {"nproc": count}, folder)
            result = json.loads((folder / "result.json").read_text())
            row[f"nproc {count}"] = f"{_time(time)}, NDCG@10 {result['test']['ndcg@10']:.4f}"
        yield row


def questions(sets: list[Settings], scratch: Path) -> Rows:
    """The top 10 from a saved model. The peak is that of the calls without torch."""
    for settings in sets:
        folder = scratch / f"{settings['dataset']}-served"
        _train(settings | {"epochs": 2}, folder)
        plain = isolated(serving.measure, folder)
        figures = isolated(serving.measure_with_torch, folder) | plain
        peak = figures.pop("peak GB")
        row = {name: _time(value) for name, value in figures.items()}
        yield {"Data": settings["dataset"], **row, "Peak GB": f"{peak:.1f}"}


def _train(settings: Settings, folder: Path) -> float:
    options = (f"--{key}={value}" for key, value in settings.items())
    return command_seconds("train", *options, "--output", folder, budget=0)


def _time(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _against(seconds: float, stock: float) -> str:
    return _time(seconds) + ("" if seconds == stock else f" ({stock / seconds:.1f}×)")

"""GGCFPlus against `implicit`'s ALS, from a file to a saved model of the same accuracy."""

import itertools
import statistics
from pathlib import Path
from typing import Any

import pandas as pd
import scipy.sparse as sp
from recbole.utils import init_seed
from threadpoolctl import threadpool_limits

import recbole_ggcf
from benchmarks.contenders import measure_run
from benchmarks.logs import as_table, climb
from benchmarks.measuring import Figures, isolated, seconds
from benchmarks.suites import Rows, Settings
from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.training.configuration import configure

LADDERS: dict[str, list[float]] = {
    "confidence": [1, 2, 5, 10, 20, 50, 100, 200],
    "reg_weight": [10, 30, 100, 300],
    "embedding_size": [64, 128, 256],
}
ALL_OF_TRAIN = {"eval_step": 0, "final_fit": False, "eval_args": {"split": {"RS": [1, 0, 0]}}}
_REPEATS = 3


def race(sets: list[Settings], scratch: Path) -> Rows:
    """The time to the test NDCG@20 of ALS, whose settings are tuned on a tenth of train."""
    for settings in sets:
        yield _race(settings, scratch)


def _race(settings: Settings, scratch: Path) -> dict[str, str]:
    train, test = _write_parts(settings, scratch)

    def fit(model: str, **more: Any) -> recbole_ggcf.Run:
        quiet: Settings = {"checkpoint_dir": scratch, "show_progress": False, "final_fit": False}
        return recbole_ggcf.train(train, model, **quiet | more)

    tenth = {"split": {"RS": [0.9, 0.1, 0]}}
    tuned = climb(lambda **x: fit("ALS", eval_args=tenth, **x).valid["ndcg@20"], LADDERS)
    goal = fit("ALS", test_file=test, **ALL_OF_TRAIN, **tuned).test["ndcg@20"]
    for epochs in itertools.chain(range(1, 6), range(6, 12, 2), range(15, 101, 5)):
        reached = fit("GGCFPlus", test_file=test, epochs=epochs, **ALL_OF_TRAIN).test["ndcg@20"]
        if reached >= goal:
            break
    run = {"dataset": train, "model": "GGCFPlus", "epochs": epochs} | ALL_OF_TRAIN
    times = [
        (isolated(_measure_implicit, train, tuned)["run"], isolated(measure_run, run)["run"])
        for _ in range(_REPEATS)
    ]
    theirs, ours = map(statistics.median, zip(*times, strict=True))
    return {
        "Data": settings["dataset"],
        "ALS's alpha, L2, factors": ", ".join(map(str, tuned.values())),
        "ALS": f"{goal:.4f} in {theirs:.1f} s",
        "GGCFPlus": f"{reached:.4f} in {ours:.1f} s",
        "Epochs": str(epochs),
        "Share of the time": f"{ours / theirs:.2f}",
    }


def _write_parts(settings: Settings, scratch: Path) -> tuple[str, str]:
    """A fixed split as it is, or else 8:2 at random."""
    config = configure(settings | {"eval_step": 0, "eval_args": {"split": {"RS": [0.8, 0, 0.2]}}})
    init_seed(config["seed"], True)
    train, _, test = InteractionDataset(config).build()
    paths = str(scratch / "train.csv"), str(scratch / "test.csv")
    for part, path in zip((train, test), paths, strict=True):
        as_table(part).to_csv(path, index=False)
    return paths


def _measure_implicit(path: str, tuned: dict[str, float]) -> Figures:
    """Without any of our code, and with BLAS on one thread as its docs ask."""
    from implicit.cpu.als import AlternatingLeastSquares

    def run() -> None:
        table = pd.read_csv(path)
        places = tuple(pd.factorize(table[name])[0] for name in ("user", "item"))
        pairs = sp.csr_matrix((pd.Series(1, table.index, "float32"), places))
        alpha, l2, factors = tuned.values()
        model = AlternatingLeastSquares(factors, l2, alpha, iterations=15)
        model.fit(pairs, show_progress=False)
        model.save("als.npz")

    with threadpool_limits(1, "blas"):
        return {"run": seconds(run)}

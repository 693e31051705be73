"""The accuracy on the named sets, and on the fixed splits of Gowalla and Yelp2018."""

from pathlib import Path
from typing import Any

import recbole_ggcf
from benchmarks.als import ALL_OF_TRAIN
from benchmarks.suites import Rows, Settings

_BASELINES = "LightGCN", "NGCF", "BPR", "HyperML", "EASE", "Pop"
_FROM_FILES = {"GGCF-paper": "paper", "LightGCN-128": "LightGCN-embedding_size-128"}


def plus(sets: list[Settings], scratch: Path) -> Rows:
    """GGCFPlus: test NDCG@10 ± its deviation over seeds / Recall@20 / the long tail's NDCG@10."""
    yield from _compared(sets, scratch, ["GGCFPlus"])


def models(sets: list[Settings], scratch: Path) -> Rows:
    """GGCF and the baselines, with their tuned settings."""
    from_files = [f"{name}=tuned/{{}}/{file}.yaml" for name, file in _FROM_FILES.items()]
    yield from _compared(sets, scratch, ["GGCF", *_BASELINES, *from_files])


def parts(sets: list[Settings], scratch: Path) -> Rows:
    """GGCF's ablations and depths."""
    yield from _compared(sets, scratch, ["GGCF"], ablation=True, depths=[1, 2, 3, 4])


def _compared(sets: list[Settings], scratch: Path, names: list[str], **more: Any) -> Rows:
    rows: dict[str, dict[str, str]] = {}
    for settings in sets:
        data = settings["dataset"]
        more |= {"seeds": 3 if data == "ml-1m" else 5, "output": scratch / f"compared-{data}"}
        results = recbole_ggcf.compare(models=[x.format(data) for x in names], **settings, **more)
        for name, seeds in results.groupby("model", sort=False):
            rows.setdefault(name, {"Model": name})[data] = cell(seeds)
    yield from rows.values()


def cell(seeds: Any) -> str:
    ndcg, recall, tail = (seeds[x] for x in ("ndcg@10", "recall@20", "tail_ndcg@10"))
    return f"{ndcg.mean():.4f} ± {ndcg.std():.4f} / {recall.mean():.4f} / {tail.mean():.4f}"


def records(sets: list[Settings], scratch: Path) -> Rows:
    """Test Recall@20 / NDCG@20, after training on the whole of train."""
    for name, files in ("GGCFPlus", []), ("accurate.yaml", ["accurate.yaml"]):
        row = {"Model": name}
        for settings in sets:
            more: Settings = {"config_files": files, "checkpoint_dir": scratch, **ALL_OF_TRAIN}
            run = recbole_ggcf.train(model="GGCFPlus", show_progress=False, **settings, **more)
            metrics = f"{run.test['recall@20']:.4f} / {run.test['ndcg@20']:.4f}"
            row[settings["dataset"]] = f"{metrics}, {run.seconds:.0f} s"
        yield row

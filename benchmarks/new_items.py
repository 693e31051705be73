"""How well an item file places the items that nobody has had, and what that costs."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

import recbole_ggcf
from benchmarks.future import past_and_future
from benchmarks.logs import fit, ndcg, shuffled_pairs
from benchmarks.suites import Rows, Settings


def accuracy(sets: list[Settings], scratch: Path) -> Rows:
    """GGCFPlus's NDCG@10: among 15% of the items, all held out; and then on a log's last tenth."""
    for settings in sets:
        log = Path(settings["dataset"])
        items = item_table(log)
        yield {
            "Log": log.parent.name,
            **_held_out(shuffled_pairs(settings), items, scratch),
            **_in_the_future(settings, items, scratch),
        }


def item_table(log: Path) -> pd.DataFrame:
    """From the log's folder, as its publishers ship it."""
    if (movies := log.with_name("movies.dat")).exists():
        rows = [line.split("::") for line in movies.read_text("latin-1").splitlines()]
        return pd.DataFrame(rows, columns=["item", "title", "genres"])
    if products := list(log.parent.glob("products.*")):
        return pd.read_csv(products[0], dtype=str).rename(columns={"product_id": "item"})
    rows = pd.read_csv(log, dtype=str).dropna(subset=["Description", "CustomerID"])
    return rows.groupby(rows.StockCode.rename("item")).Description.first().reset_index()


def _held_out(pairs: pd.DataFrame, items: pd.DataFrame, scratch: Path) -> dict[str, str]:
    held = pairs.item.drop_duplicates().sample(frac=0.15, random_state=0)
    held = held[held.isin(items.item)].to_numpy()
    train = pairs[~pairs.item.isin(held)]
    answers = pairs[pairs.item.isin(held) & pairs.user.isin(train.user)]
    model = recbole_ggcf.load(fit(train, scratch, "GGCFPlus", item_file=items).directory)
    ours = ndcg(model.recommend(candidates=held), answers)
    theirs = ndcg(by_profile(train, items, held), answers)
    return {"TF-IDF profile": f"{theirs:.4f}", "Held out": f"{ours:.4f} ({ours / theirs:.2f})"}


def by_profile(train: pd.DataFrame, items: pd.DataFrame, held: np.ndarray) -> pd.DataFrame:
    """Lists by the cosine of an item's TF-IDF with the sum of those of the user's items."""
    texts = items.set_index("item").fillna("").agg(" ".join, axis=1)
    features = TfidfVectorizer().fit_transform(texts)
    candidates, lists = features[texts.index.get_indexer(held)], []
    for user, had in train[train.item.isin(texts.index)].groupby("user")["item"]:
        profile = np.asarray(features[texts.index.get_indexer(had)].sum(axis=0))[0]
        best = held[np.argsort(-(candidates @ profile))[:10]]
        lists.append(pd.DataFrame({"user": user, "item": best, "rank": range(1, 11)}))
    return pd.concat(lists)


def _in_the_future(settings: Settings, items: pd.DataFrame, scratch: Path) -> dict[str, str]:
    past, future = past_and_future(settings, scratch)
    runs = [
        recbole_ggcf.train(
            past, "GGCFPlus", item_file=x, checkpoint_dir=scratch, show_progress=False
        )
        for x in (None, items)
    ]
    plain, described = (recbole_ggcf.load(run.directory) for run in runs)
    without, lists = ndcg(plain.recommend(), future), described.recommend()
    return {
        "Future, without the file": f"{without:.4f}",
        "With it": f"{ndcg(lists, future):.4f} ({ndcg(lists, future) / without - 1:+.1%})",
        "Slots of new items": f"{1 - lists.item.isin(plain.items).mean():.1%}",
        "Time": f"{runs[1].seconds / runs[0].seconds - 1:+.0%}",
    }

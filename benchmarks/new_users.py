"""How well a saved model serves users who are new to it, and how well it goes on each night."""

from pathlib import Path

import recbole_ggcf
from benchmarks.logs import fit, ndcg, shuffled_pairs
from benchmarks.suites import Rows, Settings


def accuracy(sets: list[Settings], scratch: Path, model: str) -> Rows:
    """NDCG@10 of every tenth user: trained on and new; then by n items, beside popularity."""
    for settings in sets:
        pairs = shuffled_pairs(settings)
        is_new, is_test = pairs.user.isin(pairs.user.unique()[::10]), pairs.place > 0.9
        whole, without = (
            recbole_ggcf.load(fit(pairs[kept], scratch, model).directory)
            for kept in (~is_test, ~is_test & ~is_new)
        )
        histories, answers = pairs[is_new & ~is_test], pairs[is_new & is_test]
        trained_on = ndcg(whole.recommend(histories.user.unique()), answers)
        new = ndcg(without.recommend_for(histories, unknown="skip"), answers)
        row = {"Data": Path(settings["dataset"]).name, "Trained on": f"{trained_on:.4f}"}
        row["New"] = f"{new:.4f} ({new / trained_on:.0%})"
        # A short history is a user's first items, and all their others are the answers.
        visitors, popular = pairs[is_new], pairs[~is_test & ~is_new].item.value_counts()[:20]
        for length in 0, 1, 3, 10:
            is_given = visitors.groupby("user").cumcount() < length
            given, rest = visitors.assign(item=visitors.item.where(is_given)), visitors[~is_given]
            lists = rest[["user"]].drop_duplicates().merge(popular.index.to_frame(), how="cross")
            lists = lists[
                lists.merge(given, how="left", on=["user", "item"]).place.isna().to_numpy()
            ]
            lists["rank"] = lists.groupby("user").cumcount() + 1
            ours = ndcg(without.recommend_for(given, unknown="skip"), rest)
            row[f"n = {length}"] = f"{ours:.3f} / {ndcg(lists[lists['rank'] <= 10], rest):.3f}"
        yield row


def nightly(sets: list[Settings], scratch: Path, model: str) -> Rows:
    """`start_from` with 1% more rows, beside a fresh run. Steady users keep 8 of their top 10."""
    for settings in sets:
        pairs = shuffled_pairs(settings)
        today, answers = pairs[pairs.place <= 0.9], pairs[pairs.place > 0.9]
        # Rows come in visits: a tenth of the users have a tenth more.
        is_new = today.user.isin(today.user.unique()[::10]) & (today.place > 0.81)
        yesterday = fit(today[~is_new], scratch, model)
        runs = (
            fit(today, scratch, model),
            fit(today, scratch, model, start_from=yesterday.directory),
        )
        before, fresh, continued = (
            recbole_ggcf.load(run.directory).recommend() for run in (yesterday, *runs)
        )
        untouched = before[~before.user.isin(today.user[is_new])]
        row = {"Data": Path(settings["dataset"]).name}
        for name, run, lists in zip(("Fresh", "Continued"), runs, (fresh, continued), strict=True):
            kept = untouched.merge(lists, on=["user", "item"]).user.value_counts()
            steady = (kept >= 8).sum() / untouched.user.nunique()
            row[name] = f"{run.seconds:.1f} s, {ndcg(lists, answers):.4f}, {steady:.0%} steady"
        yield row

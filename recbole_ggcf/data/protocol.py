"""How a run was judged, in words."""

from collections.abc import Mapping
from typing import Any


def describe_protocol(settings: Any, facts: Mapping[str, Any]) -> str:
    if facts["split"] == "none":
        why = ", since too few pairs are new" if settings.get("start_from") else ""
        return f"Split: none{why}. All rows were trained on, so there are no metrics."
    mode = settings["eval_args"]["mode"]["test"]
    sentences = (
        _split(settings, facts),
        facts.get("split_reason"),
        f"Ranking: {mode}.",
        _users(facts),
        _later(facts),
    )
    return " ".join(filter(None, sentences))


def _split(settings: Any, facts: Mapping[str, Any]) -> str:
    if "test_from" in facts:
        return f"Split: future, tested from {facts['test_from']}."
    has_shares = facts["split"] in ("random", "time")
    shares = settings["eval_args"]["split"].get("RS", ()) if has_shares else ()
    return f"Split: {facts['split']} {':'.join(f'{share:g}' for share in shares)}".strip() + "."


def _users(facts: Mapping[str, Any]) -> str:
    users = f"{facts['tested_users']:,} users"
    if "sampled_from_users" in facts:
        users = f"a sample of {facts['tested_users']:,} of {facts['sampled_from_users']:,} users"
    if untrained := facts["untrained_test_users"]:
        users += f", and leaves out {untrained:,} who have no training row"
    return f"The test covers {users}."


def _later(facts: Mapping[str, Any]) -> str | None:
    if "later_pairs" not in facts:
        return None
    return (
        f"Of the {facts['later_pairs']:,} later pairs, {facts['later_pairs_of_new_users']:,} are "
        f"of new users, and {facts['later_pairs_of_new_items']:,} of new items, which are misses."
    )

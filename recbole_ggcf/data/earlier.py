"""The pairs that a saved model has seen, and a split that holds out only others."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recbole_ggcf.errors import InputError
from recbole_ggcf.serving.format import SavedModel

NEW, HELD_OUT, TRAINED_ON = 0, 1, 2
FEWEST_HELD_OUT = 100  # Fewer pairs than this give metrics that mean nothing.


def seen_before(saved: SavedModel, dataset: Any) -> sp.csr_array:
    """`HELD_OUT` or `TRAINED_ON` for each pair that `saved` had, in the numbering of `dataset`."""
    users, items = (
        pd.Index(dataset.field2id_token[field][1:]).get_indexer(ids) + 1
        for field, ids in ((dataset.uid_field, saved.users), (dataset.iid_field, saved.items))
    )
    pairs = np.stack([users.repeat(np.diff(saved.seen_offsets)), items[saved.seen_items]])
    is_kept = saved.seen_is_liked & (pairs > 0).all(axis=0)
    uses = np.where(saved.seen_in_graph[is_kept], TRAINED_ON, HELD_OUT).astype(np.int32)
    seen = sp.csr_array((uses, pairs[:, is_kept]), (dataset.user_num, dataset.item_num))
    if (kept := np.count_nonzero(values_at(seen, dataset))) < saved.seen_in_graph.sum() / 4:
        raise InputError(
            f"{dataset.dataset_name} has only {kept:,} of the {saved.seen_in_graph.sum():,} pairs "
            "that the saved model learned from. start_from needs the old rows beside the new ones."
        )
    return seen


def values_at(pairs: sp.csr_array, dataset: Any) -> np.ndarray:
    """The entry of a users × items matrix for each row of a data set."""
    fields = dataset.uid_field, dataset.iid_field
    return pairs[tuple(np.asarray(dataset.inter_feat[field]).copy() for field in fields)]


def is_untrained(dataset: Any) -> np.ndarray:
    """For each row, whether the saved model has yet to be trained on it."""
    return values_at(dataset.seen_before, dataset) < TRAINED_ON


def hold_out_new_pairs(dataset: Any, order: np.ndarray) -> np.ndarray:
    """The part of each row in `order`: 0 is train, 1 validation and 2 the test.

    A part that has no file of its own gets a quarter of the new rows, from the end.
    """
    files, config = dataset.fixed_parts, dataset.config
    is_new = values_at(dataset.seen_before, dataset)[order] == NEW
    parts = np.zeros(len(order), dtype=int)
    if files:
        parts = np.array([0, 2] if files == 2 else [0, 1, 2])[dataset.part_of_row[order]] * is_new
    _, valid, test = config["eval_args"]["split"].get("RS", [1, 1, 1])
    is_wanted = {1: valid and config["eval_step"] and files < 3, 2: test and not files}
    wanted = [part for part in is_wanted if is_wanted[part]]
    free = np.flatnonzero(is_new & (parts == 0))
    if (size := len(free) // 4) >= FEWEST_HELD_OUT and wanted:
        parts[free[-size * len(wanted) :]] = np.repeat(wanted, size)
    return parts

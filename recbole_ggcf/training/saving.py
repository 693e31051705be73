"""A GGCF in training, as the model that stands alone."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from recbole_ggcf.data.batches import pairs_of
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.settings.defaults import model_defaults
from recbole_ggcf.training.fit import Fit


def model_saver(fit: Fit, path: Path) -> Callable[[], None]:
    """A function that saves the model's current weights. Padding is left out of the file."""
    dataset, model, config = fit.dataset, fit.model, fit.config
    users, items = (dataset.field2id_token[x][1:] for x in (dataset.uid_field, dataset.iid_field))
    had = pairs_of(dataset)[1:, 1:] + _known_pairs(dataset.filtered_out, users, items)
    seen = (had.astype(np.int8) + pairs_of(fit.train_data.dataset)[1:, 1:]).sorted_indices()
    # The model's own settings only: paths and the like stay on this machine.
    keys = "model", "dataset", "seed", *model_defaults(type(model))
    real_nodes = np.r_[1 : model.n_users, model.n_users + 1 : model.n_users + model.n_items]

    def save() -> None:
        vectors = [x[1:].cpu().numpy() for x in model.eval().current_vectors()]
        weights = {name: x.cpu().numpy() for name, x in model.state_dict().items()}
        SavedModel(
            settings={key: config[key] for key in keys},
            users=users.tolist(),
            items=items.tolist(),
            weights={name: x[real_nodes] if x.ndim else x for name, x in weights.items()},
            user_vectors=vectors[0],
            item_vectors=vectors[1],
            seen_offsets=seen.indptr,
            seen_items=seen.indices,
            seen_in_graph=seen.data > 1,
        ).write(path)

    return save


def _known_pairs(rows: pd.DataFrame, users: np.ndarray, items: np.ndarray) -> sp.csr_array:
    """The matrix of those rows whose user and item are both among the given ids."""
    columns = zip((users, items), rows.items(), strict=True)
    places = np.stack([pd.Index(ids).get_indexer(column) for ids, (_, column) in columns])
    user, item = places[:, (places >= 0).all(axis=0)].astype(np.int32)
    return sp.csr_array((np.ones(len(user), dtype=bool), (user, item)), (len(users), len(items)))

"""A GGCF in training, as the model that stands alone."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from recbole_ggcf.data.loaders import pairs_of
from recbole_ggcf.serving.format import SavedModel
from recbole_ggcf.training.training import Training
from recbole_ggcf.values import PROPERTIES, read_settings


def model_saver(training: Training, path: Path) -> Callable[[], None]:
    """A function that saves the model's current weights. Padding is left out of the file."""
    dataset, model, config = training.dataset, training.model, training.config
    seen = pairs_of(dataset).astype(np.int8) + pairs_of(training.train_data.dataset)
    seen = seen[1:, 1:].sorted_indices()
    # The model's own settings only: paths and the like stay on this machine.
    keys = "model", "dataset", "seed", *read_settings(PROPERTIES / "model/GGCF.yaml")
    real_nodes = np.r_[1 : model.n_users, model.n_users + 1 : model.n_users + model.n_items]

    def save() -> None:
        users, items = (x[1:].cpu().numpy() for x in model.eval().current_vectors())
        weights = {name: x.cpu().numpy() for name, x in model.state_dict().items()}
        SavedModel(
            settings={key: config[key] for key in keys},
            users=dataset.field2id_token[dataset.uid_field][1:].tolist(),
            items=dataset.field2id_token[dataset.iid_field][1:].tolist(),
            weights={name: x[real_nodes] if x.ndim else x for name, x in weights.items()},
            user_vectors=users,
            item_vectors=items,
            seen_offsets=seen.indptr,
            seen_items=seen.indices,
            seen_in_graph=seen.data > 1,
        ).write(path)

    return save

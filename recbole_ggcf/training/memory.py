"""How much memory a training will take, known before it starts."""

import torch
from recbole.config import Config

from recbole_ggcf.data.dataset import InteractionDataset
from recbole_ggcf.data.limits import require_memory
from recbole_ggcf.models.variants import VARIANTS
from recbole_ggcf.settings.auto import Counts, with_auto
from recbole_ggcf.settings.defaults import lineage

_LIBRARIES = 0.75e9
_BYTES_A_PAIR, _MORE_IN_A_GRAPH = 160, 120
# The peak of a whole run as measured, in tables of nodes × columns: at depth 0, and for each layer.
_TABLES = {"GGCF": (21, 2), "LightGCN": (13, 1), "NGCF": (14, 20)}
_OTHER_TABLES = 8, 0


def require_room(config: Config, dataset: InteractionDataset) -> None:
    config = with_auto(config, Counts.of(dataset))
    users, items = dataset.user_num - 1, dataset.item_num - 1
    family = lineage(config.model_class)
    size, limit = _LIBRARIES + _BYTES_A_PAIR * len(dataset), None
    advice = "Drop rare users and items with --min_interactions."
    if {"EASE", "ADMMSLIM"} & set(family):
        side = min(users, items) if "EASE" in family else items
        size += 8 * side * items + 24 * side**2
    elif isinstance(columns := config["embedding_size"], int):
        tables, a_layer = next((_TABLES[x] for x in family if x in _TABLES), _OTHER_TABLES)
        tables += a_layer * (config["n_layers"] or 0)
        spaces = 2 if "GGCF" in family and VARIANTS[config["variant"]].mixes else 1
        size += 4 * tables * spaces * columns * (users + items)
        size += _MORE_IN_A_GRAPH * len(dataset) * bool(a_layer)
        advice = f"{advice} Or lower --embedding_size."
        if config["device"].type == "cuda":
            size /= 2  # Unmeasured on a GPU, so only what is far too large is refused.
            limit = torch.cuda.get_device_properties(config["device"]).total_memory
    task = f"{config['model']} on {users:,} users and {items:,} items"
    require_memory(size, task, advice, limit)

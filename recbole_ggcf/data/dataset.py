"""Our RecBole data set for general recommenders, with the same ids and splits as RecBole's."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from recbole.config import Config
from recbole.data.interaction import Interaction
from recbole.utils import FeatureType

from recbole_ggcf.data.earlier import seen_before, values_at
from recbole_ggcf.data.reading import PART, ReadingDataset
from recbole_ggcf.data.splitting import SplittingDataset
from recbole_ggcf.errors import InputError
from recbole_ggcf.serving.format import SavedModel

logger = logging.getLogger(__name__)


class InteractionDataset(ReadingDataset, SplittingDataset):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        logger.info(self.reading_report())
        if config["start_from"]:
            self.seen_before = seen_before(SavedModel.find(Path(config["start_from"])), self)
        self.digest = self._digest()  # Its parts keep this, and the number that `auto` may know.
        self.all_pairs = self.past_rows if self.split == "future" else len(self)
        self._bind(config)

    def with_config(self, config: Config) -> Self:
        """The same data for another model or seed, without reading it again."""
        other = self.copy(self.inter_feat)
        other._bind(config)
        return other

    def facts(self) -> dict[str, Any]:
        """What `result.json` tells of the data, once it is split."""
        return {
            "users": self.user_num - 1,
            "items": self.item_num - 1,
            "interactions": len(self),
            "rows_read": self.rows_read,
            "dropped": self.dropped,
            **self.split_facts,
        }

    def _bind(self, config: Config) -> None:
        self.config = config
        if config["expected_data"] not in (None, self.digest):
            raise InputError(
                f"The data of {self.dataset_name} is not the data that this run started with: "
                "rows were added, removed or reordered."
            )

    def _data_processing(self) -> None:
        self.benchmark_filename_list = None  # Or RecBole would leave fixed splits unfiltered.
        super()._data_processing()

    def _data_filtering(self) -> None:
        super()._data_filtering()
        self.part_of_row = self.inter_feat.pop(PART).to_numpy() if self.fixed_parts else np.empty(0)

    def _change_feat_format(self) -> None:
        if isinstance(self.inter_feat, pd.DataFrame):  # RecBole's fails the second time.
            super()._change_feat_format()

    def _dataframe_to_interaction(self, data: pd.DataFrame) -> Interaction:
        """Times keep 64 bits: RecBole's float32 cannot order events two minutes apart."""
        plain = [field for field in data if self.field2type[field] == FeatureType.TOKEN]
        columns = {field: torch.tensor(data[field].to_numpy(np.int64)) for field in plain}
        if self.time_field in data and data[self.time_field].dtype == float:
            columns[self.time_field] = torch.tensor(data[self.time_field].to_numpy())
        rest = {field: _Writable(data[field]) for field in data if field not in columns}
        columns |= super()._dataframe_to_interaction(rest).interaction
        return Interaction({field: columns[field] for field in data})

    def _digest(self) -> str:
        """A fingerprint of all that decides the ids and the splits."""
        digest = hashlib.sha256(self.part_of_row.tobytes())
        if self.seen_before is not None:
            digest.update(values_at(self.seen_before, self).tobytes())
        times = [self.time_field] if self.split != "random" else []
        for field in self.uid_field, self.iid_field, *times:
            digest.update(self.inter_feat[field].to_numpy().tobytes())
            digest.update(json.dumps(list(self.field2id_token.get(field, ()))).encode())
        return digest.hexdigest()


class _Writable:
    """A column whose values torch accepts without a warning; those of pandas 3 are read-only."""

    def __init__(self, column: pd.Series) -> None:
        self.values = column.to_numpy(copy=True)

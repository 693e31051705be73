"""RecBole's data set for general recommenders: the same ids and splits, made safely and fast."""

import hashlib
import json
import logging
from typing import Any

import numpy as np
import pandas as pd
import torch
from pandas.api.types import union_categoricals
from recbole.config import Config
from recbole.data.interaction import Interaction
from recbole.utils import FeatureType

from recbole_ggcf.data.filtering import FilteringDataset
from recbole_ggcf.data.loading import PART, LoadingDataset, needed_fields
from recbole_ggcf.errors import InputError

logger = logging.getLogger(__name__)


class InteractionDataset(LoadingDataset, FilteringDataset):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        logger.info(self.reading_report())
        self.digest = self._digest()
        self._bind(config)

    def with_config(self, config: Config) -> "InteractionDataset":
        """The same data for another model or seed, without reading it again."""
        other = self.copy(self.inter_feat)
        other._bind(config)
        return other

    def facts(self) -> dict[str, Any]:
        return {
            "users": self.user_num - 1,
            "items": self.item_num - 1,
            "interactions": len(self),
            "rows_read": self.rows_read,
            "dropped": self.dropped,
        }

    def build(self) -> list["InteractionDataset"]:
        """The training, validation and test parts."""
        if not self.fixed_parts:
            return super().build()
        self._change_feat_format()
        self._drop_unused_col()
        parts = [self._take(np.flatnonzero(self._parts == n)) for n in range(self.fixed_parts)]
        if len(parts) == 2:
            train, test = parts
            if self.config["eval_args"]["order"] == "TO":
                train.sort(by=self.time_field)
            else:
                train.shuffle()
            shares = self.config["eval_args"]["split"].get("RS", [0.8, 0.1, 0.1])
            ratios = [sum(shares) - shares[1], shares[1]]
            parts = [*train.split_by_ratio(ratios, group_by=self.uid_field), test]
        return parts

    def split_by_ratio(
        self, ratios: list[float], group_by: str | None = None
    ) -> list["InteractionDataset"]:
        """RecBole's split, row for row, without its Python loop over the rows."""
        ratios = [ratio / sum(ratios) for ratio in ratios]
        keys = self.inter_feat[group_by].numpy() if group_by else np.zeros(len(self), dtype=int)
        groups = pd.factorize(keys)[0]
        rows = torch.from_numpy(groups).argsort(stable=True).numpy()
        sizes, size_of_group = np.unique(np.bincount(groups), return_inverse=True)
        cuts = np.array([[0, *self._calcu_split_ids(size, ratios), size] for size in sizes])
        counts = np.diff(cuts)[size_of_group]
        part_of_row = np.repeat(np.indices(counts.shape, np.int8)[1].ravel(), counts.ravel())
        self._drop_unused_col()
        return [self._take(rows[part_of_row == part]) for part in range(len(ratios))]

    def _bind(self, config: Config) -> None:
        self.config, config.data_digest = config, self.digest
        if config["expected_data"] not in (None, self.digest):
            raise InputError(
                f"The data of {self.dataset_name} is not the data that this run started with: "
                "rows were added, removed or reordered."
            )

    def _take(self, rows: np.ndarray) -> "InteractionDataset":
        return self.copy(take(self.inter_feat, torch.from_numpy(rows)))

    def _data_processing(self) -> None:
        self.benchmark_filename_list = None  # Or RecBole would leave fixed splits unfiltered.
        super()._data_processing()

    def _data_filtering(self) -> None:
        super()._data_filtering()
        self._parts = self.inter_feat.pop(PART).to_numpy() if self.fixed_parts else np.empty(0)
        if "time" in needed_fields(self.config) and self.inter_feat[self.time_field].hasnans:
            raise InputError(f"Some rows of {self.dataset_name} have no time to be ordered by.")

    def _remap(self, remap_list: list[tuple[pd.DataFrame, str, FeatureType]]) -> None:
        """Number tokens from 1 as they appear. RecBole's fails on sequences with pandas 3."""
        if not remap_list:
            return
        columns = [
            np.concatenate(list(feat[field])) if kind == FeatureType.TOKEN_SEQ else feat[field]
            for feat, field, kind in remap_list
        ]
        texts = [pd.Categorical(column) for column in columns]
        texts = [text.rename_categories(text.categories.astype("string")) for text in texts]
        codes, found = union_categoricals(texts).factorize()
        tokens = np.array(["[PAD]", *found], dtype=object)
        numbers = {token: number for number, token in enumerate(tokens)}
        for (feat, field, kind), ids in zip(remap_list, _cut(codes + 1, columns), strict=True):
            self.field2id_token.setdefault(field, tokens)
            self.field2token_id.setdefault(field, numbers)
            if kind == FeatureType.TOKEN_SEQ:
                feat[field] = pd.Series(_cut(ids, feat[field]), feat.index, dtype=object)
            else:
                feat[field] = ids

    def _fill_nan(self) -> None:
        """RecBole fills a copy of each column, which does nothing on pandas 3."""
        single = FeatureType.TOKEN, FeatureType.FLOAT
        for feat in (getattr(self, name) for name in self.feat_name_list):
            for field, column in list(feat.items()):
                if not column.hasnans:
                    continue
                if (kind := self.field2type[field]) in single:
                    feat[field] = column.fillna(0 if kind == FeatureType.TOKEN else column.mean())
                else:
                    empty = np.empty(0, np.int64 if kind == FeatureType.TOKEN_SEQ else float)
                    feat[field] = column.map(lambda x, empty=empty: x if np.ndim(x) else empty)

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
        digest = hashlib.sha256(self._parts.tobytes())
        for role, field in needed_fields(self.config).items():
            if role != "rating" and field in self.inter_feat:
                digest.update(self.inter_feat[field].to_numpy().tobytes())
                digest.update(json.dumps(list(self.field2id_token.get(field, ()))).encode())
        return digest.hexdigest()


class _Writable:
    """A column whose values torch accepts without a warning; those of pandas 3 are read-only."""

    def __init__(self, column: pd.Series) -> None:
        self.values = column.to_numpy(copy=True)


def take(interaction: Interaction, rows: torch.Tensor) -> Interaction:
    """`interaction[rows]`, which in RecBole goes through a Python list."""
    return Interaction({key: interaction[key].index_select(0, rows) for key in interaction})


def _cut(values: np.ndarray, pieces: Any) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(piece) for piece in pieces])[:-1])

"""Repairs to RecBole's `Dataset`, for the models of every family."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals
from recbole.data.dataset import Dataset
from recbole.utils import FeatureType

from recbole_ggcf.integration.patching import Repair, repair


def install() -> None:
    repair(Dataset, "_remap", _number_tokens)
    repair(Dataset, "_fill_nan", _fill_gaps)


def _number_tokens(
    _: Repair, dataset: Dataset, fields: list[tuple[pd.DataFrame, str, FeatureType]]
) -> None:
    """From 1, as they appear. RecBole's is slow, and fails on sequences with pandas 3."""
    if not fields:
        return
    columns = [
        np.concatenate(list(feat[field])) if kind == FeatureType.TOKEN_SEQ else feat[field]
        for feat, field, kind in fields
    ]
    texts = [pd.Categorical(column) for column in columns]
    texts = [text.rename_categories(text.categories.astype("string")) for text in texts]
    codes, found = union_categoricals(texts).factorize()
    tokens = np.array(["[PAD]", *found], dtype=object)
    numbers = {token: number for number, token in enumerate(tokens)}
    for (feat, field, kind), ids in zip(fields, _cut(codes + 1, columns), strict=True):
        dataset.field2id_token.setdefault(field, tokens)
        dataset.field2token_id.setdefault(field, numbers)
        if kind == FeatureType.TOKEN_SEQ:
            feat[field] = pd.Series(_cut(ids, feat[field]), feat.index, dtype=object)
        else:
            feat[field] = ids


def _fill_gaps(_: Repair, dataset: Dataset) -> None:
    """RecBole fills a copy of each column, which does nothing on pandas 3."""
    single = FeatureType.TOKEN, FeatureType.FLOAT
    for feat in (getattr(dataset, name) for name in dataset.feat_name_list):
        for field, column in list(feat.items()):
            if not column.hasnans:
                continue
            if (kind := dataset.field2type[field]) in single:
                feat[field] = column.fillna(0 if kind == FeatureType.TOKEN else column.mean())
            else:
                empty = np.empty(0, np.int64 if kind == FeatureType.TOKEN_SEQ else float)
                feat[field] = column.map(lambda x, empty=empty: x if np.ndim(x) else empty)


def _cut(values: np.ndarray, pieces: Any) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(piece) for piece in pieces])[:-1])

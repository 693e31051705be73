"""The part of our RecBole data set that finds and reads its files."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals
from recbole.config import Config
from recbole.data.dataset import Dataset
from recbole.utils import FeatureSource, FeatureType

from recbole_ggcf.data import downloads
from recbole_ggcf.data.files.atomic import read_atomic
from recbole_ggcf.data.files.columns import role_of
from recbole_ggcf.data.files.formats import open_table
from recbole_ggcf.data.files.interactions import Wanted, read_interactions
from recbole_ggcf.data.files.table import Options
from recbole_ggcf.errors import InputError, did_you_mean
from recbole_ggcf.settings.values import DATE

OWN_FILES = "data_file", "valid_file", "test_file"
PART = "__part__"  # For fixed splits: the place of a row's file among train, valid and test.


class ReadingDataset(Dataset):
    """Reads ids as text and refuses broken rows, where RecBole drops, shifts or merges them."""

    rows_above_header = 0
    time_problem: str | None = None  # Why a column that seems to hold times was not read.

    def _load_data(self, token: str, dataset_path: str) -> None:
        if self.config["data_file"]:
            self._join([self._read_own(Path(x)) for key in OWN_FILES if (x := self.config[key])])
            self.user_feat = self.item_feat = None
        else:
            super()._load_data(token, dataset_path)

    def _download(self) -> None:
        """Left to `_load_inter_feat`, which also sees a folder that lacks the file."""

    def _load_inter_feat(self, token: str, dataset_path: str) -> None:
        files = atomic_files(Path(dataset_path), token, self.benchmark_filename_list)
        frames = [self._load_feat(file, FeatureSource.INTERACTION) for file in files]
        for file, frame in zip(files, frames, strict=True):
            for field, wanted in wanted_fields(self.config).items():
                if wanted.role and (frame is None or field not in frame):
                    raise InputError(f"{file} has no {field} column, which these settings need.")
        self._join(frames)

    def _load_feat(self, filepath: str | Path, source: Any) -> pd.DataFrame | None:
        load, unload = self._get_load_and_unload_col(source)
        if load is not None and source == FeatureSource.INTERACTION:
            load |= set(wanted_fields(self.config))
        if load == set():
            return None
        frame, types = read_atomic(
            Path(filepath),
            lambda field: (load is None or field in load) and field not in (unload or ()),
            self.config["encoding"],
            (self.config["field_separator"], self.config["seq_separator"]),
        )
        for field, kind in types.items():
            length = 1
            if kind in (FeatureType.TOKEN_SEQ, FeatureType.FLOAT_SEQ):
                limit = (self.config["seq_len"] or {}).get(field)
                frame[field] = frame[field].map(lambda values, limit=limit: values[:limit])
                length = max(map(len, frame[field]), default=0)
            self.set_field_property(
                field, kind, source, max(length, self.field2seqlen.get(field, 0))
            )
            if kind in (FeatureType.FLOAT, FeatureType.FLOAT_SEQ):
                self.field2bucketnum[field] = 2
        return frame if types else None

    def _read_own(self, path: Path) -> pd.DataFrame:
        fields, options = wanted_fields(self.config), file_options(self.config)
        with open_table(path, options) as table:
            self.rows_above_header += table.rows_above
            frame = read_interactions(table, fields, options)
        self.time_problem = frame.attrs.pop(self.time_field, None)
        for field in frame:
            kind = FeatureType.TOKEN if fields[field].kind == "text" else FeatureType.FLOAT
            self.set_field_property(field, kind, FeatureSource.INTERACTION, 1)
        return frame

    def _join(self, frames: list[pd.DataFrame]) -> None:
        if any(frame.empty for frame in frames):
            raise InputError(f"{self.dataset_name} has a file with a header but no rows.")
        self.fixed_parts = len(frames) if len(frames) > 1 else 0
        self.inter_feat = frames[0]
        if self.fixed_parts:
            for field in self.uid_field, self.iid_field:
                ids = union_categoricals([frame[field] for frame in frames]).dtype
                frames = [frame.astype({field: ids}) for frame in frames]
            self.inter_feat = pd.concat(frames, ignore_index=True)
            self.inter_feat[PART] = np.repeat(range(len(frames)), [len(f) for f in frames])


def file_options(config: Config) -> Options:
    return Options(*(config[key] for key in Options._fields if key != "id_names"))


def wanted_fields(config: Config) -> dict[str, Wanted]:
    """The columns that the settings use, by RecBole's field."""
    user, item = config["USER_ID_FIELD"], config["ITEM_ID_FIELD"]
    fields = {user: Wanted("text", "user"), item: Wanted("text", "item")}
    filters = config["val_interval"] or {}
    if config["RATING_FIELD"] in filters | (config["threshold"] or {}):
        fields[config["RATING_FIELD"]] = Wanted("number", "rating")
    if splits_by_time(config) or config["TIME_FIELD"] in filters:
        fields[config["TIME_FIELD"]] = Wanted("time", "time")
    elif config["data_file"] and not config["test_file"]:
        fields[config["TIME_FIELD"]] = Wanted("time", "time", is_optional=True)
    for name, kept in filters.items():
        is_time = role_of(name) == "time" or DATE.search(str(kept))
        kind = "text" if isinstance(kept, list) else "time" if is_time else "number"
        fields.setdefault(name, Wanted(kind))
    return fields


def splits_by_time(config: Config) -> bool:
    """Whether the user has asked for that, so that it is an error if it cannot be done."""
    return config["eval_args"]["order"] == "TO" or "TS" in config["eval_args"]["split"]


def atomic_files(folder: Path, name: str, parts: list[str] | None = None) -> list[Path]:
    """`name.inter`, or the files of a fixed split. A known public set is downloaded."""
    whole = folder / f"{name}.inter"
    if not parts and not whole.exists():
        if (folder / f"{name}.train.inter").exists():
            has_valid = (folder / f"{name}.valid.inter").exists()
            parts = ["train", "valid", "test"] if has_valid else ["train", "test"]
        elif name in downloads.SOURCES:
            downloads.fetch(name, folder)
        else:
            known = ["ml-100k", *downloads.SOURCES, *(p.name for p in folder.parent.glob("*/"))]
            hint = did_you_mean(name, set(known) - {name}, cutoff=0.8)
            raise InputError(f"There is no file {name}, and no data set at {whole}.{hint}")
    return [folder / f"{name}.{part}.inter" for part in parts] if parts else [whole]

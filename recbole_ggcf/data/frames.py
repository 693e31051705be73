"""A DataFrame becomes a Parquet file, so that it is read, and resumed, like any other."""

import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from recbole.config import Config

from recbole_ggcf.data.columns import find_layout
from recbole_ggcf.data.loading import needed_fields
from recbole_ggcf.data.tables import Head
from recbole_ggcf.files import write_atomically
from recbole_ggcf.limits import require_rows

FRAME_FILE = "dataframe.parquet"


def write_frame(frame: pd.DataFrame, path: Path, config: Config) -> None:
    """Columns that the run does not use are left empty, since they may be private."""
    require_rows(len(frame), "the DataFrame")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    names = [str(name) for name in frame.columns]
    head = Head("the DataFrame", [names], is_header=True)
    columns = [pa.nulls(len(frame))] * len(names)
    for place in find_layout(head, needed_fields(config), config["columns"] or ()).places.values():
        column = frame.iloc[:, place]
        columns[place] = pa.array(column.astype("string") if column.dtype.kind == "O" else column)
    pq.write_table(pa.table(columns, names), buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())

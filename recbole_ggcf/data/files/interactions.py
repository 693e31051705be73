"""A user's table as a data frame of interactions, with ids as text."""

import io
import logging
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from recbole_ggcf.data.files.cells import as_ids, as_numbers, as_text, as_times, exact_times
from recbole_ggcf.data.files.columns import (
    find_column,
    find_roles,
    in_order,
    plain,
    role_of,
    seems_to_have,
)
from recbole_ggcf.data.files.table import Options, Table
from recbole_ggcf.errors import InputError

logger = logging.getLogger(__name__)

_LABEL_NAMES = {"label", "target", "y", "click", "clicked", "like", "liked", "bought", "purchased"}
_YES, _NO = {"1", "true", "yes"}, {"0", "-1", "false", "no"}


class Wanted(NamedTuple):
    """A column that the settings use: the one with a role, or else the one of the field's name."""

    kind: str  # text, number or time
    role: str | None = None
    is_optional: bool = False  # If it cannot be read, the frame's `attrs` say why.


def read_interactions(table: Table, fields: Mapping[str, Wanted], options: Options) -> pd.DataFrame:
    """A column for each of `fields`, of which the first two are the user and the item."""
    places, problems = _find_places(table, fields, options)
    names = {field: table.names[place].strip() for field, place in places.items()}
    where = {field: f"The {name} column of {table.source}" for field, name in names.items()}
    found = (
        f"{fields[field].role or 'filter'} = "
        + (names[field] if table.has_header else f"column {place + 1}")
        for field, place in places.items()
    )
    logger.info("Columns of %s: %s", table.source, ", ".join(found))

    user, item, *others = places
    frame = pd.DataFrame({x: as_ids(table.column(places[x]), where[x]) for x in (user, item)})
    keep = ~_repeats_the_header(table, frame, names)
    for field in others:
        try:
            frame[field] = _values(
                table.column(places[field]), keep, fields[field], where[field], options
            )
        except InputError as error:
            if not fields[field].is_optional:
                raise
            problems[field] = str(error)
    _require_no_labels(table, places, frame)
    for field in user, item:
        _note_spaces(frame[field].cat.categories, where[field])
    frame = frame[keep].reset_index(drop=True)
    frame.attrs = problems
    return frame


def _values(
    column: pa.ChunkedArray, keep: np.ndarray, wanted: Wanted, where: str, options: Options
) -> Any:
    if pa.types.is_nested(column.type):
        raise InputError(f"{where} holds {column.type}, where we need single values.")
    if wanted.kind == "time" and (exact := exact_times(column, options.time_format)) is not None:
        return exact
    text = pd.Series(as_text(column)).where(keep).array
    if wanted.kind == "time":
        return as_times(
            text, where, None if pa.types.is_temporal(column.type) else options.time_format
        )
    return text if wanted.kind == "text" else as_numbers(text, where)


def as_parquet(table: Table, fields: Mapping[str, Wanted], options: Options) -> bytes:
    """A file that reads as `table` does. Unused columns stay empty, since they may be private."""
    read_interactions(table, fields, options)  # So that a refusal can see all the columns.
    used = {
        place: table.column(place) for place in _find_places(table, fields, options)[0].values()
    }
    empty = pa.nulls(len(next(iter(used.values()))))
    columns = [used.get(place, empty) for place in range(len(table.names))]
    pq.write_table(pa.table(columns, table.names), file := io.BytesIO())
    return file.getvalue()


def _find_places(
    table: Table, fields: Mapping[str, Wanted], options: Options
) -> tuple[dict[str, int], dict[str, str]]:
    """Each field's column, and what is in the way of an optional one that seems to be there."""
    needed, problems = [x.role for x in fields.values() if x.role and not x.is_optional], {}
    roles = find_roles(table, needed, options.columns)
    for field, (_, role, is_optional) in fields.items():
        if role and is_optional and seems_to_have(table, role, options.columns):
            try:
                roles = find_roles(table, [*roles, role], options.columns)
            except InputError as error:
                problems[field] = str(error)
    places = {
        field: roles[role] if role else find_column(table, field, options.columns)
        for field, (_, role, _) in fields.items()
        if not role or role in roles
    }
    for place, name in enumerate(in_order(options.columns)):
        if plain(name) and not role_of(name) and place not in places.values():
            raise InputError(
                f"--columns lists {name}, which nothing would use. The roles are user, item, "
                "rating and time; write _ for a column to pass over."
            )
    return places, problems


def _repeats_the_header(table: Table, ids: pd.DataFrame, names: Mapping[str, str]) -> np.ndarray:
    """Files that were joined together do, but must then agree on the order of their columns."""
    header = [name.strip().lower() for name in table.names] if table.has_header else []
    is_name = np.ones(len(ids), dtype=bool)
    for _, column in ids.items():
        texts = column.cat.categories
        is_name &= column.isin(texts[texts.str.strip().str.lower().isin(header)]).to_numpy()
    for field, column in ids[is_name].items():
        if (moved := column.str.strip().str.lower() != names[str(field)].lower()).any():
            raise InputError(
                f"{table.source} repeats its header in row {moved.idxmax() + 1}, "
                "with the columns in another order."
            )
    return is_name


def _require_no_labels(table: Table, used: Mapping[str, int], frame: pd.DataFrame) -> None:
    """Every row counts as a yes, which is wrong where a column says yes or no."""
    users, items = (len(frame[field].cat.categories) for field in frame.columns[:2])
    has_nearly_all_pairs = len(frame) > 0.9 * users * items
    for place, name in enumerate(table.names):
        is_named_so = plain(name).removeprefix("is") in _LABEL_NAMES or role_of(name) == "rating"
        is_suspect = place not in used.values() and (is_named_so or has_nearly_all_pairs)
        if is_suspect and _says_yes_or_no(table.column(place), name):
            how = f"--columns rating={name.strip()} " if table.has_header else ""
            raise InputError(
                f"The {name.strip()} column of {table.source} says yes or no, but every row would "
                f"count as a yes. To learn from the yeses only, add {how}--min_rating 1. "
                "To learn from all rows, do the same with --min_rating -1."
            )


def _says_yes_or_no(column: pa.ChunkedArray, header: str) -> bool:
    if pa.types.is_nested(column.type) or len(values := pc.unique(column)) > 20:
        return False
    cells = set(values.to_pylist()) - {None, "", header}
    words = {str(cell).strip().lower().replace(",", ".").removesuffix(".0") for cell in cells}
    return bool(words & _YES and words & _NO and words <= _YES | _NO)


def _note_spaces(ids: pd.Index, where: str) -> None:
    stripped = ids.str.strip()
    for id_ in ids[(stripped != ids) & stripped.duplicated(keep=False)][:1]:
        logger.warning("%s has %r, which counts apart from %r.", where, id_, id_.strip())

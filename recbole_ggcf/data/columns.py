"""Which column of a user's table is the user, the item, the rating and the time."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from recbole_ggcf.data.tables import Head
from recbole_ggcf.errors import InputError

_ID_NOUNS = {
    "user": "user customer client member reviewer visitor account person listener reader buyer",
    "item": "item movie product artist book song track article business game anime recipe video "
    "film venue",
}
_NAMES = {
    role: {noun + suffix for noun in nouns.split() for suffix in ("", "id")}
    for role, nouns in _ID_NOUNS.items()
} | {
    "rating": {"rating", "ratings", "score", "stars", "overall", "bookrating"},
    "time": {"time", "timestamp", "ts", "date", "datetime", "createdat", "unixreviewtime"},
}
_NAMES["user"] |= {"uid", "username"}
_NAMES["item"] |= {"iid", "asin", "isbn", "sku"}

_HOW = (
    "Name them by header, as in --columns user=buyer,item=isbn, "
    "or list the file's columns in order, as in --columns user,item,rating,timestamp."
)


class Layout(NamedTuple):
    skip: int  # Lines up to and including the header.
    width: int
    places: dict[str, int]
    header: list[str] | None

    def describe(self) -> str:
        return ", ".join(
            f"{role} = {self.header[place].strip() if self.header else f'column {place + 1}'}"
            for role, place in self.places.items()
        )


def find_layout(head: Head, roles: Collection[str], columns: Sequence[str]) -> Layout:
    """Find each of `roles` by the table's header, or by the `columns` setting."""
    if columns and not any("=" in entry for entry in columns):
        layout = _by_position(head, roles, columns)
    else:
        layout = _by_header(head, roles, _chosen_names(columns))
    for role in roles:
        if role not in layout.places:
            found = ", ".join(layout.header or columns)
            raise InputError(f"{head.source} has no {role} column among: {found}. {_HOW}")
    if len(set(layout.places.values())) < len(layout.places):
        raise InputError(f"One column cannot serve twice ({layout.describe()}). {_HOW}")
    return layout


def _by_header(head: Head, roles: Collection[str], chosen: dict[str, str]) -> Layout:
    for line, cells in enumerate(head.lines):
        found = {role: _matches(cells, role, chosen.get(role)) for role in roles}
        if found["user"] and found["item"]:
            for role, places in found.items():
                if len(places) > 1:
                    names = " or ".join(cells[place] for place in places)
                    raise InputError(f"In {head.source}, the {role} could be {names}. {_HOW}")
            unique = {role: places[0] for role, places in found.items() if places}
            return Layout(line + 1, len(cells), unique, cells)
    widest = max(head.lines[:20], key=len)
    first = ", ".join(widest)[:300]
    raise InputError(f"Found no user and item columns in {head.source}, only: {first}. {_HOW}")


def _by_position(head: Head, roles: Collection[str], columns: Sequence[str]) -> Layout:
    places = {role: found[0] for role in roles if len(found := _matches(columns, role)) == 1}
    lines = [n for n, cells in enumerate(head.lines) if len(cells) >= len(columns) and any(cells)]
    if not lines:
        raise InputError(f"{head.source} has fewer than the {len(columns)} columns of --columns.")
    first, rest = head.lines[lines[0]], [head.lines[line] for line in lines[1:]]
    if not (head.is_header or _is_header(first, rest)):
        return Layout(0, len(first), places, None)
    for role, place in places.items():
        if (named := _matches(first, role)) and place not in named:
            raise InputError(
                f"--columns says that the {role} is column {place + 1}, but {head.source} has "
                f"{first[named[0]]} as column {named[0] + 1}. {_HOW}"
            )
    return Layout(lines[0] + 1, len(first), places, first)


def _is_header(first: list[str], rest: list[list[str]]) -> bool:
    """Whether a line has known names, or words at the top of every column of numbers."""
    if _matches(first, "user") and _matches(first, "item"):
        return True
    tops = [top for top, *below in zip(first, *rest, strict=False) if all(map(_is_number, below))]
    return bool(rest and tops) and not any(map(_is_number, tops))


def _chosen_names(columns: Sequence[str]) -> dict[str, str]:
    chosen = {}
    for entry in columns:
        key, _, name = entry.partition("=")
        role = next((role for role, names in _NAMES.items() if _plain(key) in names), None)
        if role is None or not name:
            raise InputError(f"Cannot understand {entry!r} in --columns. {_HOW}")
        chosen[role] = name
    return chosen


def _matches(cells: Sequence[str], role: str, chosen: str | None = None) -> list[int]:
    """The best candidates for a role: `userId` wins over `user`, and that over `customer`."""
    if chosen in cells:
        return [place for place, cell in enumerate(cells) if cell == chosen]
    tiers = [{_plain(chosen)}] if chosen else [{role + "id"}, {role}, _NAMES[role]]
    found = ([n for n, cell in enumerate(cells) if _plain(cell) in names] for names in tiers)
    return next(filter(None, found), [])


def _plain(name: str) -> str:
    return re.sub(r":(token|float)\W*$|[\W_]", "", name.casefold())


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"\s*[-+]?\d[\d.,:T /-]*", cell) is not None

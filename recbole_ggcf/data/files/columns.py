"""Which column of a user's table is the user, the item, the rating and the time."""

import re
from collections.abc import Collection, Sequence

from recbole_ggcf.data.files.table import Options, Table
from recbole_ggcf.errors import InputError

_ROLES, ITEM_ROLES = ("user", "item", "rating", "time"), ("item", "title")
_ID_NOUNS = {
    "user": "user customer client member reviewer visitor account person listener reader buyer "
    "household shopper",
    "item": "item movie product artist book song track article business game anime recipe video "
    "film venue",
}
_OTHER_NAMES = {
    "user": "uid username",
    "item": "iid asin parentasin isbn sku stockcode",
    "rating": "rating ratings score stars overall bookrating",
    "time": "time timestamp ts date datetime createdat unixreviewtime tdat invoicedate orderdate "
    "purchasedate eventtime transactiontimestamp",
}
_ROLE_OF = {name: role for role, names in _OTHER_NAMES.items() for name in names.split()} | {
    noun + suffix: role
    for role, nouns in _ID_NOUNS.items()
    for noun in nouns.split()
    for suffix in ("", "id")
}

HOW = (
    "Name them by header, as in --columns user=buyer,item=isbn, "
    "or list the file's columns in order, as in --columns user,item,rating,timestamp."
)


def role_of(name: str) -> str | None:
    """The role that a column of this name usually has."""
    return _ROLE_OF.get(plain(name))


def plain(name: str) -> str:
    """Without case, punctuation and RecBole's type: `User-ID:token` is `userid`."""
    return re.sub(r":(token|float)\W*$|[\W_]", "", name.casefold())


def in_order(columns: Sequence[str] | None) -> Sequence[str]:
    """The `columns` setting, if it lists the file's columns instead of naming headers."""
    return () if not columns or any("=" in entry for entry in columns) else columns


def is_header(cells: Sequence[str], options: Options) -> bool:
    """Whether these cells name both a user and an item, or in a table of items, the id."""
    return not _missing_roles(cells, options)


def missing_role(source: str, names: Sequence[str], options: Options) -> str:
    return _no_column(source, " and no ".join(_missing_roles(names, options)), names)


def _missing_roles(names: Sequence[str], options: Options) -> list[str]:
    if options.id_names:
        return [] if item_id_places(names, options) else ["item"]
    chosen = chosen_headers(options.columns)
    return [role for role in ("user", "item") if not _candidates(names, role, chosen.get(role))]


def item_id_places(names: Sequence[str], options: Options) -> list[int]:
    """In a table of items, where `product_id` is the id and `product` a text."""
    if chosen := chosen_headers(options.columns, ITEM_ROLES).get("item"):
        return _named(names, chosen)
    found = _candidates(names, "item")
    found = [place for place in found if plain(names[place]).endswith("id")] or found
    return found or next(filter(None, (_named(names, x) for x in options.id_names)), [])


def find_roles(
    table: Table, roles: Collection[str], columns: Sequence[str] | None
) -> dict[str, int]:
    """The place of each role's column. Where two could fill it, the user must choose."""
    names, chosen = in_order(columns) or table.names, chosen_headers(columns)
    if len(names) > len(table.names):
        raise InputError(f"{table.source} has fewer than the {len(names)} columns of --columns.")
    places = {}
    for role in roles:
        found = _candidates(names, role, chosen.get(role))
        if not found:
            raise InputError(f"{_no_column(table.source, role, names)} {HOW}")
        if len(found) > 1:
            raise InputError(
                f"In {table.source}, the {role} could be {' or '.join(names[n] for n in found)}. "
                f"Choose one, as in --columns {role}={names[found[0]].strip()}."
            )
        named = _candidates(table.names, role) if in_order(columns) else []
        if named and found[0] not in named:
            raise InputError(
                f"--columns says that the {role} is column {found[0] + 1}, but {table.source} "
                f"has {table.names[named[0]]} as column {named[0] + 1}. {HOW}"
            )
        places[role] = found[0]
    if len(set(places.values())) < len(places):
        raise InputError(f"One column of {table.source} cannot have two roles. {HOW}")
    return places


def seems_to_have(table: Table, role: str, columns: Sequence[str] | None) -> bool:
    names = in_order(columns) or table.names
    return role in chosen_headers(columns) or bool(_candidates(names, role))


def find_column(table: Table, name: str, columns: Sequence[str] | None) -> int:
    """The place of the column that the header, or else `--columns`, gives this name."""
    found = _named(table.names, name) or _named(in_order(columns), name)
    if len(found) != 1:
        raise InputError(_no_column(table.source, f"single {name}", table.names))
    return found[0]


def _candidates(names: Sequence[str], role: str, chosen: str | None = None) -> list[int]:
    if chosen:
        return _named(names, chosen)
    return [place for place, name in enumerate(names) if role_of(name) == role]


def _named(names: Sequence[str], wanted: str) -> list[int]:
    exact = [place for place, name in enumerate(names) if name == wanted]
    return exact or [place for place, name in enumerate(names) if plain(name) == plain(wanted)]


def chosen_headers(columns: Sequence[str] | None, roles: Sequence[str] = _ROLES) -> dict[str, str]:
    chosen = {}
    for entry in () if in_order(columns) else columns or ():
        key, _, name = entry.partition("=")
        if plain(key) == "weight":
            raise InputError(
                "There is no weight column: weights did not help, so each pair counts once. "
                "To leave weak pairs out, use --columns rating=NAME --min_rating X."
            )
        if not name or (role := role_of(key) or plain(key)) not in roles:
            raise InputError(
                f"Cannot understand {entry!r} in --columns: "
                f"the roles are {', '.join(roles[:-1])} and {roles[-1]}. {HOW}"
            )
        chosen[role] = name
    return chosen


def _no_column(source: str, what: str, names: Sequence[str]) -> str:
    return f"{source} has no {what} column among: {', '.join(names)[:300]}."

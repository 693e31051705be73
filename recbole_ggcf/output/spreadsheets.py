"""CSV in which users' text stays text when a spreadsheet opens it."""

import csv
import re

import pandas as pd

# A cell that would run as a formula, or that looks like one we have marked. Not a plain number.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)'*\s*[=+\-@\t\r]")


def to_csv(table: pd.DataFrame, header: bool = True, exact: bool = False) -> str:
    """Unless `exact`, such cells get a leading apostrophe."""
    texts = table.select_dtypes(exclude="number")
    # Python's writer leaves a carriage return unquoted, and readers take it for a line's end.
    has_return = any("\r" in str(x) for _, column in texts.items() for x in set(column.tolist()))
    quoting = csv.QUOTE_NONNUMERIC if has_return else csv.QUOTE_MINIMAL
    if not exact:
        table = table.assign(**{str(name): _marked(column) for name, column in texts.items()})
    return table.to_csv(index=False, header=header, lineterminator="\n", quoting=quoting)


def unmarked(text: str) -> str:
    """The cell that `to_csv` wrote as this text."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def _marked(column: pd.Series) -> pd.Series:
    risky = {x for x in set(column.tolist()) if isinstance(x, str) and _FORMULA.match(x)}
    return (
        column.map(lambda x: "'" + x if isinstance(x, str) and x in risky else x)
        if risky
        else column
    )

"""CSV in which users' text stays text when a spreadsheet opens it."""

import re

import pandas as pd

# A cell that would run as a formula, or that looks like one we have marked. Not a plain number.
_FORMULA = re.compile(r"(?![-+]\d+(\.\d+)?\Z)'*\s*[=+\-@\t\r]")


def to_csv(table: pd.DataFrame, header: bool = True, exact: bool = False) -> str:
    """Unless `exact`, such cells get a leading apostrophe."""
    if not exact:
        texts = table.select_dtypes(exclude="number")
        table = table.assign(**{str(name): _marked(column) for name, column in texts.items()})
    return table.to_csv(index=False, header=header, lineterminator="\n")


def _marked(column: pd.Series) -> pd.Series:
    risky = {x for x in set(column.tolist()) if isinstance(x, str) and _FORMULA.match(x)}
    return (
        column.map(lambda x: "'" + x if isinstance(x, str) and x in risky else x)
        if risky
        else column
    )

"""Read the values in a column, and name the rows where that cannot be done."""

import numpy as np
import pandas as pd

MISSING = ["", ".", "-", "na", "n/a", "#n/a", "nan", "null", "ne", "not evaluable"]
FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0", ""], False),
}
ROWS_NAMED = 5


def as_text(column: pd.Series) -> pd.Series:
    """Return a column as stripped text, with empty text where a value is absent."""
    text = column.astype("string").fillna("").str.strip()
    # One blank cell makes pandas hold IDs as floats, and subject 7 must not become "7.0".
    is_float = column.astype(object).map(lambda value: isinstance(value, float)).astype(bool)
    return text.mask(is_float, text.str.removesuffix(".0"))


def name_rows(selected: pd.Series) -> str:
    """Return, say, ``row 4`` or ``rows 4, 9, 10, 12, 15 and 3 more``."""
    rows = selected.index[selected.to_numpy(bool)]
    listed = ", ".join(map(str, rows[:ROWS_NAMED]))
    more = f" and {len(rows) - ROWS_NAMED} more" if len(rows) > ROWS_NAMED else ""
    return f"row{'s' * (len(rows) > 1)} {listed}{more}"


def refuse(faulty: pd.Series, column: pd.Series, cause: str, remedy: str) -> None:
    """Raise a ValueError that names the `faulty` rows, if there are any."""
    if faulty.any():
        example = as_text(column)[faulty.to_numpy(bool)].iloc[0]
        raise ValueError(
            f"The {column.name} {cause} in {name_rows(faulty)} ({example!r}). {remedy}"
        )


def read_numbers(text: pd.Series, remedy: str, *, decimal_comma: bool) -> pd.Series:
    """Return numbers, with NaN for the usual ways of writing that a value is missing."""
    spelled = text.str.replace("\N{MINUS SIGN}", "-")
    if decimal_comma:
        _refuse_unclear_marks(text)
        spelled = spelled.str.replace(",", ".")
    present = ~text.str.casefold().isin(MISSING)
    numeric = spelled.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
    numbers = spelled.astype(object).where(numeric, np.nan).astype(float)
    refuse(present & ~np.isfinite(numbers), text, "is not a finite number", remedy)
    return numbers


def read_flags(text: pd.Series) -> pd.Series:
    """Return booleans from true/false, yes/no or 1/0; a blank is false."""
    flags = text.str.casefold().map(FLAGS)
    refuse(flags.isna(), text, "flag is not understood", "Write true or false, or 1 or 0.")
    return flags.astype(bool)


def _refuse_unclear_marks(text: pd.Series) -> None:
    """Refuse a column in which a point or a comma might be grouping thousands."""
    comma, point = text.str.contains(r",\d"), text.str.contains(r"\.\d")
    grouped = text.str.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
    remedy = "Save the numbers with one decimal mark and no thousands separator."
    if comma.any():
        refuse(point, text, "column mixes decimal points with commas", remedy)
    if not ((comma | point) & ~grouped).any():
        refuse(grouped, text, "could be a decimal or a number of thousands", remedy)

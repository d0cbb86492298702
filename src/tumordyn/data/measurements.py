"""A long table of scans, checked and put in the form that every model takes."""

import math
import os
from numbers import Real
from pathlib import Path
from typing import Literal

import pandas as pd

from tumordyn.data.cells import MISSING, as_text, name_rows, read_flags, read_numbers, refuse
from tumordyn.data.files import plain_name, read_text_table
from tumordyn.progress import announce

BELOW_LIMIT = ["blq", "too small", "too small to measure"]
OPTIONAL_COLUMNS = ["censored", "group", "replicate"]

SUMMARY_ROWS = ["total", "grand total", "subtotal", "sum", "mean", "average", "median"]
# These change what a size means, so reading the table without them would misread it.
UNREAD_FLAGS = ["cens", "blq", "mdv", "evid"]
# No instrument's limit changes this often within one subject's scans.
FEWEST_SUSPECT_LIMITS = 3

Repeats = Literal["refuse", "keep", "drop"]


def read_measurements(
    source: str | os.PathLike[str] | pd.DataFrame,
    lod: float | None = None,
    *,
    subject: str = "subject",
    time: str = "time",
    size: str = "size",
    group: str | None = None,
    repeats: Repeats = "refuse",
) -> pd.DataFrame:
    """Read one row per scan from a delimited text file or a DataFrame.

    Returns the columns subject (text), time, size and censored, and group and replicate where
    they apply, sorted by subject and time. Time 0 is the start of treatment. In a censored row,
    size holds that row's limit. Every row left out or changed is announced.

    `lod` is the limit of detection: smaller readings and zeros are censored at it. Without one,
    zeros are censored at the smallest positive size. `subject`, `time`, `size` and `group` name
    the columns. Differing readings of one subject at one time are refused, unless `repeats` is
    ``"keep"`` (as replicates) or ``"drop"``.
    """
    if lod is not None and not (isinstance(lod, Real) and 0 < lod < math.inf):
        raise ValueError(f"lod must be a positive number in the unit of size, not {lod!r}.")
    if repeats not in ("refuse", "keep", "drop"):
        raise ValueError(f"repeats must be 'refuse', 'keep' or 'drop', not {repeats!r}.")
    required = {"subject": subject, "time": time, "size": size}
    if group is not None:
        required["group"] = group
    if isinstance(source, pd.DataFrame):
        # Messages name rows by their labels, or by position if the labels would be ambiguous.
        labelled = source.index.is_unique and source.index.nlevels == 1
        frame = source.rename_axis(index=None) if labelled else source.reset_index(drop=True)
        separator = ","
    elif isinstance(source, str | os.PathLike):
        frame, separator = read_text_table(Path(source).expanduser(), required.values())
    else:
        raise ValueError(f"Give a file's path or a DataFrame, not a {type(source).__name__}.")

    text = _pick_columns(frame, required)
    table = _read_rows(text, decimal_comma=separator != ",")
    table = _apply_limit(_settle_repeats(table, repeats), lod)
    if table.empty:
        raise ValueError(
            "The table has no rows with both a time and a size. Give one row per scan, with "
            "the columns subject, time and size."
        )
    return table.sort_values(["subject", "time"], kind="stable", ignore_index=True)


def _pick_columns(frame: pd.DataFrame, required: dict[str, str]) -> pd.DataFrame:
    headings = [plain_name(heading) for heading in frame.columns]
    for flag in set(UNREAD_FLAGS).intersection(headings):
        raise ValueError(
            f"The table has a column {flag.upper()}, which is not understood. Remove rows that are "
            "not scans, mark scans below a limit in a column named 'censored', and drop this one."
        )
    columns = {}
    for role, name in ({name: name for name in OPTIONAL_COLUMNS} | required).items():
        matches = headings.count(plain_name(name))
        if matches == 1:
            columns[role] = as_text(frame.iloc[:, headings.index(plain_name(name))])
        elif matches:
            raise ValueError(f"{matches} columns are named {name!r}. Rename all but one.")
        elif role in required:
            found = ", ".join(repr(heading) for heading in frame.columns) or "none"
            raise ValueError(
                f"The table has no column {name!r}; its columns are: {found}. Rename one, or "
                f"name it with read_measurements(..., {role}='its heading')."
            )
    text = pd.DataFrame(columns)
    return text[(text != "").any(axis="columns")]


def _read_rows(text: pd.DataFrame, *, decimal_comma: bool) -> pd.DataFrame:
    """Return the rows that have a time and a size. A censored size with no limit is 0."""
    _check_subjects(text)
    remedy = "Give the time since treatment began."
    time = read_numbers(text["time"], remedy, decimal_comma=decimal_comma)
    size, censored = _read_sizes(text, decimal_comma=decimal_comma)
    table = pd.DataFrame(
        {"subject": text["subject"].astype(str), "time": time, "size": size, "censored": censored}
    )
    for label in text.columns.intersection(["group", "replicate"]):
        table[label] = text[label].astype(str)
    missing = time.isna() | size.isna()
    if missing.any():
        announce(f"Left out {name_rows(missing)}: no time or no size.")
    return table[~missing]


def _check_subjects(text: pd.DataFrame) -> None:
    subject, folded = text["subject"], text["subject"].str.casefold()
    refuse(folded.isin(MISSING), subject, "is missing", "Give the subject's ID on every row.")
    refuse(
        folded.isin(SUMMARY_ROWS),
        subject,
        "looks like a summary",
        "Delete rows that are not scans.",
    )
    if "group" in text:
        groups = text["group"].mask(text["group"] == "").groupby(subject).transform("nunique")
        refuse(groups > 1, subject, "is in more than one group", "Give each subject its own ID.")


def _read_sizes(text: pd.DataFrame, *, decimal_comma: bool) -> tuple[pd.Series, pd.Series]:
    flagged = read_flags(text["censored"]) if "censored" in text else False
    no_number = text["size"].str.casefold().isin(BELOW_LIMIT) | (flagged & (text["size"] == ""))
    written = text["size"].mask(no_number, "0")
    size = read_numbers(
        written.str.replace(r"^<\s*(?=[\d.,])", "", regex=True),
        "Write a plain number such as 12.5, '<5' for a scan below a limit, or leave it blank.",
        decimal_comma=decimal_comma,
    )
    refuse(size < 0, written, "is negative", "Give the size itself, not its logarithm or change.")
    censored = written.str.startswith("<").astype(bool) | flagged
    always = censored.groupby(text["subject"]).transform("all")
    refuse(
        always
        & (size.groupby(text["subject"]).transform("nunique") >= FEWEST_SUSPECT_LIMITS)
        & ~censored.all(),
        text["subject"],
        "has every scan censored, at changing sizes,",
        "Here 'censored' means below the limit of detection; if it is about survival, rename it.",
    )
    return size, censored


def _apply_limit(table: pd.DataFrame, lod: float | None) -> pd.DataFrame:
    size = table["size"]
    # A censored row that states its own limit keeps it.
    needs_limit = (size == 0) | (~table["censored"] & (size < (lod or 0)))
    if not needs_limit.any():
        return table
    limit = lod or size[size > 0].min()
    if math.isnan(limit):
        raise ValueError("No size is above zero. Check that the right column is the size.")
    basis = "" if lod else " That is the smallest positive size; set the real limit with lod=."
    announce(f"Censored {name_rows(needs_limit)} at {limit:g}.{basis}")
    return table.assign(
        size=size.mask(needs_limit, limit), censored=table["censored"] | needs_limit
    )


def _settle_repeats(table: pd.DataFrame, repeats: Repeats) -> pd.DataFrame:
    reading = ["subject", "time", *table.columns.intersection(["replicate"])]
    if repeats == "keep":
        return number_replicates(table) if table.duplicated(reading).any() else table
    copies = table.duplicated()
    if copies.any():
        announce(f"Left out {name_rows(copies)}: an exact copy of an earlier row.")
        table = table[~copies]
    conflicts = table.duplicated(reading, keep=False)
    if repeats == "refuse":
        remedy = (
            "Correct the table, or use read_measurements(..., repeats='keep') if they are "
            "replicate readings, or repeats='drop' to leave them out."
        )
        refuse(conflicts, table["subject"], "has differing rows for one time", remedy)
    elif conflicts.any():
        announce(f"Left out {name_rows(conflicts)}: differing rows for one time.")
    return table[~conflicts]


def number_replicates(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with the readings of each visit labelled 1, 2 and so on."""
    return table.assign(replicate=(table.groupby(["subject", "time"]).cumcount() + 1).astype(str))

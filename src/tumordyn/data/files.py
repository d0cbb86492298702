"""Find the table in a delimited text file."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

import pandas as pd
from charset_normalizer import from_bytes

SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50


def plain_name(heading: object) -> str:
    """Return a column heading without the case and padding that people vary."""
    return str(heading).strip().casefold()


def read_text_table(path: Path, wanted: Collection[str]) -> tuple[pd.DataFrame, str]:
    """Return the file's cells as text, indexed by line number, and its separator.

    The header is the first line that holds the most of the `wanted` column names.
    """
    if not path.is_file():
        raise ValueError(f"There is no file at {path}. Check the name and the folder.")
    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise ValueError(
            f"{path.name} is not a text file. Save it as CSV in UTF-8, or load it with pandas "
            "and pass the DataFrame."
        )
    lines = io.StringIO(str(decoded).lstrip("\ufeff"), newline=None).readlines()
    try:
        start, separator = _find_header(lines, {plain_name(name) for name in wanted})
        reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
        header = next(reader, [])
        rows = dict((start + reader.line_num, row) for row in reader)
    except csv.Error as error:
        raise ValueError(f"{path.name} is not valid CSV ({error}). Check its quotes.") from error
    while header and not header[-1].strip():
        header.pop()
    for line, row in rows.items():
        if any(cell.strip() for cell in row[len(header) :]):
            raise ValueError(
                f"Row {line} has more cells than the header has names. Name every column, and "
                f"put quotes around any value that contains {separator!r}."
            )
        rows[line] = (row + [""] * len(header))[: len(header)]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=header), separator


def _find_header(lines: list[str], wanted: set[str]) -> tuple[int, str]:
    def resemblance(candidate: tuple[int, str]) -> tuple[int, int]:
        line, separator = candidate
        cells = next(csv.reader([lines[line]], delimiter=separator, skipinitialspace=True))
        names = [plain_name(cell) for cell in cells if cell.strip()]
        return len(wanted.intersection(names)), len(names)

    searched = range(min(len(lines), HEADER_SEARCH_LINES))
    candidates = [(line, separator) for line in searched for separator in SEPARATORS]
    return max(candidates, key=resemblance, default=(0, ","))

"""Text as rows of cells, split by the csv module."""

import contextlib
import csv
import io
import itertools
import statistics
from collections.abc import Iterator
from typing import NamedTuple

from fastols._data.text import is_number

SAMPLE_ROWS = 200


class Row(NamedTuple):
    """The cells of a row, and its first and last lines."""

    cells: list[str]
    line: int
    last_line: int

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.cells))


def split_rows(text: str, separator: str, line: int = 1, strict: bool = True) -> Iterator[Row]:
    """Split text into rows of unpadded cells. A space stands for any run of spaces and tabs."""
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (aligned.replace("\t", " ").strip(" \r\n") + "\n" for aligned in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    before = line - 1
    try:
        for cells in reader:
            yield Row([cell.strip() for cell in cells], line, before + reader.line_num)
            line = before + reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: a quoted cell does not end properly ({error})") from None


def has_letters(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def first_rows(text: str, separator: str, first_line: int) -> list[Row]:
    """The rows by which a file is judged: the first that are not empty."""
    lines = io.StringIO(text, newline="")
    rest = "".join(itertools.islice(lines, first_line - 1, None))
    rows = (row for row in split_rows(rest, separator, first_line, strict=False) if any(row.cells))
    sample: list[Row] = []
    with contextlib.suppress(csv.Error):  # A wrong separator can make one endless quoted cell.
        sample.extend(itertools.islice(rows, SAMPLE_ROWS))
    return sample


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells. Titles and notes have no say beside rows of numbers."""
    data = [row for row in rows[:50] if row.has_numbers] or rows
    return statistics.mode([len(row.cells) for row in reversed(data)] or [1])


def adjoins(row: Row, below: Row) -> bool:
    """Whether no blank line stands between two rows."""
    return below.line == row.last_line + 1

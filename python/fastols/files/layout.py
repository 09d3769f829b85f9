"""Where the table is in a text file: its separator, its header and its first row."""

import contextlib
import csv
import io
import itertools
import statistics
import unicodedata
from collections.abc import Collection, Iterator
from typing import NamedTuple

from fastols._data.text import is_number

_SAMPLE_ROWS = 200
_SEPARATORS = "\t;|,"  # Commas last: on a tie they are decimal commas.


class Row(NamedTuple):
    """The cells of a row, and its first and last lines."""

    cells: list[str]
    line: int
    last_line: int


class Layout(NamedTuple):
    """The shape of a table, and the rows that it was judged by."""

    separator: str
    names: list[str]
    header: Row
    units: Row | None
    sample: list[Row]

    @property
    def first_line(self) -> int:
        """The line on which the data start."""
        return (self.units or self.header).last_line + 1

    @property
    def body(self) -> list[Row]:
        """The data rows of the sample."""
        return [row for row in self.sample if row.line >= self.first_line]


def split_rows(text: str, separator: str, line: int = 1, strict: bool = True) -> Iterator[Row]:
    """Split text into rows of unpadded cells."""
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (aligned.strip(" \r\n") + "\n" for aligned in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    before = line - 1
    try:
        for cells in reader:
            yield Row([cell.strip() for cell in cells], line, before + reader.line_num)
            line = before + reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: a quoted cell does not end properly ({error})") from None


def find_layout(
    text: str, separator: str | None, header_row: int | None, missing: Collection[str]
) -> Layout | None:
    """Judge the layout by the start of a file; None if that holds no header."""
    separator = separator or _find_separator(text, header_row or 1)
    sample = _sample(text, separator, header_row or 1)
    if not sample or header_row not in (None, sample[0].line):
        return None
    numeric = _numeric_columns(sample[len(sample) // 2 :], missing)

    def numbers(row: Row) -> int:
        return sum(is_number(cell) for i, cell in enumerate(row.cells) if i in numeric)

    def words(row: Row) -> int:
        filled = sum(cell not in missing for i, cell in enumerate(row.cells) if i in numeric)
        return filled - numbers(row)

    # The header has the most words above columns of numbers. The search ends at the first row of
    # data, so that nothing further down can make rows vanish.
    end = next((i for i, row in enumerate(sample) if 2 * numbers(row) > len(numeric)), len(sample))
    candidates = sample[: 1 if header_row else end + 1]
    header = max(candidates, key=lambda row: (words(row), sum(map(bool, row.cells[1:]))))
    below = sample[sample.index(header) + 1 :]
    units = below.pop(0) if below and words(below[0]) > 1 and not numbers(below[0]) else None
    return Layout(separator, _names(header, below), header, units, sample)


def _sample(text: str, separator: str, first_line: int) -> list[Row]:
    lines = io.StringIO(text, newline="")
    rest = "".join(itertools.islice(lines, first_line - 1, None))
    rows = (row for row in split_rows(rest, separator, first_line, strict=False) if any(row.cells))
    sample: list[Row] = []
    with contextlib.suppress(csv.Error):  # A wrong separator can make one endless quoted cell.
        sample.extend(itertools.islice(rows, _SAMPLE_ROWS))
    return sample


def _find_separator(text: str, first_line: int) -> str:
    """The separator that gives the most rows one width."""

    def agreement(separator: str) -> float:
        widths = [len(row.cells) for row in _sample(text, separator, first_line)]
        usual = statistics.mode(widths[::-1] or [1])
        return widths.count(usual) / len(widths) if usual > 1 else 0

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    # Spaces also occur within a lone column of text, so they must split every row alike.
    return " " if agreement(" ") == 1 else ","


def _numeric_columns(rows: list[Row], missing: Collection[str]) -> set[int]:
    columns = itertools.zip_longest(*(row.cells for row in rows[-20:]), fillvalue="")
    votes = ([is_number(cell) for cell in cells if cell not in missing] for cells in columns)
    return {i for i, vote in enumerate(votes) if 2 * sum(vote) > len(vote)}


def _names(header: Row, below: list[Row]) -> list[str]:
    """One name for each cell of a row, whether the header or the rows end in a separator."""
    names = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in header.cells]
    rows = [row.cells for row in below] or [names]
    width = statistics.mode(map(len, rows))
    if any(names[width:]) or any(any(cells[len(names) : width]) for cells in rows):
        return names
    return (names + [""] * width)[:width]

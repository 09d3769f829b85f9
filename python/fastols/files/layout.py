"""Where the table is in a text file: its separator, its header and its first row."""

import itertools
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from fastols._common.advice import Use
from fastols._data.text import is_date, is_number, is_unit
from fastols.files.options import Options, refusal
from fastols.files.rows import Row, adjoins, first_rows, has_letters, usual_width
from fastols.files.separator import find_separator

_YEAR = re.compile(r"(1[89]|2[01])\d\d")


class Layout(NamedTuple):
    """The shape of a table, and the rows that it was judged by."""

    separator: str
    names: list[str]
    numeric: set[int]  # the columns that hold mostly numbers
    first_line: int  # where the data start
    units: list[Row]  # the rows between the column names and the data
    sample: list[Row]
    notes: list[str]  # on the lines that were not taken for data

    @property
    def body(self) -> list[Row]:
        """The data rows of the sample."""
        return [row for row in self.sample if row.line >= self.first_line]


def find_layout(path: Path, text: str, options: Options) -> Layout:
    """Judge the layout by the start of a file."""
    start, missing = options.header_row, options.missing
    separator = options.separator or find_separator(text, start or 1)
    sample = first_rows(text, separator, start or 1)
    if not sample or start not in (None, sample[0].line):
        where = f" on line {start}" if start else ""
        raise ValueError(f"{path} is empty{where}, where a table is expected.")
    width = usual_width(sample)
    numeric = _numeric_columns(sample, missing)

    if not options.header:
        first = sample[0] if start else _first_data_row(sample, width, numeric)
        notes = [f"the data were found to start on line {first.line}."] * (first != sample[0])
        names = [f"column_{i + 1}" for i in range(width)]
        first_line = first.line if notes else start or 1
        return Layout(separator, names, numeric, first_line, [], sample, notes)

    header = sample[0] if start else _find_header(sample, width, numeric, missing)
    below = sample[sample.index(header) + 1 :]
    if not start and _may_be_data(header, below, numeric, missing):
        raise refusal(
            f"{path}, line {header.line}: the first row looks like data, not column names. Pass ",
            Use("header", False),
            " to call the columns column_1, column_2 and so on, or ",
            Use("header_row", header.line),
            " if it does hold the names.",
        )
    n_units = options.units_rows
    units = below[: _count_units_rows(below, numeric) if n_units is None else n_units]
    notes = [f"the column names were found on line {header.line}."] * (header != sample[0])
    notes += [f"line {row.line} was skipped as part of the header." for row in units]
    first_line = [header, *units][-1].last_line + 1
    names = _names(header, below[len(units) :])
    return Layout(separator, names, numeric, first_line, units, sample, notes)


def _numeric_columns(sample: list[Row], missing: Collection[str]) -> set[int]:
    rows = [row.cells for row in sample[len(sample) // 2 :] if row.has_numbers]
    columns = itertools.zip_longest(*(rows or [r.cells for r in sample if r.has_numbers])[-20:])
    votes = ([is_number(c) for c in cells if c and c not in missing] for cells in columns)
    return {i for i, vote in enumerate(votes) if 2 * sum(vote) > len(vote)}


def _above_numbers(
    row: Row, numeric: Collection[int], missing: Collection[str]
) -> tuple[dict[int, str], list[str]]:
    """The numbers, by column, and the words that a row has in the columns of numbers."""
    cells = {i: cell for i, cell in enumerate(row.cells) if i in numeric and cell not in missing}
    numbers = {i: cell for i, cell in cells.items() if is_number(cell)}
    return numbers, [c for i, c in cells.items() if i not in numbers and any(map(str.isalnum, c))]


def _find_header(
    sample: list[Row], width: int, numeric: Collection[int], missing: Collection[str]
) -> Row:
    """The row with the most words above columns of numbers, in the paragraph nearest to them.

    The search ends at the first row of data, so that nothing further down can make rows vanish.
    """
    scores, paragraph = [], 0
    for row, below in zip(sample, [*sample[1:], sample[-1]], strict=True):
        numbers, words = _above_numbers(row, numeric, missing)
        is_data = 2 * len(numbers) > len(numeric) and len(row.cells) >= width
        # Either the header or the rows may end in a separator.
        ends = [*row.cells[width:], *below.cells[len(row.cells) :]]
        fits = len(row.cells) == width or (len(row.cells) > 1 and not any(ends))
        is_near = len(words) > 1 and adjoins(row, below) and below.has_numbers
        nearness = paragraph if len(words) > 1 and not is_data else 0
        scores.append((fits or is_near, nearness, len(words), sum(map(bool, row.cells[1:]))))
        paragraph += not adjoins(row, below)
        if is_data:
            break
    return sample[scores.index(max(scores))]


def _may_be_data(
    header: Row, below: list[Row], numeric: Collection[int], missing: Collection[str]
) -> bool:
    """Whether a header has numbers for names, other than a series such as years."""
    numbers, words = _above_numbers(header, numeric, missing)
    if not numbers or len(numbers) < len(words):
        return False
    if not all(map(str.isdecimal, numbers.values())):
        return True
    values = [int(name) for name in numbers.values()]
    steps = [after - before for before, after in itertools.pairwise(values)]
    cells = [row.cells[i] for row in below[:20] for i in numbers if i < len(row.cells)]
    if words:
        return bool(steps) and min(steps) <= 0 <= max(steps)
    if all(map(_YEAR.fullmatch, numbers.values())):
        is_series = all(0 < step <= 10 for step in steps) or all(-10 <= step < 0 for step in steps)
        alike = sum(cell.isdecimal() and len(cell) == 4 for cell in cells)
        return not is_series or (2 * alike > len(cells) if len(steps) > 1 else alike > 0)
    # pandas numbers its columns from 0, which is no data above fractions.
    is_numbered = len(values) > 1 and values == list(range(len(values)))
    return not (is_numbered and 2 * sum("." in cell for cell in cells) > len(cells))


def _count_units_rows(below: list[Row], numeric: Collection[int]) -> int:
    """How many rows below the header are certainly no data."""
    rows = list(itertools.takewhile(lambda row: not row.has_numbers, below))
    if not rows or not all(row.has_numbers for row in below[len(rows) :][:2]) or rows == below:
        return 0
    # Below a header of several rows, pandas gives the name of the index a row of its own.
    index, index_name = below[len(rows)].cells[0], rows[-1].cells[0]
    is_named = (is_number(index) or is_date(index)) and not is_date(index_name)
    if len(rows) > 1 and is_named and has_letters(index_name) and not any(rows[-1].cells[1:]):
        return len(rows) if all(all(row.cells[1:]) for row in rows[:-1]) else 0
    return int(any(is_unit(cell) for i, cell in enumerate(rows[0].cells) if i in numeric))


def _first_data_row(sample: list[Row], width: int, numeric: Collection[int]) -> Row:
    """The first row that is not set off as a title, by its width or by a blank line."""
    for row, below in itertools.pairwise(sample):
        is_padded = 0 in numeric and width > 1 and not any(row.cells[1:])
        is_apart = is_padded or len(row.cells) != width or not adjoins(row, below)
        is_wordy = 2 * sum(map(has_letters, row.cells)) > sum(map(bool, row.cells))
        is_data = len(row.cells) == width and row.has_numbers
        if is_data or not (is_apart and is_wordy and numeric):
            return row
    return sample[-1]


def _names(header: Row, below: list[Row]) -> list[str]:
    """One name for each cell of a row, whether the header or the rows end in a separator."""
    names = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in header.cells]
    width = usual_width(below or [header])
    if any(names[width:]) or any(any(row.cells[len(names) : width]) for row in below):
        return names
    return (names + [""] * width)[:width]

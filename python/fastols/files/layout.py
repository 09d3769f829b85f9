"""Where the table is in a text file: its separator, its header and its first row."""

import contextlib
import csv
import io
import itertools
import re
import statistics
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from fastols._advice import Use
from fastols._text import is_date, is_number, is_unit
from fastols.files.options import Options, refusal

_SAMPLE_ROWS = 200
_SEPARATORS = "\t;|,"  # Commas last: on a tie they are decimal commas.
_YEAR = re.compile(r"(1[89]|2[01])\d\d")


class Row(NamedTuple):
    """The cells of a row, and its first and last lines."""

    cells: list[str]
    line: int
    last_line: int

    @property
    def has_numbers(self) -> bool:
        return any(map(is_number, self.cells))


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


def find_layout(path: Path, text: str, options: Options) -> Layout:
    """Judge the layout by the start of a file."""
    start, missing = options.header_row, options.missing
    separator = options.separator or _find_separator(text, start or 1)
    sample = _sample(text, separator, start or 1)
    if not sample or start not in (None, sample[0].line):
        where = f" on line {start}" if start else ""
        raise ValueError(f"{path} is empty{where}, where a table is expected.")
    width = _usual_width(sample)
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
            *(Use("header", False), " to call the columns column_1, column_2 and so on, or "),
            *(Use("header_row", header.line), " if it does hold the names."),
        )
    n_units = options.units_rows
    units = below[: _count_units_rows(below, numeric) if n_units is None else n_units]
    notes = [f"the column names were found on line {header.line}."] * (header != sample[0])
    notes += [f"line {row.line} was skipped as part of the header." for row in units]
    first_line = [header, *units][-1].last_line + 1
    names = _names(header, below[len(units) :])
    return Layout(separator, names, numeric, first_line, units, sample, notes)


def _sample(text: str, separator: str, first_line: int) -> list[Row]:
    lines = io.StringIO(text, newline="")
    rest = "".join(itertools.islice(lines, first_line - 1, None))
    rows = (row for row in split_rows(rest, separator, first_line, strict=False) if any(row.cells))
    sample: list[Row] = []
    with contextlib.suppress(csv.Error):  # A wrong separator can make one endless quoted cell.
        sample.extend(itertools.islice(rows, _SAMPLE_ROWS))
    return sample


def _usual_width(rows: list[Row]) -> int:
    """The commonest number of cells. Titles and notes have no say beside rows of numbers."""
    data = [row for row in rows[:50] if row.has_numbers] or rows
    return statistics.mode([len(row.cells) for row in reversed(data)] or [1])


def _find_separator(text: str, first_line: int) -> str:
    """Of the separators that give the rows one width, the one that leaves most numbers whole."""
    name, *cells = text.splitlines()[first_line - 1 :][:_SAMPLE_ROWS] or [""]
    if "," not in name and "," in "".join(cells) and _are_numbers(cells) and not is_number(name):
        return ";"  # One column, whose commas are within its numbers.
    samples = {one: _sample(text, one, first_line) for one in _SEPARATORS + " " if one in text}
    widths = {one: _usual_width(rows) for one, rows in samples.items()}

    def merit(separator: str) -> tuple[int, bool, float]:
        rows = [row.cells for row in samples[separator] if len(row.cells) == widths[separator]]
        cells = (cell for row in rows[:50] for cell in row[:50] if not cell.endswith(","))
        whole = "".join(cell for cell in cells if is_number(cell) or is_date(cell))
        return sum(map(str.isdigit, whole)), separator != " ", len(rows) / len(samples[separator])

    splitting = [one for one in samples if widths[one] > 1]
    if widths.get(" ") == widths.get("\t") and " " in splitting:
        splitting.remove(" ")
    # Spaces also occur within text, so they count only if they split every row alike.
    even = [one for one in splitting if _splits_evenly(samples[one], widths[one])]
    candidates = even if set(even) - {" "} else [one for one in splitting if one != " "] + even
    if len(candidates) < 2:
        return candidates[0] if candidates else ","
    return max(candidates, key=merit)


def _are_numbers(lines: list[str]) -> bool:
    return bool(lines[0]) and all(is_number(line) for line in lines if line)


def _splits_evenly(rows: list[Row], width: int) -> bool:
    """Whether all rows have this width, but for notes below and a title that stands apart."""
    data = [i for i, row in enumerate(rows) if len(row.cells) == width and row.has_numbers]
    if data:
        pairs = itertools.pairwise(rows[: data[-1] + 1])
        adjoining = (pair for pair in pairs if _adjoins(*pair))
        table = itertools.dropwhile(lambda pair: len(pair[1].cells) != width, adjoining)
        rows = [row for pair in table for row in pair] or rows
    return all(len(row.cells) == width for row in rows)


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
        is_near = len(words) > 1 and _adjoins(row, below) and below.has_numbers
        nearness = paragraph if len(words) > 1 and not is_data else 0
        scores.append((fits or is_near, nearness, len(words), sum(map(bool, row.cells[1:]))))
        paragraph += not _adjoins(row, below)
        if is_data:
            break
    return sample[scores.index(max(scores))]


def _adjoins(row: Row, below: Row) -> bool:
    return below.line == row.last_line + 1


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
    return values != list(range(max(len(values), 2))) or 2 * sum("." in c for c in cells) <= len(
        cells
    )


def _count_units_rows(below: list[Row], numeric: Collection[int]) -> int:
    """How many rows below the header are certainly no data."""
    rows = list(itertools.takewhile(lambda row: not row.has_numbers, below))
    if len(rows) in (0, len(below)):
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
        is_apart = is_padded or len(row.cells) != width or not _adjoins(row, below)
        is_wordy = 2 * sum(map(has_letters, row.cells)) > sum(map(bool, row.cells))
        is_data = len(row.cells) == width and row.has_numbers
        if is_data or not (is_apart and is_wordy and numeric):
            return row
    return sample[-1]


def _names(header: Row, below: list[Row]) -> list[str]:
    """One name for each cell of a row, whether the header or the rows end in a separator."""
    names = [unicodedata.normalize("NFC", " ".join(cell.split())) for cell in header.cells]
    width = _usual_width(below or [header])
    if any(names[width:]) or any(any(row.cells[len(names) : width]) for row in below):
        return names
    return (names + [""] * width)[:width]

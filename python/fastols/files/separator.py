"""Which character separates the cells of a text file."""

import itertools
from collections.abc import Iterable

from fastols._data.text import is_date, is_number
from fastols.files.rows import SAMPLE_ROWS, Row, adjoins, first_rows, usual_width

_SEPARATORS = "\t;|,"  # Commas last: on a tie they are decimal commas.


def find_separator(text: str, first_line: int) -> str:
    """Of the separators that give the rows one width, the one that leaves most numbers whole."""
    name, *cells = text.splitlines()[first_line - 1 :][:SAMPLE_ROWS] or [""]
    if "," not in name and "," in "".join(cells) and _are_numbers(cells) and not is_number(name):
        return ";"  # One column, whose commas are within its numbers.
    samples = {one: first_rows(text, one, first_line) for one in _SEPARATORS + " " if one in text}
    widths = {one: usual_width(rows) for one, rows in samples.items()}

    splitting = [one for one in samples if widths[one] > 1]
    if widths.get(" ") == widths.get("\t") and " " in splitting:
        splitting.remove(" ")
    # Spaces also occur within text, so they count only if they split every row alike.
    even = [one for one in splitting if _splits_evenly(samples[one], widths[one])]
    candidates = even if set(even) - {" "} else [one for one in splitting if one != " "] + even
    if len(candidates) < 2:
        return candidates[0] if candidates else ","

    def merit(separator: str) -> tuple[bool, float, bool, bool, float]:
        rows = [row.cells for row in samples[separator] if len(row.cells) == widths[separator]]
        cells = [cell for row in rows[:50] for cell in row[:50]]
        whole = (c for c in cells if (is_number(c) or is_date(c)) and not c.endswith(","))
        share = _count_digits(whole) / max(_count_digits(cells), 1)
        agreement = len(rows) / len(samples[separator])
        return agreement > 0.5, share, separator in even, separator != " ", agreement

    return max(candidates, key=merit)


def _count_digits(cells: Iterable[str]) -> int:
    return sum(map(str.isdigit, "".join(cells)))


def _are_numbers(lines: list[str]) -> bool:
    return bool(lines[0]) and all(is_number(line) for line in lines if line)


def _splits_evenly(rows: list[Row], width: int) -> bool:
    """Whether all rows have this width, but for notes below and a title that stands apart."""
    data = [i for i, row in enumerate(rows) if len(row.cells) == width and row.has_numbers]
    if data:
        pairs = itertools.pairwise(rows[: data[-1] + 1])
        adjoining = (pair for pair in pairs if adjoins(*pair))
        table = itertools.dropwhile(lambda pair: len(pair[1].cells) != width, adjoining)
        rows = [row for pair in table for row in pair] or rows
    return all(len(row.cells) == width for row in rows)

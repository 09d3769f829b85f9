"""Advice for a row of a text file that cannot be read because it may be no data at all."""

import itertools
from collections.abc import Iterator

from fastols._common.advice import Message, Use
from fastols._data.text import is_date, is_number
from fastols.files.layout import Layout
from fastols.files.options import Options
from fastols.files.rows import Row, has_letters

_MOST_NOTES = 20


def diagnose(message: str, rest: Iterator[Row], layout: Layout, options: Options) -> str:
    """Amend the message about the first of these rows, which run to the end of the file."""
    rows = list(itertools.islice(rest, _MOST_NOTES + 1))
    if not rows or not layout.body:
        return message
    width = len(layout.names)
    wordy = list(itertools.takewhile(lambda row: not row.has_numbers, rows))
    leads_to_data = 0 < len(wordy) < len(rows)

    def as_footer(rows: Iterator[Row]) -> Use:
        n_lines = sum(row.last_line - row.line + 1 for row in rows)
        return Use("footer_rows", (options.footer_rows or 0) + n_lines)

    if rows[0].line == layout.body[0].line:
        if all(len(row.cells) != width for row in layout.body):
            return Message(
                f"the rows have {len(rows[0].cells)} cell(s), and the header has {width}. Give ",
                "each column a name, or pass ",
                Use("header", False),
                " if that is a title.",
            )
        if leads_to_data and options.header and any(map(has_letters, rows[0].cells)):
            way_out = Use("units_rows", len(layout.units) + len(wordy))
            return Message(
                "if this row belongs to the header, pass ", way_out, ". If not: ", message
            )
    elif leads_to_data and any(_is_header(row, layout) for row in wordy):
        return Message(
            "a second table starts here. Pass ",
            as_footer(itertools.chain(rows, rest)),
            " to read only the first, or give each table a file of its own.",
        )
    elif len(rows) <= _MOST_NOTES and all(_is_note(row, layout) for row in rows):
        way_out = as_footer(iter(rows))
        return Message("if the table ends above this line, pass ", way_out, ". If not: ", message)
    return message


def _is_header(row: Row, layout: Layout) -> bool:
    words = [cell for i, cell in enumerate(row.cells) if i in layout.numeric and has_letters(cell)]
    return row.cells == layout.names or 1 < len(words) == len(set(words))


def _is_note(row: Row, layout: Layout) -> bool:
    label, usual = row.cells[0], layout.body[0].cells[0]
    is_out_of_place = is_number(usual) or (is_date(usual) and not is_date(label))
    is_labelled = has_letters(label) and (is_out_of_place or not row.has_numbers)
    words = sum(has_letters(c) for i, c in enumerate(row.cells) if i in layout.numeric)
    is_prose = words > 1 and 2 * words >= len(layout.numeric)
    return is_labelled or is_prose or len(row.cells) != len(layout.names)

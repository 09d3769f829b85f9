"""Dates in text, whose format is settled by the whole column and never by a guess."""

import itertools
from collections.abc import Iterable

import polars as pl

_DAYS = [
    *(mark.join(("%Y", "%m", "%d")) for mark in "-/."),
    *(
        mark.join((*order, year))
        for mark in "-/."
        for order in (("%d", "%m"), ("%m", "%d"))
        for year in ("%Y", "%y")
    ),
    *("%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%B %d, %Y", "%B %d %Y"),
]
_CLOCKS = [
    *("", " %I:%M %p", " %I:%M:%S %p"),
    *map("".join, itertools.product(" T", ("%H:%M", "%H:%M:%S%.f"), ("", "%#z"))),
]


def parse_dates(cells: pl.Series, pattern: str) -> pl.Series:
    """Read text as moments in time, giving null for what does not fit the pattern."""
    try:
        dates = cells.str.to_datetime(pattern, time_unit="us", strict=False)
    except pl.exceptions.PolarsError as error:
        raise ValueError(
            f'{pattern!r} is not a date format like date_format="%d/%m/%Y": {error}'
        ) from error
    # %Y would take the 24 of 1/2/24 for the year 24.
    return dates.dt.replace_time_zone(None).set((dates.dt.year() < 100).fill_null(False), None)


def find_date_format(name: str, column: Iterable[pl.Series]) -> str:
    """Read on through a column until one format is left that fits."""
    patterns = [day + clock for day in _DAYS for clock in _CLOCKS]
    ambiguous = None
    for piece in column:
        cells = piece.drop_nulls().unique(maintain_order=True)
        if cells.is_empty():
            continue
        # A few cells rule most formats out. What the best one cannot read is reported later.
        for sample in (cells.head(10), cells):
            fits = {pattern: parse_dates(sample, pattern).count() for pattern in patterns}
            best = max(fits.values())
            patterns = [pattern for pattern in patterns if fits[pattern] == best]
        first, last = parse_dates(cells, patterns[0]), parse_dates(cells, patterns[-1])
        if len(patterns) == 1 or not best:
            return patterns[0]
        if ambiguous is None and (first != last).any():
            ambiguous = cells.filter(first != last)[0]
    if ambiguous:
        raise ValueError(
            f"The dates in column {name!r}, such as {ambiguous!r}, read both day-first and "
            f'month-first. Pass date_format="{patterns[0]}" or date_format="{patterns[-1]}".'
        )
    return patterns[0]

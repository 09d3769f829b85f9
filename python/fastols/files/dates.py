"""Dates in text, whose format is settled by proof and never by a guess."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import polars as pl

from fastols._common.advice import Message, Use
from fastols._data.text import date_formats
from fastols.files.column import Column, is_text
from fastols.files.options import refusal
from fastols.files.table import CellError, Table

# Two-digit years need no option if all lie in one of these spans, where no century can turn.
_SURE_YEARS = ([1970, 1999], [2000, 2039])
NANOSECOND_YEARS = (1678, 2261)  # what 64 bits reach
_EXAMPLE = Use("date_format", "%d/%m/%Y %H:%M")


class DateColumn(Column):
    """One format in each file. Moments are in UTC if they have a zone."""

    kind = "date"

    def _settle(self, sample: pl.Series) -> None:
        self._formats: dict[Table, list[str]] = {}  # those that fit all of its dates so far
        self._proven: dict[tuple[str, ...], set[str]] = {}
        first = self._options.years_from
        self._years: list[int] | None = [first, first + 99] if first else self._held.get("years")

    def spelling(self) -> dict[str, Any]:
        used = {formats[0] for formats in self._formats.values() if len(formats) == 1}
        date_format = used.pop() if len(used) == 1 else None
        return super().spelling() | {"date_format": date_format, "years": self._years}

    def read(self, cells: pl.Series, table: Table) -> pl.Series:
        if isinstance(cells.dtype, pl.Datetime):
            return cells.to_physical().cast(pl.Datetime(cells.dtype.time_unit))
        if cells.dtype == pl.Date:
            return cells
        if not is_text(cells) and cells.count():
            raise self._refuse_type(cells, "dates")
        text = self._tidy(cells)
        if not text.count():
            return text.cast(pl.Datetime("us"))
        date_format = self._format(text, table)
        dates = _parse(text, date_format)
        or_else = Message(", or name the format, as in ", _EXAMPLE)
        self._refuse_strays(text, dates, f"a date in the format {date_format}", or_else)
        if "%y" in date_format:
            return self._in_their_century(dates, text)
        if (
            dates.dtype == pl.Datetime
            and "%.f" in date_format
            and text.str.contains(r"\.\d{7}").any()
        ):
            is_in_reach = dates.dt.year().is_between(*NANOSECOND_YEARS).all()
            return _parse(text, date_format, "ns") if is_in_reach else dates
        return dates

    def _format(self, text: pl.Series, table: Table) -> str:
        formats = _fitting(self._formats.get(table) or self._candidates(text), [text])
        if len(formats) > 1:
            differs = _parse(text, formats[0]) != _parse(text, formats[1])
            if differs.any():
                formats = _fitting(formats, self._text_in(table))
            if differs.any() and len(formats) > 1:
                formats = [self._format_elsewhere(formats, text, differs.arg_true()[0])]
        self._formats[table] = formats
        return formats[0]

    def _candidates(self, text: pl.Series) -> list[str]:
        if self._options.date_format:
            return [self._options.date_format]
        shapes = Counter(tuple(date_formats(cell)) for cell in text.drop_nulls().head(20))
        usual = max(shapes, key=lambda formats: (bool(formats), shapes[formats]))
        formats = list(usual) or [self._held.get("date_format") or "%Y-%m-%d"]
        # A format that the user has named for the fit may be of a kind that is never guessed.
        named = self._held.get("date_format")
        is_own = named and named not in usual and _parse(text, named).count() == text.count()
        return [named] if named and is_own else formats

    def _format_elsewhere(self, formats: list[str], text: pl.Series, row: int) -> str:
        """The format on which the other files agree, or else the model's."""
        key = tuple(formats)
        if key not in self._proven:
            left = (_fitting(formats, self._text_in(table)) for table in self._tables)
            self._proven[key] = {fitting[0] for fitting in left if len(fitting) == 1}
        proven = self._proven[key] or {*formats} & {self._held.get("date_format")}
        if len(proven) == 1:
            return min(proven)
        raise CellError(
            row,
            f"the dates in column {self.name!r}, such as {text[row]!r}, read both day-first and "
            "month-first. Pass ",
            Use("date_format", formats[0]),
            " or ",
            Use("date_format", formats[1]),
            ".",
        )

    def _in_their_century(self, dates: pl.Series, text: pl.Series) -> pl.Series:
        years = dates.dt.year()
        self._years = first, last = self._years or _SURE_YEARS[years.drop_nulls()[0] >= 2000]
        meant = first + (years - first) % 100
        if len(rows := (meant > last).arg_true()):
            raise CellError(
                rows[0],
                f"the two-digit years in column {self.name!r}, as in {text[rows[0]]!r}, may "
                "straddle a century. Write them in full, or name the earliest year they can mean: ",
                Use("years_from", 1940),
                " reads them as 1940 to 2039.",
            )
        if (meant == years).all():
            return dates
        return dates.dt.offset_by((meant - years).cast(pl.String) + "y")


def _parse(text: pl.Series, date_format: str, unit: Any = "us") -> pl.Series:
    """Moments or times of day, and null for what does not fit the format."""
    try:
        if date_format.startswith(("%H", "%I")) and "%d" not in date_format:
            return text.str.to_time(date_format, strict=False)
        dates = text.str.to_datetime(date_format, time_unit=unit, strict=False)
    except pl.exceptions.PolarsError as error:
        raise refusal(
            f"{date_format!r} is not a date format like ", _EXAMPLE, f": {error}"
        ) from None
    dates = dates.dt.replace_time_zone(None)
    if "%Y" not in date_format:
        return dates
    # %Y would take the 24 of 1/2/24 for the year 24.
    return dates.set((dates.dt.year() < 100).fill_null(False), None)


def _fitting(formats: list[str], column: Iterable[pl.Series]) -> list[str]:
    """Read on until one format is left. What the best one cannot read is reported later."""
    for text in column if len(formats) > 1 else ():
        values = text.unique()
        counts = [_parse(values, one).count() for one in formats]
        formats = [one for one, count in zip(formats, counts, strict=True) if count == max(counts)]
        if len(formats) == 1:
            break
    return formats

"""Numbers as people write them: with either decimal mark, thousands marks or a unit."""

import re
from collections.abc import Iterable

import polars as pl

from fastols.files.table import CellError

TRUTH = {"true": "1", "false": "0"}
_UNIT = "[$€£¥%]"
_OTHER = {".": ",", ",": "."}


def _pattern(decimal: str) -> str:
    whole = rf"[1-9][0-9]{{0,2}}([{_OTHER[decimal]} '\u2019][0-9]{{3}})+|[0-9]*"
    return rf"^[-+]?({whole})([{decimal}][0-9]*)?([eE][-+]?[0-9]+)?$"


def find_decimal(cells: Iterable[str]) -> str | None:
    """The decimal mark that more of these cells need, if there is one."""
    point, comma = re.compile(_pattern(".")).match, re.compile(_pattern(",")).match
    lead = sum(bool(point(cell)) - bool(comma(cell)) for cell in cells if len(cell) > 1)
    return None if lead == 0 else "." if lead > 0 else ","


def parse_numbers(cells: pl.Series, decimal: str | None, is_certain: bool) -> pl.Series:
    """Read text as numbers, giving null for what is none.

    `decimal` is the file's mark. Unless that is certain, a column may show that it has the other,
    and 1,234 is taken for 1234 only beside a number like 1,234.5.
    """
    if decimal and not cells.str.contains(_OTHER[decimal], literal=True).any():
        numbers = cells.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
        if numbers.null_count() == cells.null_count():
            return numbers

    text = cells.str.normalize("NFKC").str.to_lowercase().str.replace("\u2212", "-").replace(TRUTH)
    units = text.str.extract(f"({_UNIT})").drop_nulls()
    # A unit may go only if every cell has it: 5% beside 5, or $5 beside €5, are not alike.
    has_unit = units.n_unique() == 1 and len(units) == text.count()
    if has_unit:
        text = text.str.replace(rf"\s?{_UNIT}\s?", "")

    readings = {mark: _read(text, mark) for mark in ".,"}
    lead = readings["."].count() - readings[","].count()
    if lead and not is_certain:
        decimal = "." if lead > 0 else ","
    numbers = readings[decimal or "."]
    if not is_certain:
        is_ambiguous = readings["."] != readings[","]
        if decimal:
            is_grouped = text.str.contains(_OTHER[decimal], literal=True) & numbers.is_not_null()
            is_proven = (is_grouped & is_ambiguous.is_null()).any()
            is_ambiguous &= is_grouped & (not is_proven)
        if is_ambiguous.any():
            row = is_ambiguous.arg_true()[0]
            raise CellError(
                row,
                f"{cells[row]!r} in column {cells.name!r} may be {readings['.'][row]:g} or "
                f'{readings[","][row]:g}. Pass decimal="." for the first, or decimal="," for the '
                "second.",
            )
    return numbers / 100 if has_unit and units[0] == "%" else numbers


def _read(text: pl.Series, decimal: str) -> pl.Series:
    digits = text.str.replace_all(f"[{_OTHER[decimal]} '\u2019]", "").str.replace(",", ".")
    is_misspelt = ~text.str.contains(_pattern(decimal))
    return digits.cast(pl.Float64, strict=False).set(is_misspelt.fill_null(False), None)

"""What kind of column some cells make, and their conversion to that kind."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import polars as pl

from fastols._data.text import is_date, is_number
from fastols.files.dates import parse_dates
from fastols.files.numbers import TRUTH, parse_numbers
from fastols.files.table import CellError

Kind = Literal["number", "date", "text", "category", "other"]

_SAMPLE_CELLS = 1000
_MOST_STRAY_WORDS = 20  # With more, the numbers are codes among other codes.


def is_text(cells: pl.Series) -> bool:
    """Whether the cells are strings, stored in any way."""
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def tidy(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Text without its padding, and null where it spells a missing value."""
    text = cells.cast(pl.String).str.strip_chars()
    return text.set(text.is_in(missing).fill_null(False), None)


def kind_of(cells: pl.Series) -> Kind:
    """Judge a column by some cells, tidy if they are text."""
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return "number"
    if cells.dtype in (pl.Date, pl.Datetime):
        return "date"
    if cells.dtype != pl.String:
        return "category" if is_text(cells) else "other"
    sample = cells.drop_nulls().head(_SAMPLE_CELLS)
    if not sample.cast(pl.Float64, strict=False).has_nulls():
        return "number"
    counts = Counter(sample.to_list())
    if all(text.lower() in TRUTH for text in counts):
        return "number"
    if 2 * sum(n for text, n in counts.items() if is_date(text)) > counts.total():
        return "date"
    # Counting values as well as cells sees through a word that fills most of the column.
    words = [n for text, n in counts.items() if not is_number(text)]
    is_mostly_numbers = 2 * sum(words) <= counts.total() or 2 * len(words) < len(counts)
    return "number" if is_mostly_numbers and len(words) <= _MOST_STRAY_WORDS else "text"


def to_numbers(
    cells: pl.Series, missing: Sequence[str], decimal: str | None, is_certain: bool, or_else: str
) -> pl.Series:
    """Finite numbers, and null where missing. `or_else` is further advice for a stray word."""
    if is_text(cells):
        text = tidy(cells, missing)
        numbers = parse_numbers(text, decimal, is_certain)
        _refuse_strays(text, numbers, "a number", or_else)
    elif kind_of(cells) == "number":
        # float32 stays, since its precision decides which columns count as dependent.
        numbers = cells if cells.dtype in (pl.Float32, pl.Float64) else cells.cast(pl.Float64)
    else:
        raise CellError(0, f"column {cells.name!r} has the type {cells.dtype}, not numbers.")

    # A code such as -999 is missing however it is written.
    for code in missing:
        if is_number(code) or code.lstrip("+-").lower() in ("inf", "infinity"):
            value = pl.Series([code.replace(decimal or ".", ".")]).cast(numbers.dtype, strict=False)
            numbers = numbers.set(numbers.is_in(value.to_list()).fill_null(False), None)
    if math.isfinite(numbers.sum()):
        return numbers
    if len(rows := numbers.is_infinite().arg_true()):
        raise CellError(
            rows[0],
            f"column {cells.name!r} holds infinity. Correct it, or pass "
            f"na={[str(numbers[rows[0]])]!r} to count it as missing.",
        )
    return numbers.fill_nan(None)


def to_dates(cells: pl.Series, missing: Sequence[str], pattern: str) -> pl.Series:
    """Moments in time, in UTC if they have a zone, and null where missing."""
    if kind_of(cells.clear()) == "date":
        return cells.dt.epoch("us").cast(pl.Datetime("us"))
    text = tidy(cells, missing)
    dates = parse_dates(text, pattern)
    or_else = ', or name the format, as in date_format="%d/%m/%Y %H:%M"'
    _refuse_strays(text, dates, f"a date in the format {pattern}", or_else)
    return dates


def to_labels(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Text in which what looks the same is the same, and null where missing."""
    if kind_of(cells.clear()) == "other":
        raise CellError(0, f"column {cells.name!r} has the type {cells.dtype}. Leave it out.")
    text = cells.cast(pl.String)
    values = text.drop_nulls().unique()
    labels = values.str.normalize("NFC").str.replace_all("\u00a0", " ").str.strip_chars("\0")
    labels = tidy(labels, missing).str.replace(r"^(-?[0-9]+)\.0+$", "${1}")
    return text if labels.equals(values) else text.replace_strict(values, labels, default=None)


def to_text(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Labels, unless they turn out to be numbers that began with a long run of some word."""
    labels = to_labels(cells, missing)
    values = labels.drop_nulls().unique(maintain_order=True).head(100).to_list()
    words = [value for value in values if not is_number(value)]
    if len(words) <= _MOST_STRAY_WORDS and len(values) > max(2 * len(words), 1):
        raise CellError(
            labels.index_of(next(filter(is_number, values))) or 0,
            f"column {cells.name!r} began as text and goes on as numbers. If its words mean "
            f"missing, name each with na={words or ['WORD']!r}{advise_on_words(cells.name)}.",
        )
    return labels


def advise_on_words(name: str) -> str:
    """The other ways out for a column that has both numbers and words."""
    return f"; or else categorical={[name]!r} or exclude={[name]!r}"


def _refuse_strays(text: pl.Series, values: pl.Series, expected: str, or_else: str) -> None:
    if values.null_count() > text.null_count():
        rows = (values.is_null() & text.is_not_null()).arg_true()
        strays = text[rows].unique(maintain_order=True).head(5).to_list()
        raise CellError(
            rows[0],
            f"{strays[0]!r} in column {text.name!r} is not {expected}. Correct it, or pass "
            f"na={strays!r} to count it as missing{or_else}.",
        )

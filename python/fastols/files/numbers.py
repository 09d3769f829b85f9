"""Numbers as people write them: with either decimal mark, thousands marks or a unit."""

import functools
import math
import operator
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import polars as pl

from fastols._common.advice import Message, Use
from fastols._data.text import OTHER_MARK, SYMBOL, is_number
from fastols.files import marks
from fastols.files.column import TRUTH, Column, advise_on_words, is_text, kind_of
from fastols.files.marks import Marks
from fastols.files.table import CellError, Table

_MARK_NAMES = {".": "point", ",": "comma"}
_NOT_FINITE = {
    word: float(word) for word in ("inf", "+inf", "-inf", "infinity", "-infinity", "nan")
}


def would_round(numbers: pl.Series) -> bool:
    """Whether some value is so large that a double does not hold every integer near it."""
    ends: list[Any] = [numbers.min(), numbers.max()]
    return any(abs(end or 0) >= 2**53 for end in ends)


class NumberColumn(Column):
    """One unit in all files, and one decimal mark in each."""

    kind = "number"

    def _settle(self, sample: pl.Series) -> None:
        given = self._options.decimal
        start = Marks(given, OTHER_MARK[given]) if given else Marks()
        self._marks: dict[Table, Marks] = defaultdict(lambda: start)
        self._marks_by_separator: dict[str | None, Marks] = {}
        self._unit = self._held.get("unit")
        if not self._held and is_text(sample) and len(sample):
            usual = _units(sample.cast(pl.String)).mode().sort()[0] or None
            # A model that does not know its units may have been fitted on 5 or on 0.05.
            is_open = usual == "%" and (self._is_held or self._options.percent)
            self._unit = None if is_open else usual

    def spelling(self) -> dict[str, Any]:
        separator = self._tables[0].separator
        alike = (seen for table, seen in self._marks.items() if table.separator == separator)
        seen = functools.reduce(operator.or_, alike, Marks())
        decimal, thousands = seen if len(seen.decimal) == 1 else Marks()
        own = {"unit": self._unit, "separator": separator}
        return (
            super().spelling() | own | {"decimal": decimal or None, "thousands": thousands or None}
        )

    def read(self, cells: pl.Series, table: Table) -> pl.Series:
        if is_text(cells):
            numbers = self._parse(cells.cast(pl.String), table)
        elif kind_of(cells) != "number":
            raise self._refuse_type(cells, "numbers")
        else:
            if self._unit:
                self._check_units(cells.cast(pl.String))
            if cells.dtype.is_float() and not self._marks[table].decimal:
                self._marks[table] |= Marks(".")
            numbers = _stored(cells) if table.has_nulls else _as_doubles(cells)
        return self._finite(numbers, self._marks[table].decimal or ".")

    def _finite(self, numbers: pl.Series, decimal: str) -> pl.Series:
        # A code such as -999 is missing however it is written.
        for code in self._na:
            if is_number(code) or code.lstrip("+-").lower() in ("inf", "infinity"):
                numbers = numbers.set(_equals(numbers, code.replace(decimal, ".")), None)
        if not numbers.dtype.is_float() or math.isfinite(numbers.sum()):
            return numbers
        if len(rows := numbers.is_infinite().arg_true()):
            raise CellError(
                rows[0],
                f"column {self.name!r} holds infinity. Correct it, or pass ",
                Use("na", [str(numbers[rows[0]])]),
                " to count it as missing.",
            )
        return numbers.fill_nan(None)

    def _parse_plain(self, text: pl.Series, table: Table) -> pl.Series | None:
        """The quick way, for cells that have no mark but the one that is settled."""
        decimal = self._marks[table].decimal
        if self._unit or (decimal != "." and text.str.contains(".", literal=True).any()):
            return None
        numbers = _cast(text.str.replace(",", ".", literal=True) if decimal == "," else text)
        return numbers if numbers.null_count() == text.null_count() else None

    def _parse(self, text: pl.Series, table: Table) -> pl.Series:
        if (numbers := self._parse_plain(text, table)) is not None:
            return numbers
        text = self._tidy(text)
        if (numbers := self._parse_plain(text, table)) is not None:
            return numbers
        cells = marks.bare(text).str.to_lowercase().replace(TRUTH)
        decimal = self._decimal(cells, text, table)
        numbers = _cast(marks.digits(cells, decimal))
        if numbers.null_count() > text.null_count():
            self._refuse_other_mark(cells.set(numbers.is_not_null(), None), text, decimal)
            numbers = numbers.fill_null(cells.replace_strict(_NOT_FINITE, default=None))
            or_else = "" if self.is_required else advise_on_words(self.name)
            self._refuse_strays(text, numbers, "a number", or_else)
        units = self._check_units(text)
        if self._unit == "%" or self._options.percent == "fraction":
            return (numbers / 100).zip_with((units == "%").fill_null(False), numbers)
        return numbers

    def _decimal(self, cells: pl.Series, text: pl.Series, table: Table) -> str:
        """The column's mark in this table, from the nearest cells that prove it."""
        if self._options.decimal:
            return self._options.decimal
        is_ambiguous = marks.is_ambiguous(cells)
        used = cells.filter(is_ambiguous).str.extract("([.,])").unique().to_list()
        seen = self._marks[table]
        if not seen.settle(used):
            seen |= Marks.of(cells)
        if len(seen.decimal) > 1:  # The rarer mark will be refused.
            usual = max(".,", key=lambda mark: marks.is_spelled_with(cells, mark).sum())
            return self._marks[table].decimal or usual
        # Files that are read together may each have their own marks, which any column can show.
        if used and len(table.files) > 1:
            seen |= Marks.of_text(next(table.text(), [cells]))
        evidence = self._evidence(table)
        while used and not seen.settle(used):
            if len(seen.decimal) > 1 or (more := next(evidence, None)) is None:
                raise self._ambiguity(cells, text, is_ambiguous, seen)
            seen |= more
        self._marks[table] = seen
        return seen.decimal or "."

    def _evidence(self, table: Table) -> Iterator[Marks]:
        """What is proven by the table, by the files with its separator, and by the model."""
        yield table.marks
        yield from map(Marks.of_text, table.text())
        if table.separator not in self._marks_by_separator:
            alike = (other for other in self._tables if other.separator == table.separator)
            starts = (Marks.of_text(next(other.text(), [])) for other in alike)
            self._marks_by_separator[table.separator] = functools.reduce(operator.or_, starts)
        yield self._marks_by_separator[table.separator]
        if table.width == 1 or table.separator == self._held.get("separator"):
            yield Marks(self._held.get("decimal") or "", self._held.get("thousands") or "")
        if table.separator == ",":
            yield Marks(".")

    def _ambiguity(
        self, cells: pl.Series, text: pl.Series, is_ambiguous: pl.Series, seen: Marks
    ) -> CellError:
        if len(seen.decimal) == 1:
            is_ambiguous &= ~cells.str.contains(seen.decimal, literal=True)
        row = is_ambiguous.arg_true()[0]
        point, comma = (float(marks.digits(cells[[row]], mark)[0]) for mark in ".,")
        return CellError(
            row,
            f"{text[row]!r} in column {self.name!r} may be {point:g} or {comma:g}. Pass ",
            Use("decimal", "."),
            " for the first, or ",
            Use("decimal", ","),
            " for the second.",
        )

    def _refuse_other_mark(self, unread: pl.Series, text: pl.Series, decimal: str) -> None:
        if len(rows := marks.is_spelled_with(unread, OTHER_MARK[decimal]).arg_true()):
            raise CellError(
                rows[0],
                f"{text[rows[0]]!r} in column {self.name!r} is not a number with a decimal "
                f"{_MARK_NAMES[decimal]}. Write the whole column with the same marks.",
            )

    def _check_units(self, text: pl.Series) -> pl.Series:
        """The unit of each cell, which must be the column's: 5% is not 5, nor is $5 €5."""
        units = _units(text)
        allowed = [self._unit] if self._unit else ["", "%"] if self._options.percent else [""]
        if not len(rows := (~units.is_in(allowed)).arg_true()):
            return units
        cell, unit = text[rows[0]], units[rows[0]]
        if self._is_held and not self._held:
            cause = "the model does not record what it was fitted on"
        else:
            source = "the model was fitted on" if self._held else "most of its first values are"
            cause = f"{source} numbers with {repr(self._unit) if self._unit else 'no unit'}"
        way_out = Message(
            ", or pass ",
            Use("percent", "fraction"),
            " to read 5% as 0.05, or ",
            Use("percent", "number"),
            " to read it as 5",
        )
        raise CellError(
            rows[0],
            f"{cell!r} in column {self.name!r} has {repr(unit) if unit else 'no unit'}, but "
            f"{cause}. Convert the values to one unit",
            way_out if unit == "%" and not self._unit else "",
            ".",
        )


def _units(text: pl.Series) -> pl.Series:
    """The sign beside each number: "" for none, and null where the cell is missing."""
    units = marks.plain(text).str.extract(f"({SYMBOL})").fill_null("")
    return units.set(text.is_null(), None)


def _cast(digits: pl.Series) -> pl.Series:
    """Doubles, or integers if those alone hold every digit."""
    doubles = digits.cast(pl.Float64, strict=False)
    for dtype in (pl.Int64, pl.UInt64) if would_round(doubles) else ():
        whole = digits.str.replace(r"\.0*$", "").cast(dtype, strict=False)
        if whole.null_count() == doubles.fill_nan(None).null_count():
            return whole
    return doubles


def _as_doubles(numbers: pl.Series) -> pl.Series:
    """A text file's numbers as doubles where that is exact, so that its batches have one type."""
    is_exact = numbers.dtype.is_float() or would_round(numbers)
    return numbers if is_exact else numbers.cast(pl.Float64)


def _stored(numbers: pl.Series) -> pl.Series:
    """Stored numbers in a type that the estimator reads. It needs float32 to judge dependence."""
    if numbers.dtype.is_float() or numbers.dtype.is_integer():
        return numbers
    if numbers.dtype.is_decimal():
        return _cast(numbers.cast(pl.String))
    return numbers.cast(pl.Float64)


def _equals(numbers: pl.Series, code: str) -> pl.Series:
    value = pl.Series([code]).str.replace(r"\.0*$", "").cast(numbers.dtype, strict=False)
    return numbers.is_in(value.to_list()).fill_null(False)

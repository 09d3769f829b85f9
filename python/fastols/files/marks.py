"""Which of the point and the comma is the decimal mark, as far as cells can prove it."""

from collections.abc import Iterable
from typing import NamedTuple

import polars as pl

from fastols._data.text import OTHER_MARK, SYMBOL, number_pattern


class Marks(NamedTuple):
    """The marks that have been seen in each role. Two decimal marks contradict each other."""

    decimal: str = ""
    thousands: str = ""

    @staticmethod
    def of(numbers: pl.Series) -> Marks:
        """What these `bare` cells prove: 0.5 has a decimal point, and 1,234.5 also has groups."""
        telling = numbers.filter(numbers.str.contains("[.,]") & ~is_ambiguous(numbers))
        marks = Marks()
        for decimal, other in OTHER_MARK.items() if len(telling) else ():
            if len(proofs := telling.filter(is_spelled_with(telling, decimal))):
                is_grouped = proofs.str.contains(other, literal=True).any()
                marks |= Marks(decimal, other if is_grouped else "")
        return marks

    @staticmethod
    def of_text(columns: Iterable[pl.Series]) -> Marks:
        """What the numbers among any cells prove."""
        return Marks.of(bare(pl.concat([pl.Series(dtype=pl.String), *columns])))

    def __or__(self, other: Marks) -> Marks:
        return Marks(*("".join(sorted({*a, *b})) for a, b in zip(self, other, strict=True)))

    def settle(self, used: Iterable[str]) -> bool:
        """Whether the role of each mark is proven. Beside 0.5, 1,234 may still be a slip."""
        return len(self.decimal) == 1 and set(used) <= {self.decimal, self.thousands}


def plain(cells: pl.Series) -> pl.Series:
    """Text with ordinary digits, spaces and minus signs."""
    return cells.str.normalize("NFKC").str.replace("\u2212", "-", literal=True)


def bare(cells: pl.Series) -> pl.Series:
    """`plain` text, less a currency or per cent sign at one end."""
    return plain(cells).str.replace(rf"^([-+]?){SYMBOL} ?| ?{SYMBOL}$", "${1}")


def is_ambiguous(numbers: pl.Series) -> pl.Series:
    """Which cells have the only shape that gives another number with either mark."""
    return numbers.str.contains(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$").fill_null(False)


def is_spelled_with(numbers: pl.Series, decimal: str) -> pl.Series:
    return numbers.str.contains(f"^{number_pattern(decimal)}$").fill_null(False)


def digits(numbers: pl.Series, decimal: str) -> pl.Series:
    """`bare` cells as a program would write them, and null for those that are no numbers."""
    text = numbers.str.replace_all(f"[{OTHER_MARK[decimal]} '’]", "").str.replace(",", ".")
    return text.set(~is_spelled_with(numbers, decimal), None)

"""The settings that settle what a file leaves ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastols._common.advice import Message, Use

USUAL_NA = ("NA", "N/A", "n/a", "#N/A", "?", "NaN", "nan", "NULL", "null")


def refusal(*parts: str | Use) -> ValueError:
    """An error that carries its advice as data."""
    return ValueError(Message(*parts))


@dataclass(frozen=True)
class Options:
    """How to read the files. `scan` documents each field."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    percent: str | None = None
    header: bool = True
    header_row: int | None = None
    units_rows: int | None = None
    footer_rows: int | None = None
    skip_ragged: bool = False
    date_format: str | None = None
    years_from: int | None = None
    na: Sequence[str] = ()
    keep_empty_rows: bool = False

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            example = Use("encoding", "cp1252")
            raise refusal(f"{self.encoding!r} is not a text encoding. Try ", example, ".") from None
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise refusal(
                "The separator is one ASCII character, as in ", Use("separator", ";"), "."
            )
        for name, one, other in (("decimal", ".", ","), ("percent", "fraction", "number")):
            if getattr(self, name) not in (None, one, other):
                raise refusal("Pass either ", Use(name, one), " or ", Use(name, other), ".")
        if self.header_row is not None and self.header_row < 1:
            raise refusal("Lines count from 1, so the first is ", Use("header_row", 1), ".")
        if min(self.footer_rows or 0, self.units_rows or 0) < 0:
            raise ValueError("A number of rows cannot be negative.")
        if self.years_from is not None and not 1000 <= self.years_from <= 9900:
            raise refusal("Give the year in full, as in ", Use("years_from", 1940), ".")

    @property
    def missing(self) -> set[str]:
        """Every spelling of a missing value."""
        return {"", *USUAL_NA, *(text.strip() for text in self.na)}

"""The settings that settle what a file leaves ambiguous."""

from collections.abc import Sequence
from dataclasses import dataclass

_USUAL_NA = ("NA", "N/A", "n/a", "#N/A", "?", "NaN", "nan", "NULL", "null")


@dataclass(frozen=True)
class Options:
    """How to read the files. `scan` documents each field."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    footer_rows: int | None = None
    skip_ragged: bool = False
    date_format: str | None = None
    na: Sequence[str] = ()
    keep_na: Sequence[str] = ()
    keep_empty_rows: bool = False

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(
                f'{self.encoding!r} is not a text encoding. Try one like encoding="cp1252".'
            ) from None
        if self.separator is not None and (
            len(self.separator.encode()) != 1 or self.separator in '"\r\n'
        ):
            raise ValueError('The separator must be one ASCII character, as in separator=";".')
        if self.decimal not in (None, ".", ","):
            raise ValueError('The decimal mark must be decimal="." or decimal=",".')
        if self.header_row is not None and self.header_row < 1:
            raise ValueError("Lines count from 1, so the first is header_row=1.")
        if self.footer_rows is not None and self.footer_rows < 0:
            raise ValueError("The number of footer rows cannot be negative.")

    def missing(self, usual: bool = True) -> list[str]:
        """The spellings of a missing value, with or without the usual ones."""
        return ["", *(_USUAL_NA if usual else ()), *(text.strip() for text in self.na)]

"""What every file format offers: named columns, read a piece at a time."""

import difflib
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import polars as pl


class Piece(NamedTuple):
    """Some rows as the file holds them, and a way to say where one of them is."""

    frame: pl.DataFrame
    locate: Callable[[int], str]


class CellError(ValueError):
    """A cell that cannot be read. Whoever holds the piece turns its row into a place."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


class Table(Protocol):
    """One file."""

    path: Path
    names: list[str]  # "" where a column has none
    unnamed: list[int]  # the positions of those that hold values even so
    notes: list[str]
    decimal: str | None
    has_nulls: bool  # whether the format marks missing values itself, so that NA is just text
    estimated_rows: int | None

    def pieces(self, positions: Sequence[int], numeric: Collection[int] = ()) -> Iterator[Piece]:
        """Read the columns at these positions; those in `numeric` are expected to be numbers."""

    def explain_absence(self, name: str) -> str:
        """Say why there may be no such column, and what to do."""


def fold(text: str) -> str:
    """Reduce text to what survives retyping: no letter case, padding or full-width forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def find(name: str, names: Sequence[str]) -> list[int]:
    """The positions of a name, spelled exactly so if possible."""
    if name in names:
        return [i for i, other in enumerate(names) if other == name]
    folded = fold(name)
    return [i for i, other in enumerate(names) if fold(other) == folded]


def suggest(name: str, names: Sequence[str]) -> str:
    """Offer the nearest name, or else list the first few."""
    spellings = {fold(other): other for other in names if other}
    if close := difflib.get_close_matches(fold(name), spellings, n=1):
        return f"Did you mean {spellings[close[0]]!r}?"
    shown = ", ".join(repr(other[:40]) for other in list(spellings.values())[:12])
    return f"Its columns are {shown}{', ...' if len(spellings) > 12 else '.'}"

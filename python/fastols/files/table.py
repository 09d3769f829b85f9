"""What every file format offers: named columns, read a piece at a time."""

import difflib
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from fastols._common.advice import Message, Use
from fastols.files.marks import Marks
from fastols.files.options import refusal

SMALL_FILE_BYTES = 1 << 17  # Smaller files are read together, since each batch has a fixed cost.
_JOINED_BYTES = 1 << 20


class File(NamedTuple):
    path: Path
    size: int
    partition: dict[str, str | None]  # the values in folder names such as region=south


class Piece(NamedTuple):
    """Some rows as the files hold them."""

    frame: pl.DataFrame
    lengths: list[int]  # how many of them each file has
    place: Callable[[int], int]  # a row's line or number in its file, if there is only one file
    is_last: bool = False


class CellError(ValueError):
    """A cell that cannot be read. Whoever holds the piece turns its row into a place."""

    def __init__(self, row: int, *parts: str | Use) -> None:
        super().__init__(Message(*parts))
        self.row = row


class Names:
    """Column names, found as they are spelled or else in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact: dict[str, list[int]] = {}
        self._folded: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            if name:
                self._exact.setdefault(name, []).append(position)
                self._folded.setdefault(fold(name), []).append(position)

    def find(self, name: str) -> list[int]:
        return self._exact.get(name) or self._folded.get(fold(name), [])


class Table:
    """One file, or several small ones with the same columns, which make a single piece."""

    separator: str | None = None
    marks = Marks(".")  # what its first rows show, or else what its format implies
    has_nulls = False  # whether the format marks missing values itself, so that NA is just text
    numeric: Collection[int] = ()  # the columns of a text file whose first rows are numbers
    has_gaps = False  # whether one of those numbers is an empty cell
    estimated_rows: int | None = None

    def __init__(self, file: File, names: list[str]) -> None:
        self.files, self.path, self.width = [file], file.path, len(names)
        self._bytes = file.size
        self.names = names + [key for key in file.partition if key not in names]  # "" for none
        self.find = Names(self.names).find
        self.indexes: dict[str, str] = {}  # the columns that only label rows, with the reason
        self.notes: list[str] = []

    def join(self, file: File) -> bool:
        """Take in a further file, if it is small and laid out alike."""
        first = self.files[0]
        is_small = max(first.size, file.size) < SMALL_FILE_BYTES and self._bytes < _JOINED_BYTES
        if not (is_small and file.partition.keys() == first.partition.keys() and self._admit(file)):
            return False
        self.files.append(file)
        self._bytes += file.size
        return True

    def position(self, name: str) -> int:
        """Where the one column of this name stands."""
        matches = self.find(name)
        if not matches:
            raise refusal(f"{self.path} has no column {name!r}. ", self.explain_absence(name))
        if len(matches) > 1:
            raise refusal(
                f"{self.path} has {len(matches)} columns named {name!r}. Rename them, or pass ",
                Use("exclude", [name]),
                ".",
            )
        return matches[0]

    def pieces(self, positions: Sequence[int], numeric: Collection[int] = ()) -> Iterator[Piece]:
        """Read the columns at these positions; those in `numeric` are expected to be numbers."""
        stored = [i for i in dict.fromkeys(positions) if i < self.width] or [0]
        for piece in self._read(stored, numeric):
            columns = dict(zip(stored, piece.frame, strict=True))
            for i in set(positions) - columns.keys():
                values = pl.Series(
                    [f.partition[self.names[i]] for f in self.files], dtype=pl.String
                )
                columns[i] = values.gather(np.repeat(np.arange(len(values)), piece.lengths))
            frame = pl.DataFrame({str(k): columns[i] for k, i in enumerate(positions)})
            yield piece._replace(frame=frame)

    def text(self) -> Iterator[list[pl.Series]]:
        """Piece by piece, all the cells of a text file, less their padding."""
        for piece in () if self.has_nulls else self.pieces(range(self.width)):
            yield [column.str.strip_chars().fill_null("") for column in piece.frame]

    def explain_absence(self, name: str) -> str:
        """Say why there may be no such column, and what to do."""
        spellings = {fold(other): other for other in self.names if other}
        if close := difflib.get_close_matches(fold(name), spellings, n=1):
            return f"Did you mean {spellings[close[0]]!r}?"
        shown = ", ".join(repr(other[:40]) for other in list(spellings.values())[:12])
        return f"Its columns are {shown}{', ...' if len(spellings) > 12 else '.'}"

    def error_at(self, place: int, message: str) -> ValueError:
        """The error for a row that cannot be read."""
        return refusal(f"{self.path}, row {place}: ", message)

    def alone(self, file: File) -> Table:
        """One of the files as a table of its own."""
        raise NotImplementedError

    def _admit(self, file: File) -> bool:
        """Whether the file is laid out as the first. If so, count its rows in."""
        raise NotImplementedError

    def _read(self, positions: Sequence[int], numeric: Collection[int]) -> Iterator[Piece]:
        raise NotImplementedError


def fold(text: str) -> str:
    """Reduce text to what survives retyping: no letter case, padding or full-width forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())

"""What kind of column some cells make, and what the readers of all kinds share."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal

import polars as pl

from fastols._common.advice import Message, Use
from fastols._data.text import is_date, is_number
from fastols.files.options import USUAL_NA, Options
from fastols.files.table import CellError, Table

Kind = Literal["number", "date", "text", "category", "other"]

TRUTH = {"true": "1", "false": "0"}
MOST_STRAY_WORDS = 20  # With more, the numbers are codes among other codes.
_SAMPLE_CELLS = 1000


class Column:
    """Reads one column of all the files, and holds each piece to what has been settled.

    `sample` is its first values. `held` is its spelling in the files that a model was fitted on:
    None if there is no model yet, and empty if the model does not know.
    """

    kind: ClassVar[Kind]
    is_required = False  # as a target is, so that it is no use to advise leaving it out

    def __init__(
        self,
        name: str,
        tables: Sequence[Table],
        options: Options,
        sample: pl.Series,
        held: Mapping[str, Any] | None,
        keep_na: bool,
    ) -> None:
        self.name, self._tables, self._options = name, tables, options
        self._held, self._is_held, self._keep_na = held or {}, held is not None, keep_na
        named = {*map(str.strip, options.na), *self._held.get("na", ())}
        # So that one can say in which columns NA is a level, and that it is missing in the rest.
        self._na = sorted(named - {"NA"} if keep_na else named)
        self._settle(sample)

    def read(self, cells: pl.Series, table: Table) -> pl.Series:
        """The values of one piece, and null where they are missing."""
        raise NotImplementedError

    def spelling(self) -> dict[str, Any]:
        """What a model must remember to read further files alike."""
        return {"kind": self.kind, "na": self._na, "keep_na": self._keep_na}

    def _settle(self, sample: pl.Series) -> None:
        """Lay down what the first values decide."""

    def _tidy(self, cells: pl.Series, usual_na: bool = True) -> pl.Series:
        return tidy(cells, ["", *self._na, *(USUAL_NA if usual_na and not self._keep_na else ())])

    def _text_in(self, table: Table) -> Iterator[pl.Series]:
        """Read the column anew, to look ahead."""
        for piece in table.pieces([table.position(self.name)]):
            if is_text(cells := piece.frame.to_series()):
                yield self._tidy(cells)

    def _refuse_type(self, cells: pl.Series, expected: str) -> CellError:
        return CellError(
            0,
            f"column {self.name!r} has the type {cells.dtype}, where {expected} are expected. "
            "Give it one type in all files, and in the fit.",
        )

    def _refuse_strays(
        self, text: pl.Series, values: pl.Series, expected: str, or_else: str = ""
    ) -> None:
        """Refuse the cells that gave no value."""
        if values.null_count() == text.null_count():
            return
        rows = (values.is_null() & text.is_not_null()).arg_true()
        strays = text[rows].unique(maintain_order=True).head(MOST_STRAY_WORDS + 1).to_list()
        # To count true values as missing, or a whole column, would only hide the fault.
        most = MOST_STRAY_WORDS if values.count() else 1
        are_words = len(strays) <= most and not any(map(is_date, strays))
        as_missing = Message(", or pass ", Use("na", strays), " to count it as missing")
        raise CellError(
            rows[0],
            f"{strays[0]!r} in column {self.name!r} is not {expected}. Correct it",
            as_missing if are_words else "",
            or_else,
            ".",
        )


def is_text(cells: pl.Series) -> bool:
    """Whether the cells are strings, stored in any way."""
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def tidy(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """Text without its padding, and null where it spells a missing value."""
    text = cells.cast(pl.String).str.strip_chars()
    return text.set(text.is_in(missing).fill_null(False), None)


def sample_of(cells: pl.Series, missing: Sequence[str]) -> pl.Series:
    """The first values, by which a column is judged."""
    if cells.dtype != pl.String:
        return cells.drop_nulls().new_from_index(0, 1) if cells.count() else cells.clear()
    # Most columns are plain numbers, of which their type says all.
    numbers = cells.head(_SAMPLE_CELLS).str.replace(",", ".").cast(pl.Float64, strict=False)
    if not numbers.has_nulls() and numbers.min() != numbers.max() and math.isfinite(numbers.sum()):
        return numbers
    return tidy(cells, missing).drop_nulls().head(_SAMPLE_CELLS)


def kind_of(sample: pl.Series) -> Kind:
    if sample.dtype.is_numeric() or sample.dtype in (pl.Boolean, pl.Null):
        return "number"
    if sample.dtype in (pl.Date, pl.Datetime):
        return "date"
    if sample.dtype != pl.String:
        return "category" if is_text(sample) else "other"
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
    return "number" if is_mostly_numbers and len(words) <= MOST_STRAY_WORDS else "text"


def advise_on_words(name: str) -> Message:
    """The other ways out for a column that has both numbers and words."""
    return Message("; or else ", Use("categorical", [name]), " or ", Use("exclude", [name]))

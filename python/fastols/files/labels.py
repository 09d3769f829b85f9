"""Columns of labels: their text, and their form as dictionaries, which always means categories."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import polars as pl

from fastols._common.advice import Use
from fastols._common.errors import listing
from fastols._data.text import is_number, quantity_among
from fastols.files.column import MOST_STRAY_WORDS, Column, Kind, advise_on_words, kind_of, tidy
from fastols.files.options import refusal
from fastols.files.table import CellError, Table

LevelType = type[pl.String] | type[pl.Int64] | type[pl.Float64]

_MAY_BE_LEVELS = {"NA", "NULL", "null"}  # Namibia, North America, a null allele


class CategoryColumn(Column):
    """Labels in which what looks the same is the same."""

    kind: ClassVar[Kind] = "category"

    def _settle(self, sample: pl.Series) -> None:
        self.doubtful: set[str] = set()  # the words that were read as missing, and may be levels
        self.has_codes = True  # whether all levels have two capital letters, as NA has

    def read(self, cells: pl.Series, table: Table) -> pl.Series:
        if kind_of(cells.clear()) == "other":
            way_out = Use("exclude", [self.name])
            raise CellError(
                0, f"column {self.name!r} has the type {cells.dtype}. Pass ", way_out, "."
            )
        text = cells.cast(pl.String)
        values = text.drop_nulls().unique(maintain_order=True)
        spelled = as_labels(values)
        labels = self._tidy(spelled, usual_na=not table.has_nulls)
        if labels.has_nulls() and not self._held:
            self.doubtful |= _MAY_BE_LEVELS & {*spelled.filter(labels.is_null())} - {*self._na}
        self.has_codes = self.has_codes and labels.str.contains("^[A-Z]{2}$").all()
        if not spelled.equals(values):
            text = text.replace_strict(values, labels, default=None)
        elif labels.has_nulls():  # Far quicker than to map every level.
            for word in values.filter(labels.is_null()):
                text = text.set(text.eq_missing(word), None)
        self._check(text, labels.drop_nulls())
        return text

    def _check(self, cells: pl.Series, levels: pl.Series) -> None:
        """A category is taken at its word."""


class TextColumn(CategoryColumn):
    """Labels that nobody has declared to be, and that may be numbers in disguise."""

    kind = "text"

    def _settle(self, sample: pl.Series) -> None:
        super()._settle(sample)
        if not self._held and (example := quantity_among(dict(Counter(sample.cast(pl.String))))):
            raise refusal(
                f"Column {self.name!r} is text that looks like numbers with a unit, such as "
                f"{example!r}. Write plain numbers, with the unit in the column's name",
                advise_on_words(self.name),
                ".",
            )

    def _check(self, cells: pl.Series, levels: pl.Series) -> None:
        values = [] if self._held else levels.head(100).to_list()
        words = [value for value in values if not is_number(value)]
        if len(words) <= MOST_STRAY_WORDS and len(values) > max(2 * len(words), 1):
            raise CellError(
                cells.index_of(next(filter(is_number, values))) or 0,
                f"column {self.name!r} began as text and goes on as numbers. If its words mean "
                "missing, pass ",
                Use("na", words or self._first_words()),
                advise_on_words(self.name),
                ".",
            )

    def _first_words(self) -> list[str]:
        pieces = (text.drop_nulls() for table in self._tables for text in self._text_in(table))
        values = next(filter(len, pieces)).unique(maintain_order=True).head(MOST_STRAY_WORDS)
        return [value for value in values if not is_number(value)]


def as_labels(values: pl.Series) -> pl.Series:
    """Text without the differences that cannot be seen, and with 4 for 4.0."""
    text = values.str.normalize("NFC").str.replace_all("\u00a0", " ").str.strip_chars("\0")
    return tidy(text, ()).str.replace(r"^(-?[0-9]+)\.0+$", "${1}")


def check_na(columns: Sequence[CategoryColumn], tables: Sequence[Table], has_gaps: bool) -> None:
    """Refuse a word like NA that may be a level. `has_gaps`: some number may be missing."""
    words = {word for column in columns for word in column.doubtful}
    not_for_numbers = _unused_for_gaps(words, tables) if words and has_gaps else set()
    found = {
        column.name: column.doubtful & (not_for_numbers | ({"NA"} if column.has_codes else set()))
        for column in columns
    }
    if names := [name for name in found if found[name]]:
        doubtful = sorted(set().union(*found.values()))
        cause = "missing numbers are empty cells" if not_for_numbers else "the others are codes"
        raise refusal(
            f"{listing(doubtful)} in column {listing(names)} may be a real level, since {cause}. ",
            "Pass ",
            Use("keep_na", names),
            " if it is, or ",
            Use("na", doubtful),
            " if it means missing.",
        )


def _unused_for_gaps(words: set[str], tables: Sequence[Table]) -> set[str]:
    """If missing numbers are empty cells, those of the words that never stand for one."""
    has_empty_cells = False
    for table in tables:
        for columns in table.text():
            for cells in (columns[i] for i in table.numeric):
                has_empty_cells = has_empty_cells or (cells == "").any()
                words = words - {*cells.filter(cells.is_in(words)).unique()}
            if not words:
                return words
    return words if has_empty_cells else set()


def find_level_type(column: Iterable[pl.Series]) -> LevelType:
    """Levels are numbers, so that 4 sorts before 10, if all are spelled as numbers print."""
    level_type: LevelType = pl.Int64
    for labels in column:
        levels = labels.drop_nulls().unique()
        rest = levels.filter(~_prints_alike(levels, pl.Int64))
        if len(rest):
            level_type = pl.Float64
            if not _prints_alike(rest, pl.Float64).all():
                return pl.String
    return level_type


def encode(frame: pl.DataFrame, level_types: Mapping[str, LevelType]) -> Any:
    """The frame with these columns as sorted dictionaries."""
    levels = {
        name: frame[name].drop_nulls().unique().to_frame().sort(pl.first().cast(dtype)).to_series()
        for name, dtype in level_types.items()
    }
    if not levels:
        return frame
    frame = frame.with_columns(frame[name].cast(pl.Enum(levels[name])) for name in levels)
    numeric = [name for name in levels if level_types[name] != pl.String]
    if not numeric:
        return frame

    import pyarrow  # Polars has dictionaries of strings only.

    table = frame.to_arrow()
    for name in numeric:
        codes = frame[name].to_physical().cast(pl.Int32).to_arrow()
        values = levels[name].cast(level_types[name]).to_arrow()
        column = pyarrow.DictionaryArray.from_arrays(codes, values)
        table = table.set_column(frame.get_column_index(name), name, column)
    return table


def _prints_alike(levels: pl.Series, dtype: LevelType) -> pl.Series:
    return levels.cast(dtype, strict=False).cast(pl.String).eq_missing(levels)

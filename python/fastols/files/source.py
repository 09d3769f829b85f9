"""`scan`: many files as one table, read in batches."""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import polars as pl

from fastols.files import categories, cells
from fastols.files.dates import find_date_format
from fastols.files.options import Options
from fastols.files.paths import Paths, open_tables
from fastols.files.table import CellError, Table, find

Names = str | Sequence[str]


def scan(
    paths: Paths,
    columns: Names | None = None,
    *,
    exclude: Names = (),
    categorical: Names = (),
    na: Names = (),
    keep_na: Names = (),
    encoding: str = "utf-8",
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    footer_rows: int | None = None,
    skip_ragged: bool = False,
    date_format: str | None = None,
) -> "Scan":
    """Open CSV or Parquet files as a source of batches, to fit in constant memory.

    For example, ``LinearRegression().fit(scan("sales/*.parquet"), "price")``.

    Parameters
    ----------
    paths : a path, a glob pattern, or a list of them
        CSV may be compressed (.gz, .bz2, .xz, .zst). Files are matched by column name.
    columns, exclude : names
        The columns to read, by default all that have a name; and those not to.
    categorical : names
        Columns that are categories, whatever they hold.
    na : strings
        What means missing, besides an empty cell, NA, N/A, ? and the like.
    keep_na : names
        Columns of text in which NA and the like are real levels.
    encoding, separator, decimal : str
        The last two are found from the file unless given.
    header_row : int
        The line with the column names, from 1. Found from the file unless given.
    footer_rows : int
        How many rows at the end of each file are not data.
    skip_ragged : bool
        Count a row with too few or too many cells as incomplete, instead of raising.
    date_format : str
        A strftime pattern, needed where dates read both day-first and month-first.
    """
    options = Options(
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        header_row=header_row,
        footer_rows=footer_rows,
        skip_ragged=skip_ragged,
        date_format=date_format,
        na=_listed(na),
        keep_na=_listed(keep_na),
    )
    files = Scan(paths, options)
    excluded = {files.resolve(name) for name in _listed(exclude)}
    wanted = files.columns if columns is None else _listed(columns)
    kept = [name for name in wanted if files.resolve(name) not in excluded]
    return files.select(kept, categorical=_listed(categorical))


class Scan:
    """Files as one table. Each call of `to_batches` reads them from the start."""

    def __init__(self, paths: Paths, options: Options) -> None:
        self.tables, self._options = open_tables(paths, options), options
        self.columns: list[str] = []
        for table in self.tables:
            self.columns += [name for name in table.names if name and not find(name, self.columns)]
        self._keep_na = {self.resolve(name) for name in options.keep_na}
        self._categorical: list[str] = []
        self._numeric: list[str] = []
        # What has been learnt about the columns, shared with every selection.
        self._kinds: dict[str, cells.Kind] = {}
        self._date_formats: dict[str, str] = {}
        self._level_types: dict[str, categories.LevelType] = {}

    def __repr__(self) -> str:
        return f"<Scan of {len(self.tables)} file(s) with columns {self.columns}>"

    @property
    def estimated_rows(self) -> int | None:
        """About how many rows there are; None for compressed text."""
        counts = [table.estimated_rows for table in self.tables]
        return None if None in counts else sum(filter(None, counts))

    @property
    def notes(self) -> list[str]:
        """Which lines were not taken for data."""
        return [note for table in self.tables for note in table.notes]

    def resolve(self, name: str) -> str:
        """A column's name as the files spell it."""
        for table in self.tables:
            if matches := find(name, table.names):
                return table.names[matches[0]]
        raise _absence(self.tables[0], name)

    def select(
        self, columns: Sequence[str], categorical: Sequence[str] = (), numeric: Sequence[str] = ()
    ) -> Self:
        """These columns alone, which every file must have, some with their kind laid down."""
        if not columns:
            raise ValueError("There are no columns to read.")
        for table in self.tables:
            for name in columns:
                _position(table, name)
        selection = copy.copy(self)
        selection.columns = list(dict.fromkeys(columns))
        forced = {self.resolve(name) for name in categorical}
        selection._categorical = [name for name in columns if self.resolve(name) in forced]
        selection._numeric = list(numeric)
        return selection

    def kinds(self) -> dict[str, cells.Kind]:
        """What each column holds, by its first values. Any that contradict them will raise."""
        unknown = [n for n in self.columns if n not in self._kinds and n not in self._categorical]
        for table in self.tables:
            names = list(unknown)
            for piece in table.pieces([_position(table, n) for n in names]) if names else ():
                for name, column in zip(names, piece.frame, strict=True):
                    if name in unknown and (kind := self._judge(table, name, column)):
                        self._kinds[name] = kind
                        unknown.remove(name)
                if not unknown:
                    break
        self._kinds.update(dict.fromkeys(unknown, "number"))
        kinds = {name: self._kinds.get(name, "category") for name in self.columns}
        kinds.update({name: "number" for name in self._numeric if kinds[name] != "date"})
        kinds.update(dict.fromkeys(self._categorical, "category"))
        return kinds

    def to_batches(self) -> Iterator[Any]:
        """Eager frames of numbers, dates, text and categories, with null where missing."""
        names = [name for name, kind in self.kinds().items() if kind == "category"]
        return (self.encode(frame, names) for frame in self.frames())

    def frames(self) -> Iterator[pl.DataFrame]:
        """The batches as Polars frames, with categories still as text."""
        kinds = self.kinds()
        for table in self.tables:
            positions = [_position(table, name) for name in kinds]
            numeric = {_position(table, name) for name in kinds if kinds[name] == "number"}
            converters = {name: self._converter(table, name, kinds[name]) for name in kinds}
            for piece in table.pieces(positions, numeric):
                if piece.frame.is_empty():
                    continue
                try:
                    pairs = zip(converters.items(), piece.frame, strict=True)
                    yield pl.DataFrame(
                        [convert(column.alias(name)) for (name, convert), column in pairs]
                    )
                except CellError as error:
                    raise ValueError(f"{table.path}, {piece.locate(error.row)}: {error}") from None

    def encode(self, frame: pl.DataFrame, names: Sequence[str]) -> Any:
        """Turn these columns of text, in one of `frames`, into dictionaries."""
        for name in names:
            if name in self._categorical and name not in self._level_types:
                self._level_types[name] = categories.find_level_type(self._labels(name))
        return categories.encode(frame, {n: self._level_types.get(n, pl.String) for n in names})

    def _judge(self, table: Table, name: str, column: pl.Series) -> cells.Kind | None:
        if column.dtype == pl.String:
            column = cells.tidy(column, self._missing(name, usual=not table.has_nulls))
        return cells.kind_of(column) if column.count() else None

    def _converter(
        self, table: Table, name: str, kind: cells.Kind
    ) -> Callable[[pl.Series], pl.Series]:
        if kind == "number":
            missing, is_certain = self._missing(name), self._options.decimal is not None
            decimal = self._options.decimal or table.decimal
            or_else = "" if name in self._numeric else cells.advise_on_words(name)
            return lambda column: cells.to_numbers(column, missing, decimal, is_certain, or_else)
        if kind == "date":
            missing, pattern = self._missing(name), self._date_format(name)
            return lambda column: cells.to_dates(column, missing, pattern)
        missing = self._missing(name, usual=not table.has_nulls)
        convert = cells.to_text if kind == "text" else cells.to_labels
        return lambda column: convert(column, missing)

    def _missing(self, name: str, usual: bool = True) -> list[str]:
        return self._options.missing(usual and self.resolve(name) not in self._keep_na)

    def _date_format(self, name: str) -> str:
        if name not in self._date_formats:
            text = (
                cells.tidy(column, self._missing(name))
                for table in self.tables
                for piece in table.pieces([_position(table, name)])
                if cells.is_text(column := piece.frame.to_series())
            )
            self._date_formats[name] = self._options.date_format or find_date_format(name, text)
        return self._date_formats[name]

    def _labels(self, name: str) -> Iterator[pl.Series]:
        return (frame[name] for frame in self.select([name], categorical=[name]).frames())


def _position(table: Table, name: str) -> int:
    matches = find(name, table.names) if name else []
    if not matches:
        raise _absence(table, name)
    if len(matches) > 1:
        raise ValueError(
            f"{table.path} has {len(matches)} columns named {name!r}. Rename them, or pass "
            f"exclude={[name]!r}."
        )
    return matches[0]


def _absence(table: Table, name: str) -> ValueError:
    return ValueError(f"{table.path} has no column {name!r}. {table.explain_absence(name)}")


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]

"""`scan`: many files as one table, read in batches."""

import copy
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import polars as pl

from fastols import _core
from fastols._common.advice import Message
from fastols._data.schema import Spellings
from fastols.files import labels
from fastols.files.column import Column, Kind, kind_of, sample_of
from fastols.files.dates import DateColumn
from fastols.files.footer import Totals
from fastols.files.numbers import NumberColumn
from fastols.files.options import USUAL_NA, Options
from fastols.files.paths import Paths, open_tables
from fastols.files.table import CellError, Table, fold

Strings = str | Sequence[str]

_READERS: dict[Kind, type[Column]] = {
    "number": NumberColumn,
    "date": DateColumn,
    "text": labels.TextColumn,
    "category": labels.CategoryColumn,
    "other": labels.CategoryColumn,
}


def scan(
    paths: Paths,
    columns: Strings | None = None,
    *,
    exclude: Strings = (),
    categorical: Strings = (),
    na: Strings = (),
    keep_na: Strings = (),
    encoding: str = "utf-8",
    separator: str | None = None,
    decimal: str | None = None,
    percent: str | None = None,
    header: bool = True,
    header_row: int | None = None,
    units_rows: int | None = None,
    footer_rows: int | None = None,
    skip_ragged: bool = False,
    date_format: str | None = None,
    years_from: int | None = None,
) -> Scan:
    """Open CSV or Parquet files as a source of batches, to fit in constant memory.

    For example, ``LinearRegression().fit(scan("sales/*.parquet"), "price")``.

    Parameters
    ----------
    paths : a file, a folder, a glob pattern, or a list of them
        CSV may be compressed (.gz, .bz2, .xz, .zst). Files are matched by column name.
        Folders named like region=south give a column.
    columns, exclude : names
        The columns to read, by default all but unnamed ones and stored indexes; and those not to.
    categorical : names
        Columns that are categories, whatever they hold.
    na : strings
        What means missing, besides an empty cell, NA, N/A, ? and the like.
    keep_na : names
        Columns of text in which NA and the like are real levels.
    encoding, separator, decimal : str
        The last two are found from the file unless given.
    percent : "fraction" or "number"
        Read 5% as a plain 0.05 or a plain 5, to go with numbers that have no unit.
    header : bool
        False if no row holds names. The columns are then column_1, column_2 and so on.
    header_row : int
        The line with the column names, from 1. Found from the file unless given.
    units_rows, footer_rows : int
        How many rows below the column names, and at the end of each file, are not data.
    skip_ragged : bool
        Count a row with too few or too many cells as incomplete, instead of raising.
    date_format : str
        A strftime pattern, needed where dates read both day-first and month-first.
    years_from : int
        The earliest year that a two-digit year can mean.
    """
    options = Options(
        encoding=encoding,
        separator=separator,
        decimal=decimal,
        percent=percent,
        header=header,
        header_row=header_row,
        units_rows=units_rows,
        footer_rows=footer_rows,
        skip_ragged=skip_ragged,
        date_format=date_format,
        years_from=years_from,
        na=_listed(na),
    )
    files = Scan(paths, options).keeping_na(_listed(keep_na))
    excluded = {files.resolve(name) for name in _listed(exclude)}
    wanted = files.columns if columns is None else _listed(columns)
    kept = [name for name in wanted if files.resolve(name) not in excluded]
    return files.select(kept, categorical=_listed(categorical))


class Scan:
    """Files as one table. Each call of `to_batches` reads them from the start."""

    def __init__(self, paths: Paths, options: Options) -> None:
        self.tables, self._options = open_tables(paths, options), options
        self.indexes = {name: why for table in self.tables for name, why in table.indexes.items()}
        self.columns: list[str] = []
        known = {""}
        for table in self.tables:
            new = [name for name in table.names if fold(name) not in known]
            self.columns += [name for name in dict.fromkeys(new) if name not in self.indexes]
            known.update(map(fold, new))
        self._keep_na: set[str] = set()
        self._held: Spellings | None = None
        self._categorical: set[str] = set()
        self._numeric: set[str] = set()
        self._forget()

    def _forget(self) -> None:
        """Start anew on what is learnt about the columns, and shared with every selection."""
        self._samples: dict[str, tuple[Kind, pl.Series]] = {}
        self._readers: dict[tuple[str, Kind], Column] = {}
        self._level_types: dict[str, labels.LevelType] = {}

    def __repr__(self) -> str:
        return f"<Scan of {len(self.paths)} file(s) with columns {self.columns}>"

    @property
    def paths(self) -> list[Path]:
        return [file.path for table in self.tables for file in table.files]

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
        table = next((table for table in self.tables if table.find(name)), self.tables[0])
        return table.names[(table.find(name) or [table.position(name)])[0]]

    def spelled_as(self, formula: str) -> list[str]:
        """The columns, in the letter case in which a formula names them."""
        found = re.findall(r"""'[^']*'|"[^"]*"|`([^`]*)`|([\w.]++)(?! *\()""", formula)
        words = {quoted or word for quoted, word in found} - {""}
        names = {self.resolve(w): w for w in sorted(words) if self.tables[0].find(w)}
        return [name if name in words else names.get(name, name) for name in self.columns]

    def select(
        self, columns: Sequence[str], categorical: Iterable[str] = (), numeric: Iterable[str] = ()
    ) -> Self:
        """These columns alone, which every file must have, some with their kind laid down."""
        if not columns:
            raise ValueError("There are no columns to read.")
        selection = copy.copy(self)
        selection.columns = list(dict.fromkeys(columns))
        _core.check_all_pairs(len(selection.columns))
        for table in self.tables:
            for name in columns:
                table.position(name)
        forced = set(map(self.resolve, (*self._categorical, *categorical)))
        selection._categorical = {name for name in columns if self.resolve(name) in forced}
        selection._numeric = set(numeric)
        return selection

    def with_labels(self, names: list[str]) -> Self:
        """The same, with these columns as categories if they are numbers written as text."""
        if not names or all(table.has_nulls for table in self.tables):
            return self
        kinds = self.select(names).kinds()
        return self.select(self.columns, [name for name in kinds if kinds[name] == "number"])

    def keeping_na(self, names: Iterable[str]) -> Self:
        """The same files, with NA and the like as real levels in these columns too."""
        files = copy.copy(self)
        files._keep_na = self._keep_na | set(map(self.resolve, names))
        files._forget()
        return files

    def held_to(self, spellings: Spellings) -> Self:
        """The same files, read as those of a model were. With no spellings, it knows no units."""
        present = (name for name in spellings if any(table.find(name) for table in self.tables))
        files = self.keeping_na(name for name in present if spellings[name].get("keep_na"))
        files._held = spellings
        return files

    def spellings(self) -> Spellings:
        """How each column was read in the pass just made."""
        return {name: reader.spelling() for name, reader in self._columns().items()}

    def kinds(self) -> dict[str, Kind]:
        """What each column holds, by its first values. Any that contradict them will raise."""
        self._take_samples([name for name in self.columns if name not in self._categorical])
        return {name: self._kind(name) for name in self.columns}

    def to_batches(self) -> Iterator[Any]:
        """Eager frames of numbers, dates, text and categories, with null where missing."""
        names = [name for name, kind in self.kinds().items() if kind == "category"]
        return (self.encode(frame, names) for frame in self.frames())

    def frames(self, verbatim: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """The batches as Polars frames, with categories still as text. The `verbatim` columns
        follow the others as the files hold them, under names that mean nothing."""
        columns = self._columns()
        has_gaps = any(table.has_gaps for table in self.tables)
        for table in self.tables:
            for frame in self._frames_of(table, columns, verbatim):
                has_gaps = has_gaps or any(c.has_nulls() and c.dtype.is_numeric() for c in frame)
                yield frame
        categories = [c for c in columns.values() if isinstance(c, labels.CategoryColumn)]
        labels.check_na(categories, self.tables, has_gaps)

    def encode(self, frame: pl.DataFrame, names: Sequence[str]) -> Any:
        """Turn these columns of text, in one of `frames`, into dictionaries."""
        for name in names:
            is_declared = (
                name in self._categorical or self._held_for(name).get("kind") == "category"
            )
            if is_declared and name not in self._level_types:
                alone = self.select([name], categorical=[name])
                self._level_types[name] = labels.find_level_type(f[name] for f in alone.frames())
        return labels.encode(frame, {n: self._level_types.get(n, pl.String) for n in names})

    def _held_for(self, name: str) -> Mapping[str, Any]:
        return (self._held or {}).get(name, {})

    def _kind(self, name: str) -> Kind:
        if name in self._categorical:
            return "category"
        kind: Kind = self._held_for(name).get("kind") or self._samples[name][0]
        return "number" if name in self._numeric and kind != "date" else kind

    def _take_samples(self, names: list[str]) -> None:
        """Read on until each of these columns has shown some values."""
        unknown = {name for name in names if name not in self._samples}
        for table in self.tables:
            wanted = list(unknown)
            for piece in table.pieces([table.position(n) for n in wanted]) if wanted else ():
                for name, cells in zip(wanted, piece.frame, strict=True):
                    is_literal = table.has_nulls or self.resolve(name) in self._keep_na
                    missing = ["", *self._options.na, *(() if is_literal else USUAL_NA)]
                    if name in unknown and len(sample := sample_of(cells, missing)):
                        self._samples[name] = kind_of(sample), sample
                        unknown.remove(name)
                if not unknown:
                    return
        self._samples.update(dict.fromkeys(unknown, ("number", pl.Series())))

    def _columns(self) -> dict[str, Column]:
        """The reader of each column, which all passes share."""
        columns = {}
        for name, kind in self.kinds().items():
            if (name, kind) not in self._readers:
                # A model that has spellings has one for each column that it uses.
                held = self._held.get(name) if self._held else self._held
                sample = self._samples[name][1] if name in self._samples else pl.Series()
                keep_na = self.resolve(name) in self._keep_na
                reader = _READERS[kind](name, self.tables, self._options, sample, held, keep_na)
                self._readers[name, kind] = reader
            columns[name] = reader = self._readers[name, kind]
            reader.is_required = name in self._numeric or bool(self._held_for(name))
        return columns

    def _frames_of(
        self, table: Table, columns: dict[str, Column], verbatim: Sequence[str]
    ) -> Iterator[pl.DataFrame]:
        positions = [table.position(name) for name in (*columns, *verbatim)]
        numeric = {table.position(n): n for n in columns if columns[n].kind == "number"}
        totals = Totals(table, self._options.footer_rows or 0)
        for piece in table.pieces(positions, numeric.keys() - positions[len(columns) :]):
            if piece.frame.is_empty():
                continue
            try:
                pairs = zip(columns.items(), piece.frame, strict=False)
                frame = pl.DataFrame({name: c.read(cells, table) for (name, c), cells in pairs})
            except CellError as error:
                if len(table.files) == 1:
                    raise table.error_at(piece.place(error.row), Message.of(error)) from None
                # One by one, the files show where the fault is, or that each has its own marks.
                for file in table.files:
                    yield from self._frames_of(table.alone(file), columns, verbatim)
                return
            if table.separator and self._options.footer_rows != 0:
                totals.add(piece, [frame[name] for name in numeric.values()])
            rest = piece.frame.get_columns()[len(columns) :]
            yield frame.hstack([cells.alias(f"\0{cells.name}") for cells in rest])


def _listed(names: Strings) -> list[str]:
    return [names] if isinstance(names, str) else [str(name) for name in names]

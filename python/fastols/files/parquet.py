"""A Parquet file."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl

from fastols.files.table import Piece, suggest

_CELLS_IN_A_PIECE = 2_000_000


class ParquetTable:
    """A table whose columns have types of their own."""

    has_nulls = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unnamed: list[int] = []
        self.notes: list[str] = []
        self.decimal: str | None = "."
        self._frame = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        with self._reporting_damage():
            self.names = self._frame.collect_schema().names()
            self.estimated_rows: int | None = self._frame.select(pl.len()).collect().item()

    def explain_absence(self, name: str) -> str:
        """Say why there may be no such column, and what to do."""
        return suggest(name, self.names)

    def pieces(self, positions: Sequence[int], numeric: Collection[int] = ()) -> Iterator[Piece]:
        """Read the columns at these positions."""
        columns = self._frame.select(pl.nth(positions))
        rows_before = 0
        with self._reporting_damage():
            for frame in columns.collect_batches(chunk_size=_CELLS_IN_A_PIECE // len(positions)):
                yield Piece(frame, partial(_locate, rows_before))
                rows_before += len(frame)

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise ValueError(f"{self.path} cannot be read as Parquet: {error}") from error


def _locate(rows_before: int, row: int) -> str:
    return f"row {rows_before + row + 1}"

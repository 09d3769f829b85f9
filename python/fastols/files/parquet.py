"""A Parquet file, read by PyArrow, whose memory does not grow with the size of a row group."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from fastols.files.table import Piece, suggest

_CELLS_IN_A_PIECE = 1_000_000
_BUFFER_BYTES = 1 << 18  # For each column. Without one, a row group's column is read whole.


class ParquetTable:
    """A table whose columns have types of their own."""

    has_nulls = True

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unnamed: list[int] = []
        self.notes: list[str] = []
        self.decimal: str | None = "."
        with self._open() as file:
            self.names: list[str] = file.schema_arrow.names
            self.estimated_rows: int | None = file.metadata.num_rows

    def explain_absence(self, name: str) -> str:
        """Say why there may be no such column, and what to do."""
        return suggest(name, self.names)

    def pieces(self, positions: Sequence[int], numeric: Collection[int] = ()) -> Iterator[Piece]:
        """Read the columns at these positions, one piece ahead of the caller."""
        names = [self.names[i] for i in positions]
        rows_before = 0
        with self._open() as file, ThreadPoolExecutor(1) as pool:
            batches = file.iter_batches(_CELLS_IN_A_PIECE // len(names), columns=names)
            pending = pool.submit(next, batches, None)
            while (batch := pending.result()) is not None:
                pending = pool.submit(next, batches, None)
                yield Piece(pl.DataFrame(batch.select(names)), partial(_locate, rows_before))
                rows_before += len(batch)

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet  # Slow to import, and of no use for CSV.

        try:
            with pyarrow.parquet.ParquetFile(
                self.path, pre_buffer=False, buffer_size=_BUFFER_BYTES
            ) as file:
                yield file
        except (pyarrow.ArrowException, pl.exceptions.PolarsError, OSError) as error:
            raise ValueError(f"{self.path} cannot be read as Parquet: {error}") from error


def _locate(rows_before: int, row: int) -> str:
    return f"row {rows_before + row + 1}"

"""Parquet files, read by PyArrow, whose memory does not grow with the size of a row group."""

import operator
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from fastols._data import frames
from fastols.files.dates import NANOSECOND_YEARS
from fastols.files.forks import check_polars_runs
from fastols.files.table import File, Piece, Table

_CELLS_IN_A_PIECE = 2_000_000  # Enough to outweigh the Python work on each piece.
_BUFFER_BYTES = 1 << 18  # For each column. Without one, a row group's column is read whole.


class ParquetTable(Table):
    """A table whose columns have types of their own."""

    has_nulls = True
    estimated_rows: int

    def __init__(self, file: File) -> None:
        with _open(file.path) as parquet:
            self._schema, self.estimated_rows = parquet.schema_arrow, parquet.metadata.num_rows
            self._int96 = {c.path for c in parquet.schema if c.physical_type == "INT96"}
        super().__init__(file, self._schema.names)
        self.indexes = dict.fromkeys(frames.stored_index(self.names, self._schema), "a row index")

    def alone(self, file: File) -> Table:
        return ParquetTable(file)

    def _admit(self, file: File) -> bool:
        with _open(file.path) as parquet:
            n_rows = self.estimated_rows + parquet.metadata.num_rows
            is_alike = parquet.schema_arrow.equals(self._schema, check_metadata=False)
        # A small file can hold very many rows.
        if not is_alike or self._int96 or n_rows * self.width > _CELLS_IN_A_PIECE:
            return False
        self.estimated_rows = n_rows
        return True

    def _read(self, positions: Sequence[int], numeric: Collection[int]) -> Iterator[Piece]:
        import pyarrow

        names = [self.names[i] for i in positions]
        types = (self._schema.field(i).type for i in positions)
        if self.files[0].partition or not all(map(pyarrow.types.is_primitive, types)):
            check_polars_runs()  # Plain numbers need none of its threads.
        if len(self.files) > 1:
            with ThreadPoolExecutor() as pool:
                parts = list(pool.map(partial(_read_whole, names=names), self.files))
            yield Piece(
                _as_frame(pyarrow.concat_tables(parts).combine_chunks()), list(map(len, parts)), int
            )
            return
        frames, first_row = self._frames(names), 1
        with ThreadPoolExecutor(1) as pool:  # one piece ahead of the caller
            pending = pool.submit(next, frames, None)
            while (frame := pending.result()) is not None:
                pending = pool.submit(next, frames, None)
                yield Piece(frame, [len(frame)], partial(operator.add, first_row))
                first_row += len(frame)

    def _frames(self, names: list[str]) -> Iterator[pl.DataFrame]:
        def read(columns: list[str], unit: str) -> Iterator[pl.DataFrame]:
            with _open(self.path, unit) as parquet:
                for batch in parquet.iter_batches(_CELLS_IN_A_PIECE // len(names), columns=columns):
                    yield _as_frame(batch.select(columns))

        # INT96 has both nanoseconds and far years, but PyArrow gives only one or the other.
        stamps = [name for name in names if name in self._int96]
        finer = read(stamps, "ns")
        for frame in read(names, "us"):
            for column in next(finer) if stamps else ():
                if frame[column.name].dt.year().is_between(*NANOSECOND_YEARS).all():
                    frame = frame.with_columns(column)
            yield frame


def is_parquet(path: Path) -> bool:
    if path.suffix.lower() == ".parquet":
        return True
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


@contextmanager
def _open(path: Path, int96_unit: str = "us") -> Iterator[Any]:
    import pyarrow.parquet  # Slow to import, and of no use for CSV.

    try:
        with pyarrow.parquet.ParquetFile(
            path,
            pre_buffer=False,
            buffer_size=_BUFFER_BYTES,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit=int96_unit,
        ) as file:
            yield file
    except (pyarrow.ArrowException, pl.exceptions.PolarsError, OSError) as error:
        raise ValueError(f"{path} cannot be read as Parquet: {error}") from error


def _read_whole(file: File, names: list[str]) -> Any:
    with _open(file.path) as parquet:
        return parquet.read(names, use_threads=False).select(names)


def _as_frame(table: Any) -> pl.DataFrame:
    import pyarrow

    for i, field in enumerate(table.schema):
        if pyarrow.types.is_decimal256(field.type):  # Polars has no such type, but reads digits.
            table = table.set_column(i, field.name, table[i].cast(pyarrow.string()))
    return pl.DataFrame(table)

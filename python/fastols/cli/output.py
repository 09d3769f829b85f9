"""Tables of results, as CSV."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import IO

import polars as pl

from fastols._common.atomic import replacing
from fastols.files.column import is_text


def opened(path: str | None) -> AbstractContextManager[IO[bytes]]:
    """A file that appears only once it is whole, or else standard output."""
    return replacing(path) if path else nullcontext(sys.stdout.buffer)


def _as_text(cells: pl.Series) -> pl.Series:
    """With an apostrophe before whatever a spreadsheet would run as a formula."""
    cell = pl.first().cast(pl.String)
    runs = cell.str.contains(r"^\s*[=+@-]") & ~cell.str.contains(
        r"^[+-]?[0-9.]+([eE][+-]?[0-9]+)?$"
    )
    guarded = pl.when(runs).then("'" + cell).otherwise(cell)
    return cells.to_frame().select(guarded.alias(cells.name)).to_series()


def as_csv(frame: pl.DataFrame, with_header: bool = True) -> bytes:
    frame = pl.DataFrame([_as_text(each) if is_text(each) else each for each in frame])
    frame.columns = _as_text(pl.Series("names", frame.columns)).to_list()
    # Readers skip a blank line, which would shift every later row.
    empty = '""' if frame.width == 1 else ""
    return frame.write_csv(include_header=with_header, null_value=empty).encode()

"""A CSV file. Polars reads each regular block, and the csv module any other."""

import csv
import itertools
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import polars as pl

from fastols.files.blocks import DECOMPRESSORS, Block, count, read_blocks, wrong_encoding
from fastols.files.layout import Row, find_layout, split_rows
from fastols.files.numbers import find_decimal
from fastols.files.options import Options
from fastols.files.table import Piece, find, fold, suggest

_BLOCKS_AHEAD = 3  # Polars spreads each block over all cores; a few keep them busy in between.
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|итого|合计|总计|合計):?")


class CsvTable:
    """A table in delimited text."""

    has_nulls = False

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self._options = path, options
        start = next(read_blocks(path, options.encoding))
        missing = set(options.missing())
        layout = find_layout(self._decode(start), options.separator, options.header_row, missing)
        if layout is None:
            where = f" on line {options.header_row}" if options.header_row else ""
            raise ValueError(f"{path} is empty{where}, where column names are expected.")
        self._layout, self.names = layout, layout.names
        filled = {i for row in layout.body for i, cell in enumerate(row.cells) if cell}
        self.unnamed = [i for i, name in enumerate(self.names) if not name and i in filled]

        self.notes = []
        if layout.header != layout.sample[0]:
            self.notes.append(f"{path}: the column names were found on line {layout.header.line}.")
        if layout.units:
            self.notes.append(f"{path}: line {layout.units.line} was skipped as a row of units.")

        cells = {cell for row in layout.body for cell in row.cells}
        # Semicolons go with either decimal mark, so there it takes evidence.
        usual = None if layout.separator == ";" else "."
        self.decimal = options.decimal or find_decimal(cells) or usual
        # Every spelling that Polars must look for slows it, so it gets only those in use.
        self._nulls = [] if options.keep_na else sorted(cells & missing - {""})

        self.estimated_rows = None
        if start.data and path.suffix.lower() not in DECOMPRESSORS:
            lines = count(start.data, "\n")
            self.estimated_rows = lines * path.stat().st_size // len(start.data)

    def explain_absence(self, name: str) -> str:
        """Say why there may be no such column, and what to do."""
        for row in self._layout.sample:
            if find(name, row.cells):
                return f"If line {row.line} holds the column names, pass header_row={row.line}."
        if len(self.names) == 1 and name in self.names[0]:
            return f'It has one, {self.names[0][:60]!r}. Name the separator, as in separator=";".'
        return suggest(name, self.names)

    def pieces(self, positions: Sequence[int], numeric: Collection[int] = ()) -> Iterator[Piece]:
        """Read the columns at these positions; those in `numeric` are expected to be numbers."""
        blocks = read_blocks(
            self.path, self._options.encoding, self._layout.first_line, len(self.names)
        )
        with ThreadPoolExecutor(_BLOCKS_AHEAD) as pool:
            pending: deque[Future[Piece]] = deque()
            for i, block in enumerate(blocks):
                pending.append(pool.submit(self._piece, block, positions, numeric))
                # A caller that wants only a sample should not pay for reading ahead.
                if i == 0 or len(pending) > _BLOCKS_AHEAD:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _piece(self, block: Block, positions: Sequence[int], numeric: Collection[int]) -> Piece:
        if block.is_last:
            block = self._without_footer(block)
        frame = self._read_regular(block.data, numeric if self.decimal == "." else ())
        if frame is None:
            schema = {str(i): pl.String for i in range(len(self.names))}
            frame = pl.DataFrame([row.cells for row in self._rows(block)], schema, orient="row")

        def locate(row: int) -> str:
            return f"line {next(itertools.islice(self._rows(block), row, None)).line}"

        return Piece(frame[:, list(positions)], locate)

    def _read_regular(self, data: bytes, numeric: Collection[int]) -> pl.DataFrame | None:
        """Read a block whose rows are all whole and not empty; None for any other."""
        separator, width = self._layout.separator, len(self.names)
        if separator == " " or (b'"' in data and f'{separator} "'.encode() in data):
            return None
        try:
            # All columns are split off, since Polars overlooks surplus cells when it skips any.
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                schema={str(i): pl.Float64 if i in numeric else pl.String for i in range(width)},
                null_values=self._nulls or None,
            )
        except (pl.exceptions.PolarsError, OSError):
            return self._read_regular(data, ()) if numeric else None
        last = frame.to_series(width - 1)
        if last.has_nulls():  # Polars pads a short row, whose cells may have slid to the left.
            unquoted = b"".join(data.split(b'"')[::2])
            if count(unquoted, separator) != len(frame) * (width - 1):
                return None
        if last.has_nulls() or (last.dtype == pl.String and (last.str.strip_chars() == "").any()):
            empty_row = rf'\n[{re.escape(separator)} \t\r"]*\n'.encode()
            if re.search(empty_row, b"\n" + data):
                return None
        return frame

    def _rows(self, block: Block) -> Iterator[Row]:
        """The rows of data in a block, each of the table's width."""
        width = len(self.names)
        try:
            for row in split_rows(self._decode(block), self._layout.separator, block.line):
                if not any(row.cells):
                    if self._options.keep_empty_rows and (len(row.cells) > 1 or width == 1):
                        yield row._replace(cells=[""] * width)
                elif len(row.cells) == width:
                    yield row
                elif self._options.skip_ragged:
                    yield row._replace(cells=[""] * width)
                else:
                    raise ValueError(
                        f"{self.path}, line {row.line}: the row has {len(row.cells)} cell(s), and "
                        f"the header on line {self._layout.header.line} has {width}. Correct it, "
                        "or pass skip_ragged=True to count such rows as incomplete."
                    )
        except csv.Error as error:
            raise ValueError(f"{self.path}, {error}. Correct its quotes.") from None

    def _without_footer(self, block: Block) -> Block:
        separator, footer_rows = self._layout.separator, self._options.footer_rows
        blank = f'{separator} \t\r\n"'.encode()
        data = block.data.rstrip(b"\r\n")
        for _ in range(footer_rows or 0):
            data = data.rstrip(blank).rpartition(b"\n")[0]
        above, newline, last = data.rstrip(blank).rpartition(b"\n")
        label = last.lstrip(blank).partition(separator.encode())[0].strip(blank)
        if footer_rows is None and _TOTAL.fullmatch(fold(label.decode(errors="replace"))):
            line = block.line + count(above + newline, "\n")
            raise ValueError(
                f"{self.path}, line {line}: the last row looks like a row of totals. Pass "
                "footer_rows=1 to leave it out, or footer_rows=0 if it is data."
            )
        return block._replace(data=data and data + b"\n")

    def _decode(self, block: Block) -> str:
        try:
            return block.data.decode()
        except UnicodeError:
            raise wrong_encoding(self.path, self._options.encoding) from None

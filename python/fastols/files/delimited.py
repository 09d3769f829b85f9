"""CSV files. Polars reads each regular block, and the csv module any other."""

import csv
import itertools
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from fastols._common.advice import Message, Use
from fastols.files import footer
from fastols.files.blocks import DECOMPRESSORS, Block, count, read_blocks, wrong_encoding
from fastols.files.diagnosis import diagnose
from fastols.files.forks import check_polars_runs
from fastols.files.layout import find_layout
from fastols.files.marks import Marks
from fastols.files.numbers import would_round
from fastols.files.options import Options, refusal
from fastols.files.rows import Row, split_rows
from fastols.files.table import File, Names, Piece, Table

_BLOCKS_AHEAD = 3  # Polars spreads each block over all cores; a few keep them busy in between.
_WHOLE = re.compile(r"[-+]?[0-9]+")


class CsvTable(Table):
    """A table in delimited text."""

    separator: str

    def __init__(self, file: File, options: Options) -> None:
        check_polars_runs()
        self.path, self._options = file.path, options
        start = next(read_blocks(file.path, options.encoding))
        self._layout = layout = find_layout(file.path, self._decode(start, file.path), options)
        super().__init__(file, layout.names)
        self.separator, self.numeric = layout.separator, layout.numeric
        self.notes = [f"{self.path}: {note}" for note in layout.notes]
        self._head = self._head_of(start.data) if start.is_last else None

        whole_rows = [row.cells for row in layout.body if len(row.cells) == self.width]
        self._sample = list(zip(*whole_rows, strict=True)) or [()] * self.width
        unnamed = (i for i, cells in enumerate(self._sample) if any(cells) and not self.names[i])
        self.indexes = {f"column {i + 1}": "unnamed" for i in unnamed}
        self.has_gaps = any("" in self._sample[i] for i in self.numeric if i < self.width)
        cells = pl.Series(list({cell for row in whole_rows for cell in row}), dtype=pl.String)
        self.marks = Marks(options.decimal) if options.decimal else Marks.of_text([cells])
        # Commas between the cells all but rule out decimal commas.
        if self.separator == "," and self.width > 1 and self.marks.decimal != ",":
            self.marks = Marks(".", self.marks.thousands.replace(".", ""))

        if start.data and file.path.suffix.lower() not in DECOMPRESSORS:
            self.estimated_rows = count(start.data, "\n") * file.size // len(start.data)

    def alone(self, file: File) -> Table:
        return CsvTable(file, self._options)

    def explain_absence(self, name: str) -> str:
        if not self._options.header:
            return super().explain_absence(name)
        for row in self._layout.sample:
            if Names(row.cells).find(name):
                way_out = Use("header_row", row.line)
                return Message(f"If line {row.line} holds the column names, pass ", way_out, ".")
        escaped = re.escape(name)
        beside = re.search(rf"{escaped}(\W)|(\W){escaped}", self.names[0])
        if self.width == 1 and beside:
            way_out = Use("separator", beside[1] or beside[2])
            return Message(f"It has only {self.names[0][:60]!r}. Pass ", way_out, " to split that.")
        return super().explain_absence(name)

    def error_at(self, place: int, message: str) -> ValueError:
        blocks = self._blocks(self.path, check_footer=False)
        rows = (row for block in blocks for row in self._split(block, self.path, strict=False))
        rest = (row for row in rows if row.line >= place and any(row.cells))
        advice = diagnose(message, rest, self._layout, self._options)
        return refusal(f"{self.path}, line {place}: ", advice)

    def _admit(self, file: File) -> bool:
        if self._head is None:
            return False
        start = next(read_blocks(file.path, self._options.encoding))
        if not start.is_last or self._head_of(start.data) != self._head:
            return False
        self._bytes += max(len(start.data) - file.size, 0)  # what decompressing adds
        if self.estimated_rows is not None:
            self.estimated_rows += start.data.count(b"\n")
        return True

    def _head_of(self, data: bytes) -> tuple[list[bytes], int]:
        """The lines above the data, and the separators in its first line."""
        *above, first = data.split(b"\n", self._layout.first_line)[: self._layout.first_line]
        return above, first.count(self.separator.encode())

    def _read(self, positions: Sequence[int], numeric: Collection[int]) -> Iterator[Piece]:
        check_polars_runs()
        types = {i: self._native_type(i) for i in numeric if i < self.width}
        if len(self.files) > 1:
            blocks = [(f.path, block) for f in self.files for block in self._blocks(f.path)]
            yield self._piece(blocks, positions, types)
            return
        with ThreadPoolExecutor(_BLOCKS_AHEAD) as pool:
            pending: deque[Future[Piece]] = deque()
            for i, block in enumerate(self._blocks(self.path)):
                pending.append(pool.submit(self._piece, [(self.path, block)], positions, types))
                # A caller that wants only a sample should not pay for reading ahead.
                if i == 0 or len(pending) > _BLOCKS_AHEAD:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()

    def _blocks(self, path: Path, check_footer: bool = True) -> Iterator[Block]:
        n_footer = self._options.footer_rows
        blocks = read_blocks(path, self._options.encoding, self._layout.first_line, self.width)
        if n_footer:
            blocks = footer.without_footer(blocks, n_footer, self.separator)
        for block in blocks:
            if block.is_last:
                if check_footer and n_footer is None:
                    footer.check_labels(path, block, self.separator)
                data = block.data.rstrip(b"\r\n")
                block = block._replace(data=data and data + b"\n")
            yield block

    def _native_type(self, position: int) -> Any:
        """The type as which Polars may parse a column of numbers: 1.200 needs a proven point."""
        is_long = any(len(cell) > 15 and _WHOLE.fullmatch(cell) for cell in self._sample[position])
        if self.marks.decimal == "." and not is_long:
            return pl.Float64
        return pl.Int64 if position in self._whole else pl.String

    @cached_property
    def _missing(self) -> set[str]:
        return self._options.missing

    @cached_property
    def _whole(self) -> set[int]:
        """The columns whose first numbers are all integers."""
        columns = ((c for c in cells if c not in self._missing) for cells in self._sample)
        return {i for i, cells in enumerate(columns) if all(map(_WHOLE.fullmatch, cells))}

    @cached_property
    def _nulls(self) -> list[str]:
        """For each column, the word for a missing value that Polars is to look for, if any."""
        used = [Counter(c for c in cells if c and c in self._missing) for cells in self._sample]
        anywhere = next((words for words in used if words), Counter([""]))
        return [(words or anywhere).most_common(1)[0][0] for words in used]

    def _piece(
        self, blocks: list[tuple[Path, Block]], positions: Sequence[int], types: dict[int, Any]
    ) -> Piece:
        path, block = blocks[-1]
        frame = self._read_regular(b"".join(block.data for _, block in blocks), types)
        lengths = [block.data.count(b"\n") for _, block in blocks] if len(self.files) > 1 else []
        if frame is None or (lengths and sum(lengths) != len(frame)):
            parts = [[row.cells for row in self._rows(block, path)] for path, block in blocks]
            schema = {str(i): pl.String for i in range(self.width)}
            frame = pl.DataFrame(list(itertools.chain(*parts)), schema, orient="row")
            lengths = list(map(len, parts))

        def place(row: int) -> int:
            return next(itertools.islice(self._rows(block, path), row, None)).line

        return Piece(frame[:, list(positions)], lengths or [len(frame)], place, block.is_last)

    def _read_regular(self, data: bytes, types: dict[int, Any]) -> pl.DataFrame | None:
        """Read a block whose rows are all whole and not empty; None for any other."""
        separator, width = self.separator, self.width
        if separator == " " or (b'"' in data and f'{separator} "'.encode() in data):
            return None
        parsed = [i for i in types if types[i] != pl.String]
        try:
            # All columns are split off, since Polars overlooks surplus cells when it skips any.
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                schema={str(i): types.get(i, pl.String) for i in range(width)},
                null_values={str(i): self._nulls[i] for i in parsed if self._nulls[i]} or None,
            )
        except pl.exceptions.PolarsError, OSError:
            return self._read_regular(data, {}) if parsed else None
        late_integers = (i for i in parsed if types[i] == pl.Float64 and i in self._whole)
        if any(would_round(frame.to_series(i)) for i in late_integers):
            return self._read_regular(data, {})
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

    def _rows(self, block: Block, path: Path) -> Iterator[Row]:
        """The rows of data in a block, each of the table's width."""
        for row in self._split(block, path):
            if not any(row.cells):
                if self._options.keep_empty_rows and (len(row.cells) > 1 or self.width == 1):
                    yield row._replace(cells=[""] * self.width)
            elif len(row.cells) == self.width:
                yield row
            elif self._options.skip_ragged:
                yield row._replace(cells=[""] * self.width)
            else:
                table = self if path == self.path else self.alone(File(path, 0, {}))
                message = Message(
                    f"the row has {len(row.cells)} cell(s), and the table has {self.width}. ",
                    "Correct it, or pass ",
                    Use("skip_ragged", True),
                    " to count such rows as incomplete.",
                )
                raise table.error_at(row.line, message)

    def _split(self, block: Block, path: Path, strict: bool = True) -> Iterator[Row]:
        try:
            yield from split_rows(self._decode(block, path), self.separator, block.line, strict)
        except csv.Error as error:
            raise ValueError(f"{path}, {error}. Correct its quotes.") from None

    def _decode(self, block: Block, path: Path) -> str:
        try:
            return block.data.decode()
        except UnicodeError:
            raise wrong_encoding(path, self._options.encoding) from None

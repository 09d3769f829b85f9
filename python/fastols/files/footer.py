"""Rows at the end of a text file that are no data: those the user counts, and totals."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from fastols._common.advice import Use
from fastols._data.arrays import Floats
from fastols._data.text import is_number
from fastols.files import marks
from fastols.files.blocks import Block
from fastols.files.options import refusal
from fastols.files.table import Piece, Table, fold

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt|итого|合计|总计|合計):?")
_STATISTIC = re.compile(r"(mean|average|avg|median|min|max|sd|std|count|n|all)\.?:?")
_MOST_NOTES = 10
_FEWEST_ROWS = 5  # Among fewer, a row is the sum of the others too often by chance.


def last_lines(data: bytes, separator: str) -> Iterator[tuple[int, bytes]]:
    """From the end, each line that is not empty, with its offset."""
    blank, end = f'{separator} \t\r\n"'.encode(), len(data)
    while end:
        start = data.rfind(b"\n", 0, end - 1) + 1
        if line := data[start:end].strip(blank):
            yield start, line
        end = start


def without_footer(blocks: Iterator[Block], n_rows: int, separator: str) -> Iterator[Block]:
    """The blocks less their last rows, which may be more than a block has."""

    def above_footer(data: bytes) -> bytes:
        lines = zip(range(1, n_rows + 1), last_lines(data, separator), strict=False)
        return data[: next((start for i, (start, _) in lines if i == n_rows), 0)]

    waiting = next(blocks)
    for block in blocks:
        if above_footer(block.data):
            yield waiting
            waiting = block
        else:
            waiting = Block(waiting.data + block.data, waiting.line, block.is_last)
    yield waiting._replace(data=above_footer(waiting.data))


def check_labels(path: Path, block: Block, separator: str) -> None:
    """Refuse a last row that is called a total, even with notes or statistics below it."""
    found = None
    for n_rows, (start, line) in enumerate(last_lines(block.data, separator), 1):
        cells = [cell.strip('" ') for cell in line.decode(errors="replace").split(separator)]
        label, has_numbers = fold(cells[0]), any(map(is_number, cells))
        if _TOTAL.fullmatch(label) and (has_numbers or n_rows == 1):
            found = n_rows, block.line + block.data.count(b"\n", 0, start)
        elif n_rows > _MOST_NOTES or (has_numbers and not _STATISTIC.fullmatch(label)):
            break
    if found:
        raise _totals_error(path, found[1], found[0], 0)


def _totals_error(path: Path, line: int, n_rows: int, n_given: int) -> ValueError:
    return refusal(
        f"{path}, line {line}: this looks like a row of totals or means. Pass ",
        Use("footer_rows", n_given + n_rows),
        " to leave it out, or ",
        "delete the rows below it and pass " if n_given else "",
        Use("footer_rows", 0),
        " if it is data.",
    )


class _Tally(NamedTuple):
    """Statistics of some rows, each of the shape (files, columns)."""

    n: Floats
    total: Floats
    least: Floats
    most: Floats

    @staticmethod
    def of(values: Floats, starts: Any = (0,)) -> _Tally:
        is_there = ~np.isnan(values)
        return _Tally(
            np.add.reduceat(is_there, starts, dtype=np.float64),
            np.add.reduceat(np.where(is_there, values, 0), starts),
            np.fmin.reduceat(values, starts),
            np.fmax.reduceat(values, starts),
        )

    def plus(self, other: _Tally | None) -> _Tally:
        if other is None:
            return self
        joins = (np.add, np.add, np.fmin, np.fmax)
        return _Tally(*(join(a, b) for join, a, b in zip(joins, self, other, strict=True)))

    def count_matches(self, last: Floats, only_sums: bool = False) -> Any:
        """For each file, the varying columns, if `last` has the sum or the mean of each; else 0."""
        step = np.ones_like(last)  # of the last digit that was printed
        for _ in range(15):
            step[np.abs(last / step - np.round(last / step)) > 1e-3] /= 10
        # Rounding excuses a difference only while a match by chance stays unlikely.
        fine, noise = (self.most - self.least) / 500, 1e-12 * (self.most - self.least) * self.n
        for_sum = np.minimum(step * np.sqrt(self.n), np.maximum(fine, np.abs(self.total) / 200))
        is_sum = np.abs(last - self.total) <= for_sum + noise
        is_mean = np.abs(last - self.total / self.n) <= np.minimum(step / 2, fine) + noise
        matches = is_sum & (last != 0) if only_sums else is_sum | is_mean
        counts = (self.most > self.least) & ~np.isnan(last)
        has_rows = self.n.max(axis=1) >= _FEWEST_ROWS
        return counts.sum(axis=1) * ((matches | ~counts).all(axis=1) & has_rows)


class Totals:
    """Finds a last row that sums up the others, whatever it is called.

    A few of the columns that are read anyway clear nearly every file. Any other is read again.
    """

    def __init__(self, table: Table, n_given: int) -> None:
        self._table, self._n_given = table, n_given
        self._watched: list[str] = []
        self._above: _Tally | None = None

    @np.errstate(all="ignore")
    def add(self, piece: Piece, numbers: list[pl.Series]) -> None:
        """Take in the columns of numbers of the next piece."""
        if not self._watched:
            varying = [column.name for column in numbers if column.min() != column.max()]
            names = varying or [column.name for column in numbers]
            self._watched = names[:1] + names[-2:]
        columns = [c.cast(pl.Float64).to_numpy() for c in numbers if c.name in self._watched]
        if not columns:
            return
        values = np.array(columns).T
        if not piece.is_last:
            self._above = _Tally.of(values).plus(self._above)
            return
        is_filled = ~np.isnan(values).all(axis=1)
        owners = np.repeat(np.arange(len(piece.lengths)), piece.lengths)[is_filled]
        files, starts, lengths = np.unique(owners, return_index=True, return_counts=True)
        values, ends = values[is_filled], starts + lengths - 1
        last, values[ends] = values[ends], np.nan
        if len(files):
            for i in files[_Tally.of(values, starts).plus(self._above).count_matches(last) > 0]:
                self._check(self._table.alone(self._table.files[i]))

    def _check(self, table: Table) -> None:
        """Judge the last row of numbers by all the columns of its file, with either mark."""
        (piece,) = deque(table.pieces(range(table.width)), maxlen=1)
        tail = [[(c or "").strip() for c in row] for row in piece.frame.tail(_MOST_NOTES).rows()]
        filled = [i for i, row in enumerate(tail) if sum(map(is_number, row)) > 1]
        if not filled:
            return
        row, n_rows = tail[filled[-1]], len(tail) - filled[-1]
        numeric = [i for i, cell in enumerate(row) if is_number(cell) and table.names[i]]
        repeats = {i: 0 for i, cell in enumerate(row) if not is_number(cell)}
        others = dict(repeats)
        tallies: dict[str, _Tally] = {}
        n_left = sum(len(columns[0]) for columns in table.text()) - n_rows
        for columns in table.text():
            columns = [column.head(n_left) for column in columns]
            n_left -= len(columns[0])
            for i in repeats:
                repeats[i] += int((columns[i] == row[i]).sum())
                others[i] += int((columns[i] != row[i]).sum())
            for mark in ".," if numeric and len(columns[0]) else ():
                values = np.array([_loosely(columns[i], mark) for i in numeric]).T
                tallies[mark] = _Tally.of(values).plus(tallies.get(mark))
        labels = [i for i in repeats if others[i]]
        if labels and all(row[i] and repeats[i] for i in labels):
            return
        for mark, tally in tallies.items():
            last = _loosely(pl.Series([row[i] for i in numeric]), mark)
            if tally.count_matches(last[None], only_sums=not labels)[0] > 1:
                line = piece.place(len(piece.frame) - n_rows)
                n_lines = sum(map(any, tail[filled[-1] :]))
                raise _totals_error(table.path, line, n_lines, self._n_given)


def _loosely(cells: pl.Series, decimal: str) -> Floats:
    return marks.digits(marks.bare(cells), decimal).cast(pl.Float64, strict=False).to_numpy()

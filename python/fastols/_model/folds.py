"""The moments of each contiguous fold of data that comes in batches."""

import bisect
import functools
import itertools
from collections.abc import Iterator
from typing import Any

from fastols import _core
from fastols._data import matching, reduction, streams
from fastols._data.inputs import Inputs, named_columns
from fastols._data.schema import Schema
from fastols._model.named_model import NamedModel
from fastols._model.options import Options


class _Folds:
    """Those that some batches have rows of."""

    def __init__(self, models: dict[int, NamedModel], rows: int) -> None:
        self.models, self.rows = models, rows
        self.schema = next(iter(models.values())).schema
        self.bulk = 0

    def merge(self, other: _Folds) -> _Folds:
        both = {
            k: self.models[k].merge(model) for k, model in other.models.items() if k in self.models
        }
        return _Folds(self.models | other.models | both, self.rows + other.rows)


def _rows_of(batch: Inputs, first: int, end: int) -> Inputs:
    def part(value: Any) -> Any:
        is_named = value is None or named_columns(value)
        return value if is_named else getattr(value, "iloc", value)[first:end]

    return Inputs(*map(part, batch[:3]))._replace(first_row=batch.first_row + first)


def _pieces(batch: Inputs, starts: list[int]) -> Iterator[tuple[int, Inputs]]:
    """The batch cut where folds begin. An empty one is one piece."""
    first, rows = batch.first_row, len(batch.X)
    cuts = [0, *(start - first for start in starts if first < start < first + rows), rows]
    for top, end in itertools.pairwise(cuts):
        yield bisect.bisect_right(starts, first + top) - 1, _rows_of(batch, top, end)


def measure_folds(
    whole: Inputs, count: int, options: Options
) -> tuple[list[_core.Moments], Schema]:
    """The folds are those of rows in memory, so the rows are counted first."""
    whole, options = streams.narrowed(whole, None), options.for_batches_of(whole.X)
    lengths = reduction.count_rows(whole)
    starts = _core.fold_starts(count, sum(lengths))

    def measure(batch: Inputs, known: Schema | None) -> _Folds:
        pieces = _pieces(batch, starts)
        return _Folds(
            {k: NamedModel.measure(piece, options, known) for k, piece in pieces}, len(batch.X)
        )

    folds = reduction.merge_batches(whole, measure, None, lengths)
    if folds.rows != sum(lengths):
        raise ValueError(
            f"The data had {sum(lengths):,} rows, and then {folds.rows:,}. Cross-validation reads "
            "them twice, so they must not change. Collect them first."
        )
    models = [folds.models[k] for k in range(count)]
    total = functools.reduce(NamedModel.merge, models).with_spellings(whole)
    total.check_text()
    return [
        matching.rearranged(model.core.moments, model.schema, total.schema)
        if model.core.moments.rows
        else model.core.moments
        for model in models
    ], total.schema

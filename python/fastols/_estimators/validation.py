"""What the cross-validating estimators share: from `cv` to the folds that the core takes."""

import numbers
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastols import _core
from fastols._data import frames, streams, tables
from fastols._data.formula import columns_of
from fastols._data.inputs import Inputs, named_columns, pick
from fastols._data.labels import read_groups
from fastols._data.schema import Schema
from fastols._model.folds import measure_folds
from fastols._model.options import Options


class Folded(NamedTuple):
    table: _core.Table | None
    folds: Any  # a number or pairs of rows; with no table, the moments of each
    schema: Schema


def folded(inputs: Inputs, cv: Any, options: Options) -> Folded:
    cv = 5 if cv is None else cv
    if not streams.is_batched(inputs.X):
        table, schema = tables.read_to_fit(inputs, options)
        return Folded(table, _splits(cv, inputs, schema), schema)
    if not isinstance(cv, numbers.Integral) or inputs.groups is not None:
        raise TypeError(
            "A splitter or groups need the data in memory. Collect it, or give cv a number of "
            "folds."
        )
    return Folded(None, *measure_folds(inputs, int(cv), options))


def _splits(cv: Any, inputs: Inputs, schema: Schema) -> int | Iterator[tuple[Any, Any]]:
    if isinstance(cv, numbers.Integral):
        if inputs.groups is not None:
            raise ValueError("groups needs a splitter that uses it, such as cv=GroupKFold().")
        return int(cv)
    if isinstance(cv, str) or not (hasattr(cv, "split") or np.iterable(cv)):
        raise ValueError(
            "The 'cv' parameter must be a number of folds, a splitter or a list of (train, "
            f"test) pairs. Got {cv!r} instead."
        )
    splits = cv
    if hasattr(cv, "split"):
        y = columns_of(schema.formula.targets) if schema.formula else inputs.y
        splits = cv.split(inputs.X, _looked_up(y, inputs.X), _labels(inputs))
    return ((_row_numbers(train), _row_numbers(test)) for train, test in splits)


def _looked_up(y: Any, X: Any) -> Any:
    if not (names := named_columns(y)):
        return y
    return np.squeeze(np.column_stack(list(pick(frames.columns_of(X), names).values())))


def _labels(inputs: Inputs) -> Any:
    """The groups as numbers in their sorted order, which is the order that splitters go by."""
    if inputs.groups is None:
        return None
    labels, *others = read_groups(inputs)
    if others:
        raise ValueError("groups must have one label for each row.")
    numbers = labels.recoded(labels._replace(is_ordered=False).category().codes_of)
    if (numbers < 0).any():
        raise ValueError(f"groups has a missing value in row {numbers.argmin()}; fill it in.")
    return numbers


def _row_numbers(rows: Any) -> Any:
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == bool else rows

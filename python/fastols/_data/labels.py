"""What places each row among the others: its groups, or its time and unit."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._data import frames
from fastols._data.categories import Codes, Encoded, encode_array
from fastols._data.inputs import Inputs, check_paired, crossed_in, pick, read_numbers
from fastols._data.levels import Levels, numbered_in_place


class Framed(NamedTuple):
    """A column of a frame."""

    name: str
    values: Any


def _encode(column: Any) -> Encoded:
    if isinstance(column, Encoded):
        return column
    if frames.is_a(column, "polars", "Series") and column.dtype.is_temporal():
        column = column.to_physical()  # Python's own times have no nanoseconds
    if isinstance(column, np.ndarray) and column.dtype.kind in "iu":
        return encode_array(column)
    return frames.encode(column)


def _column_in(inputs: Inputs, value: Any, what: str) -> Any:
    if isinstance(value, Framed):
        return value.values
    check_paired(inputs.labelled, value, what)
    if isinstance(value, str):
        return pick(frames.columns_of(inputs.X), [value])[value]
    column = frames.column_of(value)
    is_plain = type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "iu"
    return column if column is not None else value if is_plain else encode_array(value)


def ways_of(inputs: Inputs) -> list[Any]:
    """Each way of grouping the rows: a name, or its labels."""
    groups = inputs.groups
    if inputs.group_names:
        return inputs.group_names
    if columns := frames.columns_of(groups):
        check_paired(inputs.labelled, groups, "groups")
        return [Framed(*each) for each in columns.items()]
    if isinstance(groups, np.ndarray) and groups.ndim == 2:
        return list(groups.T)
    is_several = isinstance(groups, list | tuple) and any(np.ndim(each) for each in groups[:2])
    return list(groups) if is_several else [groups]


def read_groups(inputs: Inputs) -> list[Encoded]:
    """The labels of each way of grouping the rows."""
    return [_encode(_column_in(inputs, way, "groups")) for way in ways_of(inputs)]


class Numbering:
    """Codes for clusters or units, which are alike in all batches."""

    def __init__(self, is_batched: bool, options: _core.Options) -> None:
        self._is_batched, self._options = is_batched, options
        self._known: defaultdict[int, dict[Any, int]] = defaultdict(dict)

    def of_groups(self, inputs: Inputs) -> list[Codes]:
        return [self._codes(inputs, way, "groups", at) for at, way in enumerate(ways_of(inputs))]

    def of_unit(self, inputs: Inputs) -> Codes:
        return self._codes(inputs, inputs.unit, "unit", 0)

    def _codes(self, inputs: Inputs, way: Any, what: str, at: int) -> Codes:
        name = way if isinstance(way, str) else ""
        absorbed: dict[str, Codes] = inputs.codes or {}
        if name in absorbed:
            return absorbed[name]
        columns = frames.columns_of(inputs.X) or {}
        if len(names := crossed_in(name, columns)) > 1:
            levels, codes = Levels.of([columns[name] for name in names], self._options)
            if not self._is_batched:
                return codes
            # As text, since a column's labels may be whole numbers in some batches only.
            labels = Encoded(codes, [tuple(map(str, level)) for level in levels.values()])
        else:
            column = _column_in(inputs, way, what)
            if not self._is_batched and (in_place := numbered_in_place(column, self._options)):
                return in_place[0].codes
            labels = _encode(column)
        if not self._is_batched and labels.are_all_present:
            return labels.codes
        known = self._known[at]
        return labels.recoded(lambda new: [known.setdefault(label, len(known)) for label in new])


def read_periods(inputs: Inputs) -> NDArray[np.int64]:
    """Whole period numbers."""
    source, _, shape = read_numbers(
        inputs.time, "time", inputs.labelled, frames.columns_of(inputs.X)
    )
    (source,) = source if isinstance(source, list) and not shape else [source]
    if getattr(source, "is_time", False):
        raise ValueError(
            "time holds dates, which do not say how long a period is. Convert them to period "
            "numbers, as with df.date.dt.to_period('M').astype('int64') for months."
        )
    values = None if shape else _core.values_of(source)
    if values is None or ((abs(values) >= 2**53) | (np.floor(values) < values)).any():
        raise ValueError(
            "time must hold one whole period number below 2⁵³ for each row, such as a year."
        )
    return np.where(np.isnan(values), _core.NO_TIME, values).astype(np.int64)

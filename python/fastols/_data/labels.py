"""What places each row among the others: its groups, or its time and unit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._data import frames
from fastols._data.categories import Encoded, are_codes, encode_array
from fastols._data.inputs import Inputs, check_paired, pick, read_numbers


def _encode(column: Any) -> Encoded:
    if frames.is_a(column, "polars", "Series") and column.dtype.is_temporal():
        column = column.to_physical()  # Python's own times have no nanoseconds
    if isinstance(column, np.ndarray) and are_codes(column):
        return encode_array(column)
    return frames.encode(column)


def _read_labels(inputs: Inputs, value: Any, what: str) -> Encoded:
    check_paired(inputs.labelled, value, what)
    if isinstance(value, str):
        column = pick(frames.columns_of(inputs.X), [value])[value]
    else:
        column = frames.column_of(value)
    return encode_array(value) if column is None else _encode(column)


def read_groups(inputs: Inputs) -> list[Encoded]:
    """The labels of each way of grouping the rows."""
    groups = inputs.groups
    if inputs.group_names:
        ways = inputs.group_names
    elif columns := frames.columns_of(groups):
        check_paired(inputs.labelled, groups, "groups")
        return [_encode(column) for column in columns.values()]
    elif isinstance(groups, np.ndarray) and groups.ndim == 2:
        ways = list(groups.T)
    elif isinstance(groups, list | tuple) and any(np.ndim(each) for each in groups[:2]):
        ways = list(groups)
    else:
        ways = [groups]
    return [_read_labels(inputs, way, "groups") for way in ways]


def read_unit(inputs: Inputs) -> Encoded:
    return _read_labels(inputs, inputs.unit, "unit")


def read_time(inputs: Inputs) -> NDArray[np.int64]:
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

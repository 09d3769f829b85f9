"""Arrays, lists and sparse matrices as sources for the core, which reads any layout in place."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core

Floats = NDArray[np.float64]
Source = Any  # what _core.Table takes: see append() in cpp/bindings/table.cpp

READABLE = frozenset("dfe?bhilqBHILQ")  # dtype characters


class Days(np.ndarray[Any, np.dtype[np.float64]]):
    """Numbers that were dates or times."""


def days(times: NDArray[Any]) -> Days:
    """Dates as days since 1970, and durations as days."""
    if times.dtype.kind == "M":
        times = times - np.datetime64("1970-01-01")
    return np.asarray(times / np.timedelta64(1, "D")).view(Days)


def numbers(values: Any, what: str) -> NDArray[Any]:
    """The values as an array that the core can read, copied only if their dtype demands it."""
    array = np.asarray(values)
    if array.dtype.char in READABLE:
        return array
    if array.dtype.kind in "mM":
        return days(array)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, and {what} is complex.")
    if array.dtype.kind in "SUTV":
        raise ValueError(
            f"{what} has the dtype {array.dtype}, which is not numeric. Convert it to numbers, or "
            "pass X as a data frame, whose text columns become categories."
        )
    if pandas := sys.modules.get("pandas"):
        array = np.where(pandas.isna(array), np.nan, array)
    try:
        return array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{what} is not numeric: {error}") from None


def _sparse_source(matrix: Any, what: str) -> Source:
    _core.check_width(matrix.shape[1])
    by_column = matrix.tocsc(copy=True)
    by_column.sum_duplicates()
    values = numbers(by_column.data, what)
    return _core.sparse_columns(values, by_column.indices, by_column.indptr, matrix.shape[0])


def source_of(values: Any, what: str) -> tuple[Source, tuple[int, ...]]:
    """The source for an array of one or two dimensions, masked or not, and its shape."""
    if type(values) is dict:
        raise TypeError(f"{what} is a dict. Make a data frame of it first.")
    if hasattr(values, "tocsc") and values.ndim == 2:
        return _sparse_source(values, what), values.shape
    array = numbers(values, what)
    mask = getattr(values, "_mask", None) if isinstance(values, np.ndarray) else None
    if mask is None or not mask.any() or array.ndim not in (1, 2):
        return array, array.shape
    columns, masks = array.reshape(len(array), -1).T, mask.reshape(len(array), -1).T
    return [(column, hidden, 0) for column, hidden in zip(columns, masks, strict=True)], array.shape

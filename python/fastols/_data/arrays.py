"""Arrays, lists and sparse matrices as sources for the core, which reads any layout in place."""

import contextlib
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core

Floats = NDArray[np.float64]
Source = Any  # what _core.Table takes: see append() in cpp/bindings/table.cpp

READABLE = frozenset("dfe?bhilqBHILQ")  # dtype characters
TICKS_PER_DAY = {"D": 1, "h": 24, "m": 1440} | {
    unit: 86_400 * 1000**power for power, unit in enumerate(("s", "ms", "us", "ns"))
}


def _times(array: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """Dates or durations as whole ticks, with the number of ticks in a day."""
    unit, count = np.datetime_data(array.dtype)
    if unit not in TICKS_PER_DAY or count != 1:
        unit = unit if unit in TICKS_PER_DAY else "ns" if unit in ("ps", "fs", "as") else "s"
        array = array.astype(f"{array.dtype.kind}8[{unit}]")
    return array.view(np.dtype(np.int64).newbyteorder(array.dtype.byteorder)), TICKS_PER_DAY[unit]


def _numbers(array: NDArray[Any], what: str) -> NDArray[Any]:
    """The values in a dtype that the core reads, copied only if theirs is none."""
    if array.dtype.char in READABLE:
        return array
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


def _may_be_rounded(values: NDArray[Any]) -> bool:
    """Whether any is so large that a double does not hold every integer near it."""
    return bool(np.fmax.reduce(abs(values), axis=None, initial=0) >= 2.0**53)


def column_source(values: NDArray[Any], what: str, mask: NDArray[Any] | None = None) -> Source:
    """The source for an array of one dimension. Integers and times are not rounded on the way."""
    if values.dtype.kind in "mM":
        ticks, per_day = _times(values)
        return _core.Column(ticks, mask=mask, ticks_per_day=per_day)
    numbers = _numbers(values, what)
    if values.dtype == object and _may_be_rounded(numbers):
        present = ~np.isnan(numbers) if mask is None else ~np.isnan(numbers) & ~mask
        exact = np.where(present, values, 0)
        with contextlib.suppress(OverflowError, ValueError):  # more than 64 bits, or text
            whole = exact.astype(np.int64 if (numbers < 0).any() else np.uint64)
            if (whole.astype(object) == exact).all():
                numbers, mask = whole, ~present
    return numbers if mask is None else _core.Column(numbers, mask=mask)


def _as_array(values: Any) -> Any:
    """As `np.asarray`, but it keeps masks, and the digits of integers that stand among floats."""
    masked_type = getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())
    if isinstance(values, masked_type):
        return values
    if not isinstance(values, list | tuple):
        return np.asarray(values)
    if masked_type and any(issubclass(kind, masked_type) for kind in set(map(type, values))):
        return np.ma.stack(values)
    array = np.asarray(values)
    if array.dtype == np.float64 and _may_be_rounded(array):
        return np.array(values, dtype=object)
    return array


def is_sparse(values: Any) -> bool:
    """Whether it is one of SciPy's sparse matrices."""
    return hasattr(values, "tocsc") and values.ndim == 2


def _compressed(values: Any, indices: Any, starts: Any, shape: Any, by_rows: bool) -> Source:
    kind = np.int32 if indices.dtype == starts.dtype == np.int32 else np.int64
    values = np.require(values, values.dtype.newbyteorder("="), ["C", "A"])
    indices, starts = np.require(indices, kind, ["C", "A"]), np.require(starts, kind, ["C", "A"])
    return _core.sparse_matrix(values, indices, starts, shape, by_rows)


def _has_long_integers(values: NDArray[Any]) -> bool:
    """The core reads sparse values as doubles, so a column that has these must be dense."""
    is_wide = values.dtype.kind in "iu" and values.itemsize == 8 and values.size > 0
    return bool(is_wide and max(int(values.max()), -int(values.min())) >= 2**53)


def sparse_column(values: NDArray[Any], rows: NDArray[Any], length: int) -> Source | None:
    """The source for a column that is 0 outside these rows, if it can stay sparse."""
    if values.dtype.char not in READABLE - {"e"} or _has_long_integers(values):
        return None
    return _compressed(values, rows, np.array([0, len(rows)], rows.dtype), (length, 1), False)


def sparse_source(matrix: Any) -> Source:
    """The source for a sparse X. CSR and CSC are read in place."""
    if matrix.shape[1] == 0:
        return []
    _core.check_width(matrix.shape[1])
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    values = _numbers(matrix.data, "X")
    if not _has_long_integers(values):
        return _compressed(
            values, matrix.indices, matrix.indptr, matrix.shape, matrix.format == "csr"
        )
    matrix, sources, first = matrix.tocsc(), [], 0
    long = np.flatnonzero(abs(matrix.data.astype(float)) >= 2**53)
    for j in np.unique(np.searchsorted(matrix.indptr, long, "right") - 1).tolist():
        sources += [sparse_source(matrix[:, first:j]), matrix[:, [j]].toarray().ravel()]
        first = j + 1
    return [*sources, sparse_source(matrix[:, first:])]


def source_of(values: Any, what: str) -> tuple[Source, tuple[int, ...]]:
    """The source for an array of one or two dimensions, masked or not, and its shape."""
    if type(values) is dict:
        raise TypeError(f"{what} is a dict. Pass its values as a list, in the order of the rows.")
    array = _as_array(values.toarray() if hasattr(values, "tocoo") else values)
    data, mask = np.asarray(array), getattr(array, "mask", None)
    mask = mask if mask is not None and mask.any() else None
    if data.ndim == 1:
        return column_source(data, what, mask), data.shape
    if data.ndim != 2 or (mask is None and data.dtype.kind not in "mMO"):
        return data if data.dtype.kind in "mM" else _numbers(data, what), data.shape
    _core.check_width(data.shape[1])
    masks = [None] * data.shape[1] if mask is None else mask.T
    return [column_source(c, what, m) for c, m in zip(data.T, masks, strict=True)], data.shape

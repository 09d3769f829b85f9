"""Results as a frame of the library that the data came from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Typed(NamedTuple):
    """Values that go back to the dtype that they had, if that is one of the frame's library."""

    values: NDArray[Any]
    dtype: Any


class Coded(NamedTuple):
    codes: NDArray[Any]
    labels: Sequence[str]


def library_of(X: Any) -> str:
    """pandas, unless X is from Polars or PyArrow. Files are read by Polars."""
    X = X.to_native() if hasattr(type(X), "to_native") else X
    package = type(X).__module__.partition(".")[0]
    return {"polars": "polars", "pyarrow": "pyarrow", "fastols": "polars"}.get(package, "pandas")


def _pandas(columns: dict[str, Any], index: Any) -> Any:
    import pandas as pd

    def converted(column: Any) -> Any:
        if isinstance(column, Coded):
            return pd.Categorical.from_codes(column.codes, column.labels)
        if isinstance(column, Typed):
            is_ours = isinstance(column.dtype, np.dtype | pd.api.extensions.ExtensionDtype)
            return pd.Series(column.values, dtype=column.dtype if is_ours else None).array
        return column

    return pd.DataFrame({name: converted(column) for name, column in columns.items()}, index)


def _polars(columns: dict[str, Any]) -> Any:
    import polars as pl

    def converted(column: Any) -> Any:
        if isinstance(column, Coded):
            return pl.Series(column.labels, dtype=pl.Enum(column.labels)).gather(column.codes)
        if isinstance(column, Typed):
            values = column.values
            series = pl.Series(values.tolist() if values.dtype == object else values, strict=False)
            return series.cast(column.dtype) if isinstance(column.dtype, pl.DataType) else series
        return pl.Series(column, nan_to_null=True) if isinstance(column, np.ndarray) else column

    return pl.DataFrame({name: converted(column) for name, column in columns.items()})


def _pyarrow(columns: dict[str, Any]) -> Any:
    import pyarrow as pa

    def converted(column: Any) -> Any:
        if isinstance(column, Coded):
            return pa.DictionaryArray.from_arrays(column.codes.astype(np.int8), list(column.labels))
        if isinstance(column, Typed):
            array, dtype = (
                pa.array(column.values),
                getattr(column.dtype, "value_type", column.dtype),
            )
            return array.cast(dtype) if isinstance(dtype, pa.DataType) else array
        return pa.array(column, from_pandas=True) if isinstance(column, np.ndarray) else column

    return pa.table({name: converted(column) for name, column in columns.items()})


def frame_of(library: str, columns: dict[str, Any], index: Any = None) -> Any:
    """Columns are arrays, Typed, Coded, or the library's own. NaN becomes its missing value, which
    its means pass over."""
    if library == "pandas":
        return _pandas(columns, index)
    return _polars(columns) if library == "polars" else _pyarrow(columns)

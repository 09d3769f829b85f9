"""pandas, Polars and PyArrow columns as sources for the core. None of the three is imported here
unless the caller's data comes from it."""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastols import _core
from fastols._common.errors import listing
from fastols._data import arrays
from fastols._data.arrays import Source
from fastols._data.categories import Encoded


def is_a(value: object, module: str, kind: str, other_kind: str = "") -> bool:
    """isinstance, for a module that may not have been imported."""
    known = getattr(sys.modules.get(module), "__dict__", {})
    return isinstance(value, (known.get(kind, ()), known.get(other_kind, ())))


def dask_shuffles(value: Any) -> set[str]:
    """The steps behind a Dask collection that leave its rows in the order in which they arrived."""
    graph = value.__dask_graph__() if hasattr(type(value), "__dask_graph__") else ()
    names = {key[0] for key in graph if isinstance(key, tuple)}
    return {name for name in names if name.startswith(("diskshuffle", "p2pshuffle", "hashjoinp2p"))}


def is_frame(value: object) -> bool:
    """Whether it is a frame in memory."""
    eager = any(is_a(value, module, "DataFrame") for module in ("pandas", "polars", "narwhals"))
    return eager or is_a(value, "pyarrow", "Table", "RecordBatch")


def columns_of(frame: Any) -> dict[str, Any] | None:
    """The columns of an eager frame by name, or None if it is something else."""
    if type(frame) is np.ndarray:
        return None
    if is_a(frame, "pandas", "DataFrame"):
        # items() is public, but makes a Series of each column, which takes longer than a small fit.
        quick = getattr(frame, "_iter_column_arrays", None)
        names = frame.columns.tolist()
        columns = quick() if quick else (series.array for _, series in frame.items())
    elif is_a(frame, "polars", "DataFrame"):
        names, columns = frame.columns, frame.get_columns()
    elif is_a(frame, "pyarrow", "Table", "RecordBatch"):
        names, columns = frame.schema.names, frame.columns
    elif is_a(frame, "narwhals", "DataFrame"):
        return columns_of(frame.to_native())
    else:
        return None
    by_name = dict(zip(map(str, names), columns, strict=True))
    if len(by_name) < len(names):
        repeated = [name for name, count in Counter(map(str, names)).items() if count > 1]
        raise ValueError(f"Duplicate column names: {listing(repeated)}. Rename or drop them.")
    return by_name


def stored_index(names: Iterable[str], arrow_schema: Any = None) -> list[str]:
    """Those of the columns in which pandas or Dask has stored a frame's index."""
    metadata = getattr(arrow_schema, "pandas_metadata", None) or {}
    listed = metadata.get("index_columns", ())
    # Polars drops the metadata, which leaves only the names given to an index that had none.
    unnamed = ("__index_level_", "__null_dask_index__")
    return [name for name in names if name in listed or name.startswith(unnamed)]


def name_of(series: Any) -> str:
    """The name of a series, or of a PyArrow table's column; empty if it has none."""
    name = getattr(series, "_name" if is_a(series, "pyarrow", "ChunkedArray") else "name", None)
    return "" if name is None else str(name)


def column_of(series: Any) -> Any:
    """A series in the form in which columns_of gives columns, or None if it is something else."""
    if is_a(series, "pandas", "Series", "Index"):
        return series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array
    if is_a(series, "narwhals", "Series"):
        return column_of(series.to_native())
    return series if _is_arrow(series) or _is_pandas_array(series) else None


def dtype_of(column: Any) -> Any:
    return column.dtype if hasattr(column, "dtype") else column.type


def values_at(column: Any, rows: Any) -> Any:
    """A few of a column's values, as a NumPy array."""
    if is_a(column, "polars", "Series"):
        return column.gather(rows).to_numpy()
    if not _is_arrow(column):
        return np.asarray(column.take(rows))
    column, pa = _streamable(column), sys.modules["pyarrow"]
    if pa.types.is_dictionary(column.type) and column.num_chunks > 1:  # they may not be unified
        column = column.cast(column.type.value_type)
    if column.type == pa.string_view():  # which PyArrow cannot take from
        column = column.cast(pa.large_string())
    return column.take(rows).to_numpy(zero_copy_only=False)


def _is_arrow(column: Any) -> bool:
    return is_a(column, "polars", "Series") or is_a(column, "pyarrow", "Array", "ChunkedArray")


def _is_pandas_array(column: Any) -> bool:
    return is_a(column, "pandas.api.extensions", "ExtensionArray")


def _streamable(column: Any) -> Any:
    """The column as a Polars Series or a PyArrow ChunkedArray, or None if NumPy holds it."""
    if is_a(getattr(column, "dtype", None), "pandas", "ArrowDtype"):
        column = column.__arrow_array__()
    if is_a(column, "pyarrow", "Array"):
        column = sys.modules["pyarrow"].chunked_array([column])
    if is_a(getattr(column, "type", None), "pyarrow", "RunEndEncodedType"):
        import pyarrow.compute

        return pyarrow.compute.run_end_decode(column)
    return column if _is_arrow(column) else None


def numbers_of(column: Any, name: str) -> Source | None:
    """The source for a column of numbers, dates or times; None for text and categories."""
    if type(column) is np.ndarray and column.dtype.char in arrays.READABLE:
        return column
    if type(column) is np.ndarray and column.dtype.kind in "mM":
        return arrays.column_source(column, name)
    if (arrow := _streamable(column)) is None:
        return _pandas_numbers(column, name)
    convert = _polars_numbers if is_a(arrow, "polars", "Series") else _arrow_numbers
    return _core.arrow_column(arrow) or convert(arrow, name)


def plain_numbers_of(column: Any) -> Source | None:
    """numbers_of, unless that would take a look at each value."""
    is_array = isinstance(column, np.ndarray) or _is_pandas_array(column)
    if (arrow := _streamable(column)) is not None:
        return _core.arrow_column(arrow)
    return numbers_of(column, "") if is_array and column.dtype.kind in "biufM" else None


def text_of(column: Any) -> _core.Text | None:
    """The column in place, if it is text in Arrow's form."""
    if is_a(column, "pandas.arrays", "ArrowStringArray"):
        column = column.__arrow_array__()
    elif is_a(column, "polars", "Series") and not column.dtype.is_numeric():
        pl = sys.modules["polars"]
        column = column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
    return None if (arrow := _streamable(column)) is None else _core.arrow_text(arrow)


def feature_of(column: Any, name: str) -> Source | None:
    """numbers_of, for a column of X, where one of pandas' sparse columns can stay sparse."""
    if type(column) is not np.ndarray and is_a(column, "pandas.arrays", "SparseArray"):
        rows = column.sp_index.to_int_index().indices
        is_of_zeros = not sys.modules["pandas"].isna(column.fill_value) and column.fill_value == 0
        if is_of_zeros and (source := arrays.sparse_column(column.sp_values, rows, len(column))):
            return source
    return numbers_of(column, name)


def _pandas_numbers(column: Any, name: str) -> Source | None:
    import pandas as pd

    if isinstance(
        column, pd.arrays.IntegerArray | pd.arrays.FloatingArray | pd.arrays.BooleanArray
    ):
        return _core.Column(column._data, mask=column._mask) if column._mask.any() else column._data
    kind = pd.api.types.infer_dtype(column)
    if kind.startswith("mixed"):  # perhaps only with NaT or NA
        present = column[~pd.isna(column)]
        kind = pd.api.types.infer_dtype(present)
        if not all(map(pd.api.types.is_hashable, present)):
            raise TypeError(f"Column {name!r} holds lists or the like. Leave it out.")
    if kind in ("string", "bytes", "categorical", "mixed", "mixed-integer", "interval"):
        return None
    if kind == "period":
        column, kind = pd.PeriodIndex(column).to_timestamp(), "datetime"
    if kind.startswith("date"):
        column = pd.to_datetime(column, utc=True).tz_localize(None)
    elif kind.startswith("time"):
        column = pd.to_timedelta(
            pd.Series(column).map(str, na_action="ignore") if kind == "time" else column
        )
    return arrays.column_source(np.asarray(column), f"Column {name!r}")


def _polars_numbers(column: Any, name: str) -> Source | None:
    """numbers_of, for a Polars type that the core does not read in place."""
    import polars as pl

    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return None
    if column.null_count() == len(column):
        return np.full(len(column), np.nan)
    if not column.dtype.is_numeric():
        raise _unreadable(name, column.dtype)
    if not getattr(column.dtype, "scale", 0):
        with contextlib.suppress(pl.exceptions.InvalidOperationError):  # more than 64 bits
            return _core.arrow_column(column.cast(pl.Int64))
    return _core.arrow_column(column.cast(pl.Float64))


def _arrow_numbers(column: Any, name: str) -> Source | None:
    """numbers_of, for a PyArrow type that the core does not read in place."""
    import pyarrow as pa

    kind = column.type
    if kind in (pa.string(), pa.large_string(), pa.string_view()) or pa.types.is_dictionary(kind):
        return None
    if column.null_count == len(column):
        return np.full(len(column), np.nan)
    if kind == pa.month_day_nano_interval():
        return _interval_days(column.combine_chunks(), name)
    if not pa.types.is_decimal(kind):
        raise _unreadable(name, kind)
    if kind.scale == 0:
        with contextlib.suppress(pa.ArrowInvalid):  # more than 64 bits
            return _core.arrow_column(column.cast(pa.int64()))
    return _core.arrow_column(column.cast(pa.float64()))


def _interval_days(array: Any, name: str) -> Source:
    """Arrow's months, days and nanoseconds, as DuckDB gives for a difference of time stamps."""
    layout = np.dtype([("months", "i4"), ("days", "i4"), ("nanoseconds", "i8")])
    parts = np.frombuffer(array.buffers()[1], layout, len(array), array.offset * layout.itemsize)
    missing = array.is_null().to_numpy(zero_copy_only=False)
    if parts["months"][~missing].any():
        raise ValueError(
            f"Column {name!r} counts months or years, which have no fixed length in days. Convert "
            "it to a number in a unit of your choice."
        )
    # Microseconds, DuckDB's own unit, reach far beyond the 292 years that nanoseconds do.
    unit = "ns" if (parts["nanoseconds"][~missing] % 1000).any() else "us"
    ticks = parts["days"].astype("m8[D]") + parts["nanoseconds"].astype("m8[ns]").astype(
        f"m8[{unit}]"
    )
    return arrays.column_source(ticks, name, missing)


def _unreadable(name: str, kind: object) -> TypeError:
    return TypeError(
        f"Column {name!r} has the type {kind}, which cannot be fitted. Convert it to numbers, "
        "dates or text, or leave it out."
    )


def encode(column: Any) -> Encoded:
    """Any column as codes."""
    if (arrow := _streamable(column)) is None:
        import pandas as pd

        if isinstance(column, pd.Categorical):
            return Encoded(column.codes, column.categories.tolist(), is_text=False, is_ordered=True)
        codes, values = pd.factorize(column)
        return Encoded(codes, values.tolist())
    return _encode_polars(arrow) if is_a(arrow, "polars", "Series") else _encode_arrow(arrow)


def _encode_polars(column: Any) -> Encoded:
    import polars as pl

    if isinstance(column.dtype, pl.Enum):
        codes = column.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return Encoded(codes, column.dtype.categories.to_list(), is_text=False, is_ordered=True)
    values = column.drop_nulls().unique()
    positions = pl.int_range(len(values), dtype=pl.Int32, eager=True)
    codes = column.replace_strict(values, positions, default=-1).to_numpy()
    return Encoded(codes, values.to_list(), is_text=column.dtype != pl.Categorical)


def _encode_arrow(column: Any) -> Encoded:
    import pyarrow as pa

    declared = pa.types.is_dictionary(column.type)
    chunks = (column if declared else column.dictionary_encode()).chunks
    # Each chunk may have its own dictionary. The longest declares the order, if it has all levels.
    previous = max((chunk.dictionary for chunk in chunks), key=len, default=pa.array([]))
    places: dict[Any, int] = {}

    def places_in(dictionary: Any) -> Any:
        found = [places.setdefault(value, len(places)) for value in dictionary.to_pylist()]
        return np.array([*found, -1], dtype=np.int32)

    table, count, codes = places_in(previous), len(places), [np.empty(0, np.int32)]
    for chunk in chunks:
        if not chunk.dictionary.equals(previous):
            previous, table = chunk.dictionary, places_in(chunk.dictionary)
        codes.append(table[chunk.indices.cast(pa.int32()).fill_null(-1).to_numpy()])
    is_ordered = declared and len(places) == count
    return Encoded(np.concatenate(codes), list(places), not declared, is_ordered)

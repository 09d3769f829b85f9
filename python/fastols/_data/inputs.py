"""X, y and weights, as users pass them, turned into the core's table."""

import difflib
from typing import Any, NamedTuple

import numpy as np

from fastols import _core
from fastols._common.errors import listing
from fastols._data import arrays, frames
from fastols._data.arrays import READABLE, Source
from fastols._data.categories import Encoded, encode_array
from fastols._data.schema import Schema
from fastols._data.text import check_is_category

Columns = dict[str, Any]


class Batch(NamedTuple):
    """Rows in memory. With a frame, all but X may be names of its columns."""

    X: Any
    y: Any = None
    sample_weight: Any = None
    groups: Any = None
    first_row: int = 0

    @property
    def labelled(self) -> Any:
        """The input whose pandas index, if any, the others must share."""
        return self.X if frames.is_a(self.X, "pandas", "DataFrame", "Series") else self.y

    @property
    def group_names(self) -> list[str]:
        """The column that `groups` names. A longer list of strings is the labels themselves."""
        names = named_columns(self.groups)
        return names if len(names) == 1 and frames.is_frame(self.X) else []


class Features(NamedTuple):
    sources: Source  # for a frame a list, in which categories are still Encoded
    width: int
    names: tuple[str, ...] | None = None
    dates: tuple[int, ...] = ()


def named_columns(value: Any) -> list[str]:
    """The column names that an argument consists of; none if it is data."""
    if isinstance(value, str):
        return [value]
    is_names = isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    return list(value) if is_names else []


def pick(columns: Columns | None, names: list[str] | tuple[str, ...]) -> Columns:
    if columns is None:
        raise TypeError(f"X is not a data frame, so it has no column {listing(names)}.")
    if absent := [name for name in names if name not in columns]:
        close = difflib.get_close_matches(absent[0], columns.keys() - set(names), n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has {listing(columns)}."
        raise ValueError(f"X has no column {listing(absent)}. {hint}")
    return {name: columns[name] for name in names}


def check_paired(X: Any, other: Any, what: str) -> None:
    """pandas users expect rows to be paired by label, and everyone else by position."""
    both = (frames.is_a(side, "pandas", "DataFrame", "Series") for side in (X, other))
    if all(both) and len(X) == len(other) and not X.index.equals(other.index):
        raise ValueError(
            f"The index of {what} differs from that of the other data, so rows may be mispaired. "
            f"Pair them by label with {what}.reindex(...), or by position with {what}.to_numpy()."
        )


def read_numbers(
    value: Any,
    what: str,
    X: Any = None,
    columns: Columns | None = None,
    order: tuple[str, ...] | None = None,
) -> tuple[Source, tuple[str, ...] | None, tuple[int, ...]]:
    """The source, names and shape beyond the rows of a numeric argument such as y.

    Columns that have the names in `order` are put in that order.
    """
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype.char in READABLE:
        return value, None, ()
    check_paired(X, value, what)
    names, flat = named_columns(value), isinstance(value, str)
    chosen = pick(columns, names) if names else frames.columns_of(value)
    if chosen is None and (column := frames.column_of(value)) is not None:
        chosen, flat = {frames.name_of(value): column}, True
    if chosen is None:
        source, shape = arrays.source_of(value, what)
        if len(shape) not in (1, 2):
            raise ValueError(
                f"{what} should be a 1d array with an entry for each row, or the name of a column "
                f"as a string. Got the shape {shape}."
            )
        return source, None, shape[1:]
    if order and set(order) == chosen.keys():
        chosen = pick(chosen, order)
    sources = [frames.numbers_of(column, name or what) for name, column in chosen.items()]
    if text := [
        name or what for name, source in zip(chosen, sources, strict=True) if source is None
    ]:
        raise ValueError(f"{what} must be numeric, but {listing(text)} holds text or categories.")
    return sources, tuple(chosen) if any(chosen) else None, () if flat else (len(chosen),)


def read_targets(
    batch: Batch, columns: Columns | None, known: Schema | None
) -> tuple[Source, tuple[str, ...] | None, tuple[int, ...]]:
    """read_numbers for y, whose columns are put in the order of `known` if they are the same."""
    if batch.y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    return read_numbers(batch.y, "y", batch.X, columns, known.target_names if known else None)


def read_weights(batch: Batch, columns: Columns | None = None) -> Source:
    if batch.sample_weight is None:
        return None
    source, _, shape = read_numbers(batch.sample_weight, "sample_weight", batch.labelled, columns)
    if shape:
        raise ValueError("sample_weight must be a 1d array, with one weight for each row.")
    return source


def read_groups(batch: Batch) -> Encoded:
    check_paired(batch.labelled, batch.groups, "groups")
    if isinstance(batch.groups, str) or batch.group_names:
        (column,) = pick(frames.columns_of(batch.X), named_columns(batch.groups)).values()
    else:
        column = frames.column_of(batch.groups)
    return encode_array(batch.groups) if column is None else frames.encode(column)


def _check_target_is_no_feature(y: Any, features: Columns) -> None:
    targets = frames.columns_of(y) or {frames.name_of(y): frames.column_of(y)}
    for name in targets.keys() & features.keys():
        pair = [frames.numbers_of(side, name) for side in (targets[name], features[name])]
        if pair[1] is not None and _core.same_values(*pair):
            raise ValueError(
                f"X still holds the target {name!r}, which would predict itself. Pass its name as "
                f"y, as in fit(X, {name!r}), or drop it from X."
            )


def _read_matrix(X: Any) -> Features:
    if type(X) is np.ndarray and X.dtype.char in READABLE:
        source, shape = X, X.shape
    else:
        source, shape = arrays.source_of(X, "X")
    if len(shape) != 2:
        raise ValueError(
            f"Expected 2D array, got {len(shape)}D array instead. Reshape your data with "
            "np.reshape(X, (-1, 1)) if it has one feature, or np.reshape(X, (1, -1)) if it is one "
            "sample; from a frame, select with a list, as in df[['a']] or df.iloc[[0]]."
        )
    return Features(source, shape[1])


def _feature_columns(batch: Batch, columns: Columns, known: Schema | None) -> Columns:
    if known and known.names:
        return pick(columns, known.names)
    taken = {*named_columns(batch.y), *named_columns(batch.sample_weight), *batch.group_names}
    is_arrow = frames.is_a(batch.X, "pyarrow", "Table", "RecordBatch")
    taken.update(frames.stored_index(columns, batch.X.schema if is_arrow else None))
    return {name: column for name, column in columns.items() if name not in taken}


def _read_columns(columns: Columns, known: Schema | None) -> Features:
    sources, dates = [], []
    for position, (name, column) in enumerate(columns.items()):
        is_category = known is not None and position in known.categories
        source = None if is_category else frames.numbers_of(column, name)
        if type(source) is _core.Column and source.is_time:
            dates.append(position)
        sources.append(frames.encode(column) if source is None else source)
    return Features(sources, len(sources), tuple(columns), tuple(dates))


def read_features(batch: Batch, columns: Columns | None, known: Schema | None) -> Features:
    """The columns of X that are features: those of `known`, or else all that have no other role."""
    if columns is None:
        if known and known.categories:
            raise TypeError("This model has categorical columns, so X must be a data frame.")
        features = _read_matrix(batch.X)
    else:
        features = _read_columns(_feature_columns(batch, columns, known), known)
    if known and features.width != known.n_features:
        raise ValueError(
            f"X has {features.width} features, but fastols is expecting "
            f"{known.n_features} features as input."
        )
    return features


def read_to_fit(
    batch: Batch, known: Schema | None = None, check_text_from: int = 0
) -> tuple[_core.Table, Schema]:
    """The table of a batch, with the levels that the batch itself has.

    A text column must look like a category if it has `check_text_from` levels or more.
    """
    X = batch.X
    columns = None if type(X) is np.ndarray else frames.columns_of(X)
    sources, width, names, dates = read_features(batch, columns, known)
    if width == 0:
        raise ValueError(
            f"Found array with 0 feature(s) (shape={np.shape(X)}) while a minimum of 1 is required."
        )
    targets, target_names, shape = read_targets(batch, columns, known)
    if columns and names and target_names and not known and set(names) & set(target_names):
        _check_target_is_no_feature(batch.y, pick(columns, names))
    categories = {}
    for position, source in enumerate(sources if names else ()):
        if names and isinstance(source, Encoded):
            category = source.category()
            codes = source.recoded(category.code_of)
            if not category.levels:  # wholly missing, so of no particular kind
                sources[position] = np.full(len(codes), np.nan)
                continue
            if category.is_text and len(category.levels) >= check_text_from:
                counts = np.bincount(codes + 1, minlength=len(category.levels) + 1)[1:]
                check_is_category(names[position], category.labels, counts, len(codes))
            sources[position] = _core.Column(codes, levels=len(category.levels))
            categories[position] = category
    weights = read_weights(batch, columns)
    table = _core.Table(sources, targets, weights, names, target_names, batch.first_row)
    return table, Schema(width, names, categories, target_names, not shape, dates)

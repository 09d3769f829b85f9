"""The arguments of a call, and how y, the weights and the groups are read and paired with X."""

import difflib
from typing import Any, NamedTuple

import numpy as np

from fastols._common.errors import listing
from fastols._data import arrays, frames
from fastols._data.arrays import READABLE, Source
from fastols._data.categories import Encoded, encode_array
from fastols._data.schema import Schema

Columns = dict[str, Any]


class Inputs(NamedTuple):
    """The arguments as the user gave them, or one batch of them. If X has named columns, the others
    may be names."""

    X: Any
    y: Any = None
    sample_weight: Any = None
    groups: Any = None
    first_row: int = 0  # of a batch, for messages

    @property
    def labelled(self) -> Any:
        """The input whose pandas index, if any, the others must share."""
        return self.X if frames.is_a(self.X, "pandas", "DataFrame", "Series") else self.y

    @property
    def group_names(self) -> list[str]:
        """The column that `groups` names. A longer list of strings is the labels themselves."""
        names = named_columns(self.groups)
        return names if len(names) == 1 and frames.is_frame(self.X) else []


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
    if frames.dask_shuffles(other):
        raise ValueError(
            f"{what} is a Dask collection behind a join or shuffle, whose rows come in another "
            "order each time it is computed. Put all columns in one Dask frame, and compute that."
        )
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
    inputs: Inputs, columns: Columns | None, known: Schema | None
) -> tuple[Source, tuple[str, ...] | None, tuple[int, ...]]:
    """read_numbers for y, whose columns are put in the order of `known` if they are the same."""
    if inputs.y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    return read_numbers(inputs.y, "y", inputs.X, columns, known.target_names if known else None)


def read_weights(inputs: Inputs, columns: Columns | None = None) -> Source:
    if inputs.sample_weight is None:
        return None
    source, _, shape = read_numbers(inputs.sample_weight, "sample_weight", inputs.labelled, columns)
    if shape:
        raise ValueError("sample_weight must be a 1d array, with one weight for each row.")
    return source


def read_groups(inputs: Inputs) -> Encoded:
    check_paired(inputs.labelled, inputs.groups, "groups")
    if isinstance(inputs.groups, str) or inputs.group_names:
        (column,) = pick(frames.columns_of(inputs.X), named_columns(inputs.groups)).values()
    else:
        column = frames.column_of(inputs.groups)
    if frames.is_a(column, "polars", "Series") and column.dtype.is_temporal():
        column = column.to_physical()  # Python's own times have no nanoseconds
    return encode_array(inputs.groups) if column is None else frames.encode(column)

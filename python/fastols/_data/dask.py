"""Dask arrays and frames: sums per partition and a tree of merges. No row reaches the client."""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import dask
import numpy as np

from fastols._data import streams
from fastols._data.arrays import Floats
from fastols._data.frames import dask_shuffles
from fastols._data.inputs import Inputs, named_columns
from fastols._data.schema import Schema
from fastols._data.streams import Mergeable

_FAN_IN = 8


def _is_array(collection: Any) -> bool:
    return hasattr(type(collection), "numblocks")


def _whole_rows(array: Any) -> Any:
    return array.rechunk({1: -1}) if array.ndim == 2 and array.numblocks[1] > 1 else array


def _count_partitions(collection: Any) -> int:
    return int(collection.numblocks[0] if _is_array(collection) else collection.npartitions)


def _partitions(collection: Any) -> list[Any]:
    # Optimising each collection by itself would run the tasks that X and y share twice, perhaps
    # with their rows in another order.
    if _is_array(collection):
        return list(_whole_rows(collection).to_delayed(optimize_graph=False).ravel())
    return list(collection.to_delayed(optimize_graph=False))


def _partitioned_like(X: Any, value: Any, what: str) -> Any:
    if _is_array(X) and not np.isnan(X.shape[0]):
        import dask.array

        value = dask.array.asarray(value)
        if len(value) != len(X):
            raise ValueError(f"X has {len(X)} rows, but {what} has {len(value)}.")
        value = value.rechunk({0: X.chunks[0]})
    if not streams.is_dask(value) or _count_partitions(value) != _count_partitions(X):
        raise ValueError(f"{what} must name a column of X, or be partitioned as X is.")
    if dask_shuffles(value) != dask_shuffles(X):
        raise ValueError(
            f"X and {what} come from separate joins or shuffles, so their rows may be in different "
            f"orders. Keep {what} as a column of one Dask frame, and pass that frame and the name."
        )
    return value


def _batches(whole: Inputs) -> list[Any]:
    """For each partition a delayed list that holds its Inputs: X, with its own y and the rest."""
    roles = {"y": whole.y, "sample_weight": whole.sample_weight, "groups": whole.groups}
    lazy = {"X": whole.X} | {
        what: _partitioned_like(whole.X, value, what)
        for what, value in roles.items()
        if value is not None and not named_columns(value)
    }
    fixed, order = {what: roles[what] for what in roles.keys() - lazy.keys()}, list(lazy)

    def joined(*parts: Any) -> list[Inputs]:
        return [Inputs(**fixed, **dict(zip(order, parts, strict=True)))]

    if any(map(_is_array, lazy.values())):
        parts = zip(*map(_partitions, lazy.values()), strict=True)
        return [dask.delayed(joined)(*each) for each in parts]
    import dask.dataframe as dd

    # Frames are joined before Dask optimises them, once, so that they are read and fused together.
    options = dict.fromkeys(("align_dataframes", "enforce_metadata", "transform_divisions"), False)
    return list(
        dd.map_partitions(joined, *lazy.values(), meta=(None, object), **options).to_delayed()
    )


def _merge[Measured: Mergeable](*parts: Measured) -> Measured:
    return functools.reduce(lambda total, more: total.merge(more), parts)


def count_rows(whole: Inputs) -> list[int]:
    if _is_array(whole.X) and not np.isnan(whole.X.shape[0]):
        return list(whole.X.chunks[0])
    task = dask.delayed(lambda held: len(held[0].X), name="rows")
    return list(dask.delayed([task(batch) for batch in _batches(whole)]).compute())


def merge_partitions[Measured: Mergeable](
    whole: Inputs, measure: Callable[[Inputs], Measured], lengths: Sequence[int]
) -> Measured:
    task = dask.delayed(
        lambda held, first: measure(held[0]._replace(first_row=first)), name="moments"
    )
    firsts = itertools.accumulate(lengths, initial=0) if lengths else itertools.repeat(0)
    parts = [task(batch, first) for batch, first in zip(_batches(whole), firsts, strict=False)]
    merge = dask.delayed(_merge)
    while len(parts) > 1:
        parts = [merge(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    total: Measured = parts[0].compute()
    return total


def predict(X: Any, values: Callable[[Any], Floats], schema: Schema, targets: int) -> Any:
    """values(partition) for each: a lazy array for an array, a lazy series or frame for a frame."""
    if _is_array(X):
        X = _whole_rows(X)
        if schema.flat:
            return X.map_blocks(values, drop_axis=1, meta=np.empty(0))
        return X.map_blocks(values, chunks=(X.chunks[0], (targets,)), meta=np.empty((0, 0)))

    def labelled(partition: Any) -> Any:
        import pandas as pd

        frame = pd.DataFrame(values(partition), partition.index, schema.target_names)
        return frame.iloc[:, 0] if schema.flat else frame

    return X.map_partitions(labelled, meta=labelled(X._meta))

"""Dask arrays and frames: sums per partition and a tree of merges. No row reaches the client."""

import functools
from collections.abc import Callable
from typing import Any

import dask
import numpy as np

from fastols import _inputs, _streams
from fastols._arrays import Floats
from fastols._fit import Fit
from fastols._inputs import Batch
from fastols._schema import Schema
from fastols._settings import Plan
from fastols._sums import Sums

_FAN_IN = 8


def _is_array(collection: Any) -> bool:
    return hasattr(type(collection), "numblocks")


def _whole_rows(array: Any) -> Any:
    return array.rechunk({1: -1}) if array.ndim == 2 and array.numblocks[1] > 1 else array


def _partitions(collection: Any) -> list[Any]:
    # Optimising each array by itself would fuse the tasks that X and y share, and run them twice.
    if _is_array(collection):
        return list(_whole_rows(collection).to_delayed(optimize_graph=False).ravel())
    return list(collection.to_delayed())


def _partitions_like(X: Any, value: Any, what: str) -> list[Any]:
    if value is None or _inputs.named_columns(value):
        return [value] * (X.numblocks[0] if _is_array(X) else X.npartitions)
    if _is_array(X) and not np.isnan(X.shape[0]):
        import dask.array

        value = dask.array.asarray(value)
        if len(value) != len(X):
            raise ValueError(f"X has {len(X)} rows, but {what} has {len(value)}.")
        value = value.rechunk({0: X.chunks[0]})
    parts = _partitions(value) if _streams.is_dask(value) else []
    if len(parts) != (X.numblocks[0] if _is_array(X) else X.npartitions):
        raise ValueError(f"{what} must name a column of X, or be partitioned as X is.")
    return parts


def _merge(*parts: Sums) -> Sums:
    return functools.reduce(Sums.merge, parts)


def total(
    whole: Batch, measure: Callable[[Batch, Schema | None], Sums], known: Schema | None
) -> Sums:
    X = whole.X
    task = dask.delayed(lambda *arguments: measure(Batch(*arguments), known), name="moments")
    y = _partitions_like(X, whole.y, "y")
    weights = _partitions_like(X, whole.sample_weight, "sample_weight")
    parts = [task(*arguments) for arguments in zip(_partitions(X), y, weights, strict=True)]
    merge = dask.delayed(_merge)
    while len(parts) > 1:
        parts = [merge(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    sums: Sums = parts[0].compute()
    return sums


def predict(fit: Fit, X: Any, reading: Plan) -> Any:
    """A lazy array for an array, and a lazy series or frame for a frame."""
    targets = fit.core.moments.targets

    def values(block: Any) -> Floats:
        return fit.predict(Batch(block), reading)

    if _is_array(X):
        X = _whole_rows(X)
        if fit.schema.flat:
            return X.map_blocks(values, drop_axis=1, meta=np.empty(0))
        return X.map_blocks(values, chunks=(X.chunks[0], (targets,)), meta=np.empty((0, 0)))

    def labelled(partition: Any) -> Any:
        import pandas as pd

        frame = pd.DataFrame(values(partition), partition.index, fit.schema.target_names)
        return frame.iloc[:, 0] if fit.schema.flat else frame

    return X.map_partitions(labelled, meta=labelled(X._meta))

"""Measuring data of any kind a batch at a time, and merging the results."""

from collections.abc import Callable

from fastols._data import streams
from fastols._data.inputs import Inputs
from fastols._data.schema import Schema
from fastols._data.streams import Measured


def merge_batches(
    whole: Inputs, measure: Callable[[Inputs, Schema | None], Measured], known: Schema | None
) -> Measured:
    """The merged measure(batch, schema so far) of all batches."""
    if streams.is_dask(whole.X):
        from fastols._data import dask  # an optional package

        return dask.merge_partitions(whole, lambda partition: measure(partition, known))
    total = None
    for batch in streams.split(whole, known):
        more = measure(batch, known)
        total = more if total is None else total.merge(more)
        known = total.schema
    if total is None:
        raise ValueError("The stream has no rows. If it has been read before, open it again.")
    return total

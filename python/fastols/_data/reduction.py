"""Measuring data of any kind a batch at a time, and merging the results."""

import functools
from collections.abc import Callable, Iterator, Sequence

from fastols._data import streams
from fastols._data.inputs import Inputs
from fastols._data.schema import Schema
from fastols._data.streams import Mergeable


def count_rows(whole: Inputs) -> list[int]:
    """Those of each batch, for data that is then read again."""
    if streams.is_dask(whole.X):
        from fastols._data import dask  # an optional package

        return dask.count_rows(whole)
    if isinstance(whole.X, Iterator) or not any(
        hasattr(whole.X, way) for way in ("to_batches", "collect_batches", "to_arrow_table")
    ):
        raise TypeError(
            "Cross-validation counts the rows first, and this stream can be read only once. "
            "Collect it, or write it to files and pass fastols.scan(...)."
        )
    return [len(batch.X) for batch in streams.split(whole, None)]


def merge_batches[Measured: Mergeable](
    whole: Inputs,
    measure: Callable[[Inputs, Schema | None], Measured],
    known: Schema | None,
    lengths: Sequence[int] = (),
) -> Measured:
    """The merged measure(batch, schema so far) of all batches. Those of Dask know their first row
    only from `lengths`."""
    if streams.is_dask(whole.X):
        from fastols._data import dask  # an optional package

        return dask.merge_partitions(whole, lambda partition: measure(partition, known), lengths)
    # A merge takes as long as its bulkier side is large. So sums wait until they are half the size
    # of the earlier ones.
    waiting: list[Measured] = []
    for batch in streams.split(whole, known):
        waiting.append(measure(batch, known))
        while len(waiting) > 1 and 2 * waiting[-1].bulk >= waiting[-2].bulk:
            waiting[-2:] = [waiting[-2].merge(waiting[-1])]
        known = waiting[0].schema
    if not waiting:
        raise ValueError("The stream has no rows. If it has been read before, open it again.")
    return functools.reduce(lambda total, more: total.merge(more), waiting)

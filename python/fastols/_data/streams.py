"""Data that is taken a batch at a time: files, Arrow streams and Dask."""

import importlib.util
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from fastols._data import frames, inputs
from fastols._data.inputs import Batch
from fastols._data.schema import Schema
from fastols._model.options import Plan, plan_of
from fastols._model.sums import Sums

# The steps of Polars' and DuckDB's plans that do not keep the order of the rows.
_REORDERING = re.compile(
    r"\b(JOIN|Join|AGGREGATE|GROUP_BY|Group By|UNIQUE|WINDOW|Window|SAMPLE|Sample)\b"
    r"|_(JOIN|GROUP_BY|SAMPLE)\b|\.(unique|shuffle|sample)\w*\("
)


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__") and hasattr(X, "to_delayed")


def _is_source(X: Any) -> bool:
    streams = ("to_batches", "collect_batches", "__arrow_c_stream__")
    return any(hasattr(X, method) for method in streams) and frames.column_of(X) is None


def is_batched(X: Any) -> bool:
    return type(X) is not np.ndarray and not frames.is_frame(X) and (is_dask(X) or _is_source(X))


def batches(source: Any) -> Iterator[Any]:
    """The frames of a source. Long work shows a progress bar on a terminal, if tqdm is there."""
    source_frames: Iterable[Any]
    if hasattr(source, "to_batches"):
        source_frames = source.to_batches()
    elif hasattr(source, "collect_batches"):
        source_frames = source.collect_batches()
    elif importlib.util.find_spec("pyarrow"):
        import pyarrow as pa

        source_frames = pa.RecordBatchReader.from_stream(source)
    else:
        raise ImportError("Reading an Arrow stream needs PyArrow: pip install pyarrow")
    if not (sys.stderr and sys.stderr.isatty() and importlib.util.find_spec("tqdm")):
        yield from source_frames
        return
    from tqdm import tqdm

    total = getattr(source, "estimated_rows", None)
    with tqdm(total=total, unit=" rows", unit_scale=True, delay=1, leave=False) as bar:
        for frame in source_frames:
            yield frame
            bar.update(len(frame))


def check_order_is_fixed(source: Any) -> None:
    """Refuse a query whose rows may come in another order each time, since predictions are paired
    with rows by position alone."""
    if frames.is_a(source, "polars", "LazyFrame"):
        plan, collect = source.explain(optimized=False), "X.collect()"
    elif frames.is_a(source, "duckdb", "DuckDBPyRelation"):
        plan, collect = source.explain(), "X.df()"
    else:
        return
    if step := _REORDERING.search(plan):
        raise ValueError(
            f"This query may give its rows in another order each time ({step[0]!r} is in its "
            f"plan), so predictions could not be paired with them. Collect it first, with "
            f"{collect}."
        )


def split(whole: Batch, known: Schema | None) -> Iterator[Batch]:
    """Any data but Dask's as batches in memory. Files must be spelled as those of `known` were."""
    if not is_batched(whole.X):
        yield whole
    elif is_dask(whole.X):
        raise TypeError("This needs every row, and Dask's stay on the workers. Call X.compute().")
    else:
        roles = (value for value in whole[1:4] if value is not None)
        if not all(map(inputs.named_columns, roles)) or len(inputs.named_columns(whole.groups)) > 1:
            raise TypeError("With a stream, y, sample_weight and groups must be column names.")
        source, first_row = whole.X, 0
        if known and known.spellings and hasattr(type(source), "held_to"):
            source = source.held_to(known.spellings)
        for frame in batches(source):
            yield whole._replace(X=frame, first_row=first_row)
            first_row += len(frame)


def total(
    whole: Batch, measure: Callable[[Batch, Schema | None], Sums], known: Schema | None = None
) -> Sums:
    """The merged measure(batch, schema so far) of all batches."""
    if is_dask(whole.X):
        from fastols._data import dask

        return dask.total(whole, measure, known)
    sums = None
    for batch in split(whole, known):
        more = measure(batch, known)
        sums = sums.merge(more) if sums else more
        known = sums.schema
    if sums is None:
        raise ValueError("The stream has no rows. If it has been read before, open it again.")
    return sums


def measure(whole: Batch, plan: Plan, known: Schema | None = None) -> Sums:
    """The sums of data of any kind."""
    if is_dask(whole.X) and not plan.settings.n_threads:  # Dask runs a task on each core
        plan = plan_of(*plan.settings._replace(n_threads=1))
    moments, schema = total(whole, lambda batch, so_far: Sums.of(batch, plan, so_far), known)
    if hasattr(type(whole.X), "spellings") and not (known and known.spellings):
        used = {*(schema.names or ()), *(schema.target_names or ())}
        used.update(inputs.named_columns(whole.sample_weight))
        found = whole.X.spellings()
        schema = schema._replace(spellings={name: found[name] for name in found if name in used})
    return Sums(moments, schema)

"""Data that is taken a batch at a time: files, queries and Arrow streams."""

import importlib.util
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, Self

import numpy as np

from fastols._data import frames
from fastols._data.formula import Parsed, columns_of, is_formula
from fastols._data.inputs import Inputs, crossed_in, named_columns, parse_formula
from fastols._data.schema import Schema

# The steps that do not keep the order of the rows, as the plans of Polars and DuckDB show them.
_POLARS_REORDERS = re.compile(r"\b(JOIN|AGGREGATE|UNIQUE)\b|\.(unique|shuffle|sample)\w*\(")
_DUCKDB_REORDERS = re.compile(
    r"─ [\w ]*(Join|Group By|Window|Sample)\b|_(JOIN|GROUP_BY|SAMPLE)\b|│ +WINDOW +│|\brandom\("
)


class Mergeable(Protocol):
    """What is measured of a batch."""

    @property
    def schema(self) -> Schema: ...

    @property
    def bulk(self) -> int:
        """Its groups or absorbed levels, for each of which a merge takes time."""

    def merge(self, other: Self) -> Self: ...


def is_dask(X: Any) -> bool:
    return hasattr(type(X), "__dask_graph__") and hasattr(X, "to_delayed")


def _is_source(X: Any) -> bool:
    streams = ("to_batches", "collect_batches", "__arrow_c_stream__")
    return any(hasattr(X, method) for method in streams) and frames.column_of(X) is None


def is_files(X: Any) -> bool:
    return hasattr(type(X), "held_to")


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
        plan = re.sub(r'"[^"]*"', "", source.explain(optimized=False))  # less the user's own text
        reorders, collect = _POLARS_REORDERS.search(plan), "X.collect()"
    elif frames.is_a(source, "duckdb", "DuckDBPyRelation"):
        reorders, collect = _DUCKDB_REORDERS.search(source.explain()), "X.df()"
    else:
        return
    if reorders:
        raise ValueError(
            "This query joins, groups or samples rows, so they may come in another order each time "
            f"and could not be paired with predictions. Collect it first, with {collect}."
        )


def _roles(whole: Inputs) -> list[Any]:
    roles = (whole.y, whole.sample_weight, whole.groups, whole.time, whole.unit)
    return [role for role in roles if role is not None]


def with_keys(whole: Inputs) -> Inputs:
    """Files in which the columns of `groups` are labels, so that 007 and 7 stay apart."""
    if not is_files(whole.X):
        return whole
    names = (crossed_in(name, whole.X.columns) for name in named_columns(whole.groups))
    return whole._replace(X=whole.X.with_labels([part for parts in names for part in parts]))


def narrowed(whole: Inputs, known: Schema | None) -> Inputs:
    """Files with only the columns that a formula uses, so that no other is read or judged."""
    files = whole.X
    if not is_files(files):
        return whole
    names = [name for role in _roles(whole) for name in named_columns(role) if not is_formula(name)]
    names = [part for name in names for part in crossed_in(name, files.columns)]
    formula = known.formula if known else None
    if is_formula(whole.y) and whole.y not in files.columns and not isinstance(whole.y, Parsed):
        if not (formula and formula.text == whole.y):
            columns, taken = files.spelled_as(whole.y), {*map(files.resolve, names), *files.indexes}
            formula = parse_formula(whole.y, columns, (n for n in columns if n not in taken))
        whole = whole._replace(y=Parsed.of(formula))
    if not formula:
        return whole
    names += formula.columns_to_predict
    if whole.y is not None:
        names += columns_of(formula.variables + formula.targets * is_formula(whole.y))
    return whole._replace(X=files.select(names or files.columns))


def split(whole: Inputs, known: Schema | None) -> Iterator[Inputs]:
    """Any data but Dask's as batches in memory. Files must be spelled as those of `known` were."""
    if not is_batched(whole.X):
        yield whole
    elif is_dask(whole.X):
        raise TypeError("This needs every row, and Dask's stay on the workers. Call X.compute().")
    else:
        if not all(map(named_columns, _roles(whole))):
            raise TypeError(
                "With a stream, y, sample_weight, groups, time and unit must be column names."
            )
        source, first_row = narrowed(whole, known).X, 0
        if known and is_files(source):
            source = source.held_to(known.spellings or {})
        for frame in batches(source):
            yield whole._replace(X=frame, first_row=first_row, codes=None)
            first_row += len(frame)


def with_spellings(schema: Schema, inputs: Inputs) -> Schema:
    """The schema with the spelling of the columns in use, if X is files that have been read."""
    if not hasattr(type(inputs.X), "spellings"):
        return schema
    used = {
        *(schema.columns or ()),
        *(schema.formula.columns_in_use if schema.formula else schema.target_names or ()),
        *named_columns(inputs.sample_weight),
    }
    found = inputs.X.spellings()
    return schema._replace(spellings={name: found[name] for name in found if name in used})

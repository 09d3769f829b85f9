"""Short ways to write X, as the arrays and frames that they stand for."""

import importlib
import importlib.util
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastols._common.errors import listing
from fastols._data import frames
from fastols._data.schema import Schema


def _frame(records: Any) -> Any:
    """From a dict of columns, or a list of dicts."""
    for library in ("pandas", "polars"):
        if importlib.util.find_spec(library):
            return importlib.import_module(library).DataFrame(records)
    raise ImportError("A dict as X needs pandas or Polars: pip install pandas")


def _of_records(X: Any, known: Schema | None) -> Any:
    if known and not known.columns:
        raise TypeError("This model was fitted without column names, so X must be a list or array.")
    is_one_row = isinstance(X, Mapping) and not any(map(np.ndim, X.values()))
    return _frame([X] if is_one_row else X)


def _of_series(X: Any, known: Schema | None) -> Any:
    names = known.columns if known else None
    may_be_row = frames.is_a(X, "pandas", "Series") and frames.name_of(X) not in (names or ())
    if names and may_be_row and all(name in X.index for name in names):
        return X.to_frame().T.infer_objects()  # a row, such as df.iloc[0]
    if names and len(names) == 1 and not frames.name_of(X):
        return X.to_frame(name=names[0])
    return X.to_frame()


def _of_flat(X: Any, known: Schema | None) -> Any:
    """One column; or for a model that has several, one row."""
    names = known.columns if known else None
    width = len(names) if names else known.n_features if known else 1
    is_array = isinstance(X, np.ndarray)
    if width > 1 and is_array:
        return X  # scikit-learn's checks want it refused
    if width > 1 and len(X) != width:
        raise ValueError(
            f"X is a flat list of {len(X):,} values, but a row of this model has {width:,}"
            f"{f': {listing(names)}' if names else ''}. Pass a list of rows."
        )
    if known and names and (known.formula or known.categories):
        return _frame({names[0]: X} if width == 1 else [dict(zip(names, X, strict=True))])
    return [X] if width > 1 else X[:, None] if is_array else [[value] for value in X]


def as_table(X: Any, known: Schema | None = None, takes_flat_array: bool = False) -> Any:
    """X with two dimensions, if it is a series, a flat list, a dict or a list of dicts.

    `known` describes the model that it is for. Without one, a flat NumPy array stays as it is
    unless `takes_flat_array`, since scikit-learn's checks want a fit to refuse it.
    """
    if isinstance(X, np.ndarray):
        return _of_flat(X, known) if X.ndim == 1 and (known or takes_flat_array) else X
    if isinstance(X, str | os.PathLike):
        raise TypeError(
            f"Data were expected, not {str(X)!r}. For a file, pass fastols.scan(path). A formula "
            "comes after the data, except in ols."
        )
    if known and isinstance(X, int | float | np.number):
        return _of_flat([X], known)
    if isinstance(X, list | tuple | range) and len(X):
        if isinstance(X[0], Mapping):
            return _of_records(list(X), known)
        return X if np.ndim(X[0]) else _of_flat(X, known)
    if isinstance(X, Mapping) and not hasattr(X, "tocoo"):  # SciPy's DOK matrices are dicts
        return _of_records(X, known)
    is_series = hasattr(type(X), "to_frame") and getattr(X, "ndim", 1) == 1
    return _of_series(X, known) if is_series else X


def with_index_levels(X: Any, names: list[str]) -> Any:
    """A pandas frame with a column for each of these names that only its index has."""
    if not frames.is_a(X, "pandas", "DataFrame"):
        return X
    levels = [name for name in X.index.names if name in names and name not in X.columns]
    return X.assign(**{name: X.index.get_level_values(name) for name in levels}) if levels else X

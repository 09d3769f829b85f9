"""`rolling`: a fit for each row's window."""

import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._data import frames, keys, output, streams, tables, windows
from fastols._data.inputs import Inputs, named_columns, pick
from fastols._data.shorthand import as_table, with_index_levels
from fastols._model import levels
from fastols._model.options import Options
from fastols._results.many import Fits, terms_of
from fastols._storage import archive


class RollingFits(Fits):
    """A fit for each row, of the window that ends at it.

    Attributes
    ----------
    terms : list of str
        The intercept first.
    coef : array of shape (rows, terms)
        NaN for what a window's rows do not determine.
    n_obs, status : arrays of shape (rows,)
    stderr, sigma, r2 : arrays, with stats=True
    """

    __module__ = "fastols"
    _noun = "window"

    def __init__(
        self,
        terms: list[str],
        arrays: dict[str, Any],
        library: str,
        labels: dict[str, Any],
        index: Any,
    ) -> None:
        super().__init__(terms, arrays, library)
        self._columns, self._index = labels, index

    def to_frame(self) -> Any:
        """A row for each of the data's, in their kind of frame. It has their index, and the columns
        that `by` and `time` named."""
        return self._frame(self._columns, self._index)

    def _labels(self, shown: NDArray[np.intp]) -> tuple[str, list[str]]:
        return "row", [*map(str, shown if self._index is None else self._index[shown])]

    def __getstate__(self) -> dict[str, Any]:
        parts = {"terms": self.terms, "arrays": self._arrays, "library": self._library}
        return archive.for_pickle(
            {"class": "RollingFits", **parts, "labels": self._columns, "index": self._index}
        )

    def __setstate__(self, stored: dict[str, Any]) -> None:
        state = archive.from_pickle(stored)
        parts = (state[key] for key in ("terms", "arrays", "library", "labels", "index"))
        RollingFits.__init__(self, *parts)


def _check_min_rows(min_rows: Any, window: windows.Length | None) -> None:
    if min_rows is None:
        return
    if not isinstance(min_rows, numbers.Integral) or min_rows is True or int(min_rows) < 1:
        raise ValueError(f"min_rows must be a positive whole number or None, not {min_rows!r}.")
    if window and not window[1] and int(min_rows) > window[0]:
        raise ValueError(f"No window of {window[0]:.0f} rows has min_rows={min_rows}. Lower it.")


def rolling(
    X: Any,
    y: Any,
    window: Any = None,
    *,
    time: Any = None,
    halflife: Any = None,
    by: Any = None,
    min_rows: int | None = None,
    sample_weight: Any = None,
    ridge: float = 0.0,
    fit_intercept: bool = True,
    stats: bool = False,
    n_threads: int | None = None,
) -> RollingFits:
    """Fit, for each row, the window of rows that ends at it. Each equals a fresh fit of those rows.

    An incomplete row keeps its place in the windows and is not counted. No window raises.

    Parameters
    ----------
    X, y, sample_weight : as in `LinearRegression.fit`, in memory, with one target
    window : int, a span of time such as "90d", or None for all rows so far
    time : a column's name, or its values
        By default a pandas index of dates. It must not descend, and a span needs it.
    halflife : number of rows, or a span of time
        A row's weight halves in this. Errors then use the effective number of rows.
    by : as in `fit_by`
        Each group has windows of its own. Their rows may be interleaved.
    min_rows : int
        A window with fewer counted rows is not fitted. By default it needs one for each term, and a
        window of rows must reach back its whole length.
    ridge, fit_intercept, n_threads : as in `LinearRegression`
    stats : bool
        Whether to compute `stderr`, `sigma` and `r2`.

    >>> rolling([1, 2, 3, 4], [1, 2, 4, 7], window=2).coef[:, 1].tolist()
    [nan, 1.0, 2.0, 3.0]
    """
    if streams.is_batched(X):
        raise TypeError(
            "rolling gives a fit for each row, so it needs the rows in memory. Collect them first."
        )
    options = Options({"ridge": ridge, "fit_intercept": fit_intercept, "n_threads": n_threads})
    X = with_index_levels(
        as_table(X, takes_flat_array=True), named_columns(by) + named_columns(time)
    )
    inputs = Inputs(X, y, sample_weight, by, time=time)
    is_pandas = frames.is_a(inputs.labelled, "pandas", "DataFrame", "Series")
    index = inputs.labelled.index if is_pandas else None
    if time is None and frames.is_a(index, "pandas", "DatetimeIndex", "PeriodIndex"):
        inputs = inputs._replace(time=index)
    clock = windows.read_time(inputs)
    length = windows.read_length(window, "window", clock)
    fading = windows.read_length(halflife, "halflife", clock)
    _check_min_rows(min_rows, length)

    table, schema = tables.read_to_fit(inputs, options)
    series = None
    if by is not None:
        found, codes = keys.numbered(keys.key_columns(inputs), table.rows, options)
        series = keys.as_groups(codes, len(found))
    fits = _core.rolling(
        table, length, fading, clock, series, min_rows, options.under(schema), bool(stats)
    )
    levels.check_many(schema, fits, table.rows)
    labels = pick(frames.columns_of(X) or {}, inputs.names_in_roles)
    return RollingFits(terms_of(fits, schema), fits.arrays(), output.library_of(X), labels, index)

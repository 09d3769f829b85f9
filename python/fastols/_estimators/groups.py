"""`fit_by`: a fit for each group."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._data import output, streams
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs, named_columns
from fastols._data.shorthand import as_table, with_index_levels
from fastols._model import levels
from fastols._model.groups import Groups, fit_groups
from fastols._model.options import Options
from fastols._results.many import Fits, terms_of
from fastols._results.predictions import of_batches
from fastols._storage import archive


class GroupFits(Fits):
    """A fit for each group, in the order of the sorted keys.

    Attributes
    ----------
    keys : array of shape (groups,)
        With several keys, each is a tuple.
    terms : list of str
        The intercept first.
    coef : array of shape (groups, terms)
        NaN for what a group's rows do not determine.
    n_obs, status : arrays of shape (groups,)
    stderr, sigma, r2 : arrays, with stats=True
    """

    __module__ = "fastols"
    _noun = "group"

    def __init__(
        self, groups: Groups, fits: _core.GroupFits, options: Options, by: list[str], library: str
    ) -> None:
        self._groups, self._fits, self._options, self._by = groups, fits, options, by
        levels.check_many(groups.schema, self._fits, groups.rows)
        self._order = groups.keys.order()
        arrays = {name: values.take(self._order, 0) for name, values in self._fits.arrays().items()}
        super().__init__(terms_of(self._fits, groups.schema), arrays, library)

    @cached_property
    def keys(self) -> NDArray[Any]:
        columns: list[NDArray[Any]] = [
            values[self._order] for values in self._groups.keys.values.values()
        ]
        if len(columns) == 1:
            return columns[0]
        plain = (column if column.dtype.kind in "mM" else column.tolist() for column in columns)
        return np.fromiter(zip(*plain, strict=True), object, len(self))

    def predict(self, X: Any, by: Any = None) -> Floats:
        """Each row's prediction by the fit of its group, of shape (rows,).

        `by` may be left out if the fit was given column names. The prediction is NaN for a
        row that is incomplete, has a new key or level, or is not determined by its group's rows.
        """
        if by is None and not self._by:
            raise ValueError("The fit did not name its keys, so pass those of the rows as by=.")
        by = self._by if by is None else by
        X = with_index_levels(as_table(X, self._groups.schema), named_columns(by))
        return of_batches(
            streams.with_keys(Inputs(X, groups=by)),
            lambda batch: self._groups.predict(self._fits, batch, self._options),
            self._groups.schema._replace(flat=True),
        )

    def to_frame(self) -> Any:
        """A row for each group, with its keys first, in the kind of frame that the data were."""
        keys = self._groups.keys
        return self._frame(
            {
                name: output.Typed(values[self._order], keys.dtypes.get(name))
                for name, values in keys.values.items()
            }
        )

    def _labels(self, shown: NDArray[np.intp]) -> tuple[str, list[str]]:
        values = self._groups.keys.values
        cells = (column[self._order[shown]] for column in values.values())
        return ", ".join(values), [", ".join(map(str, key)) for key in zip(*cells, strict=True)]

    @property
    def notes(self) -> list[str]:
        left = self._groups.rows - int(self.n_obs.sum())
        note = f"{left:,} row(s) with a missing value or no weight were left out."
        return super().notes + [note] * (left > 0)

    def __getstate__(self) -> dict[str, Any]:
        settings = {"stats": "r2" in self._arrays, "by": self._by, "library": self._library}
        return archive.for_pickle(
            {"class": "GroupFits", "parameters": self._options.parameters}
            | self._groups.state()
            | settings
        )

    def __setstate__(self, stored: dict[str, Any]) -> None:
        state = archive.from_pickle(stored)
        options = Options(state["parameters"])
        groups, fits = Groups.of_state(state).solved(options, state["stats"])
        GroupFits.__init__(self, groups, fits, options, state["by"], state["library"])


def fit_by(
    X: Any,
    y: Any,
    by: Any,
    *,
    sample_weight: Any = None,
    ridge: float = 0.0,
    fit_intercept: bool = True,
    stats: bool = False,
    n_threads: int | None = None,
) -> GroupFits:
    """Fit each group of rows by itself. Incomplete rows are left out, and no group raises.

    Parameters
    ----------
    X, y, sample_weight : as in `LinearRegression.fit`, with one target
        Files, streams and Dask take memory that grows only with the groups.
    by : a column's name, a label for each row, or a list of those
        Keys may be of any type, and rows in any order.
    ridge, fit_intercept, n_threads : as in `LinearRegression`
    stats : bool
        Whether to compute `stderr`, `sigma` and `r2`.

    >>> fits = fit_by([1, 2, 1, 2], [2, 4, 3, 6], by=["a", "a", "b", "b"])
    >>> fits.keys.tolist(), fits.coef.tolist()
    (['a', 'b'], [[0.0, 2.0], [0.0, 3.0]])
    """
    if by is None:
        raise ValueError("by must say which rows make a group. For one fit, use LinearRegression.")
    options = Options({"ridge": ridge, "fit_intercept": fit_intercept, "n_threads": n_threads})
    X = with_index_levels(as_table(X, takes_flat_array=True), named_columns(by))
    inputs = Inputs(X, y, sample_weight, by)
    groups, fits = fit_groups(inputs, options, bool(stats))
    if not groups.bulk:
        raise ValueError(
            "There are no groups: " + ("every key is missing." if groups.rows else "X has no rows.")
        )
    names = named_columns(by) if streams.is_batched(X) else inputs.group_names
    return GroupFits(groups, fits, options, names, output.library_of(X))

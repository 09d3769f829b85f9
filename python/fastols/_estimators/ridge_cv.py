"""Ridge regression with its penalty chosen by cross-validation."""

import numbers
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from fastols import _core
from fastols._data import frames, streams, tables
from fastols._data.arrays import Floats
from fastols._data.formula import columns_of
from fastols._data.inputs import Inputs, named_columns, pick
from fastols._data.labels import read_groups
from fastols._data.schema import Schema
from fastols._estimators.base import Estimator
from fastols._model.named_model import NamedModel


@dataclass(eq=False, repr=False)
class RidgeCV(Estimator):
    """Ridge regression with the penalty whose cross-validated mean squared error is least.

    Parameters
    ----------
    ridges : the penalties to try. None means 30, spread to suit the scale of the columns.
    cv : a number of unshuffled folds, a scikit-learn splitter, or (train, test) pairs of rows.
    fit_intercept, missing, unseen, n_threads : as in `LinearRegression`.

    Attributes
    ----------
    ridge_ : the penalty chosen. The model is fitted with it on all rows.
    ridges_, cv_mse_ : the penalties tried, and for each the mean over splits of the held-out error.
    """

    ridges: ArrayLike | None = None
    cv: Any = 5
    fit_intercept: bool = True
    missing: str = "raise"
    unseen: str = "raise"
    n_threads: int | None = None

    ridge_: float = field(init=False)
    ridges_: Floats = field(init=False)
    cv_mse_: Floats = field(init=False)

    _stored_as = "RidgeCV"
    _not_options = ("ridges", "cv")
    # The limit of ridge as the penalty goes to 0.
    _fixed_options: ClassVar[dict[str, Any]] = {"singular": "min_norm"}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `LinearRegression.fit`, for data in memory. `groups` goes to the splitter."""
        options, inputs = self._options(), Inputs(X, y, sample_weight, groups)
        ridges = [] if self.ridges is None else np.ravel(self.ridges).astype(float).tolist()
        if self.ridges is not None and not ridges:
            raise ValueError("The 'ridges' parameter is empty. Give some penalties, or None.")
        if streams.is_batched(X):
            raise TypeError("RidgeCV needs its data in memory. Collect the batches first.")
        table, schema = tables.read_to_fit(inputs, options)
        found = _core.select_ridge(
            table, self._splits(inputs, schema), ridges, options.under(schema)
        )
        core, self.ridge_, self.ridges_, self.cv_mse_ = found
        self._model = NamedModel(core, schema, options)
        return self

    def _splits(self, inputs: Inputs, schema: Schema) -> int | Iterator[tuple[Any, Any]]:
        if isinstance(self.cv, numbers.Integral):
            if inputs.groups is not None:
                raise ValueError("groups needs a splitter that uses it, such as cv=GroupKFold().")
            return int(self.cv)
        if isinstance(self.cv, str) or not (hasattr(self.cv, "split") or np.iterable(self.cv)):
            raise ValueError(
                "The 'cv' parameter must be a number of folds, a splitter or a list of (train, "
                f"test) pairs. Got {self.cv!r} instead."
            )
        splits = self.cv
        if hasattr(self.cv, "split"):
            y = columns_of(schema.formula.targets) if schema.formula else inputs.y
            splits = self.cv.split(inputs.X, _looked_up(y, inputs.X), _labels(inputs))
        return ((_row_numbers(train), _row_numbers(test)) for train, test in splits)


def _looked_up(y: Any, X: Any) -> Any:
    if not (names := named_columns(y)):
        return y
    return np.squeeze(np.column_stack(list(pick(frames.columns_of(X), names).values())))


def _labels(inputs: Inputs) -> Any:
    """The groups as numbers in their sorted order, which is the order that splitters go by."""
    if inputs.groups is None:
        return None
    labels, *others = read_groups(inputs)
    if others:
        raise ValueError("groups must have one label for each row.")
    numbers = labels.recoded(labels._replace(is_ordered=False).category().codes_of)
    if (numbers < 0).any():
        raise ValueError(f"groups has a missing value in row {numbers.argmin()}; fill it in.")
    return numbers


def _row_numbers(rows: Any) -> Any:
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == bool else rows

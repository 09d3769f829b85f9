"""Ridge regression with its penalty chosen by cross-validation."""

import numbers
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastols import _core
from fastols._data import frames, inputs, streams
from fastols._data.arrays import Floats
from fastols._data.inputs import Batch
from fastols._estimators.base import Estimator
from fastols._model.named_model import Fit
from fastols._model.options import Plan, Settings, plan_of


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

    ridge_: float
    ridges_: Floats
    cv_mse_: Floats

    def __init__(
        self,
        ridges: ArrayLike | None = None,
        cv: Any = 5,
        fit_intercept: bool = True,
        missing: str = "raise",
        unseen: str = "raise",
        n_threads: int | None = None,
    ) -> None:
        self.ridges = ridges
        self.cv = cv
        self.fit_intercept = fit_intercept
        self.missing = missing
        self.unseen = unseen
        self.n_threads = n_threads

    def _plan(self, ridge: float = 0.0) -> Plan:
        settings = Settings(
            ridge=ridge,
            fit_intercept=self.fit_intercept,
            singular="min_norm",  # the limit of ridge as the penalty goes to 0
            missing=self.missing,
            unseen=self.unseen,
            n_threads=self.n_threads,
        )
        return plan_of(*settings)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `LinearRegression.fit`, for data in memory. `groups` goes to the splitter."""
        plan, batch = self._plan(), Batch(X, y, sample_weight, groups)
        ridges = [] if self.ridges is None else np.ravel(self.ridges).astype(float).tolist()
        if self.ridges is not None and not ridges:
            raise ValueError("The 'ridges' parameter is empty. Give some penalties, or None.")
        if streams.is_batched(X):
            raise TypeError("RidgeCV needs its data in memory. Collect the batches first.")
        table, schema = inputs.read_to_fit(batch)
        found = _core.select_ridge(table, self._splits(batch), ridges, plan.options)
        core, self.ridge_, self.ridges_, self.cv_mse_ = found
        self._state = Fit(core, schema, self._plan(self.ridge_))
        return self

    def _splits(self, batch: Batch) -> int | Iterator[tuple[Any, Any]]:
        if isinstance(self.cv, numbers.Integral):
            if batch.groups is not None:
                raise ValueError("groups needs a splitter that uses it, such as cv=GroupKFold().")
            return int(self.cv)
        if isinstance(self.cv, str) or not (hasattr(self.cv, "split") or np.iterable(self.cv)):
            raise ValueError(
                "The 'cv' parameter must be a number of folds, a splitter or a list of (train, "
                f"test) pairs. Got {self.cv!r} instead."
            )
        splits = self.cv
        if hasattr(self.cv, "split"):
            splits = self.cv.split(batch.X, _looked_up(batch.y, batch.X), _labels(batch))
        return ((_row_numbers(train), _row_numbers(test)) for train, test in splits)


def _looked_up(y: Any, X: Any) -> Any:
    if not (names := inputs.named_columns(y)):
        return y
    return np.squeeze(np.column_stack(list(inputs.pick(frames.columns_of(X), names).values())))


def _labels(batch: Batch) -> Any:
    """The groups as numbers in their sorted order, which is the order that splitters go by."""
    if batch.groups is None:
        return None
    labels = inputs.read_groups(batch)
    numbers = labels.recoded(labels._replace(is_ordered=False).category().code_of)
    if (numbers < 0).any():
        raise ValueError(f"groups has a missing value in row {numbers.argmin()}; fill it in.")
    return numbers


def _row_numbers(rows: Any) -> Any:
    rows = np.asarray(rows)
    return np.flatnonzero(rows) if rows.dtype == bool else rows

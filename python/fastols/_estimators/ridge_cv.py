"""Ridge regression with its penalty chosen by cross-validation."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from fastols import _core
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs
from fastols._data.shorthand import as_table
from fastols._estimators.base import Estimator
from fastols._estimators.validation import folded
from fastols._model.named_model import NamedModel


@dataclass(eq=False, repr=False)
class RidgeCV(Estimator):
    """Ridge regression with the penalty whose cross-validated mean squared error is least.

    Parameters
    ----------
    ridges : the penalties to try. None means 30, spread to suit the scale of the columns.
    cv : a number of unshuffled folds, a scikit-learn splitter, or (train, test) pairs of rows.
    fit_intercept, missing, unseen, n_threads, standardize : as in `LinearRegression`.

    Attributes
    ----------
    ridge_ : the penalty chosen. The model is fitted with it on all rows.
    ridges_, cv_mse_ : of shape (penalties,): those tried, and their mean held-out errors.
    The others are those of `LinearRegression`.

    Examples
    --------
    >>> RidgeCV([0.1, 100], cv=2).fit([1, 2, 3, 4], [2, 4, 6, 8]).ridge_
    0.1
    """

    ridges: ArrayLike | None = None
    cv: Any = 5
    fit_intercept: bool = True
    missing: str = "raise"
    unseen: str = "raise"
    n_threads: int | None = None
    standardize: bool = False

    ridge_: float = field(init=False)
    ridges_: Floats = field(init=False)
    cv_mse_: Floats = field(init=False)

    _stored_as = "RidgeCV"
    _not_options = ("ridges", "cv")
    # The limit of ridge as the penalty goes to 0.
    _fixed_options: ClassVar[dict[str, Any]] = {"singular": "min_norm"}

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `LinearRegression.fit`. `groups` goes to the splitter."""
        options, inputs = self._options(), Inputs(as_table(X), y, sample_weight, groups)
        ridges = [] if self.ridges is None else np.ravel(self.ridges).astype(float).tolist()
        if self.ridges is not None and not ridges:
            raise ValueError("The 'ridges' parameter is empty. Give some penalties, or None.")
        table, folds, schema = folded(inputs, self.cv, options)
        core, *found = _core.select_ridge(table, folds, ridges, options.under(schema))
        self._model = NamedModel(core, schema, options).checked()
        self.ridge_, self.ridges_, self.cv_mse_ = found
        return self

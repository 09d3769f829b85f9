"""The estimator."""

from dataclasses import dataclass
from typing import Any, Self

from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs
from fastols._estimators.base import Estimator
from fastols._model.named_model import NamedModel


@dataclass(eq=False, repr=False)
class LinearRegression(Estimator):
    """Least squares, ŷ = XW + b, by the closed form or by gradient descent.

    Parameters
    ----------
    solver : "ldlt" for the closed form, or "gd" for gradient descent.
    ridge : λ in (XᵀX + λI) W = Xᵀy, on the scale of scikit-learn's `Ridge(alpha=λ)`.
    fit_intercept : whether there is a b. It is never penalised.
    singular : for a column that depends on others: "raise", "drop" (its coefficient is 0,
        as in R) or "min_norm" (the shortest solution, as in scikit-learn).
    missing : "raise", or "drop" to leave incomplete rows out of a fit and predict NaN for them.
    unseen : for a level that `fit` did not see: "raise", "mean" (the mean effect of the
        levels over the fitted rows), "baseline" or "nan".
    learning_rate : a number for the textbook iterates; "auto" reaches the closed form's answer.
    epochs : the most epochs of gradient descent.
    tol : gradient descent stops once its loss is below this. That is the mean squared error, plus
        the penalty for each row, summed over the targets.
    verbose : print the loss every 500 epochs.
    n_threads : None for as many as the process is allowed. It never changes the result.

    Examples
    --------
    >>> model = LinearRegression().fit([[0], [1], [2]], [1, 3, 5])
    >>> model.coef_, float(model.intercept_)
    (array([2.]), 1.0)
    """

    solver: str = "ldlt"
    ridge: float = 0.0
    fit_intercept: bool = True
    singular: str = "raise"
    missing: str = "raise"
    unseen: str = "raise"
    learning_rate: float | str = "auto"
    epochs: int = 10_000
    tol: float = 0.0
    verbose: bool = False
    n_threads: int | None = None

    _stored_as = "LinearRegression"

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X of shape (rows, features) and y of shape (rows,) or (rows, targets).

        X may be an array, a list, a frame, a sparse matrix, a Dask collection, or a source of
        batches such as `fastols.scan(...)`. Where it has named columns, `y` and `sample_weight` may
        be names of them, and `y` may be a formula such as "log(y) ~ a*b". If the fit fails,
        an earlier one still stands.
        """
        self._model = NamedModel.fit(Inputs(X, y, sample_weight), self._options())
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far. The solve waits until a result is asked for."""
        if model := self._model:
            model.core.moments.check_has_products()
        known = model.schema if model else None
        return self._add(NamedModel.measure(Inputs(X, y, sample_weight), self._options(), known))

    def merge(self, other: "LinearRegression") -> Self:
        """Add the rows that another model has seen. This model's parameters apply."""
        if not isinstance(other, Estimator):
            raise TypeError(f"Only a fastols model can be merged, not {type(other).__name__}.")
        return self._add(other._model.unsolved()) if other._model else self

    def _add(self, more: NamedModel) -> Self:
        while True:
            before = self._model
            after = before.merge(more) if before else more
            if self._model is before:  # or else another thread came between
                self._model = after
                return self

    @property
    def loss_history_(self) -> Floats:
        """The loss at the start of each epoch of gradient descent; empty for the closed form."""
        return self._results().core.solution.loss

    @property
    def n_iter_(self) -> int:
        """The length of `loss_history_`."""
        return len(self.loss_history_)

    @property
    def converged_(self) -> bool:
        """False if gradient descent ended short of the closed form's answer."""
        return self._results().core.solution.converged

"""The estimator."""

from dataclasses import dataclass
from typing import Any

from fastols._data.arrays import Floats
from fastols._estimators.incremental import Incremental


@dataclass(eq=False, repr=False)
class LinearRegression(Incremental):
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
    positive : whether no coefficient may be negative.
    bounds : (low, high) for every coefficient, or a dict of such pairs by term. None is no limit.
    standardize : whether the penalty is on each numeric term in units of its standard deviation.

    Attributes
    ----------
    coef_, intercept_ : of shapes (terms,) and (), or (targets, terms) and (targets,) for a 2-D y.
    term_names_, coef_by_name_ : the names of the entries of `coef_`, and a dict of both.
    n_obs_, n_missing_ : the rows that were used, and the incomplete ones that were left out.
    dropped_terms_, rank_ : the terms that depend on others, and the number of the rest.
    condition_, digits_ : the condition number, and the correct digits that can be promised.
    loss_history_, n_iter_, converged_ : of gradient descent.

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
    positive: bool = False
    bounds: Any = None
    standardize: bool = False

    _stored_as = "LinearRegression"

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

"""The lasso and the elastic net, with scikit-learn's names and scale."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from fastols import _core
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs
from fastols._data.shorthand import as_table
from fastols._estimators.base import Estimator
from fastols._estimators.incremental import Incremental
from fastols._estimators.validation import folded
from fastols._model.named_model import NamedModel

# scikit-learn's, for an iteration that this solver does not have.
_IGNORED = ("tol", "max_iter", "precompute", "copy_X", "warm_start", "random_state", "selection")


@dataclass(eq=False, repr=False, kw_only=True)
class _Penalised(Estimator):
    fit_intercept: bool = True
    positive: bool = False
    bounds: Any = None
    standardize: bool = False
    missing: str = "raise"
    unseen: str = "raise"
    n_threads: int | None = None
    tol: Any = 1e-4
    max_iter: Any = 1000
    precompute: Any = False
    copy_X: Any = True
    warm_start: Any = False
    random_state: Any = None
    selection: Any = "cyclic"

    _not_options: ClassVar[tuple[str, ...]] = _IGNORED
    # For an alpha of 0; and a y of one column is 1-D, as it is to scikit-learn's.
    _fixed_options: ClassVar[dict[str, Any]] = {"singular": "drop", "flattens": True}

    @property
    def n_iter_(self) -> int:
        """Always 1, for scikit-learn's sake: the solve is direct."""
        self._fitted()
        return 1


@dataclass(eq=False, repr=False)
class Lasso(_Penalised, Incremental):
    """The exact minimum of Σw(y − ŷ)² / 2Σw + alpha·‖W‖₁.

    Its other parameters, methods and attributes are those of `LinearRegression`. Every level of a
    category gets a coefficient. scikit-learn's `tol`, `max_iter`, `precompute`, `copy_X`,
    `warm_start`, `random_state` and `selection` are accepted, and change nothing.

    >>> Lasso(0.5).fit([[-1, 1], [0, -2], [1, 1]], [0, 2.25, 4]).coef_
    array([1.25, 0.  ])
    """

    alpha: float = 1.0

    _stored_as = "Lasso"


@dataclass(eq=False, repr=False)
class ElasticNet(_Penalised, Incremental):
    """As `Lasso`, with the penalty alpha·(l1_ratio·‖W‖₁ + (1 − l1_ratio)·‖W‖²/2)."""

    alpha: float = 1.0
    _: KW_ONLY
    l1_ratio: float = 0.5

    _stored_as = "ElasticNet"


@dataclass(eq=False, repr=False, kw_only=True)
class _Selecting(_Penalised):
    alphas: Any = 100
    eps: float = 1e-3
    cv: Any = 5
    n_jobs: Any = None
    verbose: Any = False

    alpha_: float = field(init=False)
    l1_ratio_: float = field(init=False)
    alphas_: Floats = field(init=False)
    mse_path_: Floats = field(init=False)
    # For each target, the terms that are not 0 throughout, and their coefficients by alpha.
    _paths: list[Any] = field(init=False)

    _not_options = (*_IGNORED, "alphas", "eps", "cv", "n_jobs", "verbose", "l1_ratio")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """As `LinearRegression.fit`. `groups` goes to the splitter."""
        options, ratios = self._options(), _numbers(getattr(self, "l1_ratio", 1.0), "l1_ratio")
        is_count = isinstance(self.alphas, int | np.integer)
        given = [] if is_count else _numbers(self.alphas, "alphas")
        grid = _core.Grid(
            ratios, given, self.alphas if is_count else 1, *_numbers(self.eps, "eps")[:1]
        )
        inputs = Inputs(as_table(X), y, sample_weight, groups)
        table, folds, schema = folded(inputs, self.cv, options)
        core, alpha, ratio, alphas, mse, paths = _core.select_elastic_net(
            table, folds, grid, options.under(schema)
        )
        self._model = NamedModel(core, schema, options).checked()
        shape = (len(ratios),) * (len(ratios) > 1) + (len(alphas) // len(ratios),)
        self.alpha_, self.l1_ratio_ = alpha, ratio
        self.alphas_ = alphas[: len(given)] if given else alphas.reshape(shape)
        self.mse_path_ = mse.reshape(*shape, -1)
        self._paths = [
            [np.searchsorted(core.solution.terms, columns), coef.reshape(shape[-1], len(columns)).T]
            for columns, coef in paths
        ]
        return self

    @property
    def coef_path_(self) -> Floats:
        """The coefficients on all rows for each alpha, at `l1_ratio_`: (terms, alphas), or with a
        2-D y (targets, terms, alphas)."""
        model = self._fitted()
        path = np.zeros((len(self._paths), len(model.core.solution.terms), self.alphas_.shape[-1]))
        for of_target, (terms, coef) in zip(path, self._paths, strict=True):
            of_target[terms] = coef
        return path[0] if model.schema.flat else path


def _numbers(value: Any, name: str) -> list[float]:
    values = np.ravel(value)
    if values.dtype.kind not in "iuf" or not values.size:
        raise ValueError(
            f"The {name!r} parameter must be a number or a list of numbers. Got {value!r} instead."
        )
    return list(map(float, values))


@dataclass(eq=False, repr=False, kw_only=True)
class LassoCV(_Selecting):
    """The `Lasso` whose cross-validated mean squared error is least.

    Parameters
    ----------
    alphas : the penalties to try, or how many. They then fall geometrically from the least that
        leaves all coefficients at 0, to `eps` of it.
    cv : a number of unshuffled folds, a scikit-learn splitter, or (train, test) pairs of rows.

    Attributes
    ----------
    alpha_ : the penalty chosen, the largest of a tie. The model is fitted with it on all rows.
    alphas_, mse_path_ : those tried, falling; and their held-out errors, of shape (alphas, folds).
    coef_path_ : of shape (terms, alphas). The others are those of `LinearRegression`.

    Examples
    --------
    >>> LassoCV(alphas=[0.01, 10], cv=2).fit([1, 2, 3, 4], [2, 4, 6, 8]).alpha_
    0.01
    """

    _stored_as = "LassoCV"


@dataclass(eq=False, repr=False, kw_only=True)
class ElasticNetCV(_Selecting):
    """As `LassoCV`. With a list for `l1_ratio`, `l1_ratio_` is the best, and `mse_path_` has a
    first axis for them. So has `alphas_`, unless the alphas were given."""

    l1_ratio: Any = 0.5

    _stored_as = "ElasticNetCV"


# Pickles name them by their public path, so that this module is free to move.
for _class in (Lasso, ElasticNet, LassoCV, ElasticNetCV):
    _class.__module__ = "fastols"

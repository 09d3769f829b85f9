"""Linear regression that is fast and never quietly wrong."""

import importlib
from typing import TYPE_CHECKING, Any

from fastols._common.errors import ConvergenceWarning, DivergenceError, SingularMatrixError
from fastols._config import __version__, show_config
from fastols._estimators.linear_regression import LinearRegression
from fastols._estimators.ridge_cv import RidgeCV
from fastols._results.score import r2_score

if TYPE_CHECKING:
    from fastols import datasets as datasets
    from fastols import plot as plot
    from fastols import reference as reference
    from fastols._estimators.groups import GroupFits, fit_by
    from fastols._estimators.lasso import ElasticNet, ElasticNetCV, Lasso, LassoCV
    from fastols._estimators.loading import load
    from fastols._estimators.ols import ols
    from fastols._estimators.rolling import RollingFits, rolling
    from fastols._results.comparison import compare
    from fastols._results.summary import Summary
    from fastols.files import scan as scan

__all__ = [
    "ConvergenceWarning",
    "DivergenceError",
    "ElasticNet",
    "ElasticNetCV",
    "GroupFits",
    "Lasso",
    "LassoCV",
    "LinearRegression",
    "RidgeCV",
    "RollingFits",
    "SingularMatrixError",
    "Summary",
    "__version__",
    "compare",
    "fit_by",
    "load",
    "ols",
    "r2_score",
    "rolling",
    "show_config",
]

# Imported on first use: these are slow to import, or need an extra.
_SUBMODULES = ("datasets", "plot", "reference")
_HOMES = {
    "scan": "files",
    **dict.fromkeys(("Lasso", "ElasticNet", "LassoCV", "ElasticNetCV"), "_estimators.lasso"),
    **dict.fromkeys(("fit_by", "GroupFits"), "_estimators.groups"),
    **dict.fromkeys(("rolling", "RollingFits"), "_estimators.rolling"),
    "load": "_estimators.loading",
    "ols": "_estimators.ols",
    "Summary": "_results.summary",
    "Test": "_results.hypotheses",
    "Anova": "_results.hypotheses",
    "Influence": "_results.influence",
    "compare": "_results.comparison",
    "Comparison": "_results.comparison",
}

# Pickles name these classes by their public path, so that the private modules are free to move.
for _class in (LinearRegression, RidgeCV, SingularMatrixError, DivergenceError, ConvergenceWarning):
    _class.__module__ = __name__


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        return importlib.import_module(f"fastols.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"fastols.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'fastols' has no attribute {name!r}")

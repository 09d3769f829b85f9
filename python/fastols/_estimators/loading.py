"""`fastols.load`."""

import os
from typing import Any

from fastols._estimators.lasso import ElasticNet, ElasticNetCV, Lasso, LassoCV
from fastols._estimators.linear_regression import LinearRegression
from fastols._estimators.ridge_cv import RidgeCV
from fastols._storage import archive

_CLASSES = {
    kind._stored_as: kind
    for kind in (LinearRegression, RidgeCV, Lasso, ElasticNet, LassoCV, ElasticNetCV)
}


def load(path: str | os.PathLike[str]) -> Any:
    """The model that `save` wrote. Loading runs no code from the file."""
    return archive.read(path, lambda state: _CLASSES[state["class"]]()._restore(state))

"""Other ways to fit a linear regression, each at its best. All return the slopes."""

import importlib.util
import warnings

import glum
import numpy as np
import polars as pl
import polars_ds
import scipy.linalg
import sklearn
import sklearn.linear_model
import statsmodels.api as sm
from polars_ds.linear_models import LR

warnings.simplefilter("ignore")
sklearn.set_config(assume_finite=True)  # fastols does check


def as_floats(X):
    X = X.to_numpy() if hasattr(X, "to_numpy") else np.asarray(X)
    return X if X.dtype.kind == "f" else X.astype(np.float64)


def normal_equations(X, y, w=None):
    """The quick and fragile way: no copy, no checks, and centring by subtraction."""
    X, y = as_floats(X), as_floats(y)
    if not (X.flags.c_contiguous or X.flags.f_contiguous):
        X = X.copy(order="K")
    root = np.ones(len(y), X.dtype) if w is None else np.sqrt(w)
    if w is not None:
        X, y = X * root[:, None], y * root
    sums = root @ X
    mean = sums / (len(y) if w is None else w.sum())
    gram, moment = X.T @ X, X.T @ y - np.multiply.outer(mean, root @ y)
    gram -= np.outer(sums, mean)
    if len(gram) < 1000:
        return np.linalg.solve(gram, moment).T
    return scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram.T, True, True, False), moment).T


def scikit_learn(X, y, w=None):
    return sklearn.linear_model.LinearRegression().fit(X, y, w).coef_


def intelex(X, y, w=None):
    from sklearnex.linear_model import LinearRegression

    model = LinearRegression().fit(X, y, w)
    return model.coef_ if hasattr(model, "_onedal_estimator") else np.nan  # NaN if it fell back


def polars_ds_fit(X, y, w=None):
    if not isinstance(X, pl.DataFrame):
        return LR(has_bias=True).fit(as_floats(X), as_floats(y).reshape(-1, 1)).coeffs()
    fit = polars_ds.lin_reg(*X.columns, target="y", add_bias=True, solver="cholesky")
    coef = X.with_columns(y=y).select(fit).item()
    return np.nan if coef is None else coef.to_numpy()[:-1]  # it gives null if it declines


def glum_fit(X, y, w=None):
    model = glum.GeneralizedLinearRegressor(family="normal", alpha=0)
    return model.fit(as_floats(X), as_floats(y), sample_weight=w).coef_


def statsmodels_fit(X, y, w=None):
    design, y = sm.add_constant(as_floats(X), has_constant="add"), as_floats(y)
    model = sm.OLS(y, design, hasconst=True) if w is None else sm.WLS(y, design, w, hasconst=True)
    return model.fit(method="qr").params[1:]


def for_fit(X, y, w=None, quick=False):
    """The peers that take this problem. `quick` leaves out those that are never the fastest."""
    peers = {"NumPy": normal_equations}
    if importlib.util.find_spec("sklearnex") and w is None:  # with weights it falls back
        peers["intelex"] = intelex
    if w is None and y.ndim == 1:
        peers["polars-ds"] = polars_ds_fit
    if not quick:
        peers["scikit-learn"] = scikit_learn
    if not quick and y.ndim == 1:
        peers |= {"glum": glum_fit, "statsmodels": statsmodels_fit}
    return {name: lambda peer=peer: peer(X, y, w) for name, peer in peers.items()}

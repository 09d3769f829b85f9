"""The lasso and bounds. Peers run at their default tolerance, so their answers are rough."""

import warnings

import numpy as np
from scipy import optimize
from sklearn import linear_model

import fastols
from cases import section
from harness import Case

EXACT = {"tol": 1e-13, "max_iter": 10**6}
ROUGH = 0.05


def correlated(make, rows, columns):
    """Each column has the correlation 0.7 with the last, and a fifth of them, up to 20, matter."""
    X = make.rng.standard_normal((rows, columns))
    for j in range(1, columns):
        X[:, j] = 0.7 * X[:, j - 1] + np.sqrt(0.51) * X[:, j]
    used = make.rng.choice(columns, min(20, columns // 5), replace=False)
    signal = X[:, used] @ make.rng.normal(size=len(used))
    return X, signal + 3 + 0.5 * signal.std() * make.rng.standard_normal(rows)


def _coef(model, X, y):
    def fit():
        with warnings.catch_warnings(action="ignore"):
            return model.fit(X, y).coef_

    return fit


def _selection(make, rows, columns, eps, **targets):
    X, y = correlated(make, rows, columns)
    ours = fastols.LassoCV(eps=eps)
    peers = {
        f"scikit-learn{name}": _coef(linear_model.LassoCV(eps=eps, n_jobs=jobs), X, y)
        for name, jobs in [("", None), (", 2 jobs", 2)]
    }
    exact = linear_model.Lasso(ours.fit(X, y).alpha_, precompute=rows > columns, **EXACT)
    expected = exact.fit(X, y).coef_
    name = f"LassoCV, {rows:,} × {columns:,}"
    return Case(name, _coef(ours, X, y), peers, expected, peer_tolerance=ROUGH, **targets)


def _lasso(make, rows, columns, **targets):
    import glum
    import skglm

    X, y = correlated(make, rows, columns)
    alpha = (0.01 if rows > columns else 0.05) * abs((y - y.mean()) @ X).max() / rows
    peers = {
        "scikit-learn": _coef(linear_model.Lasso(alpha, precompute=rows > columns), X, y),
        "glum": _coef(glum.GeneralizedLinearRegressor(alpha=alpha, l1_ratio=1), X, y),
        "skglm": _coef(skglm.Lasso(alpha), X, y),
    }
    peers["skglm"]()  # which compiles it
    expected = linear_model.Lasso(alpha, precompute=rows > columns, **EXACT).fit(X, y).coef_
    ours = _coef(fastols.Lasso(alpha), X, y)
    return Case(
        f"lasso, {rows:,} × {columns:,}", ours, peers, expected, peer_tolerance=ROUGH, **targets
    )


@section
def penalties(make):
    tall = make.between(180_000, 220_000), make.between(90, 110)
    wide = make.between(450, 550), make.between(4500, 5500)
    yield _selection(make, *tall, 1e-3, must=25, aim=60)
    yield _selection(make, 1000, 20, 1e-3, must=10)
    yield _selection(make, *wide, 1e-2, must=8)
    yield _lasso(make, *tall, must=3, aim=6)
    yield _lasso(make, *wide, must=2, aim=4)
    X, y = correlated(make, *tall)
    yield Case(
        f"non-negative, {tall[0]:,} × {tall[1]}",
        _coef(fastols.LinearRegression(positive=True), X, y),
        {"scikit-learn": _coef(linear_model.LinearRegression(positive=True), X, y)},
        optimize.nnls(X - X.mean(axis=0), y - y.mean())[0],
        must=15,
        aim=40,
    )

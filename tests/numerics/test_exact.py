"""The accuracy promise, against rational arithmetic. FASTOLS_CASES sets the number of cases."""

import copy
import os

import numpy as np
import pytest

import exact
from fastols import LinearRegression, SingularMatrixError
from helpers import LAYOUTS

CASES = int(os.environ.get("FASTOLS_CASES", 300))
GROUPS = 3


def draw(seed):
    rng = np.random.default_rng(seed)
    columns = rng.integers(1, 9)
    rows = rng.integers(columns + 2, rng.choice([30, 300]))
    dtype = rng.choice(["f8", "f8", "f8", "f4", "i8"])
    # Half the cases lie where the choice between the rungs of the precision ladder is made.
    log_kappa = rng.uniform(0, rng.choice([3.5, 12 if dtype == "f8" else 4]))
    left = np.linalg.qr(rng.normal(size=(rows, columns)))[0] * np.sqrt(rows)
    right = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    X = left * np.logspace(0, -log_kappa, columns) @ right
    intercept = rng.random() < 0.8
    room = max(0, (12 if dtype == "f8" else 4) - log_kappa) * intercept
    X += rng.choice([0, 1], columns) * 10 ** rng.uniform(-1, rng.uniform(-1, room), columns)
    scales = 1e8 if dtype == "i8" else 10 ** (rng.uniform(-8, 8, columns) * rng.choice([0, 1]))
    X = (X * scales).astype(dtype)
    signal = X.astype(float) @ (rng.normal(size=columns) / scales) * rng.choice([0, 1, 1, 1])
    y = signal + rng.normal(size=rows) * 10 ** rng.uniform(-14, 1) + rng.choice([0, 1, 1e4])
    spread = rng.choice([0, 0.3, 3])
    weights = 10 ** rng.uniform(-spread, spread, rows) if spread else None
    # Repeating the rows keeps the exact answer, makes the roundings pile up in one direction, and
    # takes the problem past the size that is always solved precisely.
    copies = rng.choice([1, 6000 // rows, 30_000 // rows])
    order = rng.choice([np.sort, np.asarray])(np.tile(np.arange(rows), copies))
    return X, y, weights, intercept, order, LAYOUTS[rng.choice(list(LAYOUTS))]


def check(seed):
    """The rung of the ladder on which the case kept the promise; None if it was singular."""
    X, y, weights, intercept, order, layout = draw(seed)
    w = np.ones(len(y)) if weights is None else weights
    values = X.astype(np.longdouble)
    centred = (values - np.average(values, 0, w) * intercept).astype(float) * np.sqrt(w)[:, None]
    norms = np.linalg.norm(centred, axis=0)
    singular_values = np.linalg.svd(centred / norms, compute_uv=False)
    model = LinearRegression(fit_intercept=intercept)
    try:
        model.fit(layout(X[order]), y[order], None if weights is None else weights[order])
    except SingularMatrixError:
        epsilon = 2.0**-23 if X.dtype == "f4" else 2.0**-46
        rounding = epsilon * np.linalg.norm(np.sqrt(w @ values**2) / norms)
        assert singular_values[-1] <= 1.01 * max(rounding, 1e-12), seed
        return None
    kappa = singular_values[0] / singular_values[-1]
    coef, b, rss = exact.solve(X, y, weights, intercept)
    largest = np.max(np.abs(coef) * norms)
    error = np.max(np.abs(model.coef_ - coef) * norms)
    promised = min(11, 27 - 2 * np.log10(kappa))
    assert error <= 10**-promised * largest, seed
    assert error <= 10**-model.digits_ * largest, seed
    # b = ȳ − x̄·W has 11 digits too, unless the means magnify what precise moments leave in W.
    magnified = 1e-27 * kappa**2 * largest * np.sum(np.abs(np.average(X, 0, w)) / norms)
    allowed = max(1e-11 * max(abs(b), largest / np.sqrt(w.sum())), magnified)
    assert abs(model.intercept_ - b) <= allowed, seed
    assert kappa / 5 < model.condition_ < 1.1 * kappa, seed

    if seed % 7 == 0:
        descent = LinearRegression("gd", fit_intercept=intercept)
        descent.fit(X[order], y[order], None if weights is None else weights[order])
        assert np.max(np.abs(descent.coef_ - coef) * norms) <= 10**-promised * largest, seed

    summary = model.summary()
    if model.digits_ >= 11:
        errors = exact.unscaled_errors(X, weights, intercept) * np.sqrt(len(y) / len(order))
        np.testing.assert_allclose(summary.stderr[int(intercept) :], summary.sigma * errors, 1e-8)
    again = LinearRegression(fit_intercept=intercept).merge(copy.deepcopy(model))
    assert np.max(np.abs(again.coef_ - coef) * norms) <= 10**-promised * largest, seed
    found = summary.sigma * np.sqrt(summary.df_resid * len(y) / len(order))
    rounding = 2.0**-50 * np.sqrt(w @ (np.abs(X * coef).sum(axis=1) + abs(b)) ** 2)
    assert abs(found - np.sqrt(rss)) <= 0.5e-10 * np.sqrt(rss) + rounding, seed
    if model._model.core.moments.roundoff < 1e-20:
        return "twice the precision"
    return "doubles" if again.digits_ >= model.digits_ - 0.5 else "refined"


@pytest.mark.parametrize("group", range(GROUPS))
def test_no_fit_is_below_the_promised_digits(group):
    fitted = [check(seed) for seed in range(group, CASES, GROUPS)]
    assert fitted.count(None) < 0.2 * len(fitted)
    assert {"doubles", "refined", "twice the precision"} <= set(fitted)


# The LDLT is blocked from 17 columns and has several panels from 97. The pass has several panels
# from 145 columns of Z = [1 X y], and shares tiles among threads from 641.
@pytest.mark.parametrize("columns", [16, 17, 33, 97, 142, 143, 260, 638, 639, 700])
@pytest.mark.parametrize("log_kappa", [0.7, 2.5, 7])
def test_wide_fits_keep_the_promised_digits(columns, log_kappa):
    rng = np.random.default_rng([columns, CASES])
    rows = columns + 300
    left = np.linalg.qr(rng.normal(size=(rows, columns)))[0] * np.sqrt(rows)
    right = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
    scales = 10 ** rng.uniform(-4, 4, columns)
    X = (left * np.logspace(0, -log_kappa, columns) @ right + rng.normal(size=columns)) * scales
    y = X @ (rng.normal(size=columns) / scales) + rng.normal(size=rows)
    order = np.tile(np.arange(rows), 10)  # several rounds of blocks, and the same exact answer
    model = LinearRegression().fit(LAYOUTS[rng.choice(list(LAYOUTS))](X[order]), y[order])
    terms = exact.refine(X, y) * X.std(axis=0)
    error = np.max(np.abs(model.coef_ * X.std(axis=0) - terms)) / np.max(np.abs(terms))
    assert error <= 10**-model.digits_
    assert model.digits_ >= 11


def test_the_two_oracles_agree():
    X, y, *_ = draw(1)
    np.testing.assert_allclose(exact.refine(X, y), exact.solve(X, y)[0], rtol=3e-16)

"""Awkward rows, and the comparison of one of many fits with a single fit of its rows."""

import numpy as np

import exact
from fastols import LinearRegression


def awkward_rows(rng, rows):
    """X, y and the keywords of a fit. Each kind of trouble comes in about half of the draws."""
    width = rng.choice([1, 1, 2, 3, 4, 6, 9])

    def sometimes(share=0.5):
        return rng.random() < share

    def stretch():
        first = rng.integers(rows)
        return slice(first, first + rng.integers(1, rows // 3))

    X = rng.normal(size=(rows, 1)) * rng.choice([0, 1, 30, 1e4]) + rng.normal(size=(rows, width))
    if sometimes(0.3):
        X[:, 0] = np.arange(rows) * 60.0
    y = X @ rng.normal(size=width) + rng.choice([1, 1e-7]) * rng.normal(size=rows)
    if sometimes():
        X += rng.choice([0, 1.7e9], width)
    if sometimes():
        X[stretch(), rng.integers(width)] = rng.choice([0, 0.1])
    if sometimes(0.2):
        y[stretch()] = 17
    if width > 1 and sometimes(0.3):
        some = stretch()
        X[some, 1] = 0.3 * X[some, 0] + rng.choice([0, 2])
    if sometimes():
        X[rng.integers(rows, size=2), rng.integers(width)] = 1e12
        y[rng.integers(rows)] = -1e12
    if sometimes():
        X[rng.random(X.shape) < 0.03] = y[stretch()] = np.nan
    weights = None
    if sometimes():
        weights = rng.uniform(0.1, 3, rows) * (rng.random(rows) < 0.8) * rng.choice([1, 1e-12])
        weights[rng.integers(rows)] = np.nan
        X[np.flatnonzero(weights == 0)[:3]] = 1e200
    settings = {"ridge": rng.choice([0, 0, 0, 2.5]), "fit_intercept": sometimes(0.8)}
    return X * rng.choice([1, 1e-30]), y, weights, settings


def counted(X, y, weights):
    """Which rows a fit uses."""
    return ~np.isnan(X.sum(axis=1) + y) & (True if weights is None else weights > 0)


def assert_coefficients(found, expected, X, y, weights, intercept, digits):
    """Each slope is measured in its column's units, against the largest."""
    w = np.ones(len(y)) if weights is None else weights
    mean = X[0] + w @ (X - X[0]) / w.sum() if intercept else 0 * X[0]
    lengths = np.sqrt(w @ (X - mean) ** 2)
    slopes = slice(int(intercept), None)
    largest = max(np.max(np.abs(expected[slopes]) * lengths), 1e-15 * np.sqrt(w @ y**2))
    errors = np.nan_to_num(np.abs(found - expected))
    assert np.max(errors[slopes] * lengths) <= 10**-digits * largest
    if intercept:
        offsets = np.abs(mean) @ np.divide(largest, lengths, 0 * lengths, where=lengths > 0)
        assert errors[0] <= 10**-digits * (abs(expected[0]) + offsets + largest / w.sum() ** 0.5)


def assert_is_single_fit(fits, at, X, y, weights, settings, exactly=False):
    """X, y and weights are the rows of fit `at`, the incomplete ones included."""
    used = counted(X, y, weights)
    X, y, weights = X[used], y[used], None if weights is None else weights[used]
    coef, intercept = fits.coef[at], settings["fit_intercept"]
    assert fits.n_obs[at] == len(y)
    if not len(y):
        assert (fits.status[at], np.isnan(coef).all()) == ("too few rows", True)
        return
    single = LinearRegression(singular="drop", **settings).fit(X, y, weights)
    expected = np.r_[single.intercept_, single.coef_][1 - intercept :]
    digits = min(11, 27 - 2 * np.log10(single.condition_)) - 0.3  # either fit may be off
    if single.dropped_terms_:
        assert fits.status[at] == ("too few rows" if len(y) < len(coef) else "singular")
        assert np.isnan(coef[[fits.terms.index(term) for term in single.dropped_terms_]]).all()
    else:
        assert (fits.status[at], np.isnan(coef).any()) == ("ok", False)
        if exactly:
            slopes, constant, _ = exact.solve(X, y, weights, intercept, settings["ridge"])
            expected, digits = np.r_[constant, slopes][1 - intercept :], digits + 0.3
    assert_coefficients(coef, expected, X, y, weights, intercept, digits)
    if hasattr(fits, "r2") and not settings["ridge"] and digits > 10:
        _assert_statistics(fits, at, single.summary(), y)


def _assert_statistics(fits, at, summary, y):
    if not summary.df_resid:
        assert np.isnan(fits.stderr[at]).all()
    elif summary.sigma > 0 and summary.r2 < 1 - 1e-15 and np.ptp(y):
        known = ~np.isnan(fits.coef[at])
        found = np.r_[fits.sigma[at], fits.stderr[at, known]]
        np.testing.assert_allclose(found, np.r_[summary.sigma, summary.stderr[known]], rtol=1e-8)
        np.testing.assert_allclose(fits.r2[at], summary.r2, rtol=0, atol=1e-9)

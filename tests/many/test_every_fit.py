"""Every group and every window equals a single fit of its rows."""

import os

import numpy as np
import pytest

import fastols
from helpers import assert_close, problem
from many_fits import assert_is_single_fit, awkward_rows, counted

SEEDS = range(int(os.environ.get("FASTOLS_CASES", "40")))


def rows_of(some, X, y, weights):
    return X[some], y[some], None if weights is None else weights[some]


@pytest.mark.parametrize("seed", SEEDS)
def test_groups(seed):
    rng = np.random.default_rng([1, seed])
    sizes = rng.choice([1, 2, 5, 12, 40, 300, 1100], 30, p=[0.1, 0.1, 0.2, 0.2, 0.3, 0.05, 0.05])
    keys = np.repeat(np.arange(30), sizes)
    *data, settings = awkward_rows(rng, len(keys))
    if seed % 2:
        order = rng.permutation(len(keys))
        data, keys = rows_of(order, *data), keys[order]
    X, y, weights = data
    fits = fastols.fit_by(X, y, keys, sample_weight=weights, stats=seed % 4 < 2, **settings)
    for key in range(30):
        assert_is_single_fit(fits, key, *rows_of(keys == key, *data), settings, key % 5 == 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_windows(seed):
    rng, rows = np.random.default_rng([2, seed]), 700
    *data, settings = X, y, weights, _ = awkward_rows(rng, rows)
    window = [3, 20, 64, 300, None, "10d", "400d"][seed % 7]
    days = np.cumsum(rng.choice([0, 1, 2, 30], rows, p=[0.2, 0.6, 0.18, 0.02]))
    series = rng.integers(rng.choice([1, 3]), size=rows)
    fits = fastols.rolling(
        X, y, window, time=days.astype("M8[D]"), by=series, min_rows=1,
        sample_weight=weights, stats=seed % 2 == 0, **settings,
    )  # fmt: skip
    for row in range(rows):
        some = np.flatnonzero(series[: row + 1] == series[row])
        if isinstance(window, str):
            some = some[days[some] > days[row] - int(window[:-1])]
        elif window:
            some = some[-window:]
        assert_is_single_fit(fits, row, *rows_of(some, *data), settings, row % 100 == 99)


@pytest.mark.parametrize("seed", SEEDS[::2])
def test_forgetting(seed):
    rng, rows = np.random.default_rng([3, seed]), 600
    X, y, weights, settings = awkward_rows(rng, rows)
    window, halflife = [None, 40, 300][seed % 3], rng.choice([8, 50, 1000])
    clock = np.cumsum(rng.integers(3, size=rows)) if seed % 4 else np.arange(rows)
    fits = fastols.rolling(
        X, y, window, halflife=f"{halflife}h" if seed % 4 else halflife, time=clock.astype("M8[h]"),
        min_rows=1, sample_weight=weights, **settings,
    )  # fmt: skip
    for row in range(0, rows, 3):
        some = np.arange(row + 1)[-(window or rows) :]
        faded = 0.5 ** ((clock[row] - clock[some]) / halflife)
        faded *= 1 if weights is None else weights[some]
        assert_is_single_fit(fits, row, X[some], y[some], faded, settings)


def test_errors_of_faded_rows_use_their_effective_number():
    X, y = problem(400, 2)
    X[390] = np.nan
    fits = fastols.rolling(X, y, halflife=30, stats=True)
    used = counted(X, y, None)
    A, faded = np.c_[np.ones(400), X][used], 0.5 ** (np.arange(399, -1, -1) / 30)[used]
    effective = faded.sum() ** 2 / (faded @ faded)
    w = faded * effective / faded.sum()
    inverse = np.linalg.inv(A.T @ (w[:, None] * A))
    variance = w @ (y[used] - A @ inverse @ A.T @ (w * y[used])) ** 2 / (effective - 3)
    np.testing.assert_allclose(fits.sigma[-1], variance**0.5, rtol=1e-10)
    np.testing.assert_allclose(fits.stderr[-1], np.sqrt(variance * inverse.diagonal()), rtol=1e-10)


@pytest.mark.parametrize("order", ["sorted", "shuffled"])
def test_long_groups_of_repeated_rows(order):
    """They are the worst case for sums in doubles, and are shared among threads."""
    rng = np.random.default_rng(4)
    X, y = problem(7, 2, noise=0.01)
    keys = np.repeat([0, 1, 2], [200_000, 60_000, 300])
    picks = rng.integers(7, size=len(keys))
    keys = rng.permutation(keys) if order == "shuffled" else keys
    fits = fastols.fit_by(X[picks], y[picks], keys)
    for key in range(3):
        rows = picks[keys == key]
        assert_is_single_fit(fits, key, X[rows], y[rows], None, {"ridge": 0, "fit_intercept": True})


def test_time_stamps_and_long_integers_keep_their_digits():
    rng = np.random.default_rng(5)
    steps, noise = np.arange(600) * 7, rng.normal(size=600)
    X, y = (2**62 + steps)[:, None], 0.5 * steps + noise
    for fit in (lambda X: fastols.rolling(X, y, 50), lambda X: fastols.fit_by(X, y, steps // 350)):
        np.testing.assert_allclose(fit(X).coef[:, 1], fit(steps).coef[:, 1], rtol=1e-12)


def test_a_constant_target_does_not_hide_dependent_columns():
    X = np.random.default_rng(7).normal(size=(300, 3))
    X[:, 2] = 0.3 * X[:, 0]
    for fits in (fastols.rolling(X, [17] * 300, 9), fastols.fit_by(X, [17] * 300, X[:, 1] > 0)):
        assert "ok" not in fits.status
        assert np.isnan(fits.coef[:, [1, 3]]).all()


def test_an_outlier_that_has_left_costs_the_intercept_nothing():
    y = np.r_[1e12, np.random.default_rng(8).normal(size=99)]
    fits = fastols.rolling(np.zeros(100), y, 2, min_rows=1)
    np.testing.assert_allclose(fits.coef[2:, 0], (y[1:-1] + y[2:]) / 2, rtol=1e-11)


@pytest.mark.parametrize("seed", range(6))
def test_the_bits_do_not_depend_on_the_threads(seed):
    rng, rows = np.random.default_rng([6, seed]), 150_000
    X, y, weights, settings = awkward_rows(rng, rows)
    keys = rng.integers([5, 300, 20_000][seed % 3], size=rows)
    keys = np.sort(keys) if seed % 2 else keys

    def bits(threads):
        given = {"sample_weight": weights, "stats": True, "n_threads": threads, **settings}
        both = fastols.fit_by(X, y, keys, **given), fastols.rolling(X[:, :2], y, 600, **given)
        return [array.tobytes() for fits in both for array in (fits.coef, fits.stderr, fits.r2)]

    assert bits(1) == bits(2) == bits(3) == bits(8)


@pytest.mark.parametrize("scale", [1e-200, 1e130, 1e200, 1e308])
def test_values_out_of_range_spoil_only_their_own_fits(scale):
    rng = np.random.default_rng(9)
    X, y, keys = rng.uniform(0.9, 1, (900, 2)), rng.normal(size=900), np.arange(900) // 300
    X[keys == 1] *= scale
    groups, windows = fastols.fit_by(X, y, keys), fastols.rolling(X, y, 50)
    faded = fastols.rolling(X, y, 50, halflife=9)
    for statuses in (groups.status, windows.status[[299, 599, 899]], faded.status[[299, 599, 899]]):
        assert statuses.tolist() == ["ok", "out of range", "ok"]
    assert (groups.n_obs.tolist(), np.isnan(groups.coef[1]).all()) == ([300] * 3, True)
    assert_is_single_fit(
        windows, 649, X[600:650], y[600:650], None, {"ridge": 0, "fit_intercept": True}
    )


def test_a_row_with_no_key_counts_for_nothing():
    rows = {"k": [None, 1, 1, 1], "g": ["a", "b", "c", "c"], "y": [np.inf, 1, 3, 5]}
    for fits in (fastols.fit_by(rows, "y ~ g", "k"), fastols.rolling(rows, "y ~ g", by="k")):
        assert fits.terms == ["intercept", "g[c]"]
        assert_close(fits.coef[-1], [1, 3])

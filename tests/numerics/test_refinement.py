"""The residual pass, and many targets, on data too large to start in twice the precision."""

import numpy as np
import pandas as pd
import pytest

import exact
import fastols
from fastols import LinearRegression
from helpers import LAYOUTS, assert_close, theta


def correlated(rows, columns, targets=(), seed=0):
    """κ is a few hundred: too much for the plain moments, and little enough to refine."""
    rng = np.random.default_rng(seed)
    X = 60 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns)) + 500
    return X, X @ rng.normal(size=(columns, *targets)) + rng.normal(size=(rows, *targets))


def is_in_doubles(model):
    return model._model.core.moments.roundoff > 1e-20


@pytest.mark.parametrize("ridge", [0, 0.5])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("solver", ["ldlt", "gd"])
def test_categories_times_gaps_and_weights(ridge, weighted, solver):
    X, y = correlated(3001, 4)
    rng = np.random.default_rng(1)
    level, hours = rng.integers(3, size=3001), rng.integers(9000, size=3001) * 3
    w = rng.uniform(0, 2, 3001) * (np.arange(3001) % 9 > 0) if weighted else np.ones(3001)
    data = pd.DataFrame(X).assign(
        k=pd.Categorical(level), t=(500_000 + hours).astype("M8[h]").astype("M8[s]")
    )
    y[5] = np.nan
    model = LinearRegression(solver, ridge, missing="drop").fit(data, y, w if weighted else None)
    kept = ~np.isnan(y)
    dense = np.c_[X, np.eye(3)[level][:, (not ridge) :], hours / 24][kept]  # eighths of days
    coef, _, rss = exact.solve(dense, y[kept], w[kept], ridge=ridge)
    assert is_in_doubles(model)
    assert_close(
        model.coef_ * dense.std(axis=0),
        coef * dense.std(axis=0),
        10**-model.digits_,
    )
    assert ridge or model.summary().sigma ** 2 == pytest.approx(rss / (model.n_obs_ - 8), 1e-10)


def test_a_stored_refined_model_solves_to_the_same_coefficients(tmp_path):
    X, y = correlated(4000, 6)
    model = LinearRegression().fit(X, y)
    model.save(tmp_path / "model")
    again = fastols.load(tmp_path / "model").partial_fit(X[:0], y[:0])
    assert is_in_doubles(again)
    assert_close(theta(again), theta(model), 1e-14)
    assert again.digits_ < 11 <= model.digits_  # the moments alone cannot vouch for them
    again.set_params(ridge=1e4)
    assert_close(again.coef_, exact.solve(X, y, ridge=10_000)[0], 10**-again.digits_)
    assert_close(
        model.summary(X, y, cov="HC1").t,
        LinearRegression().partial_fit(X, y).summary(X, y, cov="HC1").t,
        1e-8,
    )


@pytest.mark.parametrize("targets", [2, 97, 250])
@pytest.mark.parametrize("layout", ["row-major", "column-major", "reversed"])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_many_targets_are_each_fitted_as_alone(targets, layout, method):
    X, Y = correlated(2500, 5, [targets])
    Y[:, ::2] = X[:, :1] * 1e3 + np.random.default_rng(2).normal(size=Y[:, ::2].shape) * 1e-3
    Y[7, -1] = np.nan
    w, kept = np.linspace(1, 2, 2500), np.arange(2500) != 7
    model = getattr(LinearRegression(missing="drop"), method)(X, LAYOUTS[layout](Y), w)
    for t in (0, 1, targets // 2, targets - 1):
        coef, b, rss = exact.solve(X[kept], Y[kept, t], w[kept])
        assert_close(model.coef_[t], coef)
        assert model.intercept_[t] == pytest.approx(b, abs=1e-11 * 500 * np.abs(coef).max())
        s = model.summary(X, Y, w, cov="HC1", target=t)
        assert s.sigma**2 == pytest.approx(rss / 2493, 1e-10)


def test_a_model_grows_linearly_with_its_targets():
    X, Y = correlated(30, 2, [3000])
    assert len(LinearRegression().fit(X, Y)._model.core.moments.products) == 3 + 3 * 3000

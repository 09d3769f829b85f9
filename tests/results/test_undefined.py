"""A statistic that does not exist is NaN with its cause, and one that does exist is given."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import exact
from fastols import LinearRegression
from helpers import assert_close, problem

COVARIANCES = ["classical", "HC1", "HC3", "cluster"]


def summarise(model, X, y, cov, weights=None):
    groups = np.arange(len(y)) % 12 if cov == "cluster" else None
    return model.fit(X, y, weights).summary(X, y, weights, cov=cov, groups=groups)


def constants(rows):
    """Columns that add up to a constant, and those of them to keep beside an intercept."""
    rng = np.random.default_rng(1)
    levels, shares = np.eye(3)[np.arange(rows) % 3], rng.dirichlet([2, 2, 2], rows)
    a = rng.integers(9, size=(rows, 1))
    return {
        "ones": (np.ones((rows, 1)), []),
        "another value": (np.full((rows, 1), -0.1), []),
        "all levels": (levels, [0, 1]),
        "shares": (shares, [0, 1]),
        "a difference": (np.c_[a, a + 7], [0]),
    }


@pytest.mark.parametrize("rows", [40, 7000])
@pytest.mark.parametrize("cov", COVARIANCES)
@pytest.mark.parametrize("kind", constants(3))
def test_a_constant_in_the_span_is_the_intercept(rows, cov, kind):
    X, y = problem(rows, 2)
    y, weights = y + 1e4, np.linspace(1, 2, rows)
    own, kept = constants(rows)[kind]
    s = summarise(LinearRegression(fit_intercept=False), np.c_[X, own], y, cov, weights)
    expected = summarise(LinearRegression(), np.c_[X, own[:, kept]], y, cov, weights)
    for name in ("r2", "adj_r2", "f", "df_model", "df_resid", "aic"):
        assert getattr(s, name) == pytest.approx(getattr(expected, name), rel=1e-8)
    assert_close(s.vif[:2], expected.vif[1:3], 1e-9)
    assert np.isnan(s.vif[2:]).all()
    assert "Uncentred" not in str(s)


@pytest.mark.parametrize("ridge", [0, 1e-9])
def test_a_column_of_ones_gives_the_centred_r2(ridge):
    y = [100.4, 99.1, 100.9, 99.6, 100.8, 99.3, 100.2, 99.9]
    X = np.c_[np.ones(8), np.arange(1, 9)]
    s = LinearRegression(fit_intercept=False, ridge=ridge).fit(X, y).summary()
    assert (round(s.r2, 6), s.df_model, s.df_resid) == (0.004892, 1, 6)
    assert ridge or round(s.f, 6) == 0.029495
    assert (
        not LinearRegression(fit_intercept=False, ridge=ridge).fit(X[:, 1:], y).summary().is_centred
    )


def related(rows, dtype):
    """Data with a relation among its columns, and new rows that keep to it and that break it."""
    rng = np.random.default_rng(0)

    def draw(count, scale):
        a, b = scale * rng.normal(size=(2, count))
        town = rng.choice([*"abc"], count)
        tax = pd.Series(town).map({"a": 1.5, "b": 2.1, "c": 4.5})
        numbers = pd.DataFrame(
            {"a": a + 50, "b": b, "mix": 0.1 * a + 0.3 * b, "tax": tax, "one": 3}
        )
        return numbers.astype(dtype).assign(town=town)

    fitted, kept = draw(rows, 1), pd.concat([draw(50, 1), draw(50, 1e4)])
    broken = [
        kept[:50].assign(**{name: kept[name][:50] + 0.01}) for name in ("mix", "a", "tax", "one")
    ]
    return fitted, rng.normal(size=rows), kept, pd.concat(broken)


@pytest.mark.parametrize("rows", [30, 20_000])
@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_row_that_breaks_a_fitted_relation_has_no_interval(rows, dtype, intercept):
    X, y, kept, broken = related(rows, dtype)
    model = LinearRegression(singular="drop", fit_intercept=intercept).fit(X, y)
    assert np.isfinite(model.predict_interval(pd.concat([X, kept]))).all()
    with pytest.warns(UserWarning, match="200 row.* do not determine .*'mix', 'tax', 'one'"):
        assert np.isnan(model.predict_interval(broken, "confidence")).all()
    assert np.isfinite(model.predict(broken)).all()


def test_the_summary_says_what_each_dropped_term_depends_on():
    X, y, _, _ = related(30, "f8")
    s = LinearRegression(singular="drop").fit(X, y).summary()
    assert s.depends_on == {"mix": ["a", "b"], "tax": ["town[b]", "town[c]"], "one": []}
    assert "'mix' is a linear function of 'a', 'b'" in str(s)
    assert "rounding of float32" in str(
        LinearRegression(singular="drop").fit(*related(30, "f4")[:2]).summary()
    )


@pytest.mark.parametrize("rows", [6, 6000])
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-60, 0), (1e60, 0), (1, 1e9)])
def test_a_clustered_variance_that_is_only_rounding(rows, scale, offset):
    arm = np.repeat([0, 1], rows)
    y = scale * (offset + np.random.default_rng(0).normal(size=2 * rows))
    s = LinearRegression().fit(arm[:, None], y).summary(arm[:, None], y, cov="cluster", groups=arm)
    assert np.isnan([*s.stderr, *s.p, s.f]).all()
    assert "No standard error for 'intercept', 'x0': the variance is only rounding" in str(s)


@pytest.mark.parametrize("cov", ["HC0", "HC3", "cluster"])
def test_a_variance_that_is_only_rounding_spoils_no_other(cov):
    level = np.repeat([0, 1, 2], 40)
    X, noise = np.eye(3)[level], np.random.default_rng(0).normal(size=120)
    y = np.where(level == 1, 0.7, noise)
    s = summarise(LinearRegression(), X[:, [0, 2]], y, cov)
    expected = sm.OLS(y, sm.add_constant(X[:, [0, 2]])).fit(
        cov_type=cov, cov_kwds={"groups": np.arange(120) % 12} if cov == "cluster" else None
    )
    assert np.isnan(s.stderr[0])
    assert_close(s.stderr[1:], expected.bse[1:], 1e-9)
    assert s.f == pytest.approx(expected.fvalue, rel=1e-8)


@pytest.mark.parametrize("clusters", [2, 5, 20])
def test_no_f_beyond_the_rank_of_the_clusters(clusters):
    groups = np.arange(200) % clusters
    for seed in range(100):
        X, y = np.hsplit(np.random.default_rng(seed).normal(size=(200, clusters + 1)), [-1])
        s, fewer = (
            LinearRegression().fit(x, y).summary(x, y, cov="cluster", groups=groups)
            for x in (X, X[:, 1:])
        )
        assert np.isnan(s.f)
        assert np.isfinite([*s.stderr, fewer.f]).all()
    assert f"{clusters} clusters can test at most {clusters - 1} restriction" in str(s)


def test_no_f_where_terms_lie_within_single_clusters():
    groups = np.arange(300) % 30
    for seed in range(100):
        X, y = problem(300, 3, seed)
        X = np.c_[X, groups == 1, groups == 2] @ np.random.default_rng(seed).normal(size=(5, 5))
        s = LinearRegression().fit(X, y).summary(X, y, cov="cluster", groups=groups)
        assert np.isnan(s.f)
    assert "some combination of the terms is only rounding" in str(s)


@pytest.mark.parametrize("rows", [5, 9000])
@pytest.mark.parametrize("far", [1e3, 999_999, 1e10])
@pytest.mark.parametrize(("cov", "power"), [("HC2", 1), ("HC3", 2)])
def test_a_leverage_near_one_is_not_one(rows, far, cov, power):
    x = np.r_[1 + np.arange(rows) % 5, far]
    y = np.r_[np.resize([2.1, 3.9, 6.2, 7.8, 10.1], rows), 6]
    s = LinearRegression().fit(x[:, None], y).summary(x[:, None], y, cov=cov)
    np.testing.assert_allclose(s.stderr, exact.robust_errors(x, y, power), rtol=1e-6)
    assert s.notes == []


@pytest.mark.parametrize("rows", [20, 9000])
@pytest.mark.parametrize("cov", COVARIANCES)
def test_a_perfect_fit_has_no_test_of_what_is_only_rounding(rows, cov):
    X = problem(rows, 3)[0]
    s = summarise(LinearRegression(), X, X[:, 0] / 3 + 0.7, cov)
    assert s.stderr.max() < 1e-14
    assert np.isnan(s.p).tolist() == [False, False, True, True]
    assert np.isnan(s.aic)
    assert "The fit is perfect" in str(s)

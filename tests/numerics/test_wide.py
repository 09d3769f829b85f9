"""Past 1,000 columns, ridge and the minimum-norm solution do without XᵀX."""

import os
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import scipy.sparse.linalg

import exact
import fastols
from fastols import LinearRegression, RidgeCV, SingularMatrixError
from helpers import assert_close, problem

CASES = int(os.environ.get("FASTOLS_CASES", 300)) // 5


def has_moments(model):
    return model._model.core.moments.has_products


def text_like(rows, columns, words=20, seed=0):
    """Counts of words whose frequencies follow Zipf's law."""
    rng = np.random.default_rng(seed)
    picks = (columns ** rng.random(rows * words)).astype(np.int32) - 1
    lines = np.repeat(np.arange(rows, dtype=np.int32), words)
    X = scipy.sparse.csr_array((np.ones(len(picks)), (lines, picks)), (rows, columns))
    return X, X @ rng.normal(size=columns) + rng.normal(size=rows)


def differences(size):
    """Conjugate gradients take as many steps on these as there are columns."""
    X = scipy.sparse.diags_array([np.ones(size), -np.ones(size - 1)], offsets=[0, 1])
    return X, np.random.default_rng(0).normal(size=size)


@pytest.mark.parametrize("seed", range(CASES))
def test_few_rows_give_the_exact_solution(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(2, 11), rng.integers(1001, 1100)
    intercept, ridge = seed % 4 > 0, [0, 1e-6, 1.0, 1e4][rng.integers(4)]
    X = rng.normal(size=(rows, columns)) + rng.choice([0, 100]) * rng.normal(size=(rows, 1))
    X *= rng.random(X.shape) < rng.choice([1, 0.1])
    X[:, :5] += rng.choice([0, 1e8]) * intercept
    X *= 10 ** (rng.choice([0, 2]) * rng.uniform(-1, 1, columns))
    if rng.random() < 0.3:
        X[-1] = X[0]
    y, weights = rng.normal(size=rows) + 5, rng.uniform(0.1, 9, rows) if seed % 2 else None
    coef, b = exact.solve_wide(X, y, weights, intercept, ridge)
    norms = np.sqrt(((X - intercept * X.mean(axis=0)) ** 2).sum(axis=0) + ridge)

    # Rows that are incomplete or weigh nothing change nothing.
    junk = 1e30 * rng.normal(size=(3, columns)) * (rng.random((3, columns)) < 0.1)
    junk[0, -1] = np.nan
    extra = (
        np.r_[X, junk],
        np.r_[y, 1, np.nan, 1],
        None if weights is None else np.r_[weights, 1, 1, 0],
    )
    for more_X, more_y, more_weights in [(X, y, weights), *[extra] * (weights is not None)]:
        for form in (np.asarray, np.asfortranarray, scipy.sparse.csr_array, scipy.sparse.csc_array):
            model = LinearRegression("ldlt", ridge, intercept, "min_norm", "drop")
            model.fit(form(more_X), more_y, more_weights)
            assert not has_moments(model)
            assert_close(model.coef_ * norms, coef * norms, 10**-model.digits_ + 1e-15)
            assert model.digits_ >= 11
            assert model.intercept_ == pytest.approx(b, abs=1e-10 * (5 + np.abs(coef * X[0]).sum()))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("ridge", [0, 3.0])
@pytest.mark.parametrize(("rows", "columns"), [(60, 1000), (60, 1001), (300, 1030), (700, 1001)])
def test_the_routes_agree_on_either_side_of_the_switch(rows, columns, ridge, intercept):
    X, y = problem(rows, columns)
    y, weights = np.c_[y, np.sin(y)], np.linspace(0.5, 2, rows)
    options = {"ridge": ridge, "fit_intercept": intercept, "singular": "min_norm"}
    model = LinearRegression(**options).fit(X, y, weights)
    by_moments = LinearRegression(**options).partial_fit(X, y, weights)
    assert has_moments(model) == (columns <= 1000)
    assert_close(model.coef_, by_moments.coef_)
    assert_close(model.intercept_, by_moments.intercept_, 1e-10)
    assert model.rank_ == by_moments.rank_
    rss = (each._model.core.solution.rss for each in (model, by_moments))
    np.testing.assert_allclose(*rss, rtol=1e-9, atol=1e-20)
    assert np.array_equal(
        model.coef_, LinearRegression(**options, n_threads=3).fit(X, y, weights).coef_
    )


@pytest.mark.parametrize("ridge", [0, 2.0])
def test_categories_beside_many_columns(ridge):
    X, y = problem(40, 1010)
    frame = pd.DataFrame(X).assign(g=pd.Categorical(np.arange(40) % 5), h=list("ab") * 20)
    model = LinearRegression(ridge=ridge, singular="min_norm").fit(frame, y)
    by_moments = LinearRegression(ridge=ridge, singular="min_norm").partial_fit(frame, y)
    assert not has_moments(model)
    assert model.term_names_ == by_moments.term_names_
    assert_close(model.coef_, by_moments.coef_)


def test_a_low_rank_gives_the_shortest_solution():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 7)) @ rng.normal(size=(7, 1200)), rng.normal(size=50)
    model = LinearRegression(singular="min_norm").fit(X, y)
    assert (has_moments(model), model.rank_) == (False, 7)
    assert_close(model.coef_, np.linalg.pinv(X - X.mean(axis=0), 1e-9) @ (y - y.mean()))


def test_a_column_that_swamps_the_rows_is_left_to_the_moments():
    X, y = problem(6, 1001)
    X[:, 0] *= 1e40
    model = LinearRegression(ridge=1).fit(X, y)
    assert_close(
        model.coef_ * X.std(axis=0), exact.solve_wide(X, y, None, True, 1)[0] * X.std(axis=0)
    )
    with pytest.raises(ValueError, match=r"did not reach 11 correct digits.*like scale"):
        LinearRegression(ridge=1).fit(np.tile(X, 21), y)


def test_a_tiny_column_that_tells_rows_apart_is_not_overlooked():
    X, y = problem(6, 1001)
    X[1] = X[0]
    X[:, -1] = 1e-20 * np.arange(6)
    model = LinearRegression(singular="min_norm").fit(X, y)
    assert_close(model.predict(X), y, 1e-9)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_cross_validation_agrees_with_separate_fits(form, intercept):
    X, y = problem(45, 1020)
    X[np.abs(X) < 2], y[3] = 0, np.nan
    weights, ridges = np.arange(45) % 4 / 2, [0, 0.1, 300, 1e5]
    folds = np.array_split(np.arange(45), 3)
    options = {"fit_intercept": intercept, "missing": "drop"}

    def held_out(ridge, test):
        train, test = np.setdiff1d(np.arange(45), test), test[test != 3]
        model = LinearRegression(ridge=ridge, singular="min_norm", **options)
        errors = model.partial_fit(X[train], y[train], weights[train]).predict(X[test]) - y[test]
        return np.average(errors**2, weights=weights[test])

    model = RidgeCV(ridges, cv=3, **options).fit(form(X), y, weights)
    assert not has_moments(model)
    assert_close(
        model.cv_mse_, [np.mean([held_out(r, test) for test in folds]) for r in ridges], 1e-9
    )
    best = LinearRegression(ridge=model.ridge_, singular="min_norm", **options)
    assert_close(model.coef_, best.partial_fit(X, y, weights).coef_)


@pytest.mark.parametrize("seed", range(CASES // 6))
def test_the_iteration_agrees_with_the_moments(seed):
    rng = np.random.default_rng(seed)
    X, y = text_like(2500, 1500, 8, seed)
    stamps = 1.7e9 + rng.uniform(0, 3e7, (2500, 1))
    X = scipy.sparse.hstack([X, stamps] if seed % 3 == 0 else [X], ["csr", "csc"][seed % 2])
    weights = rng.uniform(0, 3, 2500).round(1) if seed % 4 < 2 else None
    if seed % 5 == 0:
        X.data[::997], y[::500] = np.nan, np.nan
    y = np.c_[y, np.full(2500, 17.0)] if seed % 4 == 1 else y
    options = {"ridge": 30.0, "fit_intercept": seed % 7 != 1, "missing": "drop"}
    model = LinearRegression(**options).fit(X, y, weights)
    expected = LinearRegression(**options).partial_fit(X, y, weights)
    assert not has_moments(model)
    assert np.linalg.norm(model.coef_ - expected.coef_) <= 1e-11 * np.linalg.norm(expected.coef_)
    assert_close(np.nan_to_num(model.predict(X)), np.nan_to_num(expected.predict(X)), 1e-10)
    assert (model.n_obs_, model.n_missing_) == (expected.n_obs_, expected.n_missing_)
    assert np.array_equal(
        model.coef_, LinearRegression(**options, n_threads=3).fit(X, y, weights).coef_
    )


def test_sparse_ridge_beyond_any_square_matrix():
    X, y = text_like(21_000, 200_000, 10)
    model = LinearRegression(ridge=5).fit(X, y)
    residuals = y - model.predict(X)
    assert abs(residuals.mean()) < 1e-12
    assert_close(X.T @ residuals, 5 * model.coef_, 1e-10)
    with pytest.raises(ValueError, match=r"the limit is 20000.*ridge penalty"):
        LinearRegression().fit(X, y)
    with pytest.raises(ValueError, match="too many to keep, so fit all rows at once"):
        model.partial_fit(X, y)


def test_an_iteration_that_fails_gives_way_to_the_moments():
    X, y = differences(1100)
    X = X.tocsc()[:, :-2]
    model = LinearRegression(ridge=1e-200).fit(X, y)
    assert has_moments(model)
    assert_close(model.coef_, LinearRegression().fit(X.toarray(), y).coef_)


def test_an_iteration_that_fails_with_no_way_left_is_an_error():
    X, y = differences(20_500)
    with pytest.raises(ValueError, match=r"did not reach 11 correct digits.*raise the penalty"):
        LinearRegression(ridge=1e-200).fit(X, y)
    assert LinearRegression(ridge=0.1).fit(X, y).digits_ >= 11


@pytest.mark.parametrize("ridge", [0, 1.0])
def test_a_model_without_moments_predicts_scores_and_saves(ridge, tmp_path):
    X, y = problem(30, 1200)
    model = LinearRegression(ridge=ridge, singular="min_norm").fit(X, y)
    model.save(tmp_path / "model")
    for copy in (fastols.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict(X), model.predict(X))
        assert (copy.score(X, y), copy.rank_) == (model.score(X, y), model.rank_)
        assert "No standard errors" in str(copy.summary())
    more = LinearRegression(ridge=ridge, singular="min_norm").fit(*problem(300, 1200))
    assert len(pickle.dumps(more)) <= len(pickle.dumps(model)) + 8  # no rows are kept

    streamed = LinearRegression(ridge=ridge, singular="min_norm").partial_fit(X[:10], y[:10])
    for add in (
        lambda: model.partial_fit(X, y),
        lambda: model.merge(streamed),
        lambda: streamed.merge(model),
        lambda: LinearRegression().merge(model),
    ):
        with pytest.raises(ValueError, match=r"partial_fit .* from the first batch"):
            add()
    assert_close(streamed.partial_fit(X[10:], y[10:]).coef_, model.coef_)


def test_what_a_wide_fit_cannot_tell_it_says():
    X, y = problem(30, 1200)
    with pytest.raises(AttributeError, match=r"1,171 terms depend on others.*singular='drop'"):
        _ = LinearRegression(singular="min_norm").fit(X, y).dropped_terms_
    assert len(LinearRegression(singular="drop").fit(X, y).dropped_terms_) == 1171
    with pytest.raises(SingularMatrixError, match=r"only 30 sample\(s\) for 1201 coefficients"):
        LinearRegression().fit(X, y)
    X[7, 1100] = np.nan
    for form in (np.asarray, scipy.sparse.csc_array):
        with pytest.raises(ValueError, match="missing value in column 1100, row 7"):
            LinearRegression(ridge=1).fit(form(X), y)

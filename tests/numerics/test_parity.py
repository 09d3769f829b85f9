"""The core against the NumPy reference. test_instruction_sets.py runs this on every kernel set."""

import numpy as np
import pytest

import fastols
from fastols import LinearRegression, reference
from helpers import LAYOUTS, assert_close, problem, theta

# Around the sizes of a vector, a tile, a block, a part and the switch to shared tiles.
SHAPES = [(3, 1), (9, 2), (31, 3), (255, 4), (256, 5), (257, 7), (1023, 8), (2049, 9), (8193, 1)]
SHAPES += [(5001, 13), (20_001, 17), (70_003, 6), (1500, 33), (2100, 150), (1300, 330), (1400, 660)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("rows", "columns"), SHAPES)
def test_closed_form_and_predictions(rows, columns, layout):
    X, y = problem(rows, columns, seed=rows)
    view = LAYOUTS[layout](X)
    for ridge in (0.0, 7.5):
        W, b = reference.closed_form(X, y, ridge)
        model = LinearRegression(ridge=ridge).fit(view, y)
        assert_close(theta(model), np.r_[b, W], 1e-10)
    assert_close(model.predict(view), X @ W + b, 1e-10)
    assert model.score(view, y) == pytest.approx(reference.r2_score(y, X @ W + b), abs=1e-10)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(("rows", "columns"), SHAPES[1:])
def test_weights_and_several_targets(rows, columns, fit_intercept, method):
    X, y = problem(rows, columns)
    Y = np.column_stack([y, X[:, 0] ** 2, np.sin(y)])
    weights = np.random.default_rng(1).exponential(size=rows)
    W, b = reference.closed_form(X, Y, 0.25, fit_intercept, weights)
    model = LinearRegression(ridge=0.25, fit_intercept=fit_intercept)
    getattr(model, method)(X, Y, weights)
    assert_close(model.coef_, W.T, 1e-10)
    assert_close(model.intercept_, b, 1e-10)
    assert_close(model.predict(X), X @ W + b, 1e-10)
    expected = reference.r2_score(Y, X @ W + b, weights)
    assert model.score(X, Y, weights) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "g", ">i4", ">f4"]
)
def test_every_dtype_gives_the_float64_fit(dtype, order):
    rng = np.random.default_rng(0)
    low = 0 if np.dtype(dtype).kind in "ub" else -100
    X = rng.integers(low, 2 if dtype == "?" else 100, (1001, 11)).astype(dtype, order=order)
    y = rng.normal(size=1001)
    W, b = reference.closed_form(X, y)
    model = LinearRegression().fit(X, y)
    assert_close(theta(model), np.r_[b, W], 1e-10)
    assert_close(model.predict(X), X.astype(float) @ W + b, 1e-10)


@pytest.mark.parametrize("layout", ["row-major", "column-major", "reversed"])
@pytest.mark.parametrize(("rows", "columns"), [(9, 2), (257, 7), (2049, 9), (1500, 33)])
@pytest.mark.parametrize(
    ("ridge", "fit_intercept", "weighted", "targets"),
    [(0, True, False, 1), (3, True, True, 1), (0, False, False, 1), (1, True, True, 4)],
)
@pytest.mark.filterwarnings("ignore::fastols.ConvergenceWarning")
def test_descent_has_the_textbook_iterates(
    rows, columns, layout, ridge, fit_intercept, weighted, targets
):
    X, y = problem(rows, columns)
    y = y if targets == 1 else np.column_stack([y**k / 10**k for k in range(targets)])
    weights = np.random.default_rng(1).exponential(size=rows) if weighted else None
    settings = {
        "learning_rate": 0.01,
        "epochs": 300,
        "ridge": ridge,
        "fit_intercept": fit_intercept,
    }
    losses = reference.gradient_descent(X, y, sample_weight=weights, **settings)[2]
    for tol in (0.0, losses[120:122].mean()):
        W, b, loss = reference.gradient_descent(X, y, tol=tol, sample_weight=weights, **settings)
        model = LinearRegression("gd", tol=tol, **settings).fit(LAYOUTS[layout](X), y, weights)
        assert model.n_iter_ == len(loss) == (122 if tol else 300)
        assert_close(np.r_[model.intercept_, model.coef_.T.ravel()], np.r_[b, W.ravel()], 1e-9)
        np.testing.assert_allclose(model.loss_history_, loss, rtol=1e-9, atol=1e-13 * loss[0])


def test_loss_is_a_mean_so_tol_keeps_its_meaning():
    X, y = problem(50, 2)
    once, tenfold = (
        LinearRegression("gd", learning_rate=0.05, tol=0.3).fit(np.tile(X, (k, 1)), np.tile(y, k))
        for k in (1, 10)
    )
    assert once.loss_history_[0] == pytest.approx(np.mean(y**2))
    assert once.n_iter_ == tenfold.n_iter_ < 10_000


def test_r2_has_the_spread_of_y_in_its_denominator():
    assert fastols.r2_score([1, 2, 3], [2, 2, 5]) == 1 - 5 / 2
    assert reference.r2_score([1, 2, 3], [2, 2, 5]) == 1 - 5 / 2
    assert fastols.r2_score([4, 4], [4, 4]) == 1
    assert fastols.r2_score([4, 4], [4, 5]) == 0

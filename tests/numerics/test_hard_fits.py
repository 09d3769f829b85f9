"""Scales, offsets, rank and weights that have broken other libraries."""

import numpy as np
import pytest

import exact
from fastols import LinearRegression, SingularMatrixError
from helpers import assert_close, problem, theta

# The first is solved precisely at once; the second starts in doubles.
both_sizes = pytest.mark.parametrize("rows", [60, 6000])


def assert_exact(X, y, weights=None, digits=11):
    model = LinearRegression().fit(X, y, weights)
    coef, b, rss = exact.solve(X, y, weights)
    assert exact.digits(theta(model), np.r_[b, coef]) >= digits
    return model, rss


def test_small_columns_beside_a_timestamp():
    rng = np.random.default_rng(0)
    seconds = 1.7e9 + rng.uniform(0, 365 * 86400, 10_000)
    X = np.column_stack([seconds, rng.integers(0, 2, 10_000), rng.normal(size=10_000)])
    model, _ = assert_exact(X, X @ [1e-7, 2, 3] + 5)
    assert model.rank_ == 3
    np.testing.assert_allclose(model.coef_, [1e-7, 2, 3], rtol=1e-11)


def test_an_offset_leaves_the_slope_alone():
    k = np.arange(100.0)
    assert LinearRegression().fit((4e9 + 200 * k)[:, None], 3 * k + 1).coef_[0] == 3 / 200


@pytest.mark.parametrize("x", [np.linspace(0, 700, 15), np.linspace(299, 301, 15)])
def test_cubics(x):
    assert_exact(x[:, None] ** [1, 2, 3], np.cos(x), digits=14)


@both_sizes
@pytest.mark.parametrize("factor", [1e100, 1e-100])
@pytest.mark.parametrize("solver", ["ldlt", "gd"])
def test_scaling_a_column_scales_only_its_coefficient(rows, factor, solver):
    X, y = problem(rows, 3)
    plain, scaled = (LinearRegression(solver).fit(X * [1, f, 1], y) for f in (1, factor))
    assert_close(theta(scaled) * [1, 1, factor, 1], theta(plain))
    errors = [
        m.summary(X * [1, f, 1], y, cov="HC3").stderr for m, f in [(plain, 1), (scaled, factor)]
    ]
    assert_close(errors[1] * [1, 1, factor, 1], errors[0])


@both_sizes
def test_sorted_columns_and_odd_rows(rows):
    X, y = problem(rows, 3)
    X[:, 0] = np.sort(np.exp(4 * X[:, 0]))
    assert_exact(X, y + X[:, 0])
    X[0] *= 1e6
    assert_exact(X, y)


@both_sizes
@pytest.mark.parametrize("factor", [1e200, 1e-200, 1e308 / 10, 1e-320])
@pytest.mark.parametrize("singular", ["raise", "drop"])
def test_extreme_magnitudes_are_refused_by_name(rows, factor, singular):
    X, y = problem(rows, 3)
    X[:, 1] = np.resize([1, -1], rows)
    size = "large" if factor > 1 else "small"
    with pytest.raises(ValueError, match=f"column 1 are too {size}"):
        LinearRegression(singular=singular).fit(X * [1, factor, 1], y)
    with pytest.raises(ValueError, match=f"y are too {size}"):
        LinearRegression(singular=singular).fit(X, np.tanh(y) * factor)


def test_underflow_is_judged_with_the_weights():
    x, y = np.array([[1e-50], [2e-50], [5e-50], [9e-50]]), [1, 2, 3, 4]
    with pytest.raises(ValueError, match="column 0 are too small"):
        LinearRegression(singular="drop").fit(x, y, np.full(4, 1e-240))
    model = LinearRegression(singular="drop").fit([[0], [0], [0], [1e-200]], y, [1, 1, 1, 0])
    assert theta(model).tolist() == [2, 0]


def test_ten_million_float32_rows():
    X = np.random.default_rng(0).integers(1000, 10_000, (10_000_000, 2), np.int16).astype("f4")
    model = LinearRegression().fit(X, X @ np.float32([3, -2]) + 7)
    np.testing.assert_allclose(theta(model), [7, 3, -2], rtol=1e-11)


def dependent_sets(rows):
    a, b = problem(rows, 2)[0].T
    a32, b32 = np.float32(a), np.float32(b)
    return {
        "plus two": ([a, b, a + 2], "'x2' is a linear function of 'x0'\\."),
        "plus 1e9": ([a, b, a + 1e9], "'x2' is a linear function of 'x0'\\."),
        "after 1e9": ([a + 1e9, b, a], "'x2' is a linear function of 'x0'"),
        "one-hot": (np.eye(3)[np.arange(rows) % 3].T, "'x2' is a linear function of 'x0', 'x1'"),
        "mix": ([a, b, 0.1 * a + 0.2 * b], "'x2' is a linear function of 'x0', 'x1'"),
        "mix32": ([a32, b32, np.float32(0.1 * a + 0.2 * b)], "'x2' is a linear .* 'x0', 'x1'"),
        "constant": ([a, b, np.full(rows, 0.1)], "'x2' is constant. Pass fit_intercept=False"),
        "zero": ([a, b, 0 * a], "'x2' is constant. Pass singular="),
    }


@both_sizes
@pytest.mark.parametrize("kind", dependent_sets(3))
def test_dependent_columns(rows, kind):
    columns, message = dependent_sets(rows)[kind]
    X, y = np.column_stack(columns), problem(rows, 2)[1]
    with pytest.raises(SingularMatrixError, match=message) as caught:
        LinearRegression().fit(X, y)
    assert caught.value.columns == ["x2"]

    dropped = LinearRegression(singular="drop").fit(X, y)
    assert (dropped.rank_, dropped.dropped_terms_) == (2, ["x2"])
    assert_close(dropped.coef_, np.r_[exact.solve(X[:, :2], y)[0], 0])
    centred = X - X.mean(axis=0, dtype=float)
    shortest = np.linalg.pinv(centred, rcond=1e-5) @ (y - y.mean())
    for solver in ("ldlt", "gd"):
        rounded = kind in ("mix32", "plus 1e9", "after 1e9")  # dependent only to seven digits
        found = LinearRegression(solver, singular="min_norm").fit(X, y).coef_
        assert_close(found, shortest, 1e-6 if rounded else 1e-11)


def test_a_column_of_ones_works_as_advised():
    X, y = problem(50, 2)
    model = LinearRegression(fit_intercept=False).fit(np.c_[np.ones(50), X], y)
    assert_close(model.coef_, theta(LinearRegression().fit(X, y)))


@both_sizes
def test_constant_target(rows):
    for solver in ("ldlt", "gd"):
        model = LinearRegression(solver).fit(problem(rows, 3)[0], np.full(rows, 17))
        assert theta(model).tolist() == [17, 0, 0, 0]


@pytest.mark.parametrize(("rows", "columns"), [(1, 4), (2, 4), (30, 45), (40, 400)])
def test_fewer_rows_than_columns(rows, columns):
    X, y = problem(rows, columns)
    with pytest.raises(SingularMatrixError, match=f"only {rows} sample"):
        LinearRegression().fit(X, y)
    model = LinearRegression(singular="min_norm").fit(X, y)
    assert model.rank_ == rows - 1
    assert_close(model.coef_, np.linalg.pinv(X - X.mean(axis=0), rcond=1e-10) @ (y - y.mean()))


@pytest.mark.parametrize("power", [0, 20, 40, 49, 70])
@pytest.mark.parametrize("seed", range(12))
def test_minimum_norm_across_scales_has_the_digits_that_it_claims(seed, power):
    rng = np.random.default_rng(seed)
    base = rng.integers(-3, 4, (30, 4)).astype(float)
    mixes = rng.integers(-2, 3, (4, rng.integers(1, 7))) * (rng.random((4, 1)) < 0.6)
    X = np.c_[base, base @ mixes]
    X = (X * 2.0 ** (power * rng.integers(0, 2, X.shape[1])))[:, rng.permutation(X.shape[1])]
    y = rng.normal(size=30)
    model = LinearRegression(singular="min_norm").fit(X, y)
    terms = exact.shortest(X, y) * X.std(axis=0)
    assert_close(model.coef_ * X.std(axis=0), terms, 10**-model.digits_)
    assert model.digits_ >= 11 or power > 20


def test_minimum_norm_of_one_column_in_three_units():
    X, y = problem(30, 3)
    X = np.c_[X, 2.0**49 * X[:, 0], 2.0**50 * X[:, 0]]
    found = LinearRegression(singular="min_norm").fit(X, y).coef_
    assert_close(found * X.std(axis=0), exact.shortest(X, y) * X.std(axis=0))


def test_wide_ill_conditioned_and_singular_data():
    rng = np.random.default_rng(0)
    base = rng.integers(-9, 10, (1200, 400)).astype(float)
    X = base + 1e6 * base[:, :1]
    X[:, 333] = X[:, 5] - X[:, 250]
    coef = rng.integers(1, 9, 400) * (np.arange(400) != 333)
    model = LinearRegression(singular="drop").fit(X, X @ coef + 4)
    assert model.dropped_terms_ == ["x333"]
    assert model.condition_ > 1e6
    assert_close(theta(model), np.r_[4, coef])


@both_sizes
@pytest.mark.parametrize("columns", [2, 12])
@pytest.mark.parametrize("noise", [0, 1e-6])
def test_residual_variance_of_nearly_perfect_fits(rows, columns, noise):
    X, y = problem(rows, columns, noise=noise)
    model, rss = assert_exact(X, y)
    s = model.summary()
    assert s.sigma == pytest.approx(np.sqrt(rss / s.df_resid), rel=5e-11, abs=0 if noise else 5e-15)
    assert np.all(s.stderr >= 0)


@both_sizes
def test_integer_weights_repeat_rows(rows):
    X, y = problem(rows, 3)
    counts = np.random.default_rng(0).integers(0, 4, rows)
    repeated = LinearRegression(ridge=2).fit(np.repeat(X, counts, axis=0), np.repeat(y, counts))
    assert_close(theta(LinearRegression(ridge=2).fit(X, y, counts)), theta(repeated))


@both_sizes
@pytest.mark.parametrize("noise", [0.5, 1e-4])
def test_zero_weights_hide_huge_values(rows, noise):
    X, y = problem(rows, 6, noise=noise)
    used = np.arange(rows) % 5 < 2
    expected = LinearRegression().fit(X[used], y[used])
    X[~used], y[~used] = 1e305, -1e305
    model = LinearRegression().fit(X, y, used)
    for cov in ("classical", "HC1", "HC3"):
        found, wanted = (
            model.summary(X, y, used, cov=cov),
            expected.summary(X[used], y[used], cov=cov),
        )
        assert found.n_obs == used.sum()
        for name in ("coef", "stderr", "r2", "adj_r2", "f", "aic", "df_resid"):
            assert_close(getattr(found, name), getattr(wanted, name), 1e-9)


@both_sizes
def test_the_scale_of_the_weights_does_not_matter(rows):
    X, y = problem(rows, 3)
    weights = np.random.default_rng(0).exponential(size=rows)
    for factor in (1, 1e12, 1e-12):
        assert_exact(X, y, weights * factor)


@both_sizes
def test_weights_that_favour_rows_far_from_the_rest(rows):
    X, y = problem(rows, 2)
    X[:5] += 1e9
    assert_exact(X, y, np.where(np.arange(rows) < 5, 1, 1e-25))


@both_sizes
def test_ridge_ignores_the_level_of_y(rows):
    X, y = problem(rows, 3)
    y = np.round(y * 1024) / 1024
    low, high = (LinearRegression(ridge=30).fit(X, y + level) for level in (0, 1e6))
    assert_close(high.coef_, low.coef_, 1e-14)


@both_sizes
@pytest.mark.parametrize("ridge", [1e-9, 1, 1e12])
def test_ridge_makes_singular_data_solvable(rows, ridge):
    X, y = problem(rows, 2)
    X = np.float32(np.c_[X, X[:, 0], np.ones(rows)])
    assert_close(LinearRegression(ridge=ridge).fit(X, y).coef_, exact.solve(X, y, ridge=ridge)[0])

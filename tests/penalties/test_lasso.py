"""The lasso, the elastic net and bounds: optimality conditions, and peers run to convergence."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn import linear_model

import containers
import exact
import fastols
from fastols import ElasticNet, Lasso, LinearRegression
from helpers import assert_close, problem


def hard_problem(seed):
    """Correlated columns in many units and far from zero, some nearly or wholly repeated."""
    rng = np.random.default_rng(seed)
    rows, columns = [(40, 8), (3000, 30), (25, 60), (60, 700), (900, 300), (5, 5)][seed % 6]
    X = rng.normal(size=(rows, columns)) + rng.choice([0, 1, 5]) * rng.normal(size=(rows, 1))
    for j in range(1, 4):
        gap = rng.choice([0, 1e-12, 1e-9, 1e-7, 1e-5, 1e-3, 1])
        X[:, j] = rng.choice([-1, 1]) * X[:, j - 1] + gap * rng.normal(size=rows)
    X[:, 4] = rng.choice([0, 1]) * (X[:, 0] + X[:, 3]) / 2 if seed % 5 == 0 else X[:, 4]
    y = X[:, :12] @ rng.normal(size=min(12, columns)) + rng.choice([1e-3, 1]) * rng.normal(
        size=rows
    )
    X = (X + rng.choice([0, 1e3]) * rng.normal(size=columns)) * 10 ** (
        rng.choice([0, 3]) * rng.uniform(-1, 1, columns)
    )
    weights = rng.lognormal(size=rows) * (rng.random(rows) > 0.1) * 10 ** rng.uniform(-6, 6)
    return rng, X, (y + 100) * 10 ** rng.uniform(-8, 8), weights if rng.random() < 0.5 else None


def violation(model, X, y, weights, l1, l2, low=-np.inf, high=np.inf):
    """The worst breach of the optimality conditions, as a share of ‖x‖·‖y‖, in long doubles."""
    w = np.ones(len(y)) if weights is None else weights
    X, y, w, coef = (np.asarray(each, np.longdouble) for each in (X, y, w / w.sum(), model.coef_))
    units = np.sqrt(w @ (X - w @ X) ** 2) if model.standardize else np.ones(len(coef))
    units[np.ptp(X, axis=0) == 0] = 1  # as StandardScaler leaves a constant
    if model.fit_intercept:
        assert abs(w @ (y - X @ coef) - model.intercept_) <= 1e-12 * (
            w @ (abs(y) + abs(X) @ abs(coef))
        )
        X, y = X - w @ X, y - w @ y
    assert ((low <= coef) & (coef <= high)).all()
    slope = X.T @ (w * (y - X @ coef)) - l2 * units**2 * coef
    up = np.where(coef < high, slope - l1 * units * np.where(coef < 0, -1, 1), 0)
    down = np.where(coef > low, l1 * units * np.where(coef > 0, 1, -1) - slope, 0)
    norms = np.sqrt(w @ X**2)
    varies = norms > 1e-13 * abs(X).max(axis=0)
    return (np.maximum(up, down)[varies] / norms[varies]).max() / np.sqrt(w @ y**2)


@pytest.mark.parametrize("seed", range(180))
def test_optimality_conditions(seed):
    rng, X, y, weights = hard_problem(seed)
    options = {"fit_intercept": rng.random() < 0.8, "standardize": rng.random() < 0.3}
    size = np.std(y) / np.median(np.std(X, axis=0))
    low, high = [(-np.inf, np.inf), (-np.inf, np.inf), (0, np.inf), (-0.1 * size, 0.3 * size)][
        rng.integers(4)
    ]
    pull = abs((X - X.mean(0)).T @ (y - y.mean())) / len(y)
    pull = pull / np.where(X.std(0) > 0, X.std(0), 1) if options["standardize"] else pull
    for ratio in (1, rng.choice([0.9, 0.3])):
        alpha = pull.max() * 10 ** rng.uniform(-4, 0)
        model = ElasticNet(alpha, l1_ratio=ratio, bounds=(low, high), **options).fit(X, y, weights)
        assert violation(model, X, y, weights, alpha * ratio, alpha * (1 - ratio), low, high) < 1e-9
    if high < np.inf:
        model = LinearRegression(bounds=(low, high), **options).fit(X, y, weights)
        assert violation(model, X, y, weights, 0, 0, low, high) < 1e-9


@pytest.mark.parametrize("shape", [(200, 12), (50, 400)])
def test_the_path_agrees_with_lars(shape):
    X, y = problem(*shape, noise=3)
    alphas, _, coef = linear_model.lars_path(
        X - X.mean(0), y - y.mean(), method="lasso", alpha_min=0.05
    )
    assert_close(fastols.LassoCV(alphas=alphas).fit(X, y).coef_path_, coef, 1e-9)
    assert_close(Lasso(alphas[5]).fit(X, y).coef_, coef[:, 5], 1e-9)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("bounds", [(0, np.inf), (-0.5, 0.25), (0.1, 1), (-np.inf, -0.2)])
def test_bounds_agree_with_bvls(seed, bounds):
    X, y = problem(80, 25, seed)
    X += X[:, :1]
    expected = optimize.lsq_linear(X - X.mean(0), y - y.mean(), bounds, "bvls", 1e-15).x
    assert_close(LinearRegression(bounds=bounds).fit(X, y).coef_, expected, 1e-10)


def test_a_slack_bound_leaves_an_ill_conditioned_fit_exact():
    x = np.linspace(290, 310, 4000)
    X = np.column_stack([x, x**2, x**3, x**4])
    y = X @ [1, 0.1, 0.01, 0.001] + 1e-6 * np.sin(x)
    assert_allclose(LinearRegression(positive=True).fit(X, y).coef_, exact.solve(X, y)[0], 1e-9)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_dependent_columns_give_one_modest_solution(kind):
    X, y = problem(5000, 4)
    X = np.column_stack([X, X[:, 0], -0.1 * X[:, 1] - 0.2 * X[:, 2], np.full(len(y), 0.1)]).astype(
        kind
    )
    for model in (
        Lasso(0.01),
        LinearRegression(bounds={"x3": (0, 1)}),
        LinearRegression(positive=True),
    ):
        fits = {model.set_params(n_threads=k).fit(X, y).coef_.tobytes() for k in (1, 2, 8)}
        assert len(fits) == 1
        assert abs(model.coef_).max() < 50
        assert model.coef_[0] * model.coef_[4] == model.coef_[6] == 0


@pytest.mark.parametrize("shape", [(500, 40), (200, 3000), (4000, 1500)])
@pytest.mark.parametrize("form", ["csr", "csc"])
def test_sparse_input_and_several_targets(shape, form):
    rng = np.random.default_rng(0)
    X = sparse.random(*shape, 0.03, form, random_state=0)
    Y, w = (
        X[:, :30] @ rng.normal(size=(30, 2)) + 0.1 * rng.normal(size=(shape[0], 2)),
        rng.random(shape[0]),
    )
    ours = ElasticNet(0.001, l1_ratio=0.8).fit(X, Y, w)
    theirs = linear_model.ElasticNet(0.001, l1_ratio=0.8, tol=1e-13, max_iter=10**5).fit(X, Y, w)
    assert_close(ours.coef_, theirs.coef_, 1e-9)
    assert_close(ours.predict(X), theirs.predict(X), 1e-9)
    assert_allclose(
        ours.summary(target=1).r2, fastols.r2_score(Y[:, 1], ours.predict(X)[:, 1], sample_weight=w)
    )


def test_a_million_columns():
    rng = np.random.default_rng(0)
    X = sparse.hstack(
        [rng.normal(size=(300, 3)), sparse.random(300, 10**6, 1e-3, random_state=rng)], "csr"
    )
    coef = Lasso(0.2).fit(X, X[:, :3] @ [1, -2, 3]).coef_
    assert np.flatnonzero(coef).tolist() == [0, 1, 2]


@pytest.fixture
def frame():
    X, y = problem(300, 3)
    frame = pd.DataFrame(X * [1, 100, 0.01], columns=[*"abc"]).assign(g=np.repeat([*"pqrs"], 75))
    return frame.assign(y=y + 2 * (frame.g == "p"), w=1 + np.arange(300) % 3)


@pytest.mark.parametrize("container", containers.ALL)
def test_formulas_and_categories_from_any_source(frame, container):
    X = np.column_stack([frame.a, pd.get_dummies(frame.g), np.log(frame.w)])
    theirs = linear_model.Lasso(0.02, tol=1e-14, max_iter=10**5).fit(X, frame.y, frame.w)
    ours = Lasso(0.02).fit(containers.ALL[container](frame), "y ~ a + g + log(w)", "w")
    assert ours.term_names_ == ["a", "g[p]", "g[q]", "g[r]", "g[s]", "log(w)"]
    assert_close(ours.predict(frame), theirs.predict(X), 1e-9)


def test_bounds_by_name_as_rows_are_added(frame):
    bounds = {"g": (-1, 0), "g[s]": (None, -0.5), "I(a*2)": (5, 5)}
    formula, model = "y ~ I(a*2) + b + g", LinearRegression(bounds=bounds)
    whole = LinearRegression(bounds=bounds).fit(frame, formula)
    assert whole.coef_[[0, 2, 4]].tolist() == [5, -1, -0.5]
    for first in range(0, 300, 50):
        model.partial_fit(frame[first : first + 50], formula)
    assert_close(model.coef_, whole.coef_)
    halves = [Lasso(0.1).partial_fit(part, "y") for part in (frame[:100], frame[100:])]
    assert_close(halves[0].merge(halves[1]).coef_, Lasso(0.1).fit(frame, "y").coef_)


@pytest.mark.parametrize("intercept", [True, False])
def test_standardize(frame, intercept):
    frame["a"] += 1e3
    units = np.sqrt(np.diag(np.cov(frame[[*"abc"]].T, aweights=frame.w, ddof=0)))
    scaled = frame.assign(**frame[[*"abc"]] / units)
    for kind, options in [
        (LinearRegression, {"ridge": 50}),
        (Lasso, {"alpha": 0.1}),
        (ElasticNet, {"l1_ratio": 0}),
    ]:
        ours = kind(standardize=True, fit_intercept=intercept, **options).fit(frame, "y", "w")
        by_hand = kind(fit_intercept=intercept, **options).fit(scaled, "y", "w")
        assert_close(ours.coef_ * np.r_[units, np.ones(4)], by_hand.coef_, 1e-9)
        assert_close(ours.predict(frame), by_hand.predict(scaled), 1e-9)


@pytest.mark.parametrize("shape", [(100, 5), (30, 1500)])
def test_the_ends_are_ridge_and_least_squares(shape):
    X, y = problem(*shape)
    assert_close(
        ElasticNet(0.3, l1_ratio=0).fit(X, y).coef_,
        LinearRegression(ridge=0.3 * len(y)).fit(X, y).coef_,
    )
    assert_close(Lasso(0).fit(X[:, :5], y).coef_, LinearRegression().fit(X[:, :5], y).coef_)
    assert not Lasso(1e9).fit(X, y).coef_.any()
    assert not Lasso().fit(X, np.full(len(y), 17)).coef_.any()


def test_missing_values_in_a_wide_fit():
    X, y = problem(40, 500)
    X[3, 400], y[7] = np.nan, np.nan
    kept = np.delete(np.arange(40), [3, 7])
    assert_close(Lasso(0.5, missing="drop").fit(X, y).coef_, Lasso(0.5).fit(X[kept], y[kept]).coef_)
    with pytest.raises(ValueError, match="column 400, row 3"):
        Lasso().fit(X, y)


def test_a_lasso_beside_absorbed_effects(frame):
    left = frame[[*"abcy"]] - frame.groupby("g")[[*"abcy"]].transform("mean")
    assert_close(Lasso(0.1).fit(frame, "y ~ a + b + c | g").coef_, Lasso(0.1).fit(left, "y").coef_)


def test_no_p_values_and_why(frame):
    for model, cause in [
        (Lasso(0.1), "a penalty biases"),
        (LinearRegression(positive=True), "within bounds"),
    ]:
        s = model.fit(frame, "y").summary()
        assert np.isnan(s.p).all()
        assert cause in str(s)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Lasso(-1), "'alpha' parameter must be a number from 0"),
        (ElasticNet(l1_ratio=2), "'l1_ratio' parameter must be a number from 0 to 1"),
        (Lasso(bounds=(2, 1)), "low ≤ high"),
        (Lasso(bounds=([0, 0], [1, 1])), "dict of such pairs"),
        (Lasso(bounds={"z": (0, 1)}), "names 'z', which has no coefficient"),
        (LinearRegression(bounds={"g[p]": (0, 1)}), "baselines have none"),
        (Lasso(positive=True, bounds=(-2, -1)), "leave a coefficient no value"),
        (LinearRegression(positive=True, solver="gd"), "Gradient descent takes neither"),
    ],
)
def test_refusals(frame, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(frame, "y")


@pytest.mark.parametrize("kind", [Lasso, ElasticNet, fastols.LassoCV, fastols.ElasticNetCV])
def test_saving(frame, kind, tmp_path):
    model = kind(bounds={"a": (None, 0.1)}, tol=1e-3, max_iter=5).fit(frame, "y ~ a*g + b")
    model.save(tmp_path / "model")
    for again in (fastols.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert type(again) is kind
        assert (again.predict(frame) == model.predict(frame)).all()
        assert np.array_equal(getattr(again, "coef_path_", 0), getattr(model, "coef_path_", 0))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("gap", [1e-4, 1e-5, 1e-6])
@pytest.mark.parametrize("shape", [(30, 300), (8, 1100), (30, 100)])
def test_nearly_collinear_columns_and_hardly_any_penalty(seed, gap, shape):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) + gap * rng.normal(
        size=shape
    )
    y = rng.normal(size=len(X))
    assert violation(Lasso(1e-8).fit(X, y), X, y, None, 1e-8, 0) < 1e-9
    assert LinearRegression(positive=True).fit(X, y).score(X, y) > 1 - 1e-12
    selected = fastols.LassoCV(alphas=[1e-7, 1e-8], cv=2).fit(X, y)
    half = len(y) // 2
    errors = Lasso(1e-8).fit(X[half:], y[half:]).predict(X[:half]) - y[:half]
    assert_allclose(selected.mse_path_[1, 0], np.mean(errors**2), 1e-6)


def test_one_column_of_targets_is_flat_as_in_scikit_learn():
    X, y = problem(50, 3)
    for name in ("Lasso", "LassoCV"):
        assert getattr(fastols, name)().fit(X, y[:, None]).predict(X).shape == (50,)

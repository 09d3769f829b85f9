"""The estimator's options, errors and everyday use."""

import numpy as np
import pandas as pd
import pytest

from fastols import ConvergenceWarning, DivergenceError, LinearRegression, datasets, reference
from helpers import assert_close, problem, run_python, theta


@pytest.mark.parametrize("solver", ["ldlt", "gd"])
def test_noise_free_lifespans_give_the_generating_weights(solver):
    model = LinearRegression(solver).fit(*datasets.make_lifespan(noise=0))
    np.testing.assert_allclose(theta(model), [10, 0.4, 6, 0.8, -15, 9, 1.3, 7], rtol=1e-11)


def test_advertising(shared_data):
    frame = pd.read_csv(shared_data / "real" / "Advertising.csv", index_col=0)
    model = LinearRegression().fit(frame, "Sales")
    assert theta(model).round(6).tolist() == [2.938889, 0.045765, 0.188530, -0.001037]
    assert model.feature_names_in_.tolist() == ["TV", "Radio", "Newspaper"]


def test_the_demo_needs_no_optional_package():
    output = run_python("""
        import sys
        for name in "pandas polars pyarrow duckdb sklearn matplotlib dask tqdm".split():
            sys.modules[name] = None
        from fastols.cli import main
        sys.exit(main(["demo"]))""")
    smoking = next(line for line in output.splitlines() if line.startswith("smoking")).split()
    X, y = datasets.make_lifespan()
    W, b = reference.closed_form(X[:900], y[:900])
    assert smoking == ["smoking", "-15.0000", f"{W[3]:.4f}", f"{W[3]:.4f}"]
    assert output.count(f"{reference.r2_score(y[900:], X[900:] @ W + b):.4f}") == 2


def test_importing_loads_nothing_but_numpy():
    loaded = run_python("""
        import sys, fastols
        fastols.LinearRegression().fit([[1], [2]], [1, 2]).predict([[3]])
        print(*sys.modules)""").split()
    assert not {"scipy", "sklearn", "narwhals", "pandas", "polars", "pyarrow"} & set(loaded)


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1, 1), (1e6, 1), (1, 1e-4)])
def test_auto_descent_reaches_the_closed_form(x_scale, y_scale):
    X, y = problem(5000, 4)
    X, y = X * [1, x_scale, 1, 1] + [0, 0, 1e4, 0], y * y_scale
    model = LinearRegression("gd").fit(X, y)
    np.testing.assert_allclose(theta(model), theta(LinearRegression().fit(X, y)), rtol=1e-10)
    assert model.converged_
    assert model.loss_history_[0] == pytest.approx(np.mean(y**2))
    assert model.loss_history_[-1] == pytest.approx(np.mean((y - model.predict(X)) ** 2))
    assert np.all(np.diff(model.loss_history_) <= 0)


def test_auto_descent_on_nearly_dependent_columns():
    x = np.linspace(1, 2, 200)
    X, y = x[:, None] ** np.arange(1, 10), np.sin(9 * x)
    assert_close(LinearRegression("gd").fit(X, y).coef_, LinearRegression().fit(X, y).coef_)


def test_auto_descent_says_when_the_epochs_run_out():
    X, y = datasets.make_lifespan()
    with pytest.warns(ConvergenceWarning, match="in 2 epochs"):
        model = LinearRegression("gd", epochs=2).fit(X, y)
    assert not model.converged_
    assert model.summary().r2 == pytest.approx(model.score(X, y))
    assert LinearRegression("gd", tol=50).fit(X, y).loss_history_[-1] < 50  # asked for: no warning


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learning_rate": 0.01, "epochs": 9}, "in 9 epochs"),
        ({"epochs": 2}, "in 2 epochs"),
        ({"learning_rate": 0.01, "tol": 1e4}, "took no step"),
        ({"tol": 1e4}, "took no step"),
    ],
)
def test_a_descent_that_stops_short_says_how_far(options, cause):
    X, y = problem(100, 4)
    with pytest.warns(ConvergenceWarning, match=cause) as caught:
        model = LinearRegression("gd", **options).fit(X, y)
    W, b = reference.closed_form(X, y)
    distance = np.sqrt(np.mean((model.predict(X) - X @ W - b) ** 2))
    assert f"are {distance:.3g} from" in str(caught[0].message)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("option", [{"learning_rate": 0.1}, {"epochs": 5}, {"tol": 1.0}])
def test_settings_of_descent_are_not_ignored_in_silence(option):
    with pytest.warns(UserWarning, match=f'not use {next(iter(option))}.*solver="gd"'):
        LinearRegression(**option).fit(*problem(9, 2))


@pytest.mark.parametrize("scale", [1, 1e6])
@pytest.mark.filterwarnings("ignore::fastols.ConvergenceWarning")
def test_divergence_names_the_largest_stable_rate(scale):
    X, y = datasets.make_lifespan()
    X[:, 2] *= scale
    design = np.c_[X, np.ones(len(y))]
    limit = 2 / np.linalg.eigvalsh(design.T @ design / len(y))[-1]
    with pytest.raises(DivergenceError, match='learning_rate="auto"') as caught:
        LinearRegression("gd", learning_rate=1.001 * limit).fit(X, y)
    rate = caught.value.stable_rate
    assert 0.985 * limit < rate < limit
    assert f"{rate:g}" in str(caught.value)
    losses = LinearRegression("gd", learning_rate=rate).fit(X, y).loss_history_
    assert losses[-1] < losses[0]


def test_progress_and_a_loss_that_never_goes_negative(capsys):
    X, y = problem(50, 2, noise=0)
    model = LinearRegression("gd", learning_rate=0.3, epochs=1200, verbose=True).fit(X, y)
    assert model.n_iter_ == 1200
    assert model.loss_history_.min() >= 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(":")[0] for line in lines] == ["epoch 0", "epoch 500", "epoch 1000"]


@pytest.mark.parametrize(
    "option",
    [
        {"solver": "qr"},
        {"ridge": -1},
        {"ridge": np.nan},
        {"ridge": [1]},
        {"fit_intercept": "no"},
        {"singular": None},
        {"missing": "skip"},
        {"unseen": 0},
        {"learning_rate": 0},
        {"learning_rate": "fast"},
        {"epochs": 1.5},
        {"tol": -1},
        {"n_threads": 0},
    ],
)
def test_invalid_options_are_named(option):
    with pytest.raises(ValueError, match=f"The '{next(iter(option))}' parameter must be"):
        LinearRegression(**option).fit(*problem(9, 2))


@pytest.mark.parametrize(
    ("X", "y", "weights", "message"),
    [
        (np.ones((4, 2)), np.ones(3), None, "inconsistent numbers of samples.*4.*3"),
        (np.eye(4), np.ones(4), np.ones(5), "sample_weight has 5"),
        (np.eye(4), np.ones(4), np.ones((4, 2)), "one weight for each row"),
        (np.eye(3), np.ones(3), [1, -1, 1], "negative weight in row 1"),
        (np.eye(3), np.ones(3), [0, 0, 0], "every weight is zero"),
        (np.ones((0, 2)), [], None, "0 sample"),
        (np.ones((3, 0)), np.ones(3), None, "0 feature"),
        (np.ones(3), np.ones(3), None, "Reshape your data"),
        (np.eye(2), np.ones((2, 1, 1)), None, "y should be a 1d array"),
        (np.eye(2), None, None, "requires y to be passed"),
        (np.eye(2) * 1j, [1, 2], None, "Complex data not supported"),
        ([["a"], ["b"]], [1, 2], None, "not numeric"),
        (np.zeros((2, 20_000)), [1, 2], None, "the limit is 20000"),
        (np.broadcast_to(0.0, (2, 10**9)), [1, 2], None, "the limit is 50000000"),
    ],
)
def test_bad_input_leaves_the_earlier_fit_standing(X, y, weights, message):
    good = problem(20, 3)
    model = LinearRegression().fit(*good)
    before = model.predict(good[0])
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, weights)
    assert model.n_features_in_ == 3
    assert model.predict(good[0]).tolist() == before.tolist()


@pytest.mark.parametrize(("rows", "columns"), [(21, 3), (9003, 2), (9003, 9)])
@pytest.mark.parametrize("row", [0, 10, -3, -1])
@pytest.mark.parametrize(
    ("value", "word"), [(np.nan, "NaN"), (np.inf, "infinity"), (np.ma.masked, "NaN")]
)
def test_bad_values_are_located(rows, columns, row, value, word):
    X, y = problem(rows, columns)
    model = LinearRegression().fit(X, y)
    for role, place in [
        (0, f"X contains {word}.* column 1, "),
        (1, f"y contains {word}.* "),
        (2, f"sample_weight contains {word}.* "),
    ]:
        inputs = [np.ma.array(part, copy=True) for part in (X, y, np.ones(rows))]
        inputs[role][(row, 1) if role == 0 else row] = value
        message = f"{place}row {row % rows}\\."
        with pytest.raises(ValueError, match=message):
            LinearRegression().fit(*inputs[: max(2, role + 1)])
        if role == 0:
            with pytest.raises(ValueError, match=message):
                model.predict(inputs[0])


@pytest.mark.parametrize("rows", [40, 9000])
@pytest.mark.parametrize("noise", [0.5, 1e-4])
@pytest.mark.parametrize("weighted", [False, True])
def test_missing_drop(rows, noise, weighted):
    X, y = problem(rows, 3, noise=noise)
    X += 100
    weights = np.linspace(1, 2, rows)
    X[::7, 1] = y[3::11] = np.nan
    weights[5] = np.nan if weighted else 1
    kept = ~np.isnan(X.sum(axis=1) + y + weights)
    model = LinearRegression(missing="drop").fit(X, y, weights if weighted else None)
    expected = LinearRegression().fit(X[kept], y[kept], weights[kept] if weighted else None)
    assert (model.n_obs_, model.n_missing_) == (kept.sum(), rows - kept.sum())
    assert_close(theta(model), theta(expected))
    assert_close(model.summary().stderr, expected.summary().stderr, 1e-9)
    assert np.isnan(model.predict(X)).tolist() == np.isnan(X[:, 1]).tolist()
    assert model.score(X, y) > 0.5
    X[1, 0] = np.inf
    with pytest.raises(ValueError, match="infinity in column 0, row 1"):
        model.fit(X, y)


def test_results_before_a_fit():
    model = LinearRegression()
    assert not hasattr(model, "coef_")
    with pytest.raises(ValueError, match="not fitted yet"):
        model.predict([[1]])


def test_shapes_follow_scikit_learn():
    X, y = problem(30, 3)
    for target, coef, intercept in [
        (y, (3,), ()),
        (y[:, None], (1, 3), (1,)),
        (X[:, :2], (2, 3), (2,)),
    ]:
        model = LinearRegression().fit(X, target)
        assert (model.coef_.shape, np.shape(model.intercept_)) == (coef, intercept)
        assert model.predict(X).shape == target.shape


def test_inputs_are_only_read(tmp_path):
    X, y = problem(5000, 5)
    np.save(tmp_path / "X.npy", X)
    mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    y.flags.writeable = False
    expected = theta(LinearRegression().fit(X, y))
    assert_close(theta(LinearRegression().fit(mapped, y, np.broadcast_to(2.0, 5000))), expected)
    assert_close(theta(LinearRegression().fit(X.tolist(), y.tolist())), expected)
    assert X.tobytes() == mapped.tobytes()


def test_more_than_two_billion_rows():
    rows = 2**31 + 1000
    X, y = np.broadcast_to(2.0, (rows, 1)), np.zeros(rows, np.uint8)  # zeros take no memory
    y[-1000:] = 200
    model = LinearRegression(fit_intercept=False).fit(X, y)
    assert model.n_obs_ == rows
    assert model.coef_[0] == pytest.approx(100 * 1000 / rows, rel=1e-11)

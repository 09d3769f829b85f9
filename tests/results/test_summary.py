"""Inference, against statsmodels and against figures published from R and Stata."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from fastols import LinearRegression
from helpers import assert_close, problem


def assert_printed(actual, printed):
    """Equal to as many decimals as were printed."""
    for value, text in zip(np.ravel(actual), printed.split(), strict=True):
        assert f"{value:.{len(text.partition('.')[2])}f}" == text


@pytest.fixture
def read(shared_data):
    return lambda name, **options: pd.read_csv(shared_data / "real" / f"{name}.csv", **options)


def test_advertising(read):
    s = LinearRegression().fit(read("Advertising", index_col=0), "Sales").summary()
    assert_printed(s.stderr, "0.311908 0.001395 0.008611 0.005871")
    assert_printed(
        [s.sigma, s.df_resid, s.r2, s.f, s.aic, s.bic], "1.686 196 0.8972 570.3 780.4 793.6"
    )


def test_auto(read):
    model = LinearRegression(missing="drop").fit(
        read("Auto", na_values="?")[["mpg", "horsepower"]], "mpg"
    )
    s = model.summary()
    assert_printed([s.coef, s.stderr], "39.935861 -0.157845 0.717499 0.006446")
    assert (s.n_obs, s.n_missing) == (392, 5)
    assert_printed(model.predict_interval([[98]], "confidence"), "23.97308 24.96108")
    assert_printed(model.predict_interval([[98]]), "14.8094 34.12476")


def test_insurance(read):
    s = LinearRegression().fit(read("insurance"), "charges").summary()
    rows = s.to_frame().loc[["intercept", "age", "sex[male]", "smoker[yes]", "region[northwest]"]]
    assert_printed(rows.coef, "-11938.5 256.9 -131.3 23848.5 -353.0")
    # R rounds this table twice, so that 413.153 becomes 413.15 and then 413.1.
    assert_printed([*rows.stderr.round(2), s.r2], "987.8 11.9 332.9 413.1 476.3 0.7509")


def test_petersen(read):
    data = read("PetersenCL")
    model = LinearRegression().fit(data[["x"]], data.y)
    summaries = [model.summary(), model.summary(data, "y", cov="HC1")]
    summaries += [model.summary(data, "y", cov="cluster", groups=g) for g in ("firm", data.year)]
    assert_printed(
        [*model.coef_, *(s.stderr[1] for s in summaries)], "1.0348 0.0286 0.0284 0.0506 0.0334"
    )


def test_mtcars(read):
    data = read("mtcars")
    model = LinearRegression().fit(data[["hp"]], data.mpg)
    summaries = [model.summary(data, "mpg", cov=cov) for cov in ("classical", "HC1", "HC2", "HC3")]
    summaries.append(model.summary(data, "mpg", cov="cluster", groups="cyl"))
    assert summaries[-1].df_test == 2
    model.fit(data[["hp"]], data.mpg, data.drat / 5)
    summaries += [model.summary(), model.summary(data, "mpg", data.drat / 5, cov="HC1")]
    assert_printed(
        [s.stderr[1] ** 2 for s in summaries],
        "0.0001024 0.00018388 0.00021652 0.00027562 0.00034882 0.00009984 0.00017632",
    )


def test_red_wine(read):
    data = read("winequality-red-decimal-comma", sep=";", decimal=",", index_col="Id")
    s = LinearRegression().fit(data, "quality").summary()
    assert_printed(
        [*s.coef[[0, 2, 11]], *s.stderr[[2, 11]], s.r2],
        "21.965208 -1.083590 0.276198 0.1211 0.02648 0.3606",
    )


@pytest.mark.parametrize("cov", ["classical", "HC0", "HC1", "HC2", "HC3", "cluster"])
@pytest.mark.parametrize("seed", range(8))
def test_against_statsmodels(seed, cov):
    rng = np.random.default_rng(seed)
    intercept, weighted, rows = seed % 4 > 0, seed % 2, [47, 301, 20_011][seed % 3]
    X, y = problem(rows, rng.integers(2, 12), seed)
    y += X[:, 0] * rng.normal(size=rows)
    weights = rng.uniform(0.2, 3, rows) if weighted else None
    groups = 7 * rng.integers(0, 20, rows) - 30 * weighted if cov == "cluster" else None
    model = LinearRegression(fit_intercept=intercept).fit(X, y, weights)
    s = model.summary(X, y, weights, cov=cov, groups=groups)

    design = sm.add_constant(X) if intercept else X
    expected = sm.WLS(y, design, weights if weighted else 1.0).fit(
        cov_type=cov.replace("classical", "nonrobust"),
        cov_kwds={"groups": groups + 30} if cov == "cluster" else None,
        use_t=True,
    )
    names = {"coef": "params", "stderr": "bse", "t": "tvalues", "r2": "rsquared", "f": "fvalue"}
    names |= {"adj_r2": "rsquared_adj", "log_likelihood": "llf", "aic": "aic", "bic": "bic"}
    for ours, theirs in names.items():
        np.testing.assert_allclose(getattr(s, ours), getattr(expected, theirs), rtol=1e-8)
    np.testing.assert_allclose(
        [*s.p, s.f_p], [*expected.pvalues, expected.f_pvalue], rtol=1e-8, atol=1e-100
    )
    assert_close(s.conf_int(0.9), expected.conf_int(0.1), 1e-8)
    if cov == "classical":
        prediction = expected.get_prediction(design, weights=np.ones(rows))
        for kind in ("confidence", "prediction"):
            bounds = prediction.conf_int(obs=kind == "prediction", alpha=0.2)
            assert_close(np.transpose(model.predict_interval(X, kind, 0.8)), bounds, 1e-8)


def test_variance_inflation():
    X, y = problem(200, 4)
    X[:, 1] += 3 * X[:, 0]
    assert_close(
        LinearRegression().fit(X, y).summary().vif[1:], np.diag(np.linalg.inv(np.corrcoef(X.T)))
    )


def test_robust_errors_do_not_mind_offsets_or_near_dependence():
    X, y = problem(3000, 3)
    X = np.round(X * 64)
    awkward = X @ [[1, 2**20, 0], [0, 1, 0], [0, 0, 1]] + [0, 0, 2**40]
    for options in ({"cov": "HC3"}, {"cov": "cluster", "groups": np.arange(3000) % 40}):
        plain, hard = (LinearRegression().fit(x, y).summary(x, y, **options) for x in (X, awkward))
        np.testing.assert_allclose(hard.stderr[2:], plain.stderr[2:], rtol=1e-8)


def test_a_dropped_column_gives_the_smaller_model():
    X, y = problem(100, 3)
    wider = np.c_[X[:, 0], 2 * X[:, 0], X[:, 1:]]
    small, model = LinearRegression().fit(X, y), LinearRegression(singular="drop").fit(wider, y)
    for cov in ("classical", "HC2"):
        s, expected = model.summary(wider, y, cov=cov), small.summary(X, y, cov=cov)
        assert (s.dropped, s.df_resid, s.coef[2]) == (["x1"], 96, 0)
        assert np.isnan(s.stderr[2])
        assert_close(np.delete(s.conf_int(), 2, axis=0), expected.conf_int())
    assert_close(model.predict_interval(wider), small.predict_interval(X))


def test_without_an_intercept_only_the_summary_is_uncentred():
    X, y = problem(100, 2)
    model = LinearRegression(fit_intercept=False).fit(X, y)
    rss = np.sum((y - model.predict(X)) ** 2)
    assert model.score(X, y) == pytest.approx(1 - rss / np.sum((y - y.mean()) ** 2))
    assert f"Uncentred R² {1 - rss / np.sum(y**2):.4f}" in str(model.summary())


def test_hc3_on_a_million_rows():
    X, y = problem(1_000_000, 2)
    design = np.c_[np.ones(len(y)), X]
    solver = np.linalg.pinv(design)
    scaled = (y - design @ (solver @ y)) / (1 - np.sum(design * solver.T, axis=1))
    s = LinearRegression().fit(X, y).summary(X, y, cov="HC3")
    assert_close(s.stderr, np.linalg.norm(solver * scaled, axis=1), 1e-10)


@pytest.mark.parametrize(
    ("options", "columns", "reason"),
    [
        ({"ridge": 1}, [0, 1], "ridge penalty"),
        ({"singular": "min_norm"}, [0, 0], "minimum-norm"),
        ({"solver": "gd", "learning_rate": 0.01, "epochs": 9}, [0, 1], "stopped short"),
        ({}, range(19), "no more rows than"),
    ],
)
@pytest.mark.filterwarnings("ignore::fastols.ConvergenceWarning")
def test_no_p_values_where_the_formulas_do_not_hold(options, columns, reason):
    X, y = problem(20, 19)
    model = LinearRegression(**options).fit(X[:, columns], y)
    for s in (model.summary(), model.summary(X[:, columns], y, cov="HC1")):
        assert np.isnan([s.p, s.stderr]).all()
        assert reason in str(s)
        assert "std err" not in str(s)
        assert s.r2 == pytest.approx(model.score(X[:, columns], y))
    with pytest.raises(ValueError, match=reason):
        model.predict_interval(X[:, columns])


@pytest.mark.parametrize("rate", ["auto", 0.2])
def test_a_descent_that_arrived_has_p_values(rate):
    X, y = problem(100, 2)
    s = LinearRegression("gd", learning_rate=rate).fit(X, y).summary()
    assert_close(s.t, LinearRegression().fit(X, y).summary().t, 1e-8)


def test_robust_errors_refuse_other_data():
    X, y = problem(5000, 3)
    model = LinearRegression().fit(X, y)
    edited = X.copy()
    edited[17, 2] += 0.01
    for other in [
        (X[1:], y[1:]),
        (edited, y),
        (X, y[::-1]),
        (X[:, ::-1], y),
        (X, y, np.full(5000, 2)),
    ]:
        with pytest.raises(ValueError, match="not the data that the model was fitted on"):
            model.summary(*other, cov="HC0")
    assert_close(model.summary(X[::-1], y[::-1], cov="HC0").t, model.summary(X, y, cov="HC0").t)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cov": "hc3"}, "cov must be one of"),
        ({"cov": "cluster"}, "go together"),
        ({"cov": "cluster", "groups": [1] * 6}, "at least 2 clusters"),
        ({"cov": "cluster", "groups": [1, 2]}, "groups has 2 entries"),
        ({"cov": "cluster", "groups": [1, 1, 2, 2, 3, np.nan]}, "missing value"),
        ({"cov": "cluster", "groups": ["a", "a", "b", "b", "c", None]}, "missing value"),
    ],
)
def test_bad_requests(options, message):
    X, y = problem(6, 1)
    with pytest.raises(ValueError, match=message):
        LinearRegression().fit(X, y).summary(X, y, **options)


def test_a_row_of_leverage_one_spoils_no_other_error():
    X, y = problem(80, 2)
    lone = np.c_[X, np.arange(80) == 0]
    s = LinearRegression().fit(lone, y).summary(lone, y, cov="HC3")
    assert_close(
        s.stderr[:3], LinearRegression().fit(X[1:], y[1:]).summary(X[1:], y[1:], cov="HC3").stderr
    )
    assert "1 row(s) have leverage 1" in str(s)


def test_one_of_several_targets():
    X, y = problem(60, 3)
    data = pd.DataFrame({"a": X[:, 0], "u": X[:, 1], "v": y})
    both, single = LinearRegression().fit(data, ["u", "v"]), LinearRegression().fit(X[:, :1], y)
    assert_close(
        both.summary(data, ["u", "v"], cov="HC3", target="v").t,
        single.summary(X[:, :1], y, cov="HC3").t,
    )
    assert_close(both.predict_interval(data, target=1), single.predict_interval(X[:, :1]))
    with pytest.raises(ValueError, match="target= one of 'u', 'v'"):
        both.summary()


def test_printing():
    data = pd.DataFrame(
        {"收入": [1, 2, 3, 4, 6, 5], "<b>\x1b": [0, 1, 0, 1, 1, 0], "y": [2, 3, 7, 8, 13, 9]}
    )
    s = LinearRegression().fit(data, "y").summary()
    table = str(s).splitlines()
    assert table[0] == "Regression of y on 6 rows, classical errors"
    assert table[5].startswith("收入       ")  # four cells wide, as "intercept" is nine
    assert table[6].startswith("<b>\\x1b  ")
    assert len(table[2]) == len(table[5]) + 2 == len(table[6])
    assert [float(cell) for cell in table[5].split()[1:3]] == pytest.approx(
        [s.coef[1], s.stderr[1]], rel=1e-5
    )
    assert "&lt;b&gt;" in s._repr_html_()
    assert "<b>" not in s._repr_html_()

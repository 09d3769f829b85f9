"""What a formula means, where it may stand, and what it refuses."""

import pickle

import numpy as np
import pandas as pd
import pytest

import containers
import fastols
from fastols import LinearRegression, RidgeCV, ols
from helpers import assert_close, run_python, theta

FORMULA = "log(y) ~ x*a + C(b, ref='v') + log(z):C(c) + x:k + I(a == 'r'):z"


def test_names_and_coding(df):
    s = ols("log(y) ~ C(a, ref='q')*x + b:k", df)
    assert s.terms == ["intercept", "a[p]", "a[r]", "x", "a[p]:x", "a[r]:x", "b[u]:k", "b[v]:k"]
    assert (s.target, s.baselines) == ("log(y)", {"a": "q"})
    assert list(s.model.feature_names_in_) == ["a", "x", "b", "k"]
    assert ols("y ~ a/b - 1", df).terms == [
        "a[p]",
        "a[q]",
        "a[r]",
        "a[p]:b[v]",
        "a[q]:b[v]",
        "a[r]:b[v]",
    ]
    assert ols("y ~ c + C(c)", df).terms[1:3] == ["c", "C(c)[2002]"]


def test_dot_backticks_and_dotted_names(df):
    rows = df[["y", "x", "z", "w", "firm"]].rename(columns={"x": "x (cm)", "z": "Solar.R"})
    assert ols("log(y) ~ .", rows, weights="w", cluster="firm").terms == [
        "intercept",
        "x (cm)",
        "Solar.R",
    ]
    assert ols("y ~ . - firm - w - `x (cm)`", rows).terms == ["intercept", "Solar.R"]
    assert_close(
        ols("y ~ I(`x (cm)` * 2) + log(Solar.R)", rows).coef, ols("y ~ I(2*x) + log(z)", df).coef
    )
    odd = df[["x"]].assign(**{"a ~ b": df.y})
    assert LinearRegression().fit(odd, "a ~ b").term_names_ == ["x"]


@pytest.mark.parametrize("name", ["size (m²)", "yield", "\u00b5g", "a'b", "2020", "x:z"])
def test_any_name_in_any_place(name, df):
    rows = df[["y", "z", "a"]].rename(columns={"z": name})
    s = ols(f"y ~ . - `{name}` + log(`{name}`):a", rows)
    assert s.terms[-1] == f"log(`{name}`):a[r]"
    assert_close(s.coef, ols("y ~ a + log(z):a", df).coef)
    assert ols(f"log(`{name}`) ~ .", rows).terms == ["intercept", "y", "a[q]", "a[r]"]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_constant_is_compared_in_the_precision_of_the_column(dtype, df):
    rows = df.assign(v=np.resize([0.05, 0.1, 0.2], len(df)).astype(dtype), k=np.arange(len(df)) % 3)
    assert_close(
        ols("y ~ I(v > 0.1) + I(0.1 == v)", rows).coef, ols("y ~ I(k > 1) + I(k == 1)", rows).coef
    )


def test_booleans_as_levels_in_memory_and_in_files(df, tmp_path):
    rows, formula = df.assign(f=df.x > 0), "y ~ C(f, ref=True)"
    rows.to_parquet(tmp_path / "rows.parquet")
    files = fastols.scan(tmp_path / "rows.parquet")
    assert ols(formula, files).terms == ols(formula, rows).terms == ["intercept", "f[0]"]
    assert_close(ols(formula, files).model.predict(rows), ols(formula, rows).model.predict(files))


def test_polynomials_and_a_lone_intercept(df):
    s = ols("y ~ poly(x, 3, raw=True)", df)
    assert_close(s.coef, np.polyfit(df.x, df.y, 3)[::-1])
    assert s.anova().df.tolist() == [3]
    alone = ols("y ~ 1", df, cov="HC1")
    assert alone["intercept"][:2] == pytest.approx((df.y.mean(), df.y.sem()))
    assert_close(alone.model.predict(df[["x"]][:2]), [df.y.mean()] * 2)


@pytest.mark.parametrize("container", containers.ALL)
@pytest.mark.parametrize("tail", ["", " - 1"])
def test_every_container(container, tail, df):
    rows = df.sort_values(["a", "c"], ascending=False, ignore_index=True)  # levels come late
    rows.loc[[3, 400], "z"] = np.nan
    rows.loc[:12, "b"] = None
    expected = LinearRegression(missing="drop").fit(rows, FORMULA + tail, "w")
    make = containers.ALL[container]
    model = LinearRegression(missing="drop").fit(make(rows), FORMULA + tail, "w")
    assert model.term_names_ == expected.term_names_
    assert_close(model.coef_, expected.coef_)
    assert (model.intercept_ == 0) == bool(tail)
    assert_close(np.asarray(model.predict(make(df))), expected.predict(df))
    assert model.score(make(df)) == pytest.approx(expected.score(df, np.log(df.y)))
    if container != "dask":
        errors = [
            each.summary(X, cov="cluster", groups=["firm", "k"]).stderr
            for each, X in ((model, make(rows)), (expected, rows))
        ]
        np.testing.assert_allclose(*errors, rtol=1e-8)


def test_files_are_read_only_where_the_formula_looks(df, tmp_path):
    df.assign(junk=["1", "2 kg", "$3", "4%"] * 175).to_csv(tmp_path / "rows.csv", index=False)
    s = ols(FORMULA, fastols.scan(tmp_path / "rows.csv"), cov="HAC", lags=2)
    assert_close(s.stderr, ols(FORMULA, df, cov="HAC", lags=2).stderr)
    s = ols("y ~ . - junk", fastols.scan(tmp_path / "rows.csv"), cluster="firm")
    assert_close(s.stderr, ols("y ~ .", df, cluster="firm").stderr)


def test_the_letter_case_of_a_header_does_not_matter(df, tmp_path):
    df.rename(columns=str.upper).to_csv(tmp_path / "rows.csv", index=False)
    files, expected = fastols.scan(tmp_path / "rows.csv"), ols(FORMULA, df, cov="HC1")
    assert str(ols(FORMULA, files, cov="HC1")) == str(expected)
    assert_close(expected.model.predict(files), expected.model.predict(df))
    assert "W" not in ols("y ~ .", files, weights="w")


@pytest.mark.parametrize("tail", ["", " - 1"])
def test_a_stored_model_needs_only_the_raw_columns(tail, df, tmp_path):
    model = LinearRegression().partial_fit(df[:300], FORMULA + tail)
    model.save(tmp_path / "model")
    for stored in (fastols.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_close(stored.predict(df.drop(columns="y")), model.predict(df))
        stored.partial_fit(df[300:], FORMULA + tail)
        assert_close(theta(stored), theta(LinearRegression().fit(df, FORMULA + tail)))
    df.to_pickle(tmp_path / "rows")
    code = """import sys, pandas, fastols
fastols.load(sys.argv[1] + "/model").predict(pandas.read_pickle(sys.argv[1] + "/rows"))
print("formulaic" in sys.modules)"""
    assert run_python(code, tmp_path) == "False"


def test_ridge_keeps_every_cell(df):
    columns = pd.get_dummies(df.a, dtype=float)
    X = np.c_[df.x, columns, columns.mul(df.x, axis=0)]
    assert_close(
        LinearRegression(ridge=5).fit(df, "y ~ x*a").coef_,
        LinearRegression(ridge=5).fit(X, df.y).coef_,
    )
    chosen, expected = (
        RidgeCV([1, 300]).fit(df, "y ~ x*a - 1"),
        RidgeCV([1, 300], fit_intercept=False).fit(X, df.y),
    )
    assert_close(chosen.cv_mse_, expected.cv_mse_)
    assert_close(
        LinearRegression("gd").fit(df, "y ~ x*a").coef_,
        LinearRegression().fit(df, "y ~ x*a").coef_,
        1e-8,
    )


def test_unseen_levels_in_an_interaction(df):
    model = LinearRegression().fit(df, "y ~ x:a + a:b")
    new = pd.DataFrame({"x": 2.0, "a": ["p", "q", "r", "new"], "b": "v"})
    with pytest.raises(ValueError, match="did not see: 'new'"):
        model.predict(new)
    known, shares = model.predict(new[:3]), df.a.value_counts(normalize=True).sort_index()
    for unseen, expected in [("mean", known @ shares), ("baseline", known[0]), ("nan", np.nan)]:
        assert model.set_params(unseen=unseen).predict(new)[3] == pytest.approx(
            expected, nan_ok=True
        )
    lower = model.set_params(unseen="baseline").predict_interval(new)[0]
    assert lower[3] == pytest.approx(lower[0])


def test_an_empty_cell_is_dependent_and_not_estimable(df):
    rows = df[(df.a != "r") | (df.b != "v")]
    with pytest.raises(fastols.SingularMatrixError, match=r"a\[r\]:b\[v\]"):
        LinearRegression().fit(rows, "y ~ a*b")
    s = ols("y ~ a*b", rows)
    with pytest.warns(UserWarning, match="no interval"):
        lower, _ = s.model.predict_interval(pd.DataFrame({"a": ["r", "r"], "b": ["u", "v"]}))
    assert np.isnan(lower).tolist() == [False, True]
    rss = [ols(formula, rows).rss for formula in ("y ~ b", "y ~ a + b")]
    table = s.anova()
    assert table.df.tolist() == [2, 1, 1]
    assert table.f[[0, 2]] == pytest.approx(
        np.array([(rss[0] - rss[1]) / 2, rss[1] - s.rss]) / s.sigma**2
    )


def test_long_integers_are_subtracted_before_they_are_rounded(df):
    rows = df.assign(t=2**62 + 1 + df.k)
    assert_close(
        ols(f"y ~ I(t - {2**62 + 1}) + I(t > {2**62 + 4})", rows).coef,
        ols("y ~ k + I(k > 3)", rows).coef,
    )


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("y ~ log(k)", r"'log\(k\)' in row {row}: it takes the log of 0"),
        ("y ~ a:I(1 / sqrt(k - 0.5) > 1)", r"in row {row}: it takes the square root of -0.5"),
        ("log(k - 0.5) ~ x", r"'log\(k - 0.5\)' in row {row}: it takes the log of -0.5"),
        ("y ~ I(x / k)", "in row {row}: it takes a division by 0"),
        ("y ~ poly(x, 2)", "orthogonal.*raw=True"),
        ("y ~ x + x**2", r"write I\(x\*\*2\)"),
        ("y ~ . - Firm", "no column 'Firm'. Did you mean 'firm'"),
        ("y - x ~ z", r"write I\(a - b\)"),
        ("y ~ 2*x", r"2 is no term. Put any arithmetic in I\(\)"),
        ("y ~ poly(x, 2, raw=TRUE)", r"must be poly\(x, n, raw=True\)"),
        ("y ~ I(x > '2020-03-01')", "days since 1970"),
        ("y ~ (x + z)**99", "at most 5"),
        ("y ~ bs(x, 3)", r"'bs\(x, 3\)' is not supported"),
        ("y ~ I(__import__('os').getcwd())", "is not supported"),
        ("y ~ I(x ^ 2)", r"'x \^ 2' is not supported"),
        ("y ~ log(a)", "needs numbers, but column 'a' holds text"),
        ("y ~ I(x == 'p')", "with text"),
        (
            "y ~ C(a, ref='s')",
            "No fitted row has the level 's' of 'a'. Give ref one of 'p', 'q', 'r'",
        ),
        ("y ~ x + firn", "no column 'firn'. Did you mean 'firm'"),
        ("y ~ x + y", "on both sides"),
        ("a ~ x", "needs numbers"),
        ("~ x", "target before the tilde"),
        ("y ~ (x | a)", "must come last|Cannot use"),
    ],
)
def test_refusals(formula, cause, df):
    with pytest.raises(ValueError, match=cause.replace("{row}", str((df.k == 0).argmax()))):
        ols(formula, df)


def test_a_model_keeps_to_its_formula(df):
    model = LinearRegression().fit(df, "log(y) ~ x")
    with pytest.raises(ValueError, match=r"predicts 'log\(y\)', not 'y'"):
        model.score(df, "y")
    with pytest.raises(ValueError, match="fitted with the formula"):
        model.partial_fit(df, "y ~ x")
    with pytest.raises(ValueError, match="different formulas"):
        model.merge(LinearRegression().fit(df, "sqrt(y) ~ x"))
    with pytest.raises(TypeError, match="data frame"):
        model.predict(df[["x"]].to_numpy())
    assert model.partial_fit(df, "log(y)~x").n_obs_ == 2 * len(df)

"""Tests of restrictions, ANOVA, influence, and the tables that go into a report."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import fastols
import nist
from fastols import LinearRegression, compare, ols
from helpers import assert_close


@pytest.fixture
def df():
    rng, n = np.random.default_rng(3), 300
    frame = pd.DataFrame(
        rng.normal(size=(n, 3)) + 3, columns=["a", "b", "c"], index=np.arange(n) + 1000
    )
    frame = frame.assign(
        g=rng.choice(["north-east", "south, far", "west"], n),
        w=rng.uniform(1, 2, n),
        firm=rng.integers(0, 25, n),
    )
    return frame.assign(y=frame.a + 0.1 * frame.b + frame.w * rng.normal(size=n))


@pytest.mark.parametrize("cov", ["classical", "HC3", "cluster"])
@pytest.mark.parametrize(
    ("hypothesis", "matrix", "values"),
    [
        ("a = b = 0", [[0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0]], [0, 0]),
        (["a == 1", "b"], [[0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0]], [1, 0]),
        ("a - (b + intercept)/2 = -1e-3", [[-0.5, 1, -0.5, 0, 0, 0]], [-1e-3]),
        (
            "g[south, far] = 2*g[west], I(c**2) = 0",
            [[0, 0, 0, 0, 1, -2], [0, 0, 0, 1, 0, 0]],
            [0, 0],
        ),
        ("a = b, b = `g[west]`, a = g[west]", [[0, 1, -1, 0, 0, 0], [0, 0, 1, 0, 0, -1]], [0, 0]),
    ],
)
def test_restrictions(hypothesis, matrix, values, cov, df):
    s = ols("y ~ a + b + I(c**2) + g", df, cov=cov, cluster="firm" if cov == "cluster" else None)
    exog = np.c_[np.ones(len(df)), df.a, df.b, df.c**2, pd.get_dummies(df.g).iloc[:, 1:]]
    fit = sm.OLS(df.y, exog).fit(
        cov_type=cov.replace("classical", "nonrobust"),
        cov_kwds={"groups": df.firm} if cov == "cluster" else None,
        use_t=True,
    )
    peer = fit.f_test((matrix, values))
    for each in (s, pickle.loads(pickle.dumps(s))):
        test = each.test(hypothesis)
        assert (test.df, test.df_test) == (peer.df_num, peer.df_denom)
        assert (test.f, test.p) == pytest.approx((peer.fvalue, peer.pvalue), rel=1e-8)
        if len(matrix) == 1:
            single = fit.t_test(matrix)
            assert (test.estimate, test.stderr) == pytest.approx(
                (single.effect[0], single.sd[0, 0])
            )


def test_restrictions_keep_their_digits_when_the_columns_are_ill_conditioned(shared_data):
    filip = nist.regression(shared_data, "Filip")
    s = ols("y ~ poly(x, 10, raw=True)", pd.DataFrame({"x": filip.X[:, 0], "y": filip.y}))
    assert s.anova().f[0] == pytest.approx(filip.f, rel=1e-5)


@pytest.mark.parametrize(
    ("hypothesis", "cause"),
    [
        ("a*b = 0", "linear"),
        ("a = ", "linear"),
        ("a / 0", "linear"),
        ("aa = 0", "no term 'aa'. Did you mean 'a'"),
        ("g[north-east]", "no term"),
        ("a = 1, a = 2", "contradict"),
        ("a = a", "nothing to test"),
        ("I(2*a) = 0", "no estimate"),
    ],
)
def test_bad_restrictions(hypothesis, cause, df):
    with pytest.raises(ValueError, match=cause):
        ols("y ~ a + b + g + I(2*a)", df).test(hypothesis)


def test_tests_that_do_not_exist(df):
    few = ols("y ~ a + b + c", df, cluster="g").test("a = b = c = 0")
    assert np.isnan(few.f)
    assert "at most 2 restriction" in str(few)
    table = ols("y ~ a + b + I(a + b) + c", df).anova()
    assert np.isnan(table.f).tolist() == [True, True, True, False]
    assert "other terms determine" in str(table)
    with pytest.raises(ValueError, match="ridge penalty"):
        LinearRegression(ridge=1).fit(df, "y ~ a").summary().test("a")


@pytest.mark.parametrize("cov", ["classical", "HC1"])
def test_very_many_levels(cov):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"g": np.arange(9000) % 900, "x": rng.normal(size=9000), "y": rng.normal(size=9000)}
    )
    s, alone = ols("y ~ x + C(g)", frame, cov=cov), ols("y ~ C(g)", frame, cov=cov)
    assert alone.anova().f[0] == pytest.approx(alone.f, rel=1e-9)
    assert s.anova().f[0] == pytest.approx(s["x"].t ** 2)
    assert len(str(s).splitlines()) < 25
    assert "… 889 more of C(g)" in str(s)
    assert len(s.to_frame()) == 901
    assert "Not shown: 889 more" in str(compare([s]))


def test_anova_of_more_levels_than_a_square_matrix_allows():
    rng, n = np.random.default_rng(0), 90_000
    frame = pd.DataFrame(
        {"g": np.arange(n) % 30_000, "x": rng.normal(size=n), "y": rng.normal(size=n)}
    )
    s = ols("y ~ x + C(g)", frame)
    assert s.anova().f[1] == pytest.approx((ols("y ~ x", frame).rss - s.rss) / 29_999 / s.sigma**2)
    assert "at most 20,000 restrictions" in str(s.model.summary(frame, cov="HC1").anova())


def test_levels_within_one_cluster_get_a_note(df):
    assert "25 level(s) lie within one cluster" in str(ols("y ~ a + C(firm)", df, cluster="firm"))
    assert not ols("y ~ a + g", df, cluster="firm").notes


@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ a*g + C(firm)"])
def test_influence(formula, df):
    df.loc[1003, "a"] = np.nan
    found = ols(formula, df, weights="w").model.influence(df).to_frame()
    fit = smf.wls(formula, df.dropna(), weights=df.dropna().w).fit()
    whitened = sm.OLS(fit.model.wendog, fit.model.wexog).fit().get_influence()
    assert found.loc[1003].isna().all()
    expected = [
        fit.fittedvalues,
        fit.resid,
        whitened.hat_matrix_diag,
        whitened.resid_studentized_external,
        whitened.cooks_distance[0],
    ]
    for column, values in zip(found, expected, strict=True):
        assert_close(found[column].dropna(), values, 1e-9)


def test_influence_of_a_lone_row_and_of_other_rows(df):
    df.loc[1000, "g"] = "alone"
    model = LinearRegression().fit(df[["a", "g", "y"]], "y")
    found = model.influence(df)
    assert found.leverage[0] == pytest.approx(1)
    assert np.isnan([found.studentized[0], found.cooks_distance[0]]).all()
    with pytest.raises(ValueError, match="not the data"):
        model.influence(df[1:])


def test_the_summary_names_what_it_rests_on(df):
    df.loc[1001, "b"] = np.nan
    s = ols("y ~ a + b + g + I(2*a)", df, weights="w")
    head, *_, foot = re.split("\n-+\n", str(s))
    assert "weighted by w" in head
    for line in (
        "Baselines: g[north-east]",
        "1 row(s) with a missing value",
        "'I(2 * a)' is a linear function of 'a'",
    ):
        assert line in foot
    cells = [re.findall("<td[^>]*>(.*?)</td>", row)[0] for row in s._repr_html_().split("<tr>")[2:]]
    assert len({len(cell) - cell.index(".") for cell in cells if "." in cell}) == 1
    with pytest.raises(KeyError, match="A baseline's effect is 0"):
        s["g[north-east]"]


def test_a_summary_keeps_the_fit_that_it_was_made_of(df):
    model = LinearRegression().fit(df, "y ~ a")
    s = model.summary()
    model.fit(df, "y ~ b")
    assert s.model.term_names_ == ["a"]


def test_compare(df):
    small, large = ols("y ~ a", df), ols("y ~ a + b + g", df, cov="HC1", weights="w")
    table = compare([small, large], keep=["g", "a"])
    assert table.terms == ["g[south, far]", "g[west]", "a"]
    frame = table.to_frame()
    assert frame.loc["a", "(2)"].tolist() == [large["a"].coef, large["a"].stderr, large["a"].p]
    assert frame.loc["g[west]", "(1)"].isna().all()
    assert re.search(rf"a +{small['a'].coef:.4g}\*\*\* +{large['a'].coef:.4g}\*\*\*\n", str(table))
    assert re.search("Errors +classical +HC1\nWeights +w\n", str(table))
    with pytest.raises(ValueError, match="no term 'z'"):
        compare([small], keep="z")


def test_the_order_of_factors_does_not_matter(df):
    one, other = ols("y ~ a*g", df), ols("y ~ g*a", df)
    assert one.test("g[west]:a").f == pytest.approx(other["a:g[west]"].t ** 2)
    frame = compare([one, other], keep="a:g").to_frame()
    assert len(frame) == 2 * 3 + 3
    assert_close(frame["(1)"], frame["(2)"])


def test_names_stay_text_in_every_format(df):
    name = "[<b>$x_1|&\\%\n"
    table = fastols.compare(
        {name: LinearRegression().fit(df[["a"]].rename(columns={"a": name}), df.y)}
    )
    assert table.to_markdown().count(r"\[\<b\>\$x\_1\|\&\\%\\n") == 2
    escaped = r"{[}\textless{}b\textgreater{}\$x\_1\textbar{}\&\textbackslash{}\%\textbackslash{}n"
    assert table.to_latex().count(escaped) == 2
    assert "<b>" not in table._repr_html_()
    assert str(table).count(r"[<b>$x_1|&\%\n") == 2

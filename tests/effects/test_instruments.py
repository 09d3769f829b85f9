"""Two-stage least squares."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastols
from helpers import assert_close
from panels import explicit, panel, without_singletons


def test_mroz():
    from linearmodels.datasets import mroz

    s = fastols.ols("lwage ~ exper + expersq + [educ ~ fatheduc + motheduc]", mroz.load())
    assert s.n_obs == 428
    assert_allclose(s["educ"][:2], [0.0613966, 0.0314367], atol=5e-8)
    assert_allclose(s.first_stage_f["educ"], 55.400, atol=5e-4)
    assert "First-stage F: educ 55.4" in str(s)
    assert "likelihood" not in str(s)
    assert_allclose(pickle.loads(pickle.dumps(s)).test("educ").f, s["educ"].t ** 2)


@pytest.mark.parametrize("factors", [[], ["worker"], ["worker", "firm", "year"]])
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("workers", [40, 250])
@pytest.mark.parametrize("errors", [{}, {"cov": "HC1"}, {"cluster": ["worker"]}])
def test_several_endogenous_columns_against_numpy(factors, weights, workers, errors):
    df = panel(1, workers).assign(z3=lambda df: df.x2 + np.sin(df.index) + 1e3)
    formula = "y ~ x1 + [d + x2 ~ z1 + z2 + z3]" + " | " * bool(factors) + " + ".join(factors)
    s = fastols.ols(formula, df, weights=weights, **errors)
    rows, given = without_singletons(df, factors), ["x1", "z1", "z2", "z3"]
    expected = explicit(rows, "y", ["x1", "d", "x2"], factors, given, weights, **errors)
    assert_allclose([s.coef, s.stderr], expected[:2], 1e-8)
    assert_close(s.model.predict(rows.drop(columns=given[1:])), expected.fitted, 1e-8)
    for name in ("d", "x2"):
        first = formula.replace("y ~", f"{name} ~").replace("[d + x2 ~", "").replace("]", "")
        test = fastols.ols(first, df, weights=weights, **errors).test("z1, z2, z3")
        assert_allclose(s.first_stage_f[name], test.f, 1e-8)


@pytest.mark.parametrize("intercept", ["1 + ", "0 + "])
def test_against_linearmodels(intercept):
    from linearmodels import IV2SLS

    df = panel(2).assign(d=lambda df: df.d + 50)
    formula = f"y ~ {intercept}x1 + [d ~ z1 + z2]"
    for ours, theirs in [("classical", "unadjusted"), ("HC1", "robust")]:
        s = fastols.ols(formula, df, cov=ours)
        peer = IV2SLS.from_formula(formula, df).fit(cov_type=theirs, debiased=True)
        assert_allclose([s.coef, s.stderr], [peer.params, peer.std_errors], 1e-9)
        assert_allclose([s.r2, s.f], [peer.rsquared, peer.f_statistic.stat], 1e-9)


def test_categories_as_instruments():
    df = panel(3).assign(d=lambda df: df.d + 3 * df.year + (df.g == "b") * df.z1)
    s = fastols.ols("y ~ [d + d:g ~ C(year) + z1*g] + g", df, cov="HC1")
    by_hand = {f"year{k}": df.year == k for k in range(1, 6)} | {k: df.g == k for k in "bc"}
    by_hand |= {f"{x}{k}": df[x] * (df.g == k) for x in ("d", "z1") for k in "bc"}
    given = [name for name in by_hand if name[0] != "d"] + ["z1"]
    x = ["b", "c", "d", "db", "dc"]
    expected = explicit(df.assign(**by_hand), "y", x, instruments=given, cov="HC1")
    assert s.terms == ["intercept", "g[b]", "g[c]", "d", "d:g[b]", "d:g[c]"]
    assert_allclose([s.coef, s.stderr], expected[:2], 1e-9)
    assert_close(s.model.predict(df[["d", "g"]]), expected.fitted)


def test_redundant_and_weak_instruments():
    df = panel(4, 700).assign(copy=lambda df: 2 * df.z1 + df.x1, noise=lambda df: np.sin(df.index))
    s, same = (fastols.ols(f"y ~ x1 + [d ~ {z}]", df) for z in ("z1", "z1 + copy + x1"))
    assert_allclose([s.coef, s.stderr], [same.coef, same.stderr], 1e-10)
    assert s.first_stage_f == pytest.approx(same.first_stage_f)
    assert "weak" not in str(s)
    assert "'d' are weak" in str(fastols.ols("y ~ x1 + [d ~ noise]", df))
    assert "No first-stage F" in str(fastols.ols("y ~ [d ~ C(firm)]", df, cluster="g"))
    assert fastols.ols("y ~ [copy ~ z1 + x1]", df).first_stage_f == {"copy": np.inf}


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ [d + x2 ~ z1]", r"under-identified: it has 2 .* 'd', 'x2', but only 1 .* 'z1'"),
        ("y ~ x1 + [d ~ x1]", r"under-identified: it has 1 .* 'd', but only 0"),
        ("y ~ [d ~ I(worker / 7)] | worker + firm", r"only 0 instrument.* and the effects"),
        ("y ~ [d ~ unrelated]", "under-identified: the instruments 'unrelated' do not predict"),
        ("y ~ d + [d ~ z1]", "'d' is endogenous"),
        ("y ~ x1 * [d ~ z1]", "interactions inside"),
        ("y ~ [d ~ z1] + [x2 ~ z2]", "one pair of brackets"),
        ("y ~ [d ~ 1]", "names no instrument"),
    ],
)
def test_refusals(formula, message):
    df = panel(5, 700, keep=1)
    df = df.assign(d=np.repeat(df.d[::2], 2).to_numpy(), unrelated=np.tile([-1, 1], len(df) // 2))
    with pytest.raises(ValueError, match=message):
        fastols.ols(formula, df)


def test_options_that_do_not_apply():
    df, formula = panel(), "y ~ [d ~ z1]"
    for options in ({"ridge": 1}, {"solver": "gd"}):
        with pytest.raises(ValueError, match="no penalty, bounds or gradient descent"):
            fastols.LinearRegression(**options).fit(df, formula)
    with pytest.raises(ValueError, match="two-stage least squares does not define"):
        fastols.ols(formula, df, cov="HC2")

"""Clusters in several ways, HAC errors and counted rows, against the formulas in plain NumPy."""

import itertools

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf

from fastols import LinearRegression, ols
from helpers import assert_close

FORMULAS = ["y ~ x + z", "y ~ x + g", "y ~ g - 1", "y ~ g + x*h"]


def panel(seed, units=40, periods=30):
    """With gaps, and in no order."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        itertools.product(range(units), range(1990, 1990 + periods)), columns=["unit", "year"]
    ).sample(frac=0.8, random_state=rng, ignore_index=True)
    n = len(frame)
    frame = frame.assign(
        x=rng.normal(size=n) + frame.unit % 3,
        z=rng.normal(size=n) + 100,
        g=rng.choice([*"abcde"], n),
        h=rng.choice([*"uv"], n),
        third=rng.integers(0, 50, n),
        w=rng.uniform(0.5, 2, n),
        n=rng.integers(0, 4, n),
    )
    return frame.assign(
        y=frame.x + np.sin(frame.unit) + np.cos(frame.year / 3) + rng.normal(size=n)
    )


def sandwich(formula, frame, related):
    """B·(Σᵢⱼ relatedᵢⱼ·uᵢuⱼᵀ)·B for the weighted fit, in fastols' order of the terms."""
    fit = smf.wls(formula, frame, weights=frame.w).fit()
    scores = fit.model.wexog * fit.wresid.to_numpy()[:, None] @ fit.normalized_cov_params.to_numpy()
    names = [
        ":".join(sorted(name.replace("T.", "").lower().split(":"))) for name in fit.params.index
    ]
    order = [names.index(":".join(sorted(term.split(":")))) for term in ols(formula, frame).terms]
    return (scores.T @ related @ scores)[np.ix_(order, order)], len(order)


def assert_covariance(s, expected):
    scale = np.sqrt(np.diag(expected))
    assert_close(s.vcov / np.outer(scale, scale), expected / np.outer(scale, scale), 1e-8)
    np.testing.assert_allclose(s.stderr, scale, rtol=1e-8)
    if s.has_intercept:
        f = s.coef[1:] @ np.linalg.solve(expected[1:, 1:], s.coef[1:]) / s.df_model
        f = f if np.linalg.eigvalsh(expected[1:, 1:])[0] > 0 else np.nan
        assert [s.f, s.test(s.terms[1:]).f] == pytest.approx([f, f], rel=1e-7, nan_ok=True)


def same(column):
    return np.equal.outer(column.to_numpy(), column.to_numpy())


def stream(frame):
    return pa.Table.from_pandas(frame).to_reader(max_chunksize=301)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("ways", [["unit", "year"], ["third", "unit", "year"]])
def test_clusters_in_several_ways(formula, ways):
    frame = panel(len(ways))
    expected, k = sandwich(formula, frame, np.any([same(frame[way]) for way in ways], axis=0))
    expected *= 30 / 29 * (len(frame) - 1) / (len(frame) - k)
    s = ols(formula, frame, weights="w", cluster=ways)
    assert (s.n_clusters, s.df_test) == (30, 29)
    assert_covariance(s, expected)
    for X, groups in [
        (stream(frame), ways),
        (frame, frame[ways]),
        (frame, frame[ways].to_numpy()),
        (frame, [frame[way].astype(str) for way in ways]),
    ]:
        assert_covariance(s.model.summary(X, cov="cluster", groups=groups), expected)


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("lags", [0, 3, 100])
def test_hac_of_a_panel(formula, lags):
    frame = panel(lags)
    apart = abs(np.subtract.outer(frame.year.to_numpy(), frame.year.to_numpy()))
    expected, k = sandwich(formula, frame, same(frame.unit) * np.maximum(0, 1 - apart / (lags + 1)))
    expected *= len(frame) / (len(frame) - k)
    options = {"cov": "HAC", "lags": lags, "time": "year", "unit": "unit"}
    s = ols(formula, frame, weights="w", **options)
    assert_covariance(s, expected)
    assert_covariance(s.model.summary(stream(frame), **options), expected)


def test_a_frame_of_groups_keeps_nanoseconds_apart():
    frame = panel(0)
    groups = pl.from_pandas(frame[["unit", "year"]]).cast({"year": pl.Datetime("ns")})
    expected = ols("y ~ x", frame, cluster=["unit", "year"])
    assert_close(ols("y ~ x", frame, cluster=groups).stderr, expected.stderr)


def test_hac_with_hundreds_of_lags():
    frame = panel(1)
    options = {"maxlags": 300, "use_correction": True}
    peer = smf.ols("y ~ x + z", frame).fit(cov_type="HAC", cov_kwds=options)
    assert_close(ols("y ~ x + z", frame, cov="HAC", lags=300).stderr, peer.bse, 1e-9)


def test_hac_of_a_series_counts_a_dropped_row_as_a_gap():
    frame = panel(0, 400)
    peer = smf.ols("y ~ x + z", frame).fit(
        cov_type="HAC", cov_kwds={"maxlags": 4, "use_correction": True}
    )
    s = ols("y ~ x + z", frame, cov="HAC", lags=4)
    assert_close(s.stderr, peer.bse, 1e-9)
    assert (
        s.model.set_params(n_threads=1).summary(frame, cov="HAC", lags=4).stderr.tobytes()
        == s.stderr.tobytes()
    )
    frame.loc[::7, "x"] = np.nan
    rest = frame.dropna()
    assert_close(
        ols("y ~ x", frame, cov="HAC", lags=4).stderr,
        ols("y ~ x", rest, cov="HAC", lags=4, time=rest.index).stderr,
    )


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("cov", ["classical", "HC0", "HC1", "HC2", "HC3", "cluster"])
def test_counted_rows_are_the_repeated_rows(formula, cov):
    frame = panel(1, 12, 8)
    options = {"cov": cov, "cluster": "unit" if cov == "cluster" else None}
    counted = ols(formula, frame, weights="n", counts=True, **options)
    repeated = ols(formula, frame.loc[frame.index.repeat(frame.n)], **options)
    for name in ("vcov", "p", "n_obs", "df_resid", "sigma", "adj_r2", "f", "aic", "bic"):
        assert_close(getattr(counted, name), getattr(repeated, name), 1e-8)
    assert_close(*(each.model.predict_interval(frame) for each in (counted, repeated)), 1e-8)
    assert_close(*(each.model.summary().stderr for each in (counted, repeated)), 1e-8)


def test_published_figures(shared_data):
    s = ols(
        "y ~ x",
        pd.read_csv(shared_data / "faults/counted_rows.csv"),
        weights="n",
        counts=True,
        cov="HC1",
    )
    assert (s.n_obs, s.stderr.round(6).tolist()) == (150, [0.063654, 0.047755])
    petersen = pd.read_csv(shared_data / "real/PetersenCL.csv")
    assert round(ols("y ~ x", petersen, cluster=["firm", "year"])["x"].stderr, 4) == 0.0553
    grunfeld = ols(
        "invest ~ value + capital + firm", pd.read_csv(shared_data / "real/grunfeld.csv")[:200]
    )
    assert np.round([grunfeld["value"][:2], grunfeld["capital"][:2]], 6).tolist() == [
        [0.110124, 0.011857],
        [0.310065, 0.017355],
    ]
    cars = ols("mpg ~ hp + C(carb)", pd.read_csv(shared_data / "real/mtcars.csv"))
    assert round(cars.vcov[1, 1], 8) == 0.00024844


def test_a_negative_variance_is_not_repaired():
    """Residuals that cancel in each row and column of a board leave only M₁₂, which is negative."""
    frame = pd.DataFrame(itertools.product(range(4), range(4)), columns=["a", "b"])
    s = ols("y ~ 1", frame.assign(y=(frame.a + frame.b) % 2), cluster=["a", "b"])
    assert np.isnan([*s.stderr, *s.vcov.ravel(), s.test("intercept").f]).all()
    assert "negative" in s.notes[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cov": "HAC"}, "needs lags"),
        ({"lags": 2}, 'for cov="HAC"'),
        ({"cov": "HAC", "lags": 2, "unit": "unit"}, "Pass time"),
        ({"cov": "HAC", "lags": 2, "time": "year"}, "time 1990 is there twice. For a panel"),
        ({"cov": "HAC", "lags": 2, "time": "year", "unit": "g"}, "twice in one unit"),
        ({"cov": "HAC", "lags": 2, "time": "x"}, "whole period number"),
        ({"cov": "HAC", "lags": 2, "time": "date"}, "to_period"),
        ({"cov": "HAC", "lags": 2, "time": "gappy", "unit": "unit"}, "time has a missing value"),
        ({"cov": "HAC", "lags": 2, "weights": "n", "counts": True}, "cannot be counts"),
        ({"cluster": ["unit", "gappy"]}, "groups has a missing value"),
        ({"cluster": ["unit", "yaer"]}, "Did you mean 'year'"),
        ({"cluster": "unit", "cov": "HC1"}, "pass just cluster"),
        ({"counts": True}, "Pass the counts"),
        ({"weights": "w", "counts": True}, "whole numbers"),
    ],
)
def test_refusals(options, cause):
    frame = panel(0)
    frame = frame.assign(
        date=pd.to_datetime(frame.year.astype(str), format="%Y"),
        gappy=frame.year.where(frame.index != 5),
    )
    with pytest.raises(ValueError, match=cause):
        ols("y ~ x", frame, **options)


def test_the_advice_on_dates_leads_to_the_right_errors():
    df = panel(0, 1, 200)
    df["date"] = [pd.Timestamp(2000 + month // 12, 1 + month % 12, 1) for month in df.year - 1990]
    model = LinearRegression().fit(df, "y ~ x")
    months = df.date.dt.to_period("M").astype("int64")
    assert_close(
        *(model.summary(df, cov="HAC", lags=3, time=time).stderr for time in (months, "year"))
    )

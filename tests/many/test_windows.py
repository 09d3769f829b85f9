"""`rolling`: what a window holds, and what comes back."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from statsmodels.regression.rolling import RollingOLS

import containers
import fastols
from fastols import rolling
from helpers import assert_close


@pytest.fixture
def prices():
    rng, rows = np.random.default_rng(0), 300
    hours = np.cumsum(rng.integers(1, 50, rows)).astype("m8[h]")
    frame = pd.DataFrame(
        {
            "date": np.datetime64("2020-01-01", "us") + hours,
            "ticker": rng.choice(["a", "b"], rows),
            "x": rng.uniform(1, 5, rows),
        },
        index=rng.permutation(rows),
    )
    frame["y"] = 2 * frame.x + rng.normal(size=rows)
    frame.iloc[50, 2] = np.nan
    return frame


def test_against_statsmodels(prices):
    fits = rolling(prices, "y ~ x", 30, stats=True)
    theirs = RollingOLS.from_formula("y ~ x", prices, window=30, missing="drop").fit()
    for ours, expected in [
        (fits.coef, theirs.params),
        (fits.stderr, theirs.bse),
        (fits.r2, theirs.rsquared),
    ]:
        np.testing.assert_allclose(ours, expected, rtol=1e-9)
    assert fits.n_obs[[0, 29, 50, 79, 80]].tolist() == [1, 30, 29, 29, 30]
    assert "300 window(s): 271 ok, 29 too few rows" in str(fits)


@pytest.mark.parametrize(
    "span",
    ["10d", "240 hours", datetime.timedelta(10), pd.Timedelta("10D"), np.timedelta64(10, "D")],
)
def test_spans_against_pandas(prices, span):
    rows = prices.dropna().set_index("date")
    slopes = rows.x.rolling("10D").cov(rows.y) / rows.x.rolling("10D").var()
    np.testing.assert_allclose(rolling(rows, "y ~ x", span).coef[:, 1], slopes, rtol=1e-8)


def test_forgetting_against_pandas(prices):
    rows = prices.dropna()
    slopes = rows.x.ewm(halflife=7.5).cov(rows.y) / rows.x.ewm(halflife=7.5).var()
    np.testing.assert_allclose(rolling(rows, "y ~ x", halflife=7.5).coef[:, 1], slopes, rtol=1e-9)


@pytest.mark.parametrize("container", containers.IN_MEMORY)
def test_every_container(prices, container):
    data = containers.IN_MEMORY[container](prices)
    fits = rolling(data, "y ~ log(x)", "30d", time="date", by="ticker")
    last = prices.iloc[-1]
    rows = prices[(prices.ticker == last.ticker) & (prices.date > last.date - pd.Timedelta("30D"))]
    assert_close(fits.coef[-1], fastols.ols("y ~ log(x)", rows).coef)
    table = fits.to_frame()
    assert type(table) is type(data)
    names = table.column_names if isinstance(table, pa.Table) else list(table.columns)
    assert names == ["ticker", "date", "intercept", "log(x)", "n_obs", "status"]


def test_categories_and_the_index(prices):
    table = rolling(prices, "y ~ x * ticker", 40).to_frame()
    assert table.index.equals(prices.index)
    assert_close(table.iloc[-1, :4].astype(float), fastols.ols("y ~ x * ticker", prices[-40:]).coef)


def test_nothing_looks_ahead(prices):
    """Not even to a later row of the same time."""
    prices["date"] = prices.date.dt.floor("5D")
    changed = prices.assign(y=prices.y.where(np.arange(300) < 200, 1e9))
    before, after = (rolling(d, "y ~ x", "20d", time="date").coef[:200] for d in (prices, changed))
    np.testing.assert_allclose(before, after, rtol=1e-11)


def test_a_row_with_no_key_is_in_no_window():
    fits = rolling([1, 2, 9, 3], [2, 4, 0, 6], by=["a", "a", None, "a"])
    assert fits.n_obs.tolist() == [1, 2, 0, 3]
    np.testing.assert_array_equal(fits.coef[:, 1], [np.nan, 2, np.nan, 2])


@pytest.mark.parametrize("make", [lambda frame: frame, pl.from_pandas])
def test_a_pickle_is_whole(prices, make):
    fits = rolling(make(prices), "y ~ x", 20, by="ticker", stats=True)
    assert pickle.loads(pickle.dumps(fits)).to_frame().equals(fits.to_frame())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"window": 0}, "positive whole number"),
        ({"window": 2.5}, "positive whole number"),
        ({"window": "3mo", "time": "date"}, "no fixed length"),
        ({"window": "3d"}, "time= must name"),
        ({"window": "3d", "time": "y"}, "time= must name"),
        ({"window": 5, "min_rows": 6}, "Lower it"),
        ({"window": "3d", "time": "ticker"}, "Convert it to dates"),
        ({"halflife": -1}, "halflife must be"),
        ({"window": 5, "time": "y"}, r"goes back from row \d+ to row \d+. Sort"),
        ({"window": 5, "time": np.r_[0, np.nan, 2:300]}, "missing or infinite in row 1"),
    ],
)
def test_bad_input(prices, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        rolling(prices, "y ~ x", **arguments)


def test_a_stream_is_refused(prices):
    with pytest.raises(TypeError, match="Collect them"):
        rolling(pl.from_pandas(prices).lazy(), "y ~ x", 5)


def test_an_index_of_dates_must_not_go_back(prices):
    with pytest.raises(ValueError, match="goes back"):
        rolling(prices.set_index("date")[::-1], "y ~ x", 20)

"""Integers and time stamps keep all their digits, and predictions those that the fit has."""

import decimal
from fractions import Fraction

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import scipy.sparse

import exact
from fastols import LinearRegression, SingularMatrixError
from helpers import assert_close, theta

both_sizes = pytest.mark.parametrize("rows", [40, 9000])

INTEGERS = {
    "array": lambda t: t[:, None],
    "byte-swapped": lambda t: t.astype(t.dtype.newbyteorder())[:, None],
    "list": lambda t: t[:, None].tolist(),
    "objects": lambda t: pd.DataFrame({"t": t.astype(object)}),
    "nullable": lambda t: pd.DataFrame({"t": pd.array(t)}),
    "polars": lambda t: pl.DataFrame({"t": t}),
    "sparse": lambda t: scipy.sparse.csr_array(t[:, None]),
    "decimal objects": lambda t: pd.DataFrame({"t": [*map(decimal.Decimal, t.tolist())]}),
    "128 bits": lambda t: pl.DataFrame({"t": t}).cast(pl.Int128),
    "decimals": lambda t: pa.table({"t": pa.array(t).cast(pa.decimal128(38, 0))}),
}


@both_sizes
@pytest.mark.parametrize("container", INTEGERS)
@pytest.mark.parametrize("offset", [1_900_000_000_000_000, 17 * 10**17, -(2**63) + 5])
def test_an_offset_in_integers_changes_no_slope(rows, container, offset):
    rng = np.random.default_rng(0)
    k, y = rng.integers(0, 11, rows), rng.normal(size=rows)
    X, small = INTEGERS[container](k + offset), LinearRegression().fit(k[:, None], y + k)
    for model in (LinearRegression().fit(X, y + k), LinearRegression().partial_fit(X, y + k)):
        assert_close(model.coef_, exact.solve(k[:, None], y + k)[0])
        assert_close(model.predict(X), small.predict(k[:, None]))
        assert_close(model.predict_interval(X), small.predict_interval(k[:, None]))
        robust = model.summary(X, y + k, cov="HC3").stderr[1]
        assert robust == pytest.approx(small.summary(k[:, None], y + k, cov="HC3").stderr[1], 1e-10)


@both_sizes
def test_long_integers_as_targets_beside_floats_and_with_gaps(rows):
    rng = np.random.default_rng(1)
    k, x, w = rng.integers(0, 999, rows), rng.normal(size=rows), rng.uniform(1, 2, rows)
    y = 3 * k + rng.integers(0, 9, rows)
    X = [[2**64 - 1000 + int(a), b] for a, b in zip(k, x, strict=True)]
    X[3][0] = None
    model = LinearRegression(missing="drop").fit(X, y + 17 * 10**17, w)
    kept = np.arange(rows) != 3
    coef, _, rss = exact.solve(np.c_[k, x][kept], y[kept], w[kept])
    assert_close(model.coef_, coef)
    assert model.summary().sigma == pytest.approx(np.sqrt(rss / (rows - 4)), 1e-10)


def test_integers_too_far_apart_for_any_shift():
    rng = np.random.default_rng(2)
    start = rng.integers(16 * 10**17, 17 * 10**17, 99) * (np.arange(99) % 3 == 0)
    duration = rng.integers(0, 10**9, 99)
    model = LinearRegression().fit(np.c_[start, start + duration], duration)
    assert_close(model.coef_, [-1, 1])


@both_sizes
@pytest.mark.parametrize("unit", ["ms", "us", "ns"])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, lambda d: d["t"][:, None]])
def test_time_stamps_one_tick_apart(rows, unit, frame):
    k = np.arange(rows) % 7
    X = frame({"t": np.datetime64("2030-05-01T12:00", unit) + k.astype(f"m8[{unit}]")})
    model = LinearRegression().fit(X, k)
    assert_close(model.coef_, [np.timedelta64(1, "D") / np.timedelta64(1, unit)])
    assert_close(model.predict(X), k)


@pytest.mark.parametrize("unit", ["Y", "M", "W", "D", "h", "m", "10s"])
def test_every_unit_counts_as_days(unit):
    t = np.array([0, 3, 7, 11]).astype(f"M8[{unit}]")
    days = t.astype("M8[s]").astype(np.int64) / 86_400
    assert_close(theta(LinearRegression().fit(t[:, None], days)), [0, 1])


@both_sizes
@pytest.mark.parametrize(("dtype", "start"), [("f4", 2020), ("f8", 90_000_000)])
def test_whole_floats_are_exact(rows, dtype, start):
    year = start + np.arange(rows) % 4
    X, y = np.c_[year, year**2].astype(dtype), (year - start) ** 2
    batches = LinearRegression().partial_fit(X[:1], y[:1]).partial_fit(X[1:], y[1:])
    for model in (LinearRegression().fit(X, y), batches):
        assert_close(model.coef_, [-2 * start, 1])


def test_whole_doubles_with_a_large_offset():
    X = 1.9e15 + np.array([[0.0], [4], [7], [10]])
    assert LinearRegression().fit(X, [1, 2, 3, 4]).coef_[0] == float(Fraction(22, 73))


@both_sizes
@pytest.mark.parametrize("own_constant", [False, True])
def test_predictions_are_centred(rows, own_constant):
    k = np.arange(rows) / 4
    y = k / 3 + 1e-6 * np.random.default_rng(0).normal(size=rows)
    X = np.c_[1.7e12 + k, np.ones(rows)][:, : 1 + own_constant]
    model = LinearRegression(fit_intercept=not own_constant).fit(X, y)
    slope, b, _ = exact.solve(k[:, None], y)
    np.testing.assert_allclose(model.predict(X), slope * k + b, rtol=0, atol=1e-8)
    lower, upper = model.predict_interval(X)
    assert np.mean((lower < y) & (y < upper)) > 0.9


def test_a_line_through_the_origin_stays_accurate_there():
    model = LinearRegression(fit_intercept=False).fit([[1e9], [1e9 + 1]], [1e9 / 3, 1e9 / 3])
    assert model.predict([[0], [1e-9]]).tolist() == [0, 1e-9 * model.coef_[0]]


DAYS = [0, 1, 5, None, 40]
ARROW = {
    "date64": pa.array([d and d * 86_400_000 for d in DAYS], pa.date64()),
    "duration": pa.array([d and d * 86_400 for d in DAYS], pa.duration("s")),
    "decimal256": pa.array([d and decimal.Decimal(d) for d in DAYS], pa.decimal256(50, 3)),
    "run ends": pc.run_end_encode(pa.array(DAYS)),
    "interval": pa.array(
        [None if d is None else (0, d - 1, 86_400 * 10**9) for d in DAYS],
        pa.month_day_nano_interval(),
    ),
}


@pytest.mark.parametrize("kind", ARROW)
def test_arrow_types(kind):
    table = pa.table({"t": pa.chunked_array([ARROW[kind][:2], ARROW[kind][2:]])})
    model = LinearRegression(missing="drop").fit(table, [1, 3, 11, 0, 81])
    assert_close(theta(model), [1, 2])
    assert model.n_missing_ == 1


def test_duckdb_intervals():
    query = "select {} as t, i * 1.5 as y from range(5) r(i)"
    model = LinearRegression().fit(duckdb.sql(query.format("to_hours(36 * i)")), "y")
    assert_close(theta(model), [0, 1])
    with pytest.raises(ValueError, match="'t' counts months"):
        model.fit(duckdb.sql(query.format("to_months(i::int)")), "y")


@pytest.mark.parametrize("value", ["'infinity'::date", "'-infinity'::timestamp"])
@pytest.mark.parametrize("missing", ["raise", "drop"])
def test_infinite_dates_are_refused(value, missing):
    query = f"select if(i = 2, {value}, date '2020-01-01' + i::int) t, i y from range(5) r(i)"
    with pytest.raises(ValueError, match="infinity in column 't', row 2"):
        LinearRegression(missing=missing).fit(duckdb.sql(query), "y")


def test_periods_are_days_or_refused():
    months = pd.DataFrame({"t": pd.period_range("1970-01", periods=3, freq="M")})
    assert_close(theta(LinearRegression().fit(months, [0, 31, 59])), [0, 1])
    for table in (pa.table(months), pl.from_arrow(pa.table(months))):
        with pytest.raises(TypeError, match=r"'t' has the type .*period"):
            LinearRegression().fit(table, [0, 31, 59])


def test_a_list_of_masked_rows_keeps_its_masks():
    X = np.ma.masked_equal([[0.0, 1], [1, 5], [2, -99], [3, 2], [4, 4]], -99)
    y = np.ma.masked_equal([1.0, 3, 77, 7, 9], 0)
    assert_close(theta(LinearRegression(missing="drop").fit(list(X), list(y))), [1, 2, 0])
    with pytest.raises(ValueError, match="column 1, row 2"):
        LinearRegression().fit(list(X), y)


def test_rounding_that_decides_the_rank_is_named():
    year = 2020.5 + np.arange(40) % 4
    X, y = np.c_[year, year**2], (year - 2020) ** 2
    with pytest.raises(SingularMatrixError, match=r"rounding of float32.* float64"):
        LinearRegression().fit(X.astype("f4"), y)
    assert_close(LinearRegression().fit(X, y).coef_, [-4040, 1])

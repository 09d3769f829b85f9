"""`fit_by`: keys, containers, predictions and results."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import containers
import fastols
from fastols import LinearRegression, fit_by
from helpers import assert_close, run_python, theta


@pytest.fixture
def stocks():
    rng, rows = np.random.default_rng(0), 400
    frame = pd.DataFrame(
        {
            "ticker": rng.choice(["b", "a", "a rather long one", "ç"], rows),
            "year": rng.choice([2020, 999], rows),
            "x": rng.uniform(1, 5, rows),
            "day": rng.choice(["mon", "tue", "wed"], rows),
            "w": rng.uniform(1, 2, rows),
        }
    )
    frame["y"] = frame.x * frame.ticker.str.len() + rng.normal(size=rows)
    frame.loc[3, "ticker"] = frame.loc[7, "x"] = np.nan
    return frame.sort_values("day", ascending=False)  # early batches lack the baseline


FORMULA = "y ~ log(x) * day"


def assert_each_is_a_single_fit(fits, frame, by):
    groups = list(frame.groupby(by))
    assert fits.keys.tolist() == [key for key, _ in groups]
    for coef, (_, rows) in zip(fits.coef, groups, strict=True):
        single = LinearRegression(missing="drop").fit(rows, FORMULA, "w")
        assert fits.terms == ["intercept", *single.term_names_]
        assert_close(coef, theta(single))


@pytest.mark.parametrize("by", ["ticker", ["year", "ticker"]])
@pytest.mark.parametrize("container", containers.ALL)
def test_every_container(stocks, container, by):
    fits = fit_by(containers.ALL[container](stocks), FORMULA, by, sample_weight="w")
    assert_each_is_a_single_fit(fits, stocks, by)
    assert "2 row(s) with a missing value" in str(fits)
    expected = fit_by(stocks, FORMULA, by, sample_weight="w").predict(stocks)
    found = np.asarray(fits.predict(containers.ALL[container](stocks)))
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_files(stocks, tmp_path):
    stocks[:150].to_csv(tmp_path / "a.csv", index=False)
    stocks[150:].to_csv(tmp_path / "b.csv", index=False)
    fits = fit_by(fastols.scan(tmp_path), FORMULA, "ticker", sample_weight="w")
    assert_each_is_a_single_fit(fits, stocks, "ticker")


KEYS = {
    "integers": [-3, 2**62],
    "unsigned": np.array([5, 2**64 - 1], np.uint64),
    "floats": [0.1, 1e300],
    "booleans": [False, True],
    "text": ["10", "9"],
    "bytes": [b"a", b"b"],
    "mixed": [7, "a"],
    "dates": [datetime.date(1999, 1, 2), datetime.date(2020, 1, 1)],
    "nanoseconds": np.array([1, 2], "M8[ns]"),
    "categorical": pd.Categorical(["a", "b"], ["unused", "a", "b"]),
    "string views": pa.array(["a", "a rather long one"], pa.string_view()),
    "enum": pl.Series(["a", "b"], dtype=pl.Enum(["a", "b", "unused"])),
}


@pytest.mark.parametrize("kind", KEYS)
def test_keys_of_any_type(kind):
    pair, order = KEYS[kind], [1, 0, 0, 1]
    is_plain = isinstance(pair, list | pa.Array)
    by = [pair[i] for i in order] if is_plain else pair[order]
    by = pa.array(by) if isinstance(pair, pa.Array) else by
    fits = fit_by([1, 1, 2, 2], [3, 2, 4, 6], by)
    assert fits.keys.tolist() == (pair.tolist() if hasattr(pair, "tolist") else list(pair))
    assert fits.coef.tolist() == [[0, 2], [0, 3]]
    assert fits.predict([5, 5, 6, 6], by).tolist() == [15, 10, 12, 18]
    assert len(fits.to_frame()) == 2


def test_groups_that_lack_something_say_why():
    rows = pd.DataFrame(
        [
            *(("fine", a, b, 1 + a + 2 * b) for a, b in [(0, 0), (1, 0), (0, 1), (3, 3)]),
            *(("flat", a, 5, 3 * a) for a in (1, 2, 4)),
            *(("zero", a, 0, 1 + 3 * a) for a in (1, 2, 4)),
            *(("twins", a, 2 * a, 1 + a) for a in (1, 2, 4)),
            ("short", 1, 2, 3),
            ("empty", np.nan, 2, 3),
        ],
        columns=["k", "a", "b", "y"],
    )
    fits = fit_by(rows, "y", "k")
    table = fits.to_frame().set_index("k")
    assert table.status.to_dict() == {
        "fine": "ok",
        "empty": "too few rows",
        "short": "too few rows",
    } | dict.fromkeys(("flat", "zero", "twins"), "singular")
    nan = np.nan
    expected = [[nan] * 3, [1, 1, 2], [nan, 3, nan], [nan] * 3, [1, nan, nan], [1, 3, nan]]
    np.testing.assert_allclose(fits.coef, expected, atol=1e-14)
    assert "6 group(s): 1 ok, 2 too few rows, 3 singular" in str(fits)

    new = pd.DataFrame(
        {
            "k": ["twins", "twins", "flat", "flat", "new", None, "empty"],
            "a": 3,
            "b": [6, 7, 5, 6, 1, 1, 1],
        }
    )
    np.testing.assert_allclose(fits.predict(new), [4, nan, 9, nan, nan, nan, nan])


def test_a_level_that_a_group_lacks_has_no_coefficient(stocks):
    rows = stocks[(stocks.ticker != "a") | (stocks.day != "wed")]
    fits = fit_by(rows, "y ~ x + day", "ticker")
    assert np.isnan(fits.coef[0]).tolist() == [False, False, False, True]
    assert_close(fits.coef[0, :3], fastols.ols("y ~ x + day", rows[rows.ticker == "a"]).coef)
    new = pd.DataFrame({"ticker": "a", "x": 2.0, "day": ["tue", "wed", "sun"]})
    assert np.isnan(fits.predict(new)).tolist() == [False, True, True]


@pytest.mark.parametrize("make", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_the_frame_is_of_the_kind_that_came(stocks, make):
    data = make(stocks.astype({"year": "int16"}))
    fits = fit_by(data, "y ~ x", ["ticker", "year"], stats=True)
    assert type(fits.to_frame()) is type(data)
    table = pa.table(fits.to_frame())
    assert table.column_names == [
        "ticker",
        "year",
        "intercept",
        "x",
        "intercept_stderr",
        "x_stderr",
        "sigma",
        "r2",
        "n_obs",
        "status",
    ]
    assert table["year"].type == pa.int16()
    assert table["x_stderr"].to_pylist() == fits.stderr[:, 1].tolist()


def test_a_pickle_is_whole_and_holds_no_rows(stocks):
    fits = fit_by(stocks, FORMULA, ["ticker", "year"], stats=True)
    stored = pickle.loads(pickle.dumps(fits))
    pd.testing.assert_frame_equal(stored.to_frame(), fits.to_frame(), check_exact=True)
    assert stored.predict(stocks).tobytes() == fits.predict(stocks).tobytes()
    longer = fit_by(pd.concat([stocks] * 50), FORMULA, ["ticker", "year"], stats=True)
    assert len(pickle.dumps(longer)) < len(pickle.dumps(fits)) + 100


def test_arrays_need_no_pandas():
    code = """
        import sys, fastols
        print(fastols.fit_by([1, 2, 1, 2], [2, 4, 3, 6], ["a", "a", "b", "b"]).coef[1, 1])
        print(fastols.rolling([1, 2], [2, 4], 2).coef[1, 1], "pandas" in sys.modules)"""
    assert run_python(code).split() == ["3.0", "2.0", "False"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda d: fit_by(d, "y ~ x", "tickr"), "Did you mean 'ticker'"),
        (lambda d: fit_by(d, "y ~ x", [1, 2]), "by has 2"),
        (lambda d: fit_by(d, "y ~ x", [None] * len(d)), "every key is missing"),
        (lambda d: fit_by(d[:0], "y ~ x", "ticker"), "no rows"),
        (lambda d: fit_by(d, "y ~ x", d.ticker.sort_index()), "index of by"),
        (lambda d: fit_by(d.assign(x=np.inf), "y ~ x", "ticker"), "infinity in column 'x'"),
        (lambda d: fit_by(d, "y ~ x", "ticker", sample_weight=-d.w), "negative"),
        (lambda d: fit_by(d, "y ~ x | year", "ticker"), "no absorbed effects"),
        (lambda d: fit_by(d[["x"]], d[["y", "w"]], d.year), "one target"),
        (lambda d: fit_by(np.ones((2, 1001)), [1, 2], [1, 2]), "limit .* is 1000"),
        (lambda d: fit_by(d, "y ~ x", "ticker", ridge=-1), "ridge"),
        (lambda d: fit_by(d.x, d.y, d.year.values).predict(d.x), "pass those of the rows as by"),
    ],
)
def test_bad_input(stocks, call, cause):
    with pytest.raises(ValueError, match=cause):
        call(stocks)


def test_keys_given_as_values_are_not_looked_up_by_name(stocks):
    fits = fit_by(stocks, "y ~ x", stocks.year // 1000)
    with pytest.raises(ValueError, match="pass those of the rows as by"):
        fits.predict(stocks)


def test_a_key_may_be_in_the_index(stocks):
    indexed = stocks.set_index(["ticker", "year"])
    found = fit_by(indexed, "y ~ x", "ticker").predict(indexed)
    np.testing.assert_array_equal(found, fit_by(stocks, "y ~ x", "ticker").predict(stocks))


@pytest.mark.parametrize(
    ("written", "keys"), [(["01234", "1234"], ["01234", "1234"]), (["9", "10"], [9, 10])]
)
def test_keys_in_files_keep_their_spelling(tmp_path, written, keys):
    lines = (f"{key},{x},{slope * x}" for slope, key in enumerate(written, 1) for x in (1, 2))
    (tmp_path / "a.csv").write_text("\n".join(["k,x,y", *lines]))
    fits = fit_by(fastols.scan(tmp_path), "y ~ x", "k")
    assert fits.to_frame()[["k", "x"]].equals(pl.DataFrame({"k": keys, "x": [1.0, 2.0]}))
    assert fits.to_frame()["k"].dtype == pl.Series(keys).dtype
    assert fits.predict(fastols.scan(tmp_path)).tolist() == [1, 2, 2, 4]
    assert fits.predict({"k": keys[1], "x": 5}).tolist() == [10]

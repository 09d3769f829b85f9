"""partial_fit, merge, Arrow streams and Dask."""

import functools
import itertools
import pickle

import dask.array as da
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

import exact
from fastols import DivergenceError, LinearRegression, SingularMatrixError, reference
from helpers import assert_close, problem, theta


def sales(rows=900, seed=0):
    X, y = problem(rows, 3, seed)
    shop = np.sort(np.random.default_rng(seed).choice(["a", "b", "c", "d"], rows))[::-1]
    late = np.where(np.arange(rows) < rows // 2, 0, X[:, 1])
    columns = {"t": 1e9 + np.sort(X[:, 0]), "shop": shop, "late": late, "w": X[:, 2] ** 2}
    return pd.DataFrame({**columns, "y": y + (shop == "b")})


def assert_same(model, expected):
    assert model.term_names_ == expected.term_names_
    assert model.n_obs_ == expected.n_obs_
    for name in ("coef", "stderr", "aic"):
        ours, theirs = getattr(model.summary(), name), getattr(expected.summary(), name)
        np.testing.assert_allclose(ours, theirs, rtol=1e-10)


@pytest.mark.parametrize("seed", range(12))
def test_any_split_merged_in_any_order(seed):
    rng = np.random.default_rng(seed)
    data = sales(seed=seed)
    cuts = [0, 0, 1, *np.sort(rng.integers(1, 900, rng.integers(1, 30))), 900]
    parts = [data[a:b] for a, b in itertools.pairwise(cuts)]
    expected = LinearRegression().fit(data, "y", "w")

    model = LinearRegression()
    for part in parts:
        assert model.partial_fit(part, "y", "w") is model
    assert_same(model, expected)

    models = [
        LinearRegression().partial_fit(part[rng.permutation(data.columns)], "y", "w")
        for part in parts[1:]
    ]
    while len(models) > 1:
        rng.shuffle(models)
        models.append(models.pop().merge(models.pop()))
    reordered = data[[*models[0].feature_names_in_, "y", "w"]]
    assert_same(models[0], LinearRegression().fit(reordered, "y", "w"))


def test_streams_are_as_accurate_as_memory():
    x = np.linspace(10, 11, 4000)
    X, y = x[:, None] ** np.arange(1, 5), np.sin(5 * x)
    model = LinearRegression()
    for rows in np.array_split(np.arange(4000), 37):
        model.partial_fit(X[rows], y[rows])
    np.testing.assert_allclose(theta(model), theta(LinearRegression().fit(X, y)), rtol=1e-11)


def test_a_model_begun_with_fit_reports_the_digits_that_it_has():
    X, y = problem(40_000, 2)
    X[20_000:] += 1e3 * X[20_000:, :1]
    begun = LinearRegression().fit(X[:20_000], y[:20_000]).partial_fit(X[20_000:], y[20_000:])
    whole = LinearRegression().partial_fit(X, y)
    assert begun.digits_ < whole.digits_ == 15
    assert_close(begun.coef_, whole.coef_, 10**-begun.digits_)


@pytest.mark.parametrize("move", [[1e7, 1e7], [1e3, -1e3], [1e11, 3e10], [1e7, 0]])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("jump", [0, 1e4])
def test_a_batch_far_from_the_first_fit(move, intercept, jump):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 2))
    X[3000:] += move
    y = X @ [1, 2] + rng.normal(size=6000) + jump * (np.arange(6000) < 3000)
    model = LinearRegression(fit_intercept=intercept).fit(X[:3000], y[:3000])
    model.partial_fit(X[3000:], y[3000:])
    coef, _, rss = exact.solve(X, y, intercept=intercept)
    assert model.digits_ >= min(11, 27 - 2 * np.log10(model.condition_))
    assert_close(model.coef_ * X.std(axis=0), coef * X.std(axis=0), 10**-model.digits_)
    assert model.summary().sigma == pytest.approx(np.sqrt(rss / (5998 - intercept)), 1e-9)


@pytest.mark.parametrize("change", [{"ridge": 100}, {"fit_intercept": False}, {"solver": "gd"}])
def test_reading_a_result_changes_nothing(change):
    X, y = problem(50, 2)
    read, unread = (LinearRegression().partial_fit(X, y) for _ in range(2))
    assert_close(read.predict(X), LinearRegression().fit(X, y).predict(X))
    assert pickle.dumps(read) == pickle.dumps(unread)
    for model in (read, unread):
        assert_close(model.set_params(**change).coef_, LinearRegression(**change).fit(X, y).coef_)


@pytest.mark.parametrize(
    ("options", "X", "error"),
    [
        ({}, [[1], [1]], SingularMatrixError),
        ({"solver": "gd", "learning_rate": 9}, [[1], [2]], DivergenceError),
        ({"missing": "drop"}, [[np.nan], [np.nan]], ValueError),
    ],
)
def test_a_model_that_cannot_be_solved_has_no_results(options, X, error):
    model = LinearRegression(**options).partial_fit(X, [1, 2])
    for name in ("coef_", "intercept_", "rank_", "categories_", "n_iter_"):
        assert not hasattr(model, name)
        with pytest.raises(error):
            getattr(model, name)


def test_score_leaves_out_a_row_that_lacks_any_target():
    X, y = problem(200, 3)
    data = pd.DataFrame({"x": X[:, 0], "u": y, "v": X[:, 1] + X[:, 0], "w": X[:, 2] ** 2})
    data.loc[data.v > data.v.median(), "u"] = np.nan
    model = LinearRegression(missing="drop").fit(data, ["u", "v"], "w")
    rest = data.dropna()
    expected = reference.r2_score(rest[["u", "v"]], model.predict(rest), rest.w)
    for source in (data, pa.table(data).to_reader(33), dd.from_pandas(data, npartitions=3)):
        assert model.score(source, ["u", "v"], "w") == pytest.approx(expected, 1e-12)


def test_a_variance_that_the_merge_lost_is_not_reported():
    X, y = problem(40_000, 8, noise=1e-7)
    merged = LinearRegression().fit(X[:20_000], y[:20_000]).partial_fit(X[20_000:], y[20_000:])
    assert "Use partial_fit for all rows" in str(merged.summary())
    assert LinearRegression().partial_fit(X, y).summary().sigma == pytest.approx(1e-7, rel=0.02)


def test_the_solve_waits_and_a_failed_one_loses_nothing():
    model = LinearRegression().partial_fit([[1, 2]], [3])
    with pytest.raises(SingularMatrixError):
        model.predict([[0, 0]])
    with pytest.raises(ValueError, match="NaN"):
        model.partial_fit([[1, np.nan]], [3])
    assert model.set_params(singular="drop").intercept_ == 3
    model.set_params(singular="raise").partial_fit([[0, 0], [1, 0]], [0, 1])
    assert_close(theta(model), [0, 1, 1])


def test_batches_that_do_not_belong_together():
    def fitted(**columns):
        return LinearRegression().partial_fit(pd.DataFrame(columns), [1, 2])

    with pytest.raises(ValueError, match="only one has 'a', 'b'"):
        fitted(a=[1, 2]).merge(fitted(b=[1, 2]))
    with pytest.raises(ValueError, match="only one has 'b'"):
        fitted(a=[1, 2]).merge(fitted(a=[1, 2], b=[1, 2]))
    with pytest.raises(ValueError, match="'a' holds numbers in some batches"):
        fitted(a=[1, 2]).partial_fit(pd.DataFrame({"a": ["u", "v"]}), [1, 2])
    with pytest.raises(ValueError, match="1 targets, the other 1 and 2"):
        fitted(a=[1, 2]).partial_fit([[1], [2]], np.eye(2))


def test_a_batch_in_which_a_category_is_wholly_missing():
    data = sales(60)
    data.loc[:4, "shop"] = None
    model = LinearRegression(missing="drop")
    for row in range(60):
        model.partial_fit(
            pl.DataFrame(data.iloc[[row]].replace({np.nan: None}).to_dict("list")), "y"
        )
    assert model.n_missing_ == 5
    assert_same(model, LinearRegression().fit(data[5:], "y"))


SOURCES = {
    "reader": lambda table: table.to_reader(max_chunksize=77),
    "dataset": lambda table: pyarrow.dataset.dataset(table.to_batches(100)),
    "duckdb": lambda table: duckdb.from_arrow(table),
    "lazy polars": lambda table: pl.from_arrow(table).lazy(),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_sources_of_batches(kind):
    data = sales()
    source = functools.partial(SOURCES[kind], pa.table(data))
    model, expected = (LinearRegression().fit(X, "y", "w") for X in (source(), data))
    assert_same(model, expected)
    assert_close(model.predict(source()), expected.predict(data), 1e-6)  # the offset's rounding
    assert model.score(source(), "y") == pytest.approx(expected.score(data, "y"))
    for options in ({"cov": "HC3"}, {"cov": "cluster", "groups": "late"}):
        found = model.summary(source(), "y", "w", **options)
        assert_close(found.stderr, expected.summary(data, "y", "w", **options).stderr, 1e-9)


def test_stream_errors():
    data = sales()
    data.loc[500, "late"] = np.nan
    reader = pa.table(data).to_reader(max_chunksize=77)
    with pytest.raises(TypeError, match="must be column names"):
        LinearRegression().fit(reader, data.y)
    with pytest.raises(ValueError, match="column 'late', row 500"):
        LinearRegression().fit(reader, "y")
    with pytest.raises(ValueError, match="no rows"):
        LinearRegression().fit(pa.RecordBatchReader.from_batches(reader.schema, []), "y")


def test_dask_arrays():
    X, y = problem(2000, 5)
    lazy = da.from_array(X, chunks=(97, 2))
    expected = LinearRegression().fit(X, y, y**2)
    model = LinearRegression().fit(lazy, da.from_array(y, chunks=500), y**2)
    assert_same(model, expected)
    assert isinstance(model.predict(lazy), da.Array)
    assert_close(model.predict(lazy).compute(), expected.predict(X))
    assert model.score(lazy, y) == pytest.approx(expected.score(X, y))
    assert_close(model.fit(lazy, lazy[:, :2]).predict(lazy).compute(), X[:, :2])


def test_dask_frames_on_worker_processes():
    from distributed import Client

    data = sales()
    expected = LinearRegression().fit(data, "y")
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"):
        lazy = dd.from_pandas(data, npartitions=11)
        model = LinearRegression().fit(lazy, "y")
        assert_same(model, expected)
        assert_same(LinearRegression().fit(lazy.drop(columns="y"), lazy.y), expected)
        predictions = model.predict(lazy)
        assert isinstance(predictions, dd.Series)
        each = [model.predict(partition.compute()) for partition in lazy.partitions]
        assert predictions.compute().tolist() == np.concatenate(each).tolist()

"""One rule for missing labels, indexes and pairing, whatever holds the data."""

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest
import statsmodels.formula.api as smf
from sklearn.model_selection import GroupKFold

import containers
from fastols import LinearRegression, RidgeCV, r2_score
from helpers import assert_close, problem, theta

ROWS = 60


@pytest.fixture
def data():
    X, y = problem(ROWS, 2)
    kind, firm = np.resize([*"cab"], ROWS), np.arange(ROWS) // 6
    return pd.DataFrame({"x": X[:, 0], "kind": kind, "y": y, "firm": firm + 0.5})


@pytest.mark.parametrize("container", containers.ALL)
@pytest.mark.parametrize("column", ["x", "kind", "y"])
def test_missing_values(data, container, column):
    make, data = containers.ALL[container], data.drop(columns="firm")
    data.loc[7, column] = None
    with pytest.raises(ValueError, match=f"missing value in column '{column}', row 7"):
        LinearRegression().fit(make(data), "y")
    model = LinearRegression(missing="drop").fit(make(data), "y")
    expected = smf.ols("y ~ x + kind", data).fit()
    assert_close(model.predict(data.dropna()), expected.fittedvalues)
    assert model.score(make(data), "y") == pytest.approx(expected.rsquared)


LABELS = {
    "array": lambda labels: labels.to_numpy(),
    "masked": lambda labels: np.ma.array(labels.ffill().to_numpy(), mask=labels.isna()),
    "list": lambda labels: labels.tolist(),
    "list of masked": lambda labels: list(
        np.ma.array(labels.ffill().to_numpy(), mask=labels.isna())
    ),
    "list with NA": lambda labels: labels.convert_dtypes().tolist(),
    "series": lambda labels: labels,
    "categorical": lambda labels: labels.astype("category"),
    "polars": lambda labels: (
        pl.Series(labels.to_numpy()) if labels.dtype == float else pl.from_pandas(labels)
    ),
    "arrow": lambda labels: pa.array(labels, from_pandas=labels.dtype != float),
    "arrow dictionary": lambda labels: pa.DictionaryArray.from_arrays(
        np.arange(ROWS), LABELS["arrow"](labels)
    ),
}


@pytest.mark.parametrize("container", [*LABELS, *(containers.IN_MEMORY | containers.STREAMS)])
@pytest.mark.parametrize("as_text", [False, True])
def test_cluster_labels(data, container, as_text):
    expected = smf.ols("y ~ x", data).fit(
        cov_type="cluster", cov_kwds={"groups": data.firm * 2 // 1}
    )
    model = LinearRegression().fit(data[["x", "y"]], "y")
    if as_text:
        data["firm"] = "f" + data.firm.astype(str)

    def summarise():
        if container in LABELS:
            return model.summary(data, "y", cov="cluster", groups=LABELS[container](data.firm))
        return model.summary(containers.ALL[container](data), "y", cov="cluster", groups="firm")

    assert summarise().n_clusters == 10
    assert_close(summarise().stderr, expected.bse)
    data.loc[[7, 50], "firm"] = np.nan
    with pytest.raises(ValueError, match="groups has a missing value"):
        summarise()


@pytest.mark.parametrize(
    "spell",
    [
        lambda firm: pl.Series((17 * 10**17 + firm).astype("M8[ns]")),
        lambda firm: [2**63 + each if each % 2 else each for each in firm.tolist()],
    ],
)
def test_labels_that_a_double_would_merge(data, spell):
    model, groups = LinearRegression().fit(data, "y"), spell(np.arange(ROWS) % 10)
    assert model.summary(data, "y", cov="cluster", groups=groups).n_clusters == 10


def test_nan_labels_in_a_stream(data):
    table = pa.table(data).set_column(3, "firm", pa.array(np.r_[data.firm[1:], np.nan]))
    model = LinearRegression().fit(data[["x", "y"]], "y")
    with pytest.raises(ValueError, match="groups has a missing value"):
        model.summary(table.to_reader(7), "y", cov="cluster", groups="firm")


@pytest.mark.parametrize("container", LABELS)
def test_groups_of_a_splitter(data, container):
    labels = pd.Series(np.repeat(["x", "kind", *"abcdefgh"], 6))  # two of them are names too
    splits = list(GroupKFold(3).split(data, groups=labels))
    model = RidgeCV([1.0], GroupKFold(3)).fit(data, "y", groups=LABELS[container](labels))
    assert model.cv_mse_ == RidgeCV([1.0], splits).fit(data, "y").cv_mse_
    labels[7] = None
    with pytest.raises(ValueError, match="groups has a missing value in row 7"):
        model.fit(data, "y", groups=LABELS[container](labels))


@pytest.mark.parametrize("container", containers.IN_MEMORY | containers.DASK)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_target_left_among_the_features(data, container, method):
    data.loc[3, "y"] = np.nan
    make, model = containers.ALL[container], LinearRegression(missing="drop")
    table, lagged = make(data), make(data.assign(y=data.y.shift()))
    with pytest.raises(ValueError, match="X still holds the target 'y'"):
        getattr(model, method)(table, table["y"])
    assert "y" in getattr(model, method)(lagged, table["y"]).term_names_


@pytest.mark.parametrize("index", [None, "id", ["id", "year"]])
def test_a_stored_index_is_no_feature(data, index, tmp_path):
    data = data[["x", "y"]].sort_values("y")
    indexed = (
        data.assign(id=np.arange(ROWS) ** 2, year=data.y.round()).set_index(index)[["x", "y"]]
        if index
        else data
    )
    indexed.to_parquet(tmp_path / "pandas")
    dd.from_pandas(data.rename_axis("row" if index else None), 2).to_parquet(tmp_path / "dask")
    table = pa.Table.from_pandas(indexed)
    sources = [pyarrow.dataset.dataset(tmp_path / name) for name in ("pandas", "dask")]
    for source in (table, table.to_reader(9), *sources):
        assert_close(
            theta(LinearRegression().fit(source, "y")), smf.ols("y ~ x", data).fit().params
        )


@pytest.fixture
def joined():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"k": np.arange(5000), "a": rng.normal(size=5000), "b": rng.normal(size=5000)}
    )
    rows = rows.assign(y=2 * rows.a - 3 * rows.b, w=rows.a**2)
    left, right = rows[["k", "a"]].sample(frac=1, random_state=0), rows.drop(columns="a")
    return dd.from_pandas(left, 8, sort=False).merge(dd.from_pandas(right, 7), on="k")


def test_dask_pairs_the_rows_of_a_join(joined):
    for J in (joined, joined[joined.a > -1].shuffle("b")):
        model = LinearRegression().fit(J[["a", "b"]], J.y, J.w)
        assert_close(theta(model), [0, 2, -3])
        assert model.score(J[["a", "b"]], J.y) == pytest.approx(1)
        both = J.assign(predicted=model.predict(J[["a", "b"]])).compute()
        assert_close(both.predicted, both.y)


def test_dask_refuses_rows_that_it_cannot_pair(joined):
    X = joined[["a", "b"]]
    for pair in [(X.values, joined.y.values), (X, joined.y.values), (X, joined.shuffle("b").y)]:
        with pytest.raises(ValueError, match="separate joins or shuffles"):
            LinearRegression().fit(*pair)


def test_a_dask_join_is_never_computed_apart_from_its_partner(joined):
    model = LinearRegression().fit(joined[["a", "b"]], joined.y)
    with pytest.raises(ValueError, match="one Dask frame"):
        r2_score(joined.y, model.predict(joined))
    with pytest.raises(ValueError, match="one Dask frame"):
        model.fit(joined[["a", "b"]].compute(), joined.y)
    both = joined.assign(predicted=model.predict(joined)).compute()
    assert r2_score(both.y, both.predicted) == pytest.approx(1)


def test_dask_partitions_that_fuse(joined, tmp_path):
    joined.assign(**{f"z{i}": joined.a * joined.k**i for i in (1, 2)}).to_parquet(tmp_path)
    P = dd.read_parquet(tmp_path)
    for pair in [
        (P[["a", "b", "y"]].dropna(), "y"),
        (P[["a", "b"]], P.y),
        (P.drop(columns="y"), P.y),
    ]:
        model = LinearRegression().fit(*pair)
        assert model.n_obs_ == 5000
        assert_close(model.predict(P.head()), P.head().y)


QUERIES = {
    "polars join": lambda t: pl.from_arrow(t).lazy().join(pl.from_arrow(t).lazy(), on="y"),
    "polars groups": lambda t: pl.from_arrow(t).lazy().group_by("firm").agg(pl.mean("x")),
    "polars unique": lambda t: pl.from_arrow(t).lazy().unique(),
    "duckdb join": lambda t: duckdb.sql("select a.x from t a join t b using (y)"),
    "duckdb groups": lambda t: duckdb.from_arrow(t).aggregate("avg(x) x", "firm"),
    "duckdb distinct": lambda t: duckdb.from_arrow(t).distinct(),
    "duckdb window": lambda t: duckdb.from_arrow(t).project("avg(x) over (partition by firm) x"),
}


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("method", ["predict", "predict_interval"])
def test_predictions_are_never_in_an_order_that_cannot_be_repeated(data, query, method):
    predict = getattr(LinearRegression().fit(data[["x", "y"]], "y"), method)
    with pytest.raises(ValueError, match="Collect it first"):
        predict(QUERIES[query](pa.table(data)))
    assert_close(
        predict(pl.from_pandas(data).lazy().filter(pl.col("x") > 0)), predict(data[data.x > 0])
    )


@pytest.mark.parametrize("container", ["lazy polars", "duckdb"])
@pytest.mark.parametrize("rows", [0, ROWS])
def test_a_plain_query_is_predicted_whatever_its_names(data, container, rows):
    data = data.rename(columns={"x": "Sample JOIN", "firm": "Window"})
    model = LinearRegression().fit(data, "y")
    found = model.predict(containers.STREAMS[container](data[:rows]))
    np.testing.assert_allclose(found, model.predict(data)[:rows])

"""pandas, Polars and PyArrow input: names, dtypes and categories."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse

from fastols import LinearRegression, RidgeCV, SingularMatrixError, r2_score, reference
from helpers import assert_close, problem, theta

LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas on Arrow": lambda data: pa.table(data).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "table": pa.table,
    "batch": pa.record_batch,
}


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return LIBRARIES[request.param]


def assert_fits(model, X, y, weights=None):
    W, b = reference.closed_form(X, y, fit_intercept=model.fit_intercept, sample_weight=weights)
    assert_close(model.coef_, W, 1e-10)
    assert model.intercept_ == pytest.approx(b)


def test_columns_are_matched_by_name(frame):
    X, y = problem(300, 3)
    a, b, c = X.T
    model = LinearRegression().fit(frame({"a": a, "y": y, "b": b, "w": c**2}), "y", "w")
    assert_fits(model, X[:, :2], y, c**2)
    assert model.term_names_ == ["a", "b"]
    expected = model.predict(X[:, :2])
    assert_close(model.predict(frame({"note": ["x"] * 300, "b": b, "a": a})), expected)
    assert model.score(frame({"y": y, "b": b, "a": a}), "y") == model.score(X[:, :2], y)
    with pytest.raises(ValueError, match="no column 'b'"):
        model.predict(frame({"a": a, "c": c}))
    with pytest.raises(ValueError, match=r"no column 'prize'\. Did you mean 'price'"):
        model.fit(frame({"a": a, "price": y}), "prize")


def test_targets_as_series_and_frames(frame):
    X, y = problem(50, 2)
    data = frame({"a": X[:, 0], "u": y, "v": X[:, 1]})
    features = frame({"a": X[:, 0]})
    assert_fits(LinearRegression().fit(features, data["u"]), X[:, :1], y)
    model = LinearRegression().fit(data, ["u", "v"])
    assert model.coef_.shape == (2, 1)
    assert model.score(features, frame({"v": X[:, 1], "u": y})) == model.score(data, ["u", "v"])


def test_mixed_and_nullable_dtypes():
    rng = np.random.default_rng(0)
    dtypes = [
        "Float64",
        "Int64",
        "boolean",
        "bool",
        "int8",
        "uint64",
        "float16",
        "float32",
        "object",
        "UInt8",
    ]
    X = np.column_stack([rng.integers(0, 2 if "bool" in d else 99, 700) for d in dtypes])
    y = rng.normal(size=700)
    data = pd.DataFrame(X, columns=dtypes).astype(dict(zip(dtypes, dtypes, strict=True)))
    for table in (data, pa.table(data), pl.from_pandas(data.drop(columns="float16"))):
        columns = [dtypes.index(name) for name in getattr(table, "column_names", table.columns)]
        assert_fits(LinearRegression().fit(table, y), X[:, columns], y)
    data.loc[699, "Int64"] = pd.NA
    for table in (data, data.to_numpy()):
        with pytest.raises(ValueError, match=r"NaN.* column ('Int64'|1), row 699"):
            LinearRegression().fit(table, y)


def test_chunks_slices_and_nulls():
    X, y = problem(3000, 2)
    flag, hidden = y > 2, np.arange(3000) % 13 == 0

    def chunked(values, cuts, mask=None):
        whole = pa.array(values, mask=mask)
        return pa.chunked_array(
            [whole[a:b] for a, b in zip([0, *cuts], [*cuts, 3000], strict=True)]
        )

    table = pa.table(
        {
            "a": chunked(X[:, 0], [1, 1, 700, 2999]),
            "b": chunked(X[:, 1], [301], hidden),
            "flag": chunked(flag, [3, 1501]),
            "y": chunked(y, [256, 512]),
        }
    )[5:]
    kept = ~hidden & (np.arange(3000) >= 5)
    for data in (table, pl.from_arrow(table, rechunk=False)):
        model = LinearRegression(missing="drop").fit(data, "y")
        assert_fits(model, np.c_[X, flag][kept], y[kept])
        assert_close(model.predict(data)[kept[5:]], model.predict(np.c_[X, flag][kept]))
        with pytest.raises(ValueError, match="column 'b', row 8"):
            LinearRegression().fit(data, "y")


def test_rows_are_never_silently_mispaired():
    X, y = problem(20, 2)
    data, shuffled = pd.DataFrame(X), pd.Series(y).iloc[::-1]
    with pytest.raises(ValueError, match="index of y differs"):
        LinearRegression().fit(data, shuffled)
    with pytest.raises(ValueError, match="index of sample_weight differs"):
        LinearRegression().fit(data, y, shuffled**2)
    model = LinearRegression().fit(data, shuffled.loc[data.index])
    assert_fits(model, X, y)
    assert_close(model.predict(data[[1, 0]]), model.predict(X))
    with pytest.raises(ValueError, match="index of y differs"):
        model.score(data, shuffled)
    with pytest.raises(ValueError, match="Duplicate column names: 'a'"):
        LinearRegression().fit(pd.DataFrame(X, columns=["a", "a"]), y)


HOURS = [0, 12, 36, 100, 7]
EPOCH = datetime.datetime(1970, 1, 1)
ZONE = datetime.timezone(datetime.timedelta(hours=5))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            [EPOCH + datetime.timedelta(20_000, hours=h) for h in HOURS],
            20_000 + np.divide(HOURS, 24),
        ),
        (
            [EPOCH.replace(tzinfo=ZONE) + datetime.timedelta(hours=h + 5) for h in HOURS],
            np.divide(HOURS, 24),
        ),
        ([EPOCH.date() + datetime.timedelta(h) for h in HOURS], HOURS),
        ([datetime.timedelta(hours=h) for h in HOURS], np.divide(HOURS, 24)),
        ([datetime.time(h % 24, 30) for h in HOURS], (np.mod(HOURS, 24) + 0.5) / 24),
        ([decimal.Decimal(h) / 4 for h in HOURS], np.divide(HOURS, 4)),
    ],
)
def test_dates_are_days_and_decimals_are_floats(frame, values, expected):
    half_hours = np.round(np.multiply([*expected, 0], 48))  # exact, as the times are
    model = LinearRegression(missing="drop").fit(frame({"t": [*values, None]}), half_hours)
    assert model.n_missing_ == 1
    np.testing.assert_allclose(theta(model) / 48, [0, 1], atol=1e-9)


def regions(rows=600):
    rng = np.random.default_rng(0)
    region, x = rng.choice(["south", "north", "west"], rows), rng.normal(size=rows)
    return region, x, x + 2 * (region == "south") + rng.normal(size=rows)


def test_text_becomes_indicators(frame):
    region, x, y = regions()
    data = frame({"region": region.tolist(), "x": x})
    dense = np.c_[region[:, None] == ["north", "south", "west"], x]
    model = LinearRegression().fit(data, y)
    assert model.term_names_ == ["region[south]", "region[west]", "x"]
    assert model.categories_ == {"region": ["north", "south", "west"]}
    assert_fits(model, dense[:, 1:], y)
    assert_close(
        model.predict(frame({"region": ["west"], "x": [1.0]})), [theta(model) @ [1, 0, 1, 1]]
    )
    assert_fits(LinearRegression(fit_intercept=False).fit(data, y), dense, y)


def test_the_baseline_is_the_first_declared_level_that_is_used():
    region, x, y = regions()
    declared = ["east", "west", "south", "north"]
    data = pd.DataFrame({"region": pd.Categorical(region, declared), "x": x})
    enum = pl.DataFrame({"region": pl.Series(region, dtype=pl.Enum(declared)), "x": x})
    for table in (data, pa.table(data), enum):
        assert LinearRegression().fit(table, y).term_names_[:2] == [
            "region[south]",
            "region[north]",
        ]
    unordered = enum.with_columns(pl.Series("region", region, dtype=pl.Categorical))
    assert LinearRegression().fit(unordered, y).categories_["region"][0] == "north"

    used = region != "west"
    for model in (
        LinearRegression().fit(data, y, used),
        LinearRegression(missing="drop").fit(data, np.where(used, y, np.nan)),
    ):
        assert_fits(model, np.c_[region == "north", x][used], y[used])
        with pytest.raises(ValueError, match="did not see: 'west'"):
            model.predict(data)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_unseen_and_missing_levels(frame, fit_intercept):
    region, _, y = regions()
    model = LinearRegression(fit_intercept=fit_intercept).fit(frame({"r": region.tolist()}), y)
    new, north = frame({"r": ["moon", "north"]}), y[region == "north"].mean()
    with pytest.raises(ValueError, match=r"'r' has levels .* 'moon'. Pass unseen="):
        model.predict(new)
    assert_close(model.set_params(unseen="baseline").predict(new), [north, north])
    np.testing.assert_allclose(model.set_params(unseen="nan").predict(new), [np.nan, north])
    assert np.isnan(model.predict_interval(new)[0]).tolist() == [True, False]
    gappy = frame({"r": ["north", None]})
    with pytest.raises(ValueError, match="column 'r', row 1"):
        model.predict(gappy)
    with pytest.raises(ValueError, match="column 'r', row 1"):
        LinearRegression().fit(gappy, [1, 2])
    np.testing.assert_allclose(model.set_params(missing="drop").predict(gappy), [north, np.nan])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1.5", "2", "oops"] * 20, r"mostly numbers \(but not 'oops'\)"),
        (["$1,200", "$900"] * 30, "mostly numbers"),
        (["2024-01-05", "2024-02-06"] * 30, "mostly dates"),
        (["5/1/2024 10:30", "6 Feb 2024"] * 30, "mostly dates"),
        ([f"id{i % 31}" for i in range(60)], "looks like an identifier"),
    ],
)
def test_text_that_is_no_category(frame, values, message):
    y = np.arange(60.0)
    with pytest.raises(ValueError, match=f"'c' .*{message}.* categorical dtype"):
        LinearRegression().fit(frame({"c": values}), y)
    with pytest.raises(ValueError, match=message):
        LinearRegression().partial_fit(frame({"c": values}), y).predict(frame({"c": values}))
    declared = pd.DataFrame({"c": pd.Categorical(values)})
    assert LinearRegression().fit(declared, y).rank_ == len(set(values)) - 1


def test_a_column_keeps_its_kind_in_predict(frame):
    cylinders, y = [4, 6, 8, 4, 6, 8], [1, 2, 6, 1, 2, 6]
    model = LinearRegression().fit(pd.DataFrame({"c": pd.Categorical(cylinders)}), y)
    assert model.term_names_ == ["c[6]", "c[8]"]
    assert_close(model.predict(frame({"c": [8.0, 4.0]})), [6, 1])
    with pytest.raises(ValueError, match="'c' was numeric in fit"):
        model.fit(frame({"c": cylinders}), y).predict(frame({"c": ["four"]}))


def test_dependent_levels_are_named():
    region, _, y = regions()
    data = pd.DataFrame({"region": region, "warm": region == "south"})
    with pytest.raises(
        SingularMatrixError, match=r"'warm' is a linear function of 'region\[south\]'"
    ):
        LinearRegression().fit(data, y)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil"])
@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csr_matrix])
def test_sparse_matrices(kind, form):
    X, y = problem(5000, 12)
    X[np.random.default_rng(0).random(X.shape) < 0.9] = 0
    sparse = kind(X).asformat(form)
    model = LinearRegression().fit(sparse, y)
    assert_fits(model, X, y)
    assert_close(model.predict(sparse), model.predict(X))
    splits = [(np.arange(0, 5000, 2), np.arange(4999, 0, -2))]
    assert_close(RidgeCV(cv=splits).fit(sparse, y).cv_mse_, RidgeCV(cv=splits).fit(X, y).cv_mse_)


def test_the_stored_pandas_index_is_no_feature():
    X, y = problem(30, 1)
    data = pd.DataFrame({"x": X[:, 0], "y": y}).sort_values("y")
    assert_fits(LinearRegression().fit(pa.Table.from_pandas(data), "y"), X, y)


def test_pandas_inputs_beside_an_array_must_share_their_index():
    X, y = problem(20, 2)
    y, other = pd.Series(y), pd.Series(np.arange(1, 21) // 2)[::-1]
    with pytest.raises(ValueError, match="index of sample_weight differs"):
        LinearRegression().fit(X, y, other)
    with pytest.raises(ValueError, match="index of groups differs"):
        LinearRegression().fit(X, y).summary(X, y, cov="cluster", groups=other)


def test_r2_score_matches_targets_by_name():
    targets = pd.DataFrame({"u": [1, 2, 4], "v": [9, 0, 3]})
    assert r2_score(targets, targets[["v", "u"]]) == 1


def test_padding_does_not_make_a_new_level():
    model = LinearRegression().fit(pd.DataFrame({"k": ["WD ", "é", "WD "]}), [1, 5, 1])
    tidy = pd.DataFrame({"k": ["WD", "e\u0301"]})
    assert_close(model.predict(tidy), [1, 5])
    assert model.partial_fit(tidy, [1, 5]).term_names_ == ["k[é]"]


@pytest.mark.parametrize(("fitted", "later"), [(["020", "030"], [20, 30]), ([0, 1], [False, True])])
def test_a_level_in_another_type_is_never_taken_for_a_new_one(fitted, later):
    model = LinearRegression(unseen="baseline").fit(
        pd.DataFrame({"k": pd.Categorical(fitted)}), [1, 2]
    )
    with pytest.raises(ValueError, match="same type and spelling"):
        model.predict(pd.DataFrame({"k": later}))
    with pytest.raises(ValueError, match="same type and spelling"):
        model.partial_fit(pd.DataFrame({"k": later}), [1, 2])


def test_dates_and_numbers_are_not_interchangeable(frame):
    dates, numbers = frame({"t": [EPOCH, EPOCH.replace(day=3)]}), frame({"t": [0.0, 2.0]})
    for fitted, later in [(dates, numbers), (numbers, dates)]:
        model = LinearRegression().fit(fitted, [1, 2])
        with pytest.raises(ValueError, match=r"'t' holds .* but the model was fitted on"):
            model.predict(later)
        with pytest.raises(ValueError, match=r"'t' holds .* but the model was fitted on"):
            model.partial_fit(later, [1, 2])


def test_object_columns():
    model = LinearRegression(missing="drop").fit(pd.DataFrame({"x": [1.5, 2.5, pd.NaT]}), [3, 5, 0])
    assert_close(model.coef_, [2])
    with pytest.raises(TypeError, match="'x' holds lists"):
        model.fit(pd.DataFrame({"x": [[1], [2]]}), [3, 5])

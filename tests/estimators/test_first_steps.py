"""What a newcomer types works, or the error says what to type."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import fastols
from fastols import LinearRegression
from helpers import assert_close

ADS = pd.DataFrame(
    {
        "TV": [1.0, 2, 4, 7, 8, 9],
        "Radio": [3, 1, 4, 1, 5, 9],
        "Town": ["a", "b", "c", "a", "b", "c"],
    }
)
ADS["Sales"] = 1 + 2 * ADS.TV


@pytest.mark.parametrize(
    "X", [ADS.TV, pl.from_pandas(ADS.TV), list(ADS.TV), tuple(ADS.TV), {"TV": ADS.TV}]
)
def test_one_column(X):
    model = LinearRegression().fit(X, ADS.Sales)
    assert_close(model.coef_, [2])
    for new in (X, [1, 2, 4, 7, 8, 9], ADS.TV.to_numpy(), pd.Series(ADS.TV.to_numpy())):
        assert_close(model.predict(new), ADS.Sales)
    assert model.score(X, ADS.Sales) == pytest.approx(1)
    assert model.partial_fit(X, ADS.Sales).n_obs_ == 12
    for other in (fastols.RidgeCV([1e-9], cv=2), fastols.LassoCV(alphas=[1e-9], cv=2)):
        assert_close(other.fit(X, ADS.Sales).coef_, [2], 1e-6)


def test_a_series_keeps_its_name_and_its_index():
    model = LinearRegression().fit(ADS.TV, ADS.Sales)
    with pytest.raises(ValueError, match="no column 'TV'"):
        model.predict(ADS.Radio)
    assert_close(model.predict(pd.Series([1, 2], ["TV", "other"], name="TV")), [3, 5])
    with pytest.raises(ValueError, match="index of y"):
        model.fit(ADS.TV, ADS.Sales[::-1])
    assert_close(fastols.ols("Sales ~ I(2 * TV)", ADS).model.predict([5, 6]), [11, 13])


@pytest.mark.parametrize(
    "row",
    [
        {"Town": "b", "TV": 2, "Radio": 1},
        [{"Town": "b", "TV": 2, "Radio": 1}],
        {"Town": "b", "TV": [2], "Radio": [1]},
        ADS.iloc[1],
        [2, 1, "b"],
    ],
)
def test_one_row(row):
    model = LinearRegression().fit(ADS.assign(Sales=ADS.Sales + np.eye(6)[5]), "Sales")
    assert_close(model.predict(row), model.predict(ADS[1:2]))
    assert_close(model.predict_interval(row), model.predict_interval(ADS[1:2]))


def test_what_could_be_mispaired_is_refused():
    model = LinearRegression().fit(ADS[["TV", "Radio"]].to_numpy(), ADS.Sales)
    with pytest.raises(TypeError, match="without column names"):
        model.predict({"Radio": 1, "TV": 2})
    with pytest.raises(ValueError, match="flat list of 4 values, but a row of this model has 2"):
        model.predict([1, 2, 3, 4])


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: LinearRegression(alpha=1), "ridge= for a penalty, or learning_rate="),
        (lambda: LinearRegression().set_params(max_iter=1), "epochs="),
        (lambda: fastols.RidgeCV(alphas=[1]), "ridges="),
        (lambda: fastols.LassoCV(alpha=1), "alphas="),
        (lambda: LinearRegression().fit(ADS, "Sales").params, "coef_by_name_"),
        (lambda: fastols.ols("Sales ~ TV", ADS).bse, "stderr"),
        (lambda: LinearRegression().coef_, "not fitted"),
    ],
)
def test_other_libraries_names_lead_to_ours(call, advice):
    with pytest.raises((TypeError, ValueError, AttributeError), match=advice):
        call()


def test_coefficients_by_name():
    model = LinearRegression().fit(ADS[["Town", "TV"]], ADS.Sales + 5 * (ADS.Town == "c"))
    assert model.coef_by_name_ == pytest.approx({"Town[b]": 0, "Town[c]": 5, "TV": 2})
    both = LinearRegression().fit(ADS.TV, np.c_[ADS.Sales, -ADS.TV])
    assert_close(both.coef_by_name_["TV"], [2, -1])


def test_missing_values_are_counted_by_column():
    rows = ADS.astype({"Radio": float})
    rows.loc[1, "TV"] = rows.loc[3:, "Town"] = rows.loc[4:, "Sales"] = np.nan
    counts = "rows 0 to 5: 3 in column 'Town', 2 in column 'Sales', 1 in column 'TV'"
    with pytest.raises(ValueError, match=counts):
        LinearRegression().fit(rows, "Sales")
    with pytest.raises(ValueError, match=r"No rows are left.* 6 in column 'Radio'"):
        LinearRegression(missing="drop").fit(rows.assign(Radio=np.nan), "Sales")
    X = scipy.sparse.csr_array(np.where(np.eye(30, 10), np.nan, 0))
    with pytest.raises(ValueError, match="1 in column 7, and some in 2 more"):
        LinearRegression().fit(X, np.ones(30))

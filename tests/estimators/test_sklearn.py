"""A home in scikit-learn, and RidgeCV against its grid search."""

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context, linear_model
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ShuffleSplit,
    TimeSeriesSplit,
    check_cv,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fastols import (
    ElasticNet,
    ElasticNetCV,
    Lasso,
    LassoCV,
    LinearRegression,
    RidgeCV,
    SingularMatrixError,
)
from helpers import assert_close, problem, theta

pytestmark = pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore:Skipping")


def failed_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 50
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(singular="min_norm"),
        LinearRegression(positive=True),
        RidgeCV(),
        Lasso(),
        ElasticNet(),
        LassoCV(),
        ElasticNetCV(),
    ],
)
def test_estimator_checks(estimator):
    assert failed_checks(estimator) == {}


def test_by_default_only_checks_on_singular_data_differ():
    for error in failed_checks(LinearRegression()).values():
        assert isinstance(error.__cause__ or error, SingularMatrixError)


def test_grid_search_over_a_pipeline():
    X, y = problem(60, 20, noise=5)
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), model), {key: [0.1, 10, 1000]}, n_jobs=2).fit(
            X, y
        )
        for model, key in [
            (LinearRegression(), "linearregression__ridge"),
            (linear_model.Ridge(), "ridge__alpha"),
        ]
    )
    assert_close(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    best = theirs.best_params_["ridge__alpha"]
    assert repr(clone(ours.best_estimator_[-1])) == f"LinearRegression(ridge={best})"


def test_one_hot_pipeline_on_ames(shared_data):
    data = pd.read_csv(shared_data / "real" / "AmesHousing.csv")

    def scores(model, sparse):
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["Neighborhood", "MS Zoning", "Bldg Type"]),
            (StandardScaler(), ["Gr Liv Area", "Year Built", "Overall Qual"]),
            sparse_threshold=sparse,
        )
        return cross_val_score(
            make_pipeline(encoder, model), data, data.SalePrice, error_score="raise"
        )

    expected = scores(linear_model.LinearRegression(), sparse=0)
    assert_close(scores(LinearRegression(singular="min_norm"), sparse=1), expected, 1e-9)


@pytest.mark.parametrize(
    "cv",
    [
        3,
        7,
        KFold(4, shuffle=True, random_state=0),
        ShuffleSplit(3, random_state=0),
        TimeSeriesSplit(3),
    ],
)
@pytest.mark.parametrize(("rows", "noise"), [(50, 3), (5003, 3), (5003, 1e-7)])
def test_ridge_cv_errors(cv, rows, noise):
    X, y = problem(rows, 8, noise=noise)
    weights, ridges = np.linspace(0.5, 2, rows), [1e-6, 0.1, 3, 100]

    def error(ridge, train, test):
        fit = linear_model.Ridge(ridge).fit(X[train], y[train], weights[train])
        return np.average((fit.predict(X[test]) - y[test]) ** 2, weights=weights[test])

    splits = list(check_cv(cv).split(X))
    expected = [np.mean([error(ridge, *split) for split in splits]) for ridge in ridges]
    for given in (cv, splits):
        model = RidgeCV(ridges, given).fit(X, y, weights)
        np.testing.assert_allclose(model.cv_mse_, expected, rtol=1e-7)
        assert model.ridge_ == ridges[np.argmin(expected)]
        assert_close(theta(model), theta(linear_model.Ridge(model.ridge_).fit(X, y, weights)))


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
def test_the_default_grid_follows_the_scale_of_the_data(scale):
    X, y = problem(60, 30, noise=6)
    model = RidgeCV().fit(X * scale, y)
    assert model.ridges_[0] < model.ridge_ < model.ridges_[-1]
    assert model.ridge_ == pytest.approx(RidgeCV().fit(X, y).ridge_ * scale**2)


def test_ridge_cv_with_groups_and_categories():
    X, y = problem(90, 2)
    data = pd.DataFrame(
        {"x": X[:, 0], "kind": ["a", "b", "c"] * 30, "g": np.arange(90) // 9, "y": y}
    )
    model = RidgeCV([2.0], GroupKFold(3)).fit(data, "y", groups="g")
    dense = np.c_[data.x, data.kind == "a", data.kind == "b", data.kind == "c"]
    scores = cross_val_score(
        linear_model.Ridge(2),
        dense,
        y,
        groups=data.g,
        cv=GroupKFold(3),
        scoring="neg_mean_squared_error",
    )
    assert model.term_names_ == ["x", "kind[a]", "kind[b]", "kind[c]"]
    assert_close(model.cv_mse_, [-scores.mean()])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "at least 2 folds"),
        ({"cv": 11}, "11 folds of 10"),
        ({"cv": "five"}, "'cv' parameter"),
        ({"cv": [([0, 1], [10])]}, "row 10 of 10"),
        ({"ridges": []}, "empty"),
        ({"ridges": [-1]}, "ridge must be"),
    ],
)
def test_bad_ridge_cv_options(options, message):
    with pytest.raises(ValueError, match=message):
        RidgeCV(**options).fit(*problem(10, 2))


def test_metadata_routing():
    X, y = problem(60, 3)

    def scores(model):
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        return cross_val_score(model, X, y, params={"sample_weight": y**2}, error_score="raise")

    with config_context(enable_metadata_routing=True):
        assert make_pipeline(LinearRegression()).fit(X, y).score(X, y) > 0.5
        assert_close(scores(LinearRegression()), scores(linear_model.LinearRegression()))

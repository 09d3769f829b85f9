"""Cross-validated penalties against scikit-learn run to convergence, in memory and in batches."""

import dask.array as da
import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import linear_model
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import containers
import fastols
from fastols import ElasticNetCV, LassoCV, RidgeCV
from helpers import assert_close, problem

matplotlib.use("Agg")
EXACT = {"tol": 1e-13, "max_iter": 10**6}


@pytest.mark.parametrize("shape", [(203, 15), (43, 300)])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"l1_ratio": [0.3, 1], "cv": 3},
        {"positive": True, "cv": ShuffleSplit(3, random_state=0)},
        {"fit_intercept": False, "alphas": [0.5, 2, 1], "l1_ratio": [0.5, 0.9]},
        {"cv": KFold(4, shuffle=True, random_state=0), "weights": True},
    ],
)
def test_against_scikit_learn(shape, options):
    X, y = problem(*shape, noise=4)
    options = {"alphas": 12, "eps": 0.03} | options
    w = np.arange(len(y)) % 4 if options.pop("weights", False) else None
    name = "ElasticNetCV" if "l1_ratio" in options else "LassoCV"
    ours, theirs = (
        getattr(each, name)(**options, **EXACT).fit(X, y, w) for each in (fastols, linear_model)
    )
    assert_allclose(ours.alphas_, theirs.alphas_, 1e-12, strict=True)
    assert_allclose(ours.mse_path_, theirs.mse_path_, 1e-8, strict=True)
    assert_allclose([ours.alpha_, ours.l1_ratio_], [theirs.alpha_, getattr(theirs, "l1_ratio_", 1)])
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-8)
    assert np.abs(ours.coef_path_.T - ours.coef_).max(axis=1).min() < 1e-10


@pytest.mark.parametrize("shape", [(90, 6), (30, 280)])
def test_each_fold_is_standardised_by_itself(shape):
    X, y = problem(*shape, noise=3)
    X *= 10.0 ** (np.arange(shape[1]) % 5)
    for ours, theirs, grid in [
        (LassoCV(alphas=[3, 1, 0.3], standardize=True), linear_model.Lasso(**EXACT), [3, 1, 0.3]),
        (RidgeCV([1, 30], standardize=True), linear_model.Ridge(), [1, 30]),
    ]:
        pipeline = make_pipeline(StandardScaler(), theirs)
        search = GridSearchCV(
            pipeline, {f"{pipeline.steps[1][0]}__alpha": grid}, scoring="neg_mean_squared_error"
        ).fit(X, y)
        ours.fit(X, y)
        errors = ours.cv_mse_ if isinstance(ours, RidgeCV) else ours.mse_path_.mean(axis=1)
        assert_allclose(errors, -search.cv_results_["mean_test_score"], 1e-8)
        assert_close(ours.predict(X), search.predict(X), 1e-8)


def test_sparse_and_dense_agree():
    X = sparse.random(80, 600, 0.05, "csr", random_state=0)
    Y = np.column_stack([X[:, :40] @ np.ones(40), np.sin(np.arange(80))])
    ours, dense = (LassoCV(alphas=9, eps=0.1).fit(each, Y) for each in (X, X.toarray()))
    assert ours.coef_path_.shape == (2, 600, 9)
    assert_allclose(ours.mse_path_, dense.mse_path_, 1e-8)


def test_a_nearly_perfect_fit_and_ties():
    X, y = problem(9000, 5, noise=1e-7)
    model = LassoCV(alphas=[1e-3, 1e-6, 1e-9]).fit(X, y)
    fold = fastols.Lasso(1e-9).fit(X[1800:], y[1800:])
    assert_allclose(model.mse_path_[2, 0], np.mean((y[:1800] - fold.predict(X[:1800])) ** 2), 1e-6)
    assert LassoCV(alphas=[1e3, 1e5, 1e4]).fit(X, y).alpha_ == 1e5
    assert not LassoCV().fit(X, np.full(len(y), 17)).coef_.any()


@pytest.fixture
def frame():
    X, y = problem(203, 3, noise=2)
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(
        g=np.repeat([*"pqrspqr"], 29), y=y, w=1 + np.arange(203) % 3
    )
    frame.loc[[5, 77], "a"] = np.nan
    return frame


def errors_of(model):
    return model.cv_mse_ if isinstance(model, RidgeCV) else model.mse_path_


@pytest.mark.parametrize("kind", [LassoCV, ElasticNetCV, RidgeCV])
@pytest.mark.parametrize("source", ["files", "dask", "lazy polars", "duckdb"])
def test_batches_have_the_folds_of_memory(frame, kind, source, tmp_path):
    for k, first in enumerate(range(0, 203, 60)):
        frame[first : first + 60].to_parquet(tmp_path / f"{k}.parquet", index=False)
    data = fastols.scan(tmp_path) if source == "files" else containers.ALL[source](frame)
    ours, expected = (kind(missing="drop").fit(each, "y ~ a*g + b", "w") for each in (data, frame))
    assert_allclose(errors_of(ours), errors_of(expected), 1e-9)
    assert_allclose(ours.predict(frame), expected.predict(frame), atol=1e-8)
    assert ours.n_missing_ == 2


def test_dask_arrays():
    X, y = problem(203, 4, noise=3)
    ours = LassoCV().fit(da.from_array(X, chunks=(37, 2)), y)
    assert_allclose(ours.mse_path_, LassoCV().fit(X, y).mse_path_, 1e-9)


def test_refusals(frame):
    for model, data, message in [
        (LassoCV(), containers.ALL["reader"](frame), "can be read only once"),
        (RidgeCV(cv=KFold()), containers.ALL["dask"](frame), "number of folds"),
        (ElasticNetCV(l1_ratio=0), frame, "give the alphas"),
        (LassoCV(alphas=0), frame, "number of alphas"),
        (LassoCV(alphas=[]), frame, "list of numbers"),
        (LassoCV(eps=0), frame, "eps must be"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            model.fit(data, "y ~ b")


def test_the_bits_do_not_depend_on_the_threads():
    for shape in [(30_000, 40), (100, 1200)]:
        X, y = problem(*shape, noise=5)
        fits = (ElasticNetCV(alphas=15, eps=0.05, n_threads=k).fit(X, y) for k in (1, 2, 5))
        assert len({(fit.mse_path_.tobytes(), fit.coef_.tobytes()) for fit in fits}) == 1


def test_the_path_is_drawn(frame):
    model = ElasticNetCV(l1_ratio=[0.2, 1], missing="drop").fit(frame, "y ~ a + b + g")
    upper, lower = fastols.plot.path(model).axes
    assert {text.get_text() for text in upper.get_legend().get_texts()} <= set(model.term_names_)
    alphas, errors = lower.lines[0].get_data()
    assert alphas[errors.argmin()] == model.alpha_
    with pytest.raises(TypeError, match="needs a LassoCV"):
        fastols.plot.path(fastols.Lasso())

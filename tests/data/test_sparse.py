"""Sparse input as people really have it."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from fastols import LinearRegression, SingularMatrixError
from helpers import assert_close, theta

FORMS = [scipy.sparse.csr_array, scipy.sparse.csc_array]


def sparse_problem(rows=600, columns=30):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 9, (rows, columns)) * (rng.random((rows, columns)) < 0.1)
    return X.astype(float), X @ rng.normal(size=columns) + rng.normal(size=rows)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dtype", ["f4", "?", "i1", "u2", "i4", "i8", "u8", "g"])
def test_any_dtype(form, dtype):
    X, y = sparse_problem()
    X = X.astype(dtype)
    model = LinearRegression().fit(form(X), y)
    assert_close(theta(model), theta(LinearRegression().fit(X, y)))
    assert_close(model.predict(form(X)), model.predict(X))


def test_unsorted_and_repeated_entries_are_summed_in_a_copy():
    X, y = sparse_problem()
    starts, columns = np.arange(601) * 60, np.tile(np.arange(30)[::-1], 1200)
    matrix = scipy.sparse.csr_array((np.tile(X[:, ::-1] / 2, 2).ravel(), columns.copy(), starts))
    assert_close(theta(LinearRegression().fit(matrix, y)), theta(LinearRegression().fit(X, y)))
    assert np.array_equal(matrix.indices, columns)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("at", "index"), [(0, -1), (-1, 10**6), (1, 0)])
def test_damaged_indices_are_refused(form, at, index):
    X, y = sparse_problem()
    X[:2, :2] = 1
    matrix, model = form(X), LinearRegression().fit(X, y)
    assert matrix.has_canonical_format  # SciPy remembers that
    matrix.indices[at] = index
    for call in (lambda: model.fit(matrix, y), lambda: model.predict(matrix)):
        with pytest.raises(ValueError, match="indices of the sparse matrix"):
            call()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "missing value"), (-np.inf, "infinity")])
@pytest.mark.parametrize("row", [0, 300, 599])
def test_a_bad_value_is_named(form, value, cause, row):
    X, y = sparse_problem()
    model = LinearRegression().fit(X, y)
    X[row, 17] = value
    for call in (
        lambda: model.fit(form(X), y, np.arange(600) != row),
        lambda: model.predict(form(X)),
    ):
        with pytest.raises(ValueError, match=f"{cause} in column 17, row {row}"):
            call()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("scale", "cause"), [(1e200, "large"), (1e-200, "small")])
def test_values_whose_squares_are_out_of_range(form, scale, cause):
    X, y = sparse_problem()
    X[:, 4] *= scale
    with pytest.raises(ValueError, match=f"column 4 are too {cause}"):
        LinearRegression().fit(form(X), y)


@pytest.mark.parametrize("form", FORMS)
def test_huge_values_in_rows_that_weigh_nothing(form):
    X, y = sparse_problem()
    X[500:] *= 1e300
    model = LinearRegression().fit(form(X), y, np.arange(600) < 500)
    assert_close(theta(model), theta(LinearRegression().fit(X[:500], y[:500])))


@pytest.mark.parametrize("form", FORMS)
def test_an_offset_that_only_the_weights_show(form):
    X, y = sparse_problem()
    X[:100, 0] += 1e13
    weights = np.where(np.arange(600) < 100, 1, 1e-30)
    model, dense = (LinearRegression().fit(each, y, weights) for each in (form(X), X))
    assert_close(model.coef_, dense.coef_)
    assert_close(model.predict(form(X))[:100], dense.predict(X)[:100])


@pytest.mark.parametrize("form", FORMS)
def test_a_sum_that_was_rounded_to_float32_is_dependent(form):
    X, y = sparse_problem()
    X[:, 29] = 0.1 * X[:, 0] + 0.2 * X[:, 1]
    with pytest.raises(SingularMatrixError, match="'x29' is a linear function of 'x0'"):
        LinearRegression().fit(form(X.astype("f4")), y)


def test_pandas_sparse_columns_beside_others():
    X, y = sparse_problem(columns=4)
    frame = pd.DataFrame(X, columns=list("abcd")).assign(g=list("xyz") * 200, y=y)
    fills = {"a": 0.0, "b": np.nan, "c": 3.0, "y": 0.0}
    sparse = frame.astype({name: pd.SparseDtype(float, fill) for name, fill in fills.items()})
    dummies = pd.get_dummies(sparse, sparse=True, drop_first=True)
    expected = LinearRegression().fit(frame, "y")
    for each in (sparse, dummies):
        model = LinearRegression().fit(each, "y")
        assert_close(theta(model), theta(expected))
        assert_close(model.predict(each), expected.predict(frame))


def test_a_sparse_target():
    X, _ = sparse_problem()
    model = LinearRegression().fit(X[:, 2:], scipy.sparse.csr_array(X[:, :2]))
    assert_close(model.coef_, LinearRegression().fit(X[:, 2:], X[:, :2]).coef_)


@pytest.mark.parametrize("form", FORMS)
def test_python_makes_no_copy(form):
    X, y = sparse_problem(50_000)
    matrix = form(X)
    tracemalloc.start()
    LinearRegression().fit(matrix, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.indices.nbytes / 10


def test_a_sparse_row_of_one_dimension_is_told_to_take_two():
    X = scipy.sparse.csr_array(np.eye(3))
    with pytest.raises(ValueError, match="Expected 2D array"):
        LinearRegression(ridge=1).fit(X, [1, 2, 3]).predict(X[0])

"""Following the advice of a message leads to the right answer."""

import pickle
import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm

from fastols import LinearRegression, r2_score
from fastols._common.advice import Message, Use
from helpers import assert_close, problem, theta

X, Y = problem(80, 2)
EXPECTED = sm.OLS(Y, sm.add_constant(X)).fit()
TWICE = np.c_[X, 2 * X[:, 0]]


def advice_of(call):
    """The advice of the error or warning that the call gives, as arguments."""
    with warnings.catch_warnings(action="error"), pytest.raises((ValueError, Warning)) as caught:
        call()
    return [{use.name: use.value} for use in Message.of(caught.value).advice]


def test_a_message_is_text_that_keeps_its_advice():
    message = pickle.loads(pickle.dumps(Message("'ridge=5' ", Message(Use("na", ["-"]), "."))))
    assert message == "'ridge=5' na=['-']."
    assert message.spelled(lambda use: f"--{use.name}") == "'ridge=5' --na."


@pytest.mark.parametrize(
    ("options", "features", "count"),
    [
        ({}, TWICE, 2),
        ({}, np.c_[np.ones(80), X], 3),
        ({"solver": "gd", "learning_rate": 50}, X, 1),
        ({"solver": "gd", "learning_rate": 1e-4}, X, 1),
        ({"solver": "gd", "tol": 1e9}, X, 2),
        ({"solver": "gd", "epochs": 1}, X, 1),
        ({"learning_rate": 0.1}, X, 1),
    ],
)
@pytest.mark.filterwarnings("ignore:The closed form does not use")
def test_advice_on_a_fit(options, features, count):
    choices = advice_of(lambda: LinearRegression(**options).fit(features, Y))
    assert len(choices) == count
    for choice in choices:
        model = LinearRegression(**options | choice).fit(features, Y)
        assert_close(model.predict(features), EXPECTED.fittedvalues)
        assert model.summary().r2 == pytest.approx(EXPECTED.rsquared)


@pytest.mark.parametrize(
    ("options", "features"),
    [
        ({"ridge": 3}, X),
        ({"singular": "min_norm"}, TWICE),
        ({"solver": "gd", "learning_rate": 0.05}, TWICE),
        ({"solver": "gd", "learning_rate": 1e-4}, X),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_advice_on_missing_errors(options, features):
    model = LinearRegression(**options).fit(features, Y)
    (note,) = model.summary().notes
    assert advice_of(lambda: model.predict_interval(features)) == [{a: b} for a, b in note.advice]
    model.set_params(**dict(note.advice)).fit(features, Y)
    assert_close(model.summary().stderr[:3], EXPECTED.bse)


def test_advice_on_a_missing_value():
    gappy, y = np.r_[X, [[1, np.nan]]], np.r_[Y, 0]
    (choice,) = advice_of(lambda: LinearRegression().fit(gappy, y))
    assert_close(theta(LinearRegression(**choice).fit(gappy, y)), EXPECTED.params)
    with pytest.raises(ValueError, match=r"y_pred contains NaN.* leave such rows out\.$"):
        r2_score(y, gappy[:, 1])


def test_advice_on_an_unseen_level_does_not_rest_on_an_odd_baseline():
    homes = pd.DataFrame({"town": ["a", *"bc" * 40], "price": [12.0, *[200, 216] * 40]})
    model, new = LinearRegression().fit(homes, "price"), pd.DataFrame({"town": ["d"]})
    found = [
        model.set_params(**choice).predict(new)[0]
        for choice in advice_of(lambda: model.predict(new))
    ]
    np.testing.assert_allclose(found, [homes.price.mean(), np.nan])


DATA = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": Y})
FEATURES, LAZY = DATA[["a", "b"]], dd.from_pandas(DATA, 2)


@pytest.mark.parametrize(
    ("wrong", "advice", "right"),
    [
        ((FEATURES, DATA.y[::-1]), r"y\.reindex", (FEATURES, DATA.y[::-1].reindex(DATA.index))),
        ((FEATURES, DATA.y.set_axis(range(1, 81))), r"y\.to_numpy", (FEATURES, Y)),
        ((DATA, DATA.y), r"fit\(X, 'y'\)", (DATA, "y")),
        (
            (pa.table(FEATURES).to_reader(), Y),
            "must be column names",
            (pa.table(DATA).to_reader(), "y"),
        ),
        ((LAZY[["a", "b"]], Y), "must name a column", (LAZY, "y")),
        ((pl.from_pandas(DATA).cast({"a": pl.String}), "y"), "numeric", (DATA, "y")),
    ],
)
def test_advice_on_the_data(wrong, advice, right):
    with pytest.raises((ValueError, TypeError), match=advice):
        LinearRegression().fit(*wrong)
    assert_close(theta(LinearRegression().fit(*right)), EXPECTED.params)

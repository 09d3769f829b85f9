"""What a model does with levels: under a penalty, beside what they determine, and when new."""

import numpy as np
import pandas as pd
import pytest

import exact
from fastols import LinearRegression, RidgeCV, SingularMatrixError, reference
from helpers import assert_close


def shops(rows, seed=0):
    rng = np.random.default_rng(seed)
    town = rng.choice([*"abcde"], rows, p=[0.1, 0.4, 0.3, 0.1, 0.1])
    data = pd.DataFrame(
        {"x": rng.normal(size=rows), "town": town, "open": rng.choice([*"ny"], rows)}
    )
    return data, data.x + 10 * (town == "a") + (data.open == "y") + rng.normal(size=rows)


def one_hot(data):
    return np.c_[data.x, pd.get_dummies(data[["town", "open"]])].astype(float)


@pytest.mark.parametrize("rows", [60, 5000])
@pytest.mark.parametrize("ridge", [1e-9, 10, 1e6])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("solver", ["ldlt", "gd"])
def test_a_penalty_keeps_all_levels(rows, ridge, intercept, solver):
    data, y = shops(rows)
    weights = np.linspace(1, 3, rows)
    model = LinearRegression(solver, ridge, intercept).fit(data, y, weights)
    coef, b, _ = exact.solve(one_hot(data), y, weights, intercept, ridge)
    assert model.term_names_[1:3] == ["town[a]", "town[b]"]
    assert_close(np.r_[model.intercept_, model.coef_], np.r_[b, coef])


def test_the_least_penalty_is_no_singularity():
    data, y = shops(500)
    found = LinearRegression(ridge=1e-200).fit(data, y)
    assert_close(found.coef_, exact.shortest(one_hot(data), y))


@pytest.mark.filterwarnings("ignore::fastols.ConvergenceWarning")
def test_textbook_descent_under_a_penalty_is_that_behind_an_encoder():
    data, y = shops(80)
    model = LinearRegression("gd", ridge=5, learning_rate=0.1, epochs=20).fit(data, y)
    W, _, losses = reference.gradient_descent(one_hot(data), y, 0.1, 20, ridge=5)
    assert_close(model.coef_, W)
    assert_close(model.loss_history_, losses)


def test_the_choice_of_a_penalty_ignores_spelling():
    data, y = shops(300)
    found, encoded = RidgeCV().fit(data.replace("a", "z"), y), RidgeCV().fit(one_hot(data), y)
    assert_close(found.cv_mse_, encoded.cv_mse_, 1e-9)
    assert_close(found.predict(data.replace("a", "z")), encoded.predict(one_hot(data)), 1e-9)


@pytest.mark.parametrize("position", [0, 2, 3])
@pytest.mark.parametrize("values", [[1.5, 2, 4.5, 0, 7], [*"nnsss"]])
def test_what_a_category_determines_is_dropped_wherever_it_stands(position, values):
    data, y = shops(90)
    expected = LinearRegression().fit(data, y).summary().to_frame()
    data.insert(position, "z", data.town.map(dict(zip("abcde", values, strict=True))))
    name = "z[s]" if isinstance(values[0], str) else "z"
    with pytest.raises(SingularMatrixError, match=r"is a linear function of 'town\[") as caught:
        LinearRegression().fit(data, y)
    assert caught.value.columns == [name]
    s = LinearRegression(singular="drop").fit(data, y).summary()
    assert s.dropped == [name]
    pd.testing.assert_frame_equal(s.to_frame().drop(name), expected, rtol=1e-9)

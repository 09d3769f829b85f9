"""What a model does with levels: under a penalty, beside what they determine, and when new."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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


@pytest.mark.filterwarnings("ignore::fastols.ConvergenceWarning")
def test_the_loss_of_automatic_descent_is_the_penalised_one():
    data, y = shops(80)
    short, longer = (LinearRegression("gd", ridge=5, epochs=n).fit(data, y) for n in (2, 3))
    loss = (np.sum((y - short.predict(data)) ** 2) + 5 * np.sum(short.coef_**2)) / 80
    assert longer.loss_history_[2] == pytest.approx(loss, 1e-12)


def test_the_choice_of_a_penalty_ignores_spelling():
    data, y = shops(300)
    found, encoded = RidgeCV().fit(data.replace("a", "z"), y), RidgeCV().fit(one_hot(data), y)
    assert_close(found.cv_mse_, encoded.cv_mse_, 1e-9)
    assert_close(found.predict(data.replace("a", "z")), encoded.predict(one_hot(data)), 1e-9)


@pytest.mark.parametrize("options", [{}, {"fit_intercept": False}, {"ridge": 7}])
def test_an_unseen_level_gets_the_mean_effect(options):
    data, y = shops(200)
    weights = np.linspace(1, 5, 200)
    model = LinearRegression(unseen="mean", **options).fit(data, y, weights)
    everywhere = data.assign(x=0.3, open="y")
    expected = np.average(model.predict(everywhere), weights=weights)
    assert_close(model.predict(everywhere[:1].assign(town="new")), [expected])


def test_the_mean_effect_has_no_interval():
    data, y = shops(200)
    model = LinearRegression(unseen="mean").fit(data[["town"]], y)
    with pytest.warns(UserWarning, match="1 row.* an unseen level"):
        lower, _ = model.predict_interval(pd.DataFrame({"town": ["new", "a"]}))
    assert np.isnan(lower).tolist() == [True, False]


DECLARED = {
    "pandas": pd.Categorical,
    "polars": lambda values, levels: pl.Series(values, dtype=pl.Enum(levels)),
    "arrow": lambda values, levels: pa.array(pd.Categorical(values, levels)),
}


@pytest.mark.parametrize("library", DECLARED)
def test_unused_levels_cost_nothing_and_keep_their_order(library):
    levels = [f"v{i}" for i in range(30_000, 0, -1)]
    frame = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}[library]
    data = frame({"k": DECLARED[library](["v1", "v7", "v9", "v1"], levels)})
    batches = LinearRegression().partial_fit(data[:1], [1]).partial_fit(data[1:], [2, 5, 3])
    for model in (LinearRegression().fit(data, [1, 2, 5, 3]), copy.deepcopy(batches)):
        assert model.categories_ == {"k": ["v9", "v7", "v1"]}
        assert_close(model.predict(data), [2, 2, 5, 2])


def test_a_number_and_text_that_are_both_declared_stay_apart():
    data, y = pd.DataFrame({"k": pd.Categorical([1, "1", 2] * 2, [2, "1", 1])}), [1, 5, 9] * 2
    batches = LinearRegression().partial_fit(data[:1], y[:1]).partial_fit(data[1:], y[1:])
    for model in (LinearRegression().fit(data, y), copy.deepcopy(batches)):
        assert model.term_names_ == ["k['1']", "k[1]"]
        assert_close(model.predict(data), y)
        assert_close(model.predict(pd.DataFrame({"k": ["1"]})), [5])


def test_an_identifier_is_refused_before_it_fills_the_memory():
    def batch(labels):
        return pd.DataFrame({"id": [f"u{i}" for i in labels], "y": 1.0})

    model = LinearRegression().partial_fit(batch(range(500)), "y")
    with pytest.raises(ValueError, match="'id' looks like an identifier"):
        model.partial_fit(batch(range(500, 1000)), "y")
    assert model.n_obs_ == 500
    model = LinearRegression()
    for labels in np.random.default_rng(0).integers(1200, size=(6, 500)):  # a real category
        model.partial_fit(batch(labels), "y")
    assert model.n_obs_ == 3000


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

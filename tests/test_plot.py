import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from fastols import LinearRegression, plot
from helpers import assert_close, problem

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore::fastols.ConvergenceWarning")
def test_loss():
    model = LinearRegression("gd", learning_rate=0.05, epochs=80).fit(*problem(50, 2))
    assert_close(plot.loss(model).axes[0].lines[0].get_ydata(), model.loss_history_)
    with pytest.raises(ValueError, match='solver="gd"'):
        plot.loss(LinearRegression().fit(*problem(50, 2)))


def test_coefficients_with_names_that_look_like_maths():
    X, y = problem(50, 2)
    model = LinearRegression().fit(pd.DataFrame(X, columns=[r"$\bad{$", "b"]), y)
    figure = plot.coefficients(model, level=0.9)
    figure.savefig(io.BytesIO())
    ax = figure.axes[0]
    assert [label.get_text() for label in ax.get_yticklabels()] == model.term_names_
    assert_close(
        np.array(ax.collections[0].get_segments())[:, :, 0], model.summary().conf_int(0.9)[1:]
    )


@pytest.mark.parametrize("rows", [200, 200_000])
def test_diagnostics_show_every_row_and_the_worst_outlier(rows):
    X, y = problem(rows, 2)
    y[7] += 50
    model = LinearRegression().fit(X, y)
    left, middle = plot.diagnostics(model, X, y).axes[:2]
    cloud, points = left.collections[0], middle.collections[0].get_offsets()
    assert (len(cloud.get_offsets()) if rows == 200 else cloud.get_array().sum()) == rows
    assert len(points) <= 5000
    assert points[-1, 1] == pytest.approx(y[7] - model.predict(X[7:8])[0])


def test_diagnostics_label_the_influential_rows_of_the_fit():
    X, y = problem(60, 1)
    frame = pd.DataFrame({"x": X[:, 0], "y": np.exp(y)}, index=[f"row {i}" for i in range(60)])
    frame.loc["row 7", "x"] += 9
    model = LinearRegression().fit(frame, "log(y) ~ x")
    leverage = plot.diagnostics(model, frame).axes[3]
    assert leverage.texts[0].get_text() == "row 7"
    assert_close(leverage.collections[0].get_offsets()[:, 0], model.influence(frame).leverage)
    assert len(plot.diagnostics(model, frame[:30]).axes) == 3

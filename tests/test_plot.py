import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from fastols import LinearRegression, fit_by, ols, plot
from helpers import assert_close, problem, run_python

matplotlib.use("Agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.mark.filterwarnings("ignore::fastols.ConvergenceWarning")
def test_loss():
    model = LinearRegression("gd", learning_rate=0.05, epochs=80).fit(*problem(50, 2))
    ax = plot.loss(model).axes[0]
    assert_close(ax.lines[0].get_ydata(), model.loss_history_)
    assert_close(
        ax.lines[1].get_ydata()[0], LinearRegression().fit(*problem(50, 2)).summary().rss / 50
    )
    plot.loss(LinearRegression("gd").fit(*problem(50, 2)), ax, "auto")
    labels = [text.get_text()[:11] for text in ax.get_legend().texts]
    assert labels == ["learning ra", "closed form", "auto"]
    with pytest.raises(ValueError, match='solver="gd"'):
        plot.loss(LinearRegression().fit(*problem(50, 2)))


def test_coefficients_with_names_that_look_like_maths():
    X, y = problem(50, 2)
    model = LinearRegression().fit(pd.DataFrame(X, columns=[r"$\bad{$", "b"]), y)
    figure = plot.coefficients(model, level=0.9, scaled=False)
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
    assert "row 7" in [text.get_text() for text in leverage.texts]
    assert_close(leverage.collections[0].get_offsets()[:, 0], model.influence(frame).leverage)
    assert len(plot.diagnostics(model, frame[:30]).axes) == 3


def test_the_largest_effects_are_drawn_whatever_their_units():
    X, y = problem(400, 200)
    y += 50 * X[:, 150]
    X[:, 150] *= 1e6
    figure = plot.coefficients(LinearRegression().fit(X, y))
    ax = figure.axes[0]
    effects = dict(
        zip((t.get_text() for t in ax.get_yticklabels()), ax.lines[1].get_xdata(), strict=True)
    )
    assert (len(effects), max(effects, key=effects.get)) == (30, "x150")
    assert effects["x150"] == pytest.approx(50, rel=0.1)
    assert figure.get_figheight() < 10


@pytest.mark.parametrize("rows", [50, 6000])
def test_a_line_with_its_points_and_bands(rows):
    X, y = problem(rows, 1)
    model = LinearRegression().fit(X, y)
    ax = plot.line(model, X, y).axes[0]
    grid, fitted = ax.lines[0].get_data()
    assert_close(fitted, model.predict(grid))
    assert_close(grid[[0, -1]], [X.min(), X.max()])
    (band,) = (each for each in ax.collections if "prediction" in each.get_label())
    assert_close(band.get_paths()[0].vertices[:, 1].max(), model.predict_interval(grid)[1].max())
    if rows == 50:
        assert_close(ax.collections[0].get_offsets(), np.c_[X, y])


def test_lines_by_level_with_other_columns_held():
    X, y = problem(90, 2)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "k": np.arange(90) % 3, "y": y})
    frame.loc[0, "b"] = np.nan
    s = ols("y ~ a * C(k) + b", frame)
    ax = plot.line(s, frame, x="a", by="k").axes[0]
    rows = frame.dropna().query("k == 0")
    assert len(ax.lines) == 3
    adjusted = rows.y - s["b"].coef * (rows.b - frame.b.median())
    assert_close(ax.collections[0].get_offsets()[:, 1], adjusted)
    with pytest.raises(ValueError, match=r"x= must name .* 'a', 'b'"):
        plot.line(s, frame)


def test_a_notebook_shows_a_plot_once():
    code = """
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        shell.enable_gui = lambda gui=None: None
        shell.enable_matplotlib("inline")
        shell.run_cell("import fastols; m = fastols.LinearRegression().fit([1, 2, 4], [1, 3, 4])")
        for cell in ("fastols.plot.coefficients(m)", "figure = fastols.plot.coefficients(m)"):
            print("cell")
            shell.run_cell(cell)"""
    assert [cell.count("<Figure") for cell in run_python(code).split("cell")] == [0, 1, 1]


def test_a_dropped_term_is_no_zero():
    X, y = problem(50, 1)
    ax = plot.coefficients(LinearRegression(singular="drop").fit(np.c_[X, X], y)).axes[0]
    assert np.isnan(ax.lines[1].get_xdata()).tolist() == [False, True]


@pytest.mark.parametrize("draw", [plot.coefficients, plot.loss, plot.path])
def test_many_fits_are_refused(draw):
    with pytest.raises(TypeError, match="GroupFits"):
        draw(fit_by([1, 2], [1, 2], [0, 0]))

"""Pictures of a fit. Each function returns a matplotlib Figure. Needs the `plot` extra."""

from typing import Any

import numpy as np
from scipy import special

from fastols._data import frames, inputs
from fastols._data.arrays import Floats
from fastols._estimators.base import Estimator
from fastols._estimators.linear_regression import LinearRegression
from fastols._results.summary import Summary

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError("Plots need matplotlib: pip install matplotlib") from error

_MOST_POINTS = 5000  # beyond this, points hide one another
_GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.9, "linestyle": "--"}


def _axes(ax: Axes | None, height: float) -> tuple[Figure, Axes]:
    ax = ax or pyplot.subplots(figsize=(7, height), layout="constrained")[1]
    figure: Any = ax.figure
    return figure, ax


def loss(model: LinearRegression, ax: Axes | None = None) -> Figure:
    """The loss of gradient descent, epoch by epoch."""
    history = model.loss_history_
    if len(history) == 0:
        raise ValueError('The closed form has no loss history. Fit with solver="gd".')
    figure, ax = _axes(ax, 4)
    ax.plot(history, marker="o" if len(history) <= 50 else "", markersize=4)
    ax.set(xlabel="epoch", ylabel="loss", yscale="log" if history.max() > 0 else "linear")
    ax.set_title("Gradient descent")
    ax.locator_params("x", integer=True)
    ax.grid(alpha=0.3)
    return figure


def coefficients(fit: Estimator | Summary, level: float = 0.95, ax: Axes | None = None) -> Figure:
    """Each term's estimate, with its confidence interval where there is one. No intercept."""
    summary = fit if isinstance(fit, Summary) else fit.summary()
    slopes = slice(summary.has_intercept, None)
    terms, bounds = summary.terms[slopes], summary.conf_int(level)[slopes]
    figure, ax = _axes(ax, min(1.3 + 0.25 * len(terms), 100))
    places = np.arange(len(terms))
    ax.axvline(0, **_GUIDE)
    ax.hlines(places, bounds[:, 0], bounds[:, 1])
    ax.plot(summary.coef[slopes], places, "o", markersize=4)
    ax.set_yticks(places, terms, parse_math=False)
    ax.set_ylim(len(terms) - 0.5, -0.5)
    ax.set_xlabel(
        "estimate" if np.isnan(bounds).all() else f"estimate and {100 * level:g}% interval"
    )
    ax.set_title(f"Coefficients for {summary.target}", parse_math=False)
    ax.grid(axis="y", alpha=0.3)
    return figure


def diagnostics(model: Estimator, X: Any, y: Any) -> Figure:
    """Residuals against fitted values, their normal Q-Q plot, and predicted against actual."""
    fitted = np.squeeze(model.predict(X))
    inputs.check_paired(X, y, "y")
    if isinstance(y, str):
        y = inputs.pick(frames.columns_of(X), [y])[y]
    actual = np.squeeze(np.asarray(y, dtype=np.float64))
    if fitted.ndim != 1 or fitted.shape != actual.shape:
        raise ValueError("Diagnostics need a model of one target, and a y for each row of X.")
    complete = np.isfinite(actual - fitted)
    fitted, actual = fitted[complete], actual[complete]
    residuals = actual - fitted

    figure, (left, middle, right) = pyplot.subplots(1, 3, figsize=(13, 4.2), layout="constrained")
    _cloud(left, fitted, residuals)
    left.axhline(0, **_GUIDE)
    left.set(xlabel="fitted", ylabel="residual", title="Residuals against fitted")
    _quantiles(middle, residuals)
    _cloud(right, actual, fitted)
    right.axline((actual.mean(), actual.mean()), slope=1, **_GUIDE)
    right.set(xlabel="actual", ylabel="predicted", title="Predicted against actual")
    return figure


def _cloud(ax: Axes, x: Floats, y: Floats) -> None:
    if len(x) <= _MOST_POINTS:
        ax.scatter(x, y, s=10, alpha=0.5, linewidths=0)
        return
    # Counts on a log scale: every row is drawn, and a lone outlier is the darkest cell.
    counts, x_edges, y_edges = np.histogram2d(x, y, bins=110)
    mesh = ax.pcolormesh(x_edges, y_edges, counts.T, norm=LogNorm(vmin=1), rasterized=True)
    ax.use_sticky_edges = False
    ax.autoscale_view()
    ax.figure.colorbar(mesh, ax=ax, label="rows")


def _quantiles(ax: Axes, residuals: Floats) -> None:
    count = len(residuals)
    # Ranks evenly spaced on the normal axis keep every point of both tails.
    edge = -special.ndtri(0.5 / count)
    thinned = np.round(special.ndtr(np.linspace(-edge, edge, _MOST_POINTS)) * count - 0.5)
    ranks = np.unique(thinned.astype(int)) if count > _MOST_POINTS else np.arange(count)
    ax.scatter(special.ndtri((ranks + 0.5) / count), np.sort(residuals)[ranks], s=10, linewidths=0)
    lower, upper = np.quantile(residuals, [0.25, 0.75])
    ax.axline((0, (lower + upper) / 2), slope=(upper - lower) / (2 * special.ndtri(0.75)), **_GUIDE)
    ax.set(xlabel="normal quantile", ylabel="residual", title="Normal Q-Q")

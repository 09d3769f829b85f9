"""The residuals of a fit, from several sides."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from fastols._common.printing import printable
from fastols._data import frames
from fastols._data.arrays import Floats
from fastols._estimators.base import Estimator
from fastols._results.influence import Influence
from fastols._results.summary import Summary
from fastols.plot._canvas import GUIDE, MOST_POINTS, cloud, estimator_of, fitted_and_actual, panels

# In points from the top down, so that the labels of near rows do not cover each other.
_LABEL_HEIGHTS = (9, 0, -9)


def diagnostics(
    model: Estimator | Summary, X: Any, y: Any = None, sample_weight: Any = None
) -> Figure:
    """Residuals against fitted values, their normal Q-Q plot, and predicted against actual.

    For the rows of a least-squares fit, a fourth panel has their leverage, with the most
    influential ones labelled.
    """
    model = estimator_of(model)
    fitted, actual = fitted_and_actual(model, X, y)
    try:
        influence = model.influence(X, y, sample_weight)
    except ValueError:  # other rows, or a fit that has no standard errors
        influence = None
    residuals = actual - fitted
    complete = np.isfinite(residuals)

    shape, size = ((2, 2), (10, 8)) if influence else ((1, 3), (13, 4.2))
    figure, axes = panels(*shape, figsize=size)
    first, second, third, *_ = axes.flat
    cloud(first, fitted[complete], residuals[complete])
    first.axhline(0, **GUIDE)
    first.set(xlabel="fitted", ylabel="residual", title="Residuals against fitted")
    _quantiles(second, residuals[complete])
    cloud(third, actual[complete], fitted[complete])
    third.axline((actual[complete].mean(),) * 2, slope=1, **GUIDE)
    third.set(xlabel="actual", ylabel="predicted", title="Predicted against actual")
    _label(first, fitted, residuals, abs(residuals), X)
    if influence:
        _leverage(axes.flat[3], influence, X)
    return figure


def _leverage(ax: Axes, influence: Influence, X: Any) -> None:
    x, y = influence.leverage, influence.studentized
    cloud(ax, x[np.isfinite(y)], y[np.isfinite(y)])
    ax.axhline(0, **GUIDE)
    ax.set(
        xlabel="leverage",
        ylabel="studentized residual",
        title="Leverage, labelled by Cook's distance",
    )
    _label(ax, x, y, np.where(np.isfinite(y), influence.cooks_distance, np.nan), X)


def _label(ax: Axes, x: Floats, y: Floats, sizes: Floats, X: Any) -> None:
    """Name the rows of the largest sizes, by their pandas index or else their position."""
    names = X.index if frames.is_a(X, "pandas", "DataFrame") else range(len(x))
    ax.margins(y=0.08)
    rows = np.argsort(-sizes)[: len(_LABEL_HEIGHTS)]
    for row, height in zip(rows[np.argsort(-y[rows])], _LABEL_HEIGHTS, strict=False):
        if sizes[row] > 0:
            is_right = x[row] > np.mean(ax.get_xlim())
            offset, side = ((-4, height), "right") if is_right else ((4, height), "left")
            ax.annotate(
                printable(str(names[row])),
                (x[row], y[row]),
                offset,
                textcoords="offset points",
                ha=side,
                va="center",
                size=8,
                parse_math=False,
            )


def _quantiles(ax: Axes, residuals: Floats) -> None:
    count = len(residuals)
    # Ranks evenly spaced on the normal axis keep every point of both tails.
    edge = -special.ndtri(0.5 / count)
    thinned = np.round(special.ndtr(np.linspace(-edge, edge, MOST_POINTS)) * count - 0.5)
    ranks = np.unique(thinned.astype(int)) if count > MOST_POINTS else np.arange(count)
    ax.scatter(special.ndtri((ranks + 0.5) / count), np.sort(residuals)[ranks], s=10, linewidths=0)
    lower, upper = np.quantile(residuals, [0.25, 0.75])
    ax.axline((0, (lower + upper) / 2), slope=(upper - lower) / (2 * special.ndtri(0.75)), **GUIDE)
    ax.set(xlabel="normal quantile", ylabel="residual", title="Normal Q-Q")

"""What all plots share."""

import copy
import functools
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from fastols import _core
from fastols._data.arrays import Floats
from fastols._estimators.base import Estimator
from fastols._results.summary import Summary

MOST_POINTS = 5000  # beyond this, points hide one another
MOST_COLOURS = 10  # that matplotlib has
GUIDE: dict[str, Any] = {"color": "0.35", "linewidth": 0.9, "linestyle": "--"}


def _leave_pyplot(figure: Figure, **_: Any) -> None:
    if "inline" in pyplot.get_backend():
        pyplot.close(figure)


def _shown_once(figure: Any) -> Figure:
    """A notebook shows a cell's value, and then all figures that pyplot holds. It asks the value
    for this method first."""
    figure._repr_mimebundle_ = functools.partial(_leave_pyplot, figure)
    shown: Figure = figure
    return shown


def panels(*shape: int, **settings: Any) -> tuple[Figure, Any]:
    figure, axes = pyplot.subplots(*shape, layout="constrained", **settings)
    return _shown_once(figure), axes


def panel(ax: Axes | None, height: float) -> tuple[Figure, Axes]:
    """The user's, or else a new one."""
    return (_shown_once(ax.figure), ax) if ax else panels(figsize=(7, height))


def estimator_of(fit: Any) -> Estimator:
    model = fit.model if isinstance(fit, Summary) else fit
    if not isinstance(model, Estimator):
        raise TypeError(
            f"This plot is of one fastols model, not of a {type(fit).__name__}. For many fits, "
            "plot the columns of to_frame()."
        )
    return model


def fitted_and_actual(model: Estimator, X: Any, y: Any) -> tuple[Floats, Floats]:
    if model._fitted().schema.levels:  # singletons were not fitted
        model = copy.copy(model).set_params(unseen="nan")
    fitted = np.squeeze(model.predict(X))
    source = model._fitted().targets(model._fitted().with_target(model._inputs(X, y)))[0]
    actual = _core.values_of(source)
    if fitted.ndim != 1 or fitted.shape != actual.shape:
        raise ValueError("This plot needs a model of one target, and a y for each row of X.")
    return fitted, actual


def legend(ax: Axes, *entries: Any, **settings: Any) -> None:
    """One in which dollar signs stay text."""
    for text in ax.legend(*entries, edgecolor="none", **settings).get_texts():
        text.set_parse_math(False)


def cloud(ax: Axes, x: Floats, y: Floats, colours: Any = None) -> None:
    if len(x) <= MOST_POINTS:
        ax.scatter(x, y, s=10, alpha=0.5, linewidths=0)
        return
    # Counts on a log scale: every row is drawn, and a lone outlier stands out from the paper.
    counts, x_edges, y_edges = np.histogram2d(x, y, bins=110)
    mesh = ax.pcolormesh(
        x_edges, y_edges, counts.T, norm=LogNorm(vmin=1), cmap=colours, rasterized=True, zorder=0.5
    )
    ax.use_sticky_edges = False
    ax.autoscale_view()
    ax.figure.colorbar(mesh, ax=ax, label="rows")

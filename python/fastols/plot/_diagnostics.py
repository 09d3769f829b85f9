"""Pictures of a fit. Each function returns a matplotlib Figure. Needs the `plot` extra."""

import copy
from typing import Any

import numpy as np
from scipy import special

from fastols import _core
from fastols._common.printing import printable
from fastols._data import frames
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs
from fastols._estimators.base import Estimator
from fastols._estimators.lasso import ElasticNetCV, LassoCV
from fastols._estimators.linear_regression import LinearRegression
from fastols._results.influence import Influence
from fastols._results.summary import Summary

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.colors import LogNorm
    from matplotlib.figure import Figure
except ImportError as error:
    raise ImportError("Plots need matplotlib: pip install matplotlib") from error

_MOST_POINTS = 5000  # beyond this, points hide one another
_MOST_NAMED = 10  # matplotlib has so many colours
_LABEL_HEIGHTS = (0, 5, -5)  # in points, so that the labels of near rows do not cover each other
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


def path(model: LassoCV | ElasticNetCV, target: int | str | None = None) -> Figure:
    """The coefficients against the penalty, and below them its cross-validated error.

    The terms that end up largest are named. Of several `l1_ratio`s, the chosen one is drawn.
    """
    if not isinstance(model, LassoCV | ElasticNetCV):
        raise TypeError(f"A path needs a LassoCV or an ElasticNetCV, not {type(model).__name__}.")
    terms, coef = model._paths[model._fitted().target_index(target)]
    errors = model.mse_path_.reshape(-1, *model.mse_path_.shape[-2:])
    ratio = errors.mean(axis=2).min(axis=1).argmin()
    alphas, errors = np.broadcast_to(model.alphas_, errors.shape[:2])[ratio], errors[ratio]
    figure, (upper, lower) = pyplot.subplots(
        2, sharex=True, figsize=(8, 6.5), height_ratios=[3, 2], layout="constrained"
    )
    order, names = np.argsort(-abs(coef).max(axis=1), kind="stable"), model.term_names_
    upper.plot(alphas, coef[order[_MOST_NAMED:]].T, color="0.75", linewidth=0.7)
    lines = [upper.plot(alphas, coef[at])[0] for at in order[:_MOST_NAMED]]
    labels = [printable(names[terms[at]]) for at in order[:_MOST_NAMED]]
    for text in upper.legend(
        lines, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    ).get_texts():
        text.set_parse_math(False)
    upper.set(
        ylabel="coefficient", title=f"Coefficients by penalty; chosen alpha {model.alpha_:.3g}"
    )
    mean, spread = errors.mean(axis=1), errors.std(axis=1) / np.sqrt(max(1, errors.shape[1] - 1))
    lower.plot(alphas, mean, color="0.15")
    lower.fill_between(alphas, mean - spread, mean + spread, color="0.85", linewidth=0)
    lower.set(
        xlabel="alpha",
        ylabel="held-out MSE ± standard error",
        xscale="log" if alphas.min() > 0 else "linear",
    )
    lower.invert_xaxis()
    for ax in (upper, lower):
        ax.axvline(model.alpha_, **_GUIDE)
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


def diagnostics(
    model: Estimator | Summary, X: Any, y: Any = None, sample_weight: Any = None
) -> Figure:
    """Residuals against fitted values, their normal Q-Q plot, and predicted against actual.

    For the rows of a least-squares fit, a fourth panel has their leverage, with the most
    influential ones labelled.
    """
    if isinstance(model, Summary):
        return diagnostics(model.model, X, y, sample_weight)
    if model._fitted().schema.levels:  # singletons were not fitted
        model = copy.copy(model).set_params(unseen="nan")
    fitted = np.squeeze(model.predict(X))
    source = model._fitted().targets(model._fitted().with_target(Inputs(X, y)))[0]
    actual = _core.values_of(source)
    if fitted.ndim != 1 or fitted.shape != actual.shape:
        raise ValueError("Diagnostics need a model of one target, and a y for each row of X.")
    try:
        influence = model.influence(X, y, sample_weight)
    except ValueError:  # other rows, or a fit that has no standard errors
        influence = None
    residuals = actual - fitted
    complete = np.isfinite(residuals)

    shape, size = ((2, 2), (10, 8)) if influence else ((1, 3), (13, 4.2))
    figure, axes = pyplot.subplots(*shape, figsize=size, layout="constrained")
    first, second, third, *_ = axes.flat
    _cloud(first, fitted[complete], residuals[complete])
    first.axhline(0, **_GUIDE)
    first.set(xlabel="fitted", ylabel="residual", title="Residuals against fitted")
    _quantiles(second, residuals[complete])
    _cloud(third, actual[complete], fitted[complete])
    third.axline((actual[complete].mean(),) * 2, slope=1, **_GUIDE)
    third.set(xlabel="actual", ylabel="predicted", title="Predicted against actual")
    _label(first, fitted, residuals, abs(residuals), X)
    if influence:
        _leverage(axes.flat[3], influence, X)
    return figure


def _leverage(ax: Axes, influence: Influence, X: Any) -> None:
    x, y = influence.leverage, influence.studentized
    _cloud(ax, x[np.isfinite(y)], y[np.isfinite(y)])
    ax.axhline(0, **_GUIDE)
    ax.set(
        xlabel="leverage",
        ylabel="studentized residual",
        title="Leverage, labelled by Cook's distance",
    )
    _label(ax, x, y, np.where(np.isfinite(y), influence.cooks_distance, np.nan), X)


def _label(ax: Axes, x: Floats, y: Floats, sizes: Floats, X: Any) -> None:
    """Name the rows of the largest sizes, by their pandas index or else their position."""
    names = X.index if frames.is_a(X, "pandas", "DataFrame") else range(len(x))
    for row, height in zip(np.argsort(-sizes), _LABEL_HEIGHTS, strict=False):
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

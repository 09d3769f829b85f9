"""The data with the fitted line."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from fastols._common.errors import NotEstimableWarning, listing
from fastols._common.printing import printable
from fastols._data import frames, streams
from fastols._estimators.base import Estimator
from fastols._results.summary import Summary
from fastols.plot._canvas import (
    MOST_COLOURS,
    MOST_POINTS,
    cloud,
    estimator_of,
    fitted_and_actual,
    legend,
    panel,
)

_STEPS = 200  # along a line
_GREYS = LinearSegmentedColormap.from_list("greys", ["0.82", "0.3"])  # on which every line shows

Values = dict[str, NDArray[Any]]


def _columns(model: Estimator, X: Any, rows: NDArray[np.intp]) -> Values:
    """Some rows of those that predictions need."""
    schema, columns = model._fitted().schema, frames.columns_of(X)
    if columns:
        return {name: frames.values_at(columns[name], rows) for name in schema.columns or columns}
    matrix = X.tocsr()[rows].toarray() if hasattr(X, "tocsr") else np.asarray(X)[rows]
    return {schema.name(j): column for j, column in enumerate(matrix.T)}


def _typical(values: NDArray[Any], is_label: bool) -> Any:
    """The most frequent label, or the median."""
    if not is_label:
        return np.sort(values)[len(values) // 2]
    labels, counts = np.unique(values, return_counts=True)
    return labels[counts.argmax()]


def _chosen(name: str | None, choices: list[str], argument: str, kind: str) -> str:
    if name is None and len(choices) == 1:
        return choices[0]
    if name is None or name not in choices:
        have = f"It has {listing(choices)}." if choices else "It has none."
        raise ValueError(f"{argument}= must name a {kind} column of the model. {have}")
    return name


def _kinds_of_band(model: Estimator, is_one_line: bool) -> list[str]:
    """Those that the model has. Prediction bands would hide one another."""
    summary = model.summary()
    if summary.absorbed or summary.instruments or np.isnan(summary.sigma):
        return []
    return ["confidence"] + ["prediction"] * (is_one_line and summary.weights is None)


def line(
    model: Estimator | Summary,
    X: Any,
    y: Any = None,
    *,
    x: str | None = None,
    by: str | None = None,
    level: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """The rows against the column `x`, with the fitted line and its classical bands.

    `x` may be left out if the model has one numeric column. `by` names a category, each of whose
    levels gets a line. Any other column is held at its median or its most frequent level, and each
    point is moved by what the model says that does to it.
    """
    fit = estimator_of(model)
    if streams.is_batched(X := fit._inputs(X).X):
        raise TypeError("This plot needs the rows in memory. Collect them, or a sample of them.")
    fitted, actual = fitted_and_actual(fit, X, y)
    rows = np.flatnonzero(np.isfinite(actual - fitted))
    if not len(rows):
        raise ValueError("No row is complete, so there is nothing to draw.")
    schema, columns = fit._fitted().schema, _columns(fit, X, rows)
    labels = [name for name in columns if name in schema.label_columns]
    x = _chosen(x, [name for name in columns if name not in labels], "x", "numeric")
    groups = columns[_chosen(by, labels, "by", "categorical")] if by else np.zeros(len(rows))
    if len(levels := np.unique(groups)) > MOST_COLOURS:
        raise ValueError(f"{by!r} has over {MOST_COLOURS} levels. Pass the rows of a few of them.")
    held = {n: _typical(v, n in labels) for n, v in columns.items() if n not in (x, by)}
    is_date = columns[x].dtype.kind == "M"
    along = columns[x] if is_date else columns[x].astype(float)

    def table(values: NDArray[Any], group: Any) -> Any:
        given = {x: values} | {n: np.full(len(values), v) for n, v in held.items()}
        given |= {by: np.full(len(values), group)} if by else {}
        ordered = {name: given[name] for name in columns}
        return ordered if schema.columns else np.column_stack(list(ordered.values()))

    figure, ax = panel(ax, 4.5)
    is_crowded, points = len(rows) > MOST_POINTS, (actual - fitted)[rows]
    size = np.clip(1000 / len(rows), 10, 36)
    errors = " (classical)" * (isinstance(model, Summary) and model.cov != "classical")
    kinds = _kinds_of_band(fit, is_one_line=not by)
    for at, group in enumerate(levels):
        own, colour = groups == group, f"C{at}"
        points[own] += np.ravel(fit.predict(table(along[own], group)))
        if not is_crowded:
            ax.scatter(
                along[own], points[own], s=size, alpha=0.5 + size / 80, linewidths=0, color=colour
            )
        grid = along[own].min() + np.ptp(along[own]) * np.linspace(0, 1, _STEPS)
        name = printable(f"{by} = {group}") if by else "fit"
        on_line = fit._inputs(table(grid, group)).X
        ax.plot(grid, fit.predict(on_line), color=colour, label=name)
        for kind in kinds:
            with warnings.catch_warnings(action="ignore", category=NotEstimableWarning):
                lower, upper = fit.predict_interval(on_line, kind, level)
            alpha = 0.3 if kind == "confidence" else 0.1
            name = f"{100 * level:g}% {kind} band{errors}" * (at == len(levels) - 1)
            ax.fill_between(grid, lower, upper, color=colour, alpha=alpha, lw=0, label=name)
    if is_crowded:
        days = (along - np.datetime64(0, "D")) / np.timedelta64(1, "D") if is_date else along
        cloud(ax, days, points, _GREYS)
    if is_date:
        ax.tick_params("x", labelrotation=30)
    target = printable((schema.target_names or ["y"])[0])
    ax.set_xlabel(printable(x), parse_math=False)
    ax.set_ylabel(target, parse_math=False)
    adjusted = f", adjusted for {listing(held, 3)}" if held else ""
    ax.set_title(f"{target} against {printable(x)}{adjusted}", parse_math=False)
    legend(ax)
    return figure

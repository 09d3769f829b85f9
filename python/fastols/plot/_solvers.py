"""How a solver came to its answer."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fastols._common.printing import printable
from fastols._estimators.lasso import ElasticNetCV, LassoCV
from fastols._estimators.linear_regression import LinearRegression
from fastols.plot._canvas import GUIDE, MOST_COLOURS, estimator_of, legend, panel, panels
from fastols.plot._coefficients import name_of_effects, spreads_of


def _least_loss(model: LinearRegression) -> float:
    """Descent that chooses its own steps ends at the closed form's answer."""
    fitted = model._solved()
    options = fitted.options.changed(
        learning_rate="auto", epochs=10_000, tol=0.0, singular="drop", verbose=False
    )
    return float(fitted.unsolved().with_options(options).solved().core.solution.loss[-1])


def loss(model: LinearRegression, ax: Axes | None = None, label: str | None = None) -> Figure:
    """The loss of gradient descent, epoch by epoch, with that of the closed form as a line.

    To compare runs, pass each the same `ax`. The default label is the learning rate.
    """
    history = getattr(estimator_of(model), "loss_history_", ())
    if len(history) == 0:
        model._fitted()
        raise ValueError('The closed form has no loss history. Fit with solver="gd".')
    figure, ax = panel(ax, 4)
    label = label or f"learning rate {model.learning_rate}"
    ax.plot(history, marker="o" if len(history) <= 50 else "", markersize=4, label=label)
    least = _least_loss(model)
    name = f"closed form: {least:.4g}"
    if name not in ax.get_legend_handles_labels()[1]:
        ax.axhline(least, label=name, **GUIDE)
    penalty = " + penalty" if model.ridge else ""
    ax.set(xlabel="epoch", ylabel=f"loss: mean squared error{penalty}", title="Gradient descent")
    ax.set_yscale("log" if np.max(history) > 0 else "linear")
    ax.locator_params("x", integer=True)
    ax.grid(alpha=0.3)
    legend(ax)
    return figure


def path(
    model: LassoCV | ElasticNetCV, target: int | str | None = None, *, scaled: bool = True
) -> Figure:
    """The coefficients against the penalty, and below them its cross-validated error.

    The terms that grow largest are named. Of several `l1_ratio`s, the chosen one is drawn.
    `scaled` is as in `coefficients`.
    """
    if not isinstance(model, LassoCV | ElasticNetCV):
        raise TypeError(f"A path needs a LassoCV or an ElasticNetCV, not {type(model).__name__}.")
    terms, coef = model._paths[model._fitted().target_index(target)]
    units = spreads_of(model)[terms] if scaled else np.ones(len(terms))
    coef = coef * units[:, None]
    errors = model.mse_path_.reshape(-1, *model.mse_path_.shape[-2:])
    ratio = errors.mean(axis=2).min(axis=1).argmin()
    alphas, errors = np.broadcast_to(model.alphas_, errors.shape[:2])[ratio], errors[ratio]
    figure, (upper, lower) = panels(2, sharex=True, figsize=(8, 6.5), height_ratios=[3, 2])
    order, names = np.argsort(-abs(coef).max(axis=1), kind="stable"), model.term_names_
    upper.plot(alphas, coef[order[MOST_COLOURS:]].T, color="0.75", linewidth=0.7)
    lines = [upper.plot(alphas, coef[at])[0] for at in order[:MOST_COLOURS]]
    labels = [printable(names[terms[at]]) for at in order[:MOST_COLOURS]]
    legend(upper, lines, labels, loc="upper left", bbox_to_anchor=(1, 1))
    upper.set(
        ylabel=name_of_effects(units),
        title=f"Coefficients by penalty; chosen alpha {model.alpha_:.3g}",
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
        ax.axvline(model.alpha_, **GUIDE)
        ax.grid(alpha=0.3)
    return figure

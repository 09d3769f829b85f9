"""The estimates, side by side."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fastols._common.printing import number, printable
from fastols._data.arrays import Floats
from fastols._estimators.base import Estimator
from fastols._results.summary import Summary
from fastols.plot._canvas import GUIDE, estimator_of, panel


def spreads_of(model: Estimator, of_indicators: bool = False) -> Floats:
    """The standard deviation of each term's column; for an indicator 1, unless asked."""
    core = model._solved().core
    spreads: Floats = core.moments.spreads(of_indicators)[core.solution.terms]
    return spreads


def name_of_effects(units: Floats) -> str:
    """For coefficients that are multiplied by these."""
    if (units == 1).all():
        return "coefficient"
    return "effect of one standard deviation" + ", or of a level" * bool((units == 1).any())


def coefficients(
    fit: Estimator | Summary,
    level: float = 0.95,
    ax: Axes | None = None,
    *,
    scaled: bool = True,
    most: int = 30,
) -> Figure:
    """Each term's effect, with its confidence interval where there is one. No intercept.

    With `scaled`, a number's effect is that of one standard deviation, so that its unit does not
    matter. The coefficients themselves stand at the right. Only the `most` terms that move the
    predictions most are drawn.
    """
    if most < 1:
        raise ValueError(f"most must be 1 or more, not {most!r}.")
    summary = fit if isinstance(fit, Summary) else estimator_of(fit).summary()
    slopes = slice(summary.has_intercept, None)
    terms, coef = summary.terms[slopes], summary.coef[slopes]
    # A summary from an old pickle has no model.
    units = spreads_of(summary.model) if scaled and summary.model else np.ones(len(terms))
    sizes = abs(coef) * (spreads_of(summary.model, True) if summary.model else 1)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:most])
    coef = np.where(np.isin(terms, summary.dropped) & (coef == 0), np.nan, coef)
    bounds = summary.conf_int(level)[slopes][shown] * units[shown, None]

    figure, ax = panel(ax, 1.6 + 0.25 * len(shown))
    places = np.arange(len(shown))
    ax.axvline(0, **GUIDE)
    ax.hlines(places, bounds[:, 0], bounds[:, 1])
    ax.plot((coef * units)[shown], places, "o", markersize=4)
    ax.set_yticks(places, [printable(terms[at]) for at in shown], parse_math=False)
    ax.set_ylim(len(shown) - 0.5, -0.5)
    right = ax.secondary_yaxis("right", ylabel="coefficient")
    right.set_yticks(places, [number(value, 5) or "dropped" for value in coef[shown]])
    what = name_of_effects(units)
    ax.set_xlabel(what if np.isnan(bounds).all() else f"{what}, with {100 * level:g}% interval")
    cut = f": the {most} largest of {len(terms):,}" * (len(terms) > most)
    ax.set_title(f"Effects on {printable(summary.target)}{cut}", parse_math=False)
    ax.locator_params("x", nbins=5)
    ax.grid(axis="y", alpha=0.3)
    return figure

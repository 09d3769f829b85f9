"""Summaries and intervals: the core's standard errors, with names and SciPy's distributions."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fastols import _core
from fastols._common.advice import Message, Use
from fastols._common.errors import NotEstimableWarning, listing, warn
from fastols._data import inputs, streams
from fastols._data.arrays import Floats
from fastols._data.inputs import Batch
from fastols._model.diagnoses import rounding_note
from fastols._model.named_model import Fit
from fastols._model.options import Plan
from fastols._results.summary import Summary, critical_value

_ROBUST = ("HC0", "HC1", "HC2", "HC3", "cluster")  # in the order of the core's enum
_MINIMUM_NORM = 2
_OBSTACLES = (  # likewise
    None,
    Message("a ridge penalty biases the estimates. Fit with ", Use("ridge", 0)),
    Message(
        "the data are singular, and the minimum-norm fit is one of many. Fit with ",
        Use("singular", "drop"),
    ),
    Message(
        "gradient descent stopped short of the least-squares solution. Fit with ",
        Use("solver", "ldlt"),
    ),
    "there are no more rows than coefficients. Fit more rows or fewer columns",
    "the fit is too nearly perfect for the moments that fit() kept. Use partial_fit for all rows",
)


def _obstacle(fit: Fit, code: int) -> str | None:
    obstacle, settings = _OBSTACLES[code], fit.plan.settings
    if code == _MINIMUM_NORM and fit.plan.descent and settings.learning_rate != "auto":
        return Message(obstacle or "", " and ", Use("learning_rate", "auto"))  # or it is ignored
    return obstacle


def _robust(fit: Fit, inference: _core.Inference, whole: Batch, cov: str) -> dict[str, Any]:
    if whole.X is None or whole.y is None:
        raise ValueError(f"cov={cov!r} reads the data again: call summary(X, y, cov={cov!r}).")
    sandwich = _core.Sandwich(inference, _ROBUST.index(cov))
    numbers: dict[Any, int] = {}  # of the clusters, alike in all batches
    for batch in streams.split(whole, fit.schema):
        table, _ = fit.read(batch, unseen="mean")  # new levels are in rows left out, or refused
        clusters = None
        if cov == "cluster":
            labels = inputs.read_groups(batch)
            if batch is whole and labels.are_all_present:
                clusters = labels.codes
            else:
                clusters = labels.recoded(lambda label: numbers.setdefault(label, len(numbers)))
        sandwich.add(table, clusters)
    return sandwich.summary()


def summarise(fit: Fit, whole: Batch, cov: str, target: int | str | None) -> Summary:
    if cov not in ("classical", *_ROBUST):
        raise ValueError(f"cov must be one of {listing(('classical', *_ROBUST))}, not {cov!r}.")
    if (cov == "cluster") != (whole.groups is not None):
        raise ValueError('cov="cluster" and groups go together: pass both, or neither.')
    index = fit.target_index(target)
    inference = fit.inference(index)
    fields = inference.summary() if cov == "classical" else _robust(fit, inference, whole, cov)

    solution, moments, settings = fit.core.solution, fit.core.moments, fit.plan.settings
    names, dependencies = fit.schema.expanded_names(), inference.dependencies()
    obstacle = _obstacle(fit, fields.pop("obstacle"))
    is_perfect, saturated_rows = fields.pop("is_perfect"), fields.pop("saturated_rows")
    summary = Summary(
        target=fit.schema.target_names[index] if fit.schema.target_names else "y",
        terms=["intercept"] * bool(settings.fit_intercept) + fit.names_of(solution.terms),
        has_intercept=bool(settings.fit_intercept),
        cov=cov,
        n_obs=moments.rows,
        n_missing=moments.missing_rows,
        dropped=fit.names_of(solution.dependent),
        depends_on={names[each.column]: [names[i] for i in each.on] for each in dependencies},
        notes=[note] if (note := rounding_note(dependencies, names)) else [],
        **fields,
    )
    if obstacle:
        summary.notes.append(Message("No standard errors or p-values: ", obstacle, " to get them."))
    elif is_perfect:
        summary.notes.append(
            "The fit is perfect: its residuals are only rounding. So there is no likelihood, and "
            "no test of a coefficient that is only rounding too."
        )
    elif cov != "classical":
        summary.notes.extend(_notes_on_robust_errors(summary, saturated_rows))
    if solution.digits < 6:
        summary.notes.append(
            f"The columns are nearly dependent: only {solution.digits:.0f} digits are sure."
        )
    return summary


def _notes_on_robust_errors(s: Summary, saturated_rows: int) -> Iterator[str]:
    if saturated_rows:
        yield (
            f"{saturated_rows} row(s) have leverage 1, as the only row of a level has. They are "
            "fitted exactly, so the robust errors of the terms that rest on them are too small."
        )
    resting = (
        "within each cluster that they rest on cancel"
        if s.n_clusters
        else "that they rest on are 0"
    )
    lacking = (term for term, error in zip(s.terms, s.stderr, strict=True) if np.isnan(error))
    if terms := [term for term in lacking if term not in s.depends_on]:
        yield (
            f"No standard error for {listing(terms)}: the variance is only rounding, since the "
            f"residuals {resting}."
        )
    if s.n_clusters and s.df_model >= s.n_clusters:
        yield (
            f"No F test: {s.n_clusters:,} clusters can test at most {s.df_test:,} restriction(s), "
            f"and there are {s.df_model:,}."
        )
    elif s.df_model and np.isnan(s.f):
        yield (
            "No F test: the variance of some combination of the terms is only rounding, since the "
            f"residuals {resting}."
        )


def intervals(
    fit: Fit, X: Any, kind: str, level: float, target: int | str | None, reading: Plan
) -> tuple[Floats, Floats]:
    if kind not in ("prediction", "confidence"):
        raise ValueError(f"kind must be 'prediction' or 'confidence', not {kind!r}.")
    index = fit.target_index(target)
    inference = fit.inference(index)
    fields = inference.summary()
    if obstacle := _obstacle(fit, fields["obstacle"]):
        raise ValueError(Message("No intervals: ", obstacle, " to get them."))
    t = critical_value(level, fields["df_resid"])
    streams.check_order_is_fixed(X)
    bounds, undetermined = [], 0
    for batch in streams.split(Batch(X), fit.schema):
        table, void = fit.read(batch, reading.settings.unseen)
        centre = fit.predict_table(table, void, reading)
        centre = centre if centre.ndim == 1 else centre[:, index]
        half = t * inference.prediction_errors(table, kind == "prediction", reading.options)
        if fit.core.solution.dependent.size:
            undetermined += int(np.count_nonzero(np.isnan(half) & ~np.isnan(centre)))
        bounds.append((centre - half, centre + half))
    if undetermined:
        dropped = listing(fit.names_of(fit.core.solution.dependent))
        warn(
            NotEstimableWarning(
                f"{undetermined:,} row(s) have no interval: the fitted data do not determine their "
                f"prediction. There {dropped} followed from other columns, and here it does not."
            )
        )
    lower, upper = np.concatenate(bounds, axis=1)
    return lower, upper

"""Summaries: the core's statistics, with names and with a note on each that is missing."""

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastols import _core
from fastols._common.advice import Message, Use
from fastols._common.errors import listing
from fastols._data import streams, tables
from fastols._data.inputs import Inputs
from fastols._data.labels import Numbering, read_periods
from fastols._model.diagnoses import rounding_note
from fastols._model.named_model import NamedModel
from fastols._results.effects import grouping_of
from fastols._results.summary import Summary, kind_of_errors

_COVARIANCES = ("classical", *_core.Covariance.__members__)
_WEAK_BELOW = 10  # the rule of thumb of Staiger and Stock (1997)
_Why = _core.WhyNoErrors
_WITHOUT_ERRORS: dict[_core.WhyNoErrors, tuple[str | Use, ...]] = {
    _Why.minimum_norm: (
        "the data are singular, and the minimum-norm fit is one of many. Fit with ",
        Use("singular", "drop"),
    ),
    _Why.stopped_short: (
        "gradient descent stopped short of the least-squares solution. Fit with ",
        Use("solver", "ldlt"),
    ),
    _Why.no_degrees_of_freedom: (
        "there are no more rows than coefficients. Fit more rows or fewer columns",
    ),
    _Why.imprecise_variance: (
        "the fit is too nearly perfect for the moments that fit() kept. ",
        "Use partial_fit for all rows",
    ),
}


def _why_biased(parameters: dict[str, Any]) -> Message:
    if "ridge" not in parameters:  # an estimator that always has a penalty
        return Message("a penalty biases the estimates. Fit by plain least squares to get them.")
    if parameters.get("positive") or parameters.get("bounds") is not None:
        return Message(
            "an estimate within bounds has no normal distribution. Fit without bounds or a "
            "penalty to get them."
        )
    return Message(
        "a ridge penalty biases the estimates. Fit with ", Use("ridge", 0), " to get them."
    )


def why_no_errors(model: NamedModel, why: _core.WhyNoErrors) -> Message | None:
    """The cause and the way out, if the formulas for standard errors do not hold."""
    if why is _Why.given:
        return None
    if why is _Why.penalised:
        return _why_biased(model.options.parameters)
    parts = _WITHOUT_ERRORS[why]
    if why is _Why.no_degrees_of_freedom and model.schema.levels:
        parts = ("there are no more rows than slopes and absorbed levels. Absorb fewer factors",)
    if why is _Why.minimum_norm and model.options.parameters.get("learning_rate", "auto") != "auto":
        parts += (" and ", Use("learning_rate", "auto"))  # a fixed rate ignores `singular`
    return Message(*parts, " to get them.")


def _check(cov: str, lags: int | None, inputs: Inputs) -> None:
    if cov not in _COVARIANCES:
        raise ValueError(f"cov must be one of {listing(_COVARIANCES)}, not {cov!r}.")
    if (cov == "cluster") != (inputs.groups is not None):
        raise ValueError('cov="cluster" and groups go together: pass both, or neither.')
    if cov != "HAC" and any(each is not None for each in (lags, inputs.time, inputs.unit)):
        raise ValueError('lags, time and unit are for cov="HAC". Pass that, or leave them out.')
    if cov == "HAC" and not (isinstance(lags, numbers.Integral) and 0 <= lags < 2**53):
        raise ValueError(f'cov="HAC" needs lags: a whole number, 0 or more. Got {lags!r} instead.')
    if inputs.unit is not None and inputs.time is None:
        raise ValueError("A panel needs each row's period too. Pass time with unit.")


def _robust(
    model: NamedModel, inference: _core.Inference, whole: Inputs, cov: str, lags: int | None
) -> tuple[dict[str, Any], int]:
    """The statistics, and in how many ways the rows were clustered."""
    if whole.X is None or whole.y is None:
        raise ValueError(f"cov={cov!r} reads the data again: call summary(X, y, cov={cov!r}).")
    sandwich = _core.Sandwich(inference, _core.Covariance[cov], lags or 0)
    numbering, ways = Numbering(streams.is_batched(whole.X), model.options), []
    for batch in streams.split(whole, model.schema):
        batch = batch._replace(codes=batch.codes or {})
        table = tables.read_as_fitted(batch, model.schema, model.options)
        if cov == "cluster":
            sandwich.add_clustered(table, ways := numbering.of_groups(batch))
        elif batch.time is not None:
            sandwich.add_series(
                table, read_periods(batch), [] if batch.unit is None else numbering.of_unit(batch)
            )
        else:
            sandwich.add(table)
    return sandwich.summary(), len(ways)


def summarise(
    estimator: Any,
    model: NamedModel,
    whole: Inputs,
    cov: str,
    lags: int | None,
    target: int | str | None,
) -> Summary:
    _check(cov, lags, whole)
    index = model.target_index(target)
    inference = model.inference(index)
    fields, ways = (
        (inference.summary(), 0)
        if cov == "classical"
        else _robust(model, inference, whole, cov, lags)
    )

    solution, moments = model.core.solution, model.core.moments
    names, dependencies = model.schema.column_names(), inference.dependencies()
    cause = why_no_errors(model, fields.pop("why_no_errors"))
    saturated_rows, nested_levels = fields.pop("saturated_rows"), fields.pop("nested_levels")
    fields["first_stage_f"] = {names[j]: f for j, f in fields["first_stage_f"]}
    terms = model.schema.formula.terms if model.schema.formula else ()
    effects, baselines = grouping_of(model)
    summary = Summary(
        target=model.schema.target_names[index] if model.schema.target_names else "y",
        terms=["intercept"] * solution.has_intercept + [names[j] for j in solution.terms.tolist()],
        has_intercept=solution.has_intercept,
        cov=cov,
        errors=kind_of_errors(cov, fields["n_clusters"], ways, lags),
        weights=model.schema.weights,
        counts=model.schema.counts,
        model=estimator,
        baselines=baselines,
        _effects=effects,
        n_missing=moments.missing_rows,
        n_singletons=moments.singletons,
        absorbed={name: moments.fitted_levels(at) for at, name in enumerate(model.schema.absorbed)},
        instruments=[*dict.fromkeys(":".join(t.factors) for t in terms if t.role == "instrument")],
        dropped=[names[j] for j in solution.dependent.tolist()],
        depends_on={names[each.column]: [names[i] for i in each.on] for each in dependencies},
        notes=[note] if (note := rounding_note(dependencies, names)) else [],
        **fields,
    )
    if cause:
        summary.notes.append(Message("No standard errors or p-values: ", cause))
    elif summary.is_perfect:
        summary.notes.append(
            "The fit is perfect: its residuals are only rounding. So there is no likelihood, and "
            "no test of a coefficient that is only rounding too."
        )
    elif cov != "classical":
        summary.notes.extend(_notes_on_robust_errors(summary, saturated_rows, ways))
    if nested_levels and not np.isnan(summary.stderr).all():
        summary.notes.append(
            f"{nested_levels:,} level(s) lie within one cluster, where their residuals cancel. So "
            "the errors of such levels, and of the intercept, are too small: do not test them."
        )
    if weak := [term for term, f in summary.first_stage_f.items() if f < _WEAK_BELOW]:
        summary.notes.append(
            f"The instruments of {listing(weak)} are weak, with a first-stage F below "
            f"{_WEAK_BELOW}: the estimates may be biased, and their errors too small."
        )
    if not cause and (
        unknown := [term for term, f in summary.first_stage_f.items() if np.isnan(f)]
    ):
        summary.notes.append(
            f"No first-stage F for {listing(unknown)}, so the instruments' strength is not known. "
            "It needs more clusters than instruments, and a variance that is more than rounding."
        )
    if solution.digits < 6:
        summary.notes.append(
            f"The columns are nearly dependent: only {solution.digits:.0f} digits are sure."
        )
    return summary


def _notes_on_robust_errors(s: Summary, saturated_rows: int, ways: int) -> Iterator[str]:
    if saturated_rows:
        yield (
            f"{saturated_rows} row(s) have leverage 1, as the only row of a level has. They are "
            "fitted exactly, so the robust errors of the terms that rest on them are too small."
        )
    resting = (
        "within each cluster that they rest on cancel"
        if s.n_clusters
        else "that they rest on are 0, or tiny beside the others"
    )
    cause = f"only rounding, since the residuals {resting}."
    if ways > 1:
        cause = "negative or only rounding, as it can be with few clusters in several ways."
    lacking = (term for term, error in zip(s.terms, s.stderr, strict=True) if np.isnan(error))
    if terms := [term for term in lacking if term not in s.depends_on]:
        yield f"No standard error for {listing(terms)}: the variance is {cause}"
    if s.n_clusters and s.df_model >= s.n_clusters:
        yield (
            f"No F test: {s.n_clusters:,} clusters can test at most {s.df_test:,} restriction(s), "
            f"and there are {s.df_model:,}."
        )
    elif np.isnan(s.f) and s.df_model > _core.MAX_COLUMNS:
        yield (
            f"No F test: with these errors it takes at most {_core.MAX_COLUMNS:,} terms, and there "
            f"are {s.df_model:,}."
        )
    elif s.df_model and np.isnan(s.f):
        yield f"No F test: the variance of some combination of the terms is {cause}"

"""Summaries and intervals: the core's standard errors, with names and SciPy's distributions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core, _frames, _inputs, _streams
from fastols._advice import Message, Use
from fastols._arrays import Floats
from fastols._categories import Encoded, encode_array
from fastols._errors import listing
from fastols._fit import Fit
from fastols._inputs import Batch
from fastols._settings import Plan
from fastols._summary import Summary, critical_value

_ROBUST = ("HC0", "HC1", "HC2", "HC3", "cluster")  # in the order of the core's enum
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


class _ClusterNumbers:
    """Numbers the clusters from 0, alike in all batches."""

    def __init__(self, many_batches: bool) -> None:
        self._numbers: dict[Any, int] | None = {} if many_batches else None

    def __call__(self, batch: Batch) -> NDArray[Any]:
        encoded = self._encode(batch)
        if self._numbers is None:
            return encoded.codes
        numbers = [self._numbers.setdefault(value, len(self._numbers)) for value in encoded.values]
        return np.array([*numbers, -1])[encoded.codes]

    @staticmethod
    def _encode(batch: Batch) -> Encoded:
        groups = batch.groups
        _inputs.check_paired(batch.labelled, groups, "groups")
        if isinstance(groups, str):
            return _frames.encode(_inputs.pick(_frames.columns_of(batch.X), [groups])[groups])
        if (column := _frames.column_of(groups)) is not None:
            return _frames.encode(column)
        groups = np.asarray(groups)
        if groups.ndim != 1:
            raise ValueError("groups must have one label for each row; clustering is one-way.")
        return encode_array(groups)


def _robust(fit: Fit, inference: _core.Inference, whole: Batch, cov: str) -> dict[str, Any]:
    if whole.X is None or whole.y is None:
        raise ValueError(f"cov={cov!r} reads the data again: call summary(X, y, cov={cov!r}).")
    sandwich = _core.Sandwich(inference, _ROBUST.index(cov))
    clusters = _ClusterNumbers(_streams.is_batched(whole.X))
    for batch in _streams.split(whole, fit.schema):
        table, _ = fit.read(batch, unseen="baseline")  # new levels are in rows left out, or refused
        sandwich.add(table, clusters(batch) if cov == "cluster" else None)
    return sandwich.summary()


def summarise(fit: Fit, whole: Batch, cov: str, target: int | str | None) -> Summary:
    if cov not in ("classical", *_ROBUST):
        raise ValueError(f"cov must be one of {listing(('classical', *_ROBUST))}, not {cov!r}.")
    if (cov == "cluster") != (whole.groups is not None):
        raise ValueError('cov="cluster" and groups go together: pass both, or neither.')
    index = fit.target_index(target)
    inference = fit.inference(index)
    fields = inference.summary() if cov == "classical" else _robust(fit, inference, whole, cov)

    notes: list[str] = []
    if obstacle := _OBSTACLES[fields.pop("obstacle")]:
        notes.append(Message("No standard errors or p-values: ", obstacle, " to get them."))
    if saturated := fields.pop("saturated_rows"):
        notes.append(
            f"{saturated} row(s) have leverage 1, as the only row of a level has. They are fitted "
            "exactly, so the robust errors of the terms that rest on them are too small."
        )
    if not obstacle and fields["df_model"] and np.isnan(fields["f"]) and cov != "classical":
        notes.append("No F test: the robust covariance is singular, as with too few clusters.")
    solution, moments, settings = fit.core.solution, fit.core.moments, fit.plan.settings
    if solution.digits < 6:
        notes.append(
            f"The columns are nearly dependent: only {solution.digits:.0f} digits are sure."
        )
    return Summary(
        target=fit.schema.target_names[index] if fit.schema.target_names else "y",
        terms=["intercept"] * bool(settings.fit_intercept) + fit.names_of(solution.terms),
        has_intercept=bool(settings.fit_intercept),
        cov=cov,
        n_obs=moments.rows,
        n_missing=moments.missing_rows,
        dropped=fit.names_of(solution.dependent),
        notes=notes,
        **fields,
    )


def intervals(
    fit: Fit, X: Any, kind: str, level: float, target: int | str | None, reading: Plan
) -> tuple[Floats, Floats]:
    if kind not in ("prediction", "confidence"):
        raise ValueError(f"kind must be 'prediction' or 'confidence', not {kind!r}.")
    index = fit.target_index(target)
    inference = fit.inference(index)
    fields = inference.summary()
    if obstacle := _OBSTACLES[fields["obstacle"]]:
        raise ValueError(Message("No intervals: ", obstacle, " to get them."))
    t = critical_value(level, fields["df_resid"])
    bounds = []
    for batch in _streams.split(Batch(X), fit.schema):
        centre = fit.predict(batch, reading)
        centre = centre if centre.ndim == 1 else centre[:, index]
        table, _ = fit.read(batch, reading.settings.unseen)
        half = t * inference.prediction_errors(table, kind == "prediction", reading.options)
        bounds.append((centre - half, centre + half))
    lower, upper = np.concatenate(bounds, axis=1)
    return lower, upper

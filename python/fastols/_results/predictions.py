"""Predictions and their intervals, for data of any kind."""

import numpy as np

from fastols._common.advice import Message
from fastols._common.errors import NotEstimableWarning, listing, warn
from fastols._data import streams
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs
from fastols._model.named_model import NamedModel


def predict_batches(model: NamedModel, X: object) -> Floats:
    targets = model.core.moments.targets
    if streams.is_dask(X):
        from fastols._data import dask  # an optional package

        lazy: Floats = dask.predict(
            X, lambda part: model.predict(Inputs(part)), model.schema, targets
        )
        return lazy
    streams.check_order_is_fixed(X)
    no_rows = np.empty(0 if model.schema.flat else (0, targets))
    return np.concatenate([no_rows, *map(model.predict, streams.split(Inputs(X), model.schema))])


def intervals(
    model: NamedModel, X: object, kind: str, level: float, target: int | str | None
) -> tuple[Floats, Floats]:
    # These import SciPy, which is slow to load and which plain predictions do without.
    from fastols._results.inference import why_no_errors
    from fastols._results.summary import critical_value

    if kind not in ("prediction", "confidence"):
        raise ValueError(f"kind must be 'prediction' or 'confidence', not {kind!r}.")
    index = model.target_index(target)
    inference = model.inference(index)
    fields = inference.summary()
    if cause := why_no_errors(model, fields["why_no_errors"]):
        raise ValueError(Message("No intervals: ", cause))
    t = critical_value(level, fields["df_resid"])
    streams.check_order_is_fixed(X)
    bounds, undetermined = [np.empty((2, 0))], 0
    for batch in streams.split(Inputs(X), model.schema):
        table = model.read(batch)
        centre = model.core.predict(table, False)[:, index]
        half = t * inference.prediction_errors(table, kind == "prediction")
        undetermined += int(np.count_nonzero(np.isnan(half) > np.isnan(centre)))
        bounds.append(np.stack([centre - half, centre + half]))
    if undetermined:
        _warn_not_estimable(model, undetermined)
    lower, upper = bounds[1] if len(bounds) == 2 else np.concatenate(bounds, axis=1)
    return lower, upper


def _warn_not_estimable(model: NamedModel, rows: int) -> None:
    causes = ["have an unseen level"] * (model.options.parameters["unseen"] == "mean")
    if dropped := model.names_of(model.core.solution.dependent):
        causes.append(f"break the relation that {listing(dropped)} had with other columns")
    warn(
        NotEstimableWarning(
            f"{rows:,} row(s) have no interval: the fitted data do not determine their prediction, "
            f"since they {' or '.join(causes)}."
        )
    )

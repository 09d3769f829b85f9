"""Predictions and their intervals, for data of any kind."""

from collections.abc import Callable

import numpy as np

from fastols._common.advice import Message
from fastols._common.errors import NotEstimableWarning, listing, warn
from fastols._data import streams
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs, named_columns
from fastols._data.schema import Schema
from fastols._model.named_model import NamedModel


def of_batches(
    whole: Inputs, predict: Callable[[Inputs], Floats], schema: Schema, targets: int = 1
) -> Floats:
    """predict(batch) for the batches of any kind of data, joined. Those of Dask stay lazy."""
    if not streams.is_batched(whole.X):
        return predict(whole)
    if streams.is_dask(whole.X):
        from fastols._data import dask  # an optional package

        if whole.groups is not None and not named_columns(whole.groups):
            raise TypeError("With Dask, by must name columns of X. Put the keys in the frame.")
        lazy: Floats = dask.predict(
            whole.X, lambda part: predict(whole._replace(X=part)), schema, targets
        )
        return lazy
    streams.check_order_is_fixed(whole.X)
    no_rows = np.empty(0 if schema.flat else (0, targets))
    return np.concatenate([no_rows, *map(predict, streams.split(whole, schema))])


def predict_batches(model: NamedModel, X: object) -> Floats:
    return of_batches(Inputs(X), model.predict, model.schema, model.core.moments.targets)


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

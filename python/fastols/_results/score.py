"""R², of predictions in memory and of a model on batches."""

from typing import Any

from fastols import _core
from fastols._common.advice import Message
from fastols._common.errors import DROP_MISSING
from fastols._data import frames, inputs, streams
from fastols._data.inputs import Batch
from fastols._data.schema import Schema
from fastols._model.named_model import Fit
from fastols._model.options import Plan, plan_of
from fastols._model.sums import Sums


def r2_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """R² = 1 − Σw(y − ŷ)² / Σw(y − ȳ)², averaged over the targets.

    For a constant `y_true` it is 1 if the predictions are exact, and 0 otherwise.

    >>> r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    actual, names, _ = inputs.read_numbers(y_true, "y_true")
    predicted = inputs.read_numbers(y_pred, "y_pred", y_true, order=names)[0]
    weights = inputs.read_weights(Batch(y_true, y_pred, sample_weight))
    table = _core.Table(predicted, actual, weights, None, None, 0)
    try:
        return _core.r2_score(table, plan_of().options)
    except ValueError as error:
        if DROP_MISSING not in (message := Message.of(error)).advice:
            raise
        cause = str(message.parts[0]).replace("Input X", "Input y_pred", 1)
        raise ValueError(f"{cause} Fill it in, or leave such rows out.") from None


def score(fit: Fit, whole: Batch, reading: Plan) -> float:
    def beside_predictions(batch: Batch) -> _core.Table:
        predicted = fit.predict(Batch(batch.X, first_row=batch.first_row), reading)
        columns = frames.columns_of(batch.X)
        actual, names, _ = inputs.read_targets(batch, columns, fit.schema)
        weights = inputs.read_weights(batch, columns)
        return _core.Table(predicted, actual, weights, None, names, batch.first_row)

    def measure(batch: Batch, _: Schema | None) -> Sums:
        moments = _core.moments_of(beside_predictions(batch), reading.options)
        return Sums(moments, Schema(moments.targets, None, {}, None, fit.schema.flat))

    if streams.is_batched(whole.X):
        return _core.r2_of_moments(streams.total(whole, measure, fit.schema).moments)
    return _core.r2_score(beside_predictions(whole), reading.options)

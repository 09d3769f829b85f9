"""R², of predictions in memory and of a model on batches."""

from typing import Any

from fastols import _core
from fastols._common.advice import Message
from fastols._common.errors import DROP_MISSING
from fastols._data import frames, reduction, streams
from fastols._data.inputs import Inputs, read_numbers, read_weights
from fastols._data.schema import Schema
from fastols._model.named_model import NamedModel
from fastols._model.options import Options


def r2_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """R² = 1 − Σw(y − ŷ)² / Σw(y − ȳ)², averaged over the targets.

    For a constant `y_true` it is 1 if the predictions are exact, and 0 otherwise.

    >>> r2_score([1, 2, 3], [1, 2, 4])
    0.5
    """
    actual, names, _ = read_numbers(y_true, "y_true")
    predicted = read_numbers(y_pred, "y_pred", y_true, order=names)[0]
    weights = read_weights(Inputs(y_true, y_pred, sample_weight))
    table = _core.Table(predicted, actual, weights, None, None, 0)
    try:
        return _core.r2_score(table, Options({}))
    except ValueError as error:
        if DROP_MISSING not in (message := Message.of(error)).advice:
            raise
        cause = str(message.parts[0]).replace("Input X", "Input y_pred", 1)
        raise ValueError(f"{cause} Fill them in, or leave such rows out.") from None


def score(model: NamedModel, whole: Inputs) -> float:
    def beside_predictions(batch: Inputs) -> _core.Table:
        predicted = model.predict(Inputs(batch.X, first_row=batch.first_row))
        actual, names = model.targets(batch)
        weights = read_weights(batch, frames.columns_of(batch.X))
        return _core.Table(predicted, actual, weights, None, names, batch.first_row)

    if not streams.is_batched(whole.X):
        return _core.r2_score(beside_predictions(whole), model.options)
    # R² follows from the moments of y on the predictions, and those merge as any others do.
    unnamed = Schema(model.core.moments.targets, None, {}, None, model.schema.flat)

    def measure(batch: Inputs, _: Schema | None) -> NamedModel:
        return NamedModel.of_table(beside_predictions(batch), unnamed, model.options)

    return _core.r2_of_moments(reduction.merge_batches(whole, measure, model.schema).core.moments)

"""How much each row matters to a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastols import _core
from fastols._common.advice import Message
from fastols._data import frames, streams, tables
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs
from fastols._model.named_model import NamedModel
from fastols._results.inference import why_no_errors


@dataclass(frozen=True, eq=False)
class Influence:
    """An entry for each row. All but `fitted` are NaN for a row that the fit left out, and the last
    two for a leverage of 1 or a perfect fit."""

    fitted: Floats
    residual: Floats  # y − ŷ, not weighted
    leverage: Floats
    studentized: Floats  # by the σ of the fit without that row, as R's rstudent
    cooks_distance: Floats
    index: Any = None  # that of a pandas X

    __module__ = "fastols"

    def to_frame(self) -> Any:
        """A pandas DataFrame, with the index of X if it had one."""
        import pandas as pd

        return pd.DataFrame({key: v for key, v in vars(self).items() if key != "index"}, self.index)


def influence_of(model: NamedModel, whole: Inputs, target: int | str | None) -> Influence:
    inference = model.inference(model.target_index(target))
    if cause := why_no_errors(model, inference.summary()["why_no_errors"]):
        raise ValueError(Message("No measures of influence: ", cause))
    if model.schema.counts:
        raise ValueError(
            "Influence is that of single rows. Repeat each row by its count, and fit those."
        )
    if whole.y is None:
        raise ValueError("The fit did not name its target, so pass y too.")
    influence = _core.Influence(inference)
    batches = [
        influence.add(tables.read_as_fitted(batch, model.schema, model.options))
        for batch in streams.split(whole, model.schema)
    ]
    influence.check()
    columns = batches[0] if len(batches) == 1 else map(np.concatenate, zip(*batches, strict=True))
    fitted, residual, leverage, studentized, cooks_distance = columns
    index = whole.X.index if frames.is_a(whole.X, "pandas", "DataFrame") else None
    return Influence(fitted, residual, leverage, studentized, cooks_distance, index)

"""What the estimators share whose fit is one solve of the moments, and can take more rows."""

from typing import Any, Self

from fastols._data.inputs import Inputs
from fastols._data.shorthand import as_table
from fastols._estimators.base import Estimator
from fastols._model.named_model import NamedModel


class Incremental(Estimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to X of shape (rows, features) and y of shape (rows,) or (rows, targets).

        X may be an array, a list, a frame, a dict of columns, a sparse matrix, a Dask collection,
        or a source of batches such as `fastols.scan(...)`. A series or a flat list is one column.
        Where X has named columns, `y` and `sample_weight` may be names of them, and `y` may be a
        formula such as "log(y) ~ a*b". If the fit fails, an earlier one still stands.
        """
        self._model = NamedModel.fit(Inputs(as_table(X), y, sample_weight), self._options())
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add rows to those seen so far. The solve waits until a result is asked for."""
        if model := self._model:
            model.core.moments.check_has_products()
        known = model.schema if model else None
        inputs = Inputs(as_table(X, known), y, sample_weight)
        return self._add(NamedModel.measure(inputs, self._options(), known))

    def merge(self, other: Estimator) -> Self:
        """Add the rows that another model has seen. This model's parameters apply."""
        if not isinstance(other, Estimator):
            raise TypeError(f"Only a fastols model can be merged, not {type(other).__name__}.")
        return self._add(other._model.unsolved()) if other._model else self

    def _add(self, more: NamedModel) -> Self:
        while True:
            before = self._model
            after = before.merge(more) if before else more
            if self._model is before:  # or else another thread came between
                self._model = after
                return self

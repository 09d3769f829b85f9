"""An estimator's parameters as the core's options."""

from collections.abc import Sequence
from typing import Any

from fastols import _core
from fastols._data import streams
from fastols._data.schema import Schema
from fastols._model.bounds import Bounds


class Options(_core.Options):
    """The core checks the parameters that it knows, by name, and passes over the others."""

    def __init__(
        self, parameters: dict[str, Any], ranges: Sequence[tuple[float, float, int]] = ()
    ) -> None:
        self.bounds = Bounds(parameters.get("bounds"))
        super().__init__(parameters, [*self.bounds.of_all, *ranges])
        self.parameters = parameters
        self.flattens = parameters.get("flattens", False)
        self.refuses_unseen = parameters.get("unseen", "raise") == "raise"
        # Those that are set, but do nothing unless the solver is gradient descent.
        self.unused = [
            name
            for name, usual in _core.DESCENT_DEFAULTS.items()
            if parameters.get(name, usual) != usual
        ]

    def changed(self, **changes: Any) -> Options:
        return Options(self.parameters | changes)

    def for_batches_of(self, X: Any) -> Options:
        """Dask runs a task on each core."""
        is_spread = streams.is_dask(X) and not self.parameters.get("n_threads")
        return self.changed(n_threads=1) if is_spread else self

    def under(self, schema: Schema) -> Options:
        """Those that the core gets: a formula can take the intercept away, and bounds need the
        columns of their terms."""
        has_intercept = not schema.formula or schema.formula.has_intercept
        if has_intercept and not self.bounds.of_terms:
            return self
        changes = {} if has_intercept else {"fit_intercept": False}
        return Options(self.parameters | changes, self.bounds.by_column(schema))

    def __reduce__(self) -> tuple[Any, ...]:
        return Options, (self.parameters,)

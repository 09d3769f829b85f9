"""An estimator's parameters as the core's options."""

from typing import Any

from fastols import _core
from fastols._data.schema import Schema


class Options(_core.Options):
    """The core checks the parameters that it knows, by name, and passes over the others."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        super().__init__(parameters)
        self.parameters = parameters
        self.refuses_unseen = parameters.get("unseen", "raise") == "raise"
        # Those that are set, but do nothing unless the solver is gradient descent.
        self.unused = [
            name
            for name, usual in _core.DESCENT_DEFAULTS.items()
            if parameters.get(name, usual) != usual
        ]

    def changed(self, **changes: Any) -> "Options":
        return Options(self.parameters | changes)

    def under(self, schema: Schema) -> "Options":
        """Those that the core gets: a formula can take the intercept away."""
        return (
            self
            if not schema.formula or schema.formula.has_intercept
            else self.changed(fit_intercept=False)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Options, (self.parameters,)

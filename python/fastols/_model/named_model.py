"""A solved model with its names. It never changes, so an estimator swaps in a new one whole."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._common.advice import Message, Use
from fastols._common.errors import ConvergenceWarning, DivergenceError, listing, warn
from fastols._data import frames, inputs
from fastols._data.arrays import Floats, Source
from fastols._data.categories import Encoded, check_same_spelling
from fastols._data.inputs import Batch
from fastols._data.schema import Schema
from fastols._data.text import check_is_category
from fastols._model.diagnoses import singular_error
from fastols._model.options import Plan, Settings
from fastols._model.sums import Sums

T = TypeVar("T")


def explained(schema: Schema, call: Callable[..., T], *arguments: Any) -> T:
    """Make a call that solves, and word its errors with the names that the user knows."""
    try:
        return call(*arguments)
    except _core.Diverges as error:
        message, stable_rate = error.args
        message = Message(message, " Use a smaller one, or ", Use("learning_rate", "auto"), ".")
        raise DivergenceError(message, stable_rate) from None
    except _core.Singular as error:
        raise singular_error(schema.expanded_names(), *error.args) from None


def _warn_if_short(solution: _core.Solution, settings: Settings) -> None:
    """A `tol` that is met on the way is what the user asked for. Any other early end is not."""
    epochs, met_tol = len(solution.loss), solution.loss[-1] < settings.tol
    if solution.converged or (met_tol and epochs > 1):
        return
    if met_tol:
        cause = f"took no step, as its first loss, {solution.loss[0]:.3g}, is below tol"
        advice = Message("Pass ", Use("tol", 0))
    else:
        cause = f"did not reach the least-squares solution in {epochs} epochs"
        advice = Message("Raise epochs")
    warn(
        ConvergenceWarning(
            Message(
                f"Gradient descent {cause}. Its predictions are {solution.distance:.3g} from the "
                "optimum's, as a root mean square. ",
                advice,
                ", or use ",
                Use("solver", "ldlt")
                if settings.learning_rate == "auto"
                else Use("learning_rate", "auto"),
                ".",
            )
        )
    )


def _is_blank(source: Any) -> bool:
    """A wholly missing column has no kind of its own."""
    return isinstance(source, np.ndarray) and bool(np.isnan(source).all())


class Fit:
    def __init__(self, core: _core.LinearRegression, schema: Schema, plan: Plan) -> None:
        self.core = core
        self.schema = schema
        self.plan = plan

    @staticmethod
    def of_batch(batch: Batch, plan: Plan) -> "Fit":
        table, schema = inputs.read_to_fit(batch)
        core = explained(schema, _core.LinearRegression, plan.options, table, plan.descent)
        return Fit(core, schema, plan)._checked()

    @staticmethod
    def of_sums(sums: Sums, plan: Plan) -> "Fit":
        moments, schema = sums
        for position, category, span in schema.spans():
            if category and category.is_text:
                shares = moments.mean[span, 0]
                check_is_category(schema.name(position), category.labels, shares, moments.rows)
        solve = _core.LinearRegression.of_moments
        core = explained(schema, solve, plan.options, moments, None, plan.descent)
        return Fit(core, schema, plan)._checked()

    @staticmethod
    def restored(sums: Sums, solution: _core.Solution, plan: Plan) -> "Fit":
        core = _core.LinearRegression.of_moments(plan.options, sums.moments, solution, plan.descent)
        return Fit(core, sums.schema, plan)

    def __reduce__(self) -> tuple[Any, ...]:  # for Dask's workers; stored models use _storage
        return Fit.restored, (self.sums, self.core.solution, self.plan)

    def _checked(self) -> "Fit":
        if self.plan.descent:
            _warn_if_short(self.core.solution, self.plan.settings)
        elif unused := self.plan.unused:
            message = (
                f"The closed form does not use {' or '.join(unused)}. For gradient descent, pass "
            )
            warn(UserWarning(Message(message, Use("solver", "gd"), ".")))
        return self

    @property
    def sums(self) -> Sums:
        return Sums(self.core.moments, self.schema)

    def names_of(self, columns: NDArray[np.int64]) -> list[str]:
        names = self.schema.expanded_names()
        return [names[column] for column in columns]

    @cached_property
    def shares(self) -> dict[int, Floats]:
        """For each category, the share of the weight that each level had."""
        means = self.core.moments.mean[:, 0]
        spans = self.schema.spans()
        return {position: means[span].copy() for position, category, span in spans if category}

    def read(self, batch: Batch, unseen: str) -> tuple[_core.Table, NDArray[np.bool_] | None]:
        """The batch in this fit's own columns and codes, and the rows that `unseen` makes NaN."""
        X, schema = batch.X, self.schema
        columns = None if type(X) is np.ndarray else frames.columns_of(X)
        sources, _, names, dates = inputs.read_features(batch, columns, schema)
        for position in set(dates) ^ set(schema.dates) if names and schema.names else ():
            if not _is_blank(sources[position]):
                schema.check_is_date(position, position in dates)
        void = None
        for position, source in enumerate(sources if names else ()):
            if not isinstance(source, Encoded):
                continue
            sources[position], is_new = self._recoded(position, source, unseen)
            if unseen == "nan":
                void = is_new if void is None else void | is_new
        targets = weights = None
        if batch.y is not None:
            targets = inputs.read_targets(batch, columns, schema)[0]
            weights = inputs.read_weights(batch, columns)
        return _core.Table(sources, targets, weights, names, None, batch.first_row), void

    def _recoded(
        self, position: int, column: Encoded, unseen: str
    ) -> tuple[Source, NDArray[np.bool_]]:
        """The source for a column of labels, and which of its rows have a level that fit lacked."""
        name, category = self.schema.name(position), self.schema.categories.get(position)
        if category is None:
            is_present = column.recoded(lambda _: 0) == 0
            if is_present.any():
                raise ValueError(
                    f"Column {name!r} was numeric in fit, but now holds text or categories. "
                    "Convert it to a numeric dtype."
                )
            return np.full(len(is_present), np.nan), is_present
        shares, count = self.shares[position], len(category.levels)

        def code_of(level: Any) -> int:
            code = category.code_of(level)
            return code if code < count and shares[code] > 0 else count

        codes = column.recoded(code_of)
        is_new = codes == count
        if not is_new.any():
            return _core.Column(codes, levels=count), is_new
        new = [column.values[code] for code in np.unique(column.codes[is_new])]
        check_same_spelling(name, category.levels, column.category().levels)
        if unseen == "raise":
            raise ValueError(
                Message(
                    f"Column {name!r} has levels that fit did not see: {listing(new)}. Pass ",
                    Use("unseen", "mean"),
                    " to give them the mean effect of the others, or ",
                    Use("unseen", "nan"),
                    ".",
                )
            )
        return _core.Column(codes, levels=count), is_new

    def predict(self, batch: Batch, reading: Plan) -> Floats:
        return self.predict_table(*self.read(batch, reading.settings.unseen), reading)

    def predict_table(
        self, table: _core.Table, void: NDArray[np.bool_] | None, reading: Plan
    ) -> Floats:
        predictions = self.core.predict(table, reading.options, self.schema.flat)
        if void is not None:
            predictions[void] = np.nan
        return predictions

    def is_estimable(self, batch: Batch, reading: Plan) -> NDArray[np.bool_]:
        """Whether each row keeps to the relations among the columns that were dependent."""
        return self._estimability.check(
            self.read(batch, reading.settings.unseen)[0], reading.options
        )

    @cached_property
    def _estimability(self) -> _core.Estimability:
        return _core.Estimability(self.core)

    def target_index(self, target: int | str | None) -> int:
        names, count = self.schema.target_names or (), self.core.moments.targets
        index = 0 if target is None and count == 1 else target
        index = names.index(index) if isinstance(index, str) and index in names else index
        if not isinstance(index, int | np.integer) or not 0 <= index < count:
            choices = listing(names or range(count))
            raise ValueError(f"Say which target is meant: target= one of {choices}.")
        return int(index)

    def inference(self, target: int) -> _core.Inference:
        if target not in self._inferences:
            self._inferences[target] = _core.Inference(self.core, target)
        return self._inferences[target]

    @cached_property
    def _inferences(self) -> dict[int, _core.Inference]:
        return {}

"""A core model with its names."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._common.errors import listing
from fastols._data import frames, matching, reduction, streams, tables
from fastols._data.arrays import Floats, Source
from fastols._data.inputs import Inputs, read_formula, read_targets
from fastols._data.schema import Schema
from fastols._model import diagnoses, levels
from fastols._model.options import Options


class NamedModel:
    """It never changes. An estimator swaps in a new one whole, so that an error or Ctrl-C leaves
    the old one standing, and other threads can go on reading it."""

    def __init__(self, core: _core.LinearRegression, schema: Schema, options: Options) -> None:
        self.core = core
        self.schema = schema
        self.options = options
        self._is_checked = False

    @staticmethod
    def fit(inputs: Inputs, options: Options) -> NamedModel:
        data: _core.Table | _core.Moments
        if streams.is_batched(inputs.X):
            measured = NamedModel.measure(inputs, options)
            measured.check_text()
            data, schema = measured.core.moments, measured.schema
        else:
            data, schema = tables.read_to_fit(inputs, options)
        core = _core.LinearRegression(options.under(schema))
        model = NamedModel(core, schema, options)._solve(core.fit, data)
        return model.checked() if schema.formula or options.bounds.of_terms else model

    def checked(self) -> NamedModel:
        """Itself, if its solution has all that the formula and the bounds name."""
        levels.check_references(self.schema, self.shares)
        if self.options.bounds.of_terms:
            self.options.bounds.check_are_fitted(self.schema, self.core.solution.terms.tolist())
        return self

    @staticmethod
    def measure(inputs: Inputs, options: Options, known: Schema | None = None) -> NamedModel:
        """A model of the moments of any kind of data, not yet solved."""
        if not streams.is_batched(inputs.X):
            return NamedModel.of_table(
                *tables.read_to_fit(inputs, options, known, is_batch=True), options
            )
        options = options.for_batches_of(inputs.X)
        inputs = streams.narrowed(inputs, known)
        model = reduction.merge_batches(
            inputs, lambda batch, so_far: NamedModel.measure(batch, options, so_far), known
        )
        return model if known else model.with_spellings(inputs)  # or files were held to its own

    @staticmethod
    def of_table(table: _core.Table, schema: Schema, options: Options) -> NamedModel:
        core = _core.LinearRegression(options.under(schema))
        core.partial_fit(table)
        return NamedModel(core, schema, options)

    def merge(self, other: NamedModel) -> NamedModel:
        """The model of both sets of rows, with columns and levels matched by name."""
        core, schema, theirs = self.core.copy(), self.schema, other.core.moments
        if other.schema != schema and theirs.rows + theirs.singletons:
            ours, schema = core.moments, other.schema
            # Or else its columns may have been wholly missing, and of no kind.
            if ours.rows + ours.singletons:
                schema = matching.union(self.schema, other.schema, ours.rows + theirs.rows)
                if schema != self.schema:
                    core.restore(matching.rearranged(ours, self.schema, schema), None)
                if schema != other.schema:
                    theirs = matching.rearranged(theirs, other.schema, schema)
        core.merge(theirs)
        if self.options.bounds.of_terms:
            core.set_options(self.options.under(schema))
        return NamedModel(core, schema, self.options)

    def with_options(self, options: Options) -> NamedModel:
        core = self.core.copy()
        core.set_options(options.under(self.schema))
        return NamedModel(core, self.schema, options)

    def with_spellings(self, inputs: Inputs) -> NamedModel:
        return NamedModel(self.core, streams.with_spellings(self.schema, inputs), self.options)

    def counting(self, counts: bool | None) -> NamedModel:
        """The same with weights that do or do not count rows. None leaves that as it is."""
        if counts is None or counts is self.schema.counts:
            return self
        if not isinstance(counts, bool | np.bool_) or (counts and self.schema.weights is None):
            raise ValueError(
                "counts=True says that the fit's weights count rows. Pass the counts as its "
                "weights."
            )
        return NamedModel(self.core, self.schema._replace(counts=bool(counts)), self.options)

    def unsolved(self) -> NamedModel:
        """Its moments alone."""
        core = self.core.copy()
        core.restore(self.core.moments, None)
        return NamedModel(core, self.schema, self.options)

    def solved(self) -> NamedModel:
        """Itself, once the core has a solution."""
        if self._is_checked or not self.core.solves_on_demand:
            return self
        self.check_text()
        levels.check_references(self.schema, self.shares)  # the solve's error would mislead
        self._solve(self.core.solve).checked()._is_checked = True
        return self

    def _solve(self, call: Callable[..., None], *data: Any) -> NamedModel:
        """Have the core solve, and give its errors and warnings in the user's terms."""
        try:
            call(*data)
        except _core.Singular as error:
            raise diagnoses.singular_error(self.schema, *error.args) from None
        except _core.UnderIdentified as error:
            raise diagnoses.under_identified(self.schema, *error.args) from None
        diagnoses.warn_of_solver(self.core, self.options)
        return self

    def check_text(self) -> None:
        levels.check_text(self.schema, self.shares, self.core.moments.rows)

    @property
    def bulk(self) -> int:
        return sum(map(len, self.schema.levels))

    @cached_property
    def shares(self) -> levels.Shares:
        return {position: self.core.moments.shares(position) for position in self.schema.categories}

    def names_of(self, columns: NDArray[np.int64]) -> list[str]:
        names = self.schema.column_names()
        return [names[column] for column in columns]

    def read(self, inputs: Inputs) -> _core.Table:
        """Rows in memory, in the columns and codes of the fit."""
        return tables.read_as_fitted(inputs, self.schema, self.options, self._seen)

    @cached_property
    def _seen(self) -> tables.Seen:
        return tables.Seen(self.shares, self.core.moments, self.options.refuses_unseen)

    @cached_property
    def fixed_effects(self) -> dict[str, dict[Any, Any]]:
        found = {}
        for at, (name, known) in enumerate(self.schema.absorbed.items()):
            by_target = [self.core.fixed_effects(at, t) for t in range(self.core.moments.targets)]
            effects = by_target[0].tolist() if self.schema.flat else np.column_stack(by_target)
            values, fitted = known.values(), np.flatnonzero(~np.isnan(by_target[0])).tolist()
            found[name] = {
                values[code]: effects[code] for code in sorted(fitted, key=values.__getitem__)
            }
        return found

    def with_target(self, inputs: Inputs) -> Inputs:
        """The inputs, with the y that the fit named if they have none."""
        formula, names = self.schema.formula, self.schema.target_names
        if (
            inputs.y is not None
            or not names
            or not (frames.is_frame(inputs.X) or streams.is_batched(inputs.X))
        ):
            return inputs
        return inputs._replace(
            y=formula.text if formula else names[0] if self.schema.flat else list(names)
        )

    def as_fitted(self, inputs: Inputs) -> Inputs:
        """The same, with the weights that the fit named too."""
        if inputs.sample_weight is None and self.schema.weights and inputs.y is None:
            inputs = inputs._replace(sample_weight=self.schema.weights)
        return self.with_target(inputs)

    def targets(self, inputs: Inputs) -> tuple[Source, tuple[str, ...] | None]:
        """The y of rows in memory, and its names."""
        columns = frames.columns_of(inputs.X)
        return read_targets(
            inputs, columns, self.schema, read_formula(inputs, columns, self.schema)
        )[:2]

    def predict(self, inputs: Inputs) -> Floats:
        return self.core.predict(self.read(inputs), self.schema.flat)

    def target_index(self, target: int | str | None) -> int:
        names, count = self.schema.target_names or (), self.core.moments.targets
        index = 0 if target is None and count == 1 else target
        index = names.index(index) if isinstance(index, str) and index in names else index
        if not isinstance(index, int | np.integer) or not 0 <= index < count:
            choices = listing(names or range(count))
            raise ValueError(f"Say which target is meant: target= one of {choices}.")
        return int(index)

    @cached_property
    def estimability(self) -> _core.Estimability:
        return _core.Estimability(self.core)

    def inference(self, target: int) -> _core.Inference:
        if target not in self._inferences:
            self._inferences[target] = _core.Inference(self.core, target, self.schema.counts)
        return self._inferences[target]

    @cached_property
    def _inferences(self) -> dict[int, _core.Inference]:
        return {}

    def state(self) -> dict[str, Any]:
        """Plain values, as docs/file-format.md has them. Reading a result does not change them."""
        state = {"schema": self.schema.state(), "moments": self.core.moments.state()}
        if not self.core.solves_on_demand:
            state["solution"] = self.core.solution.state()
        return state

    @staticmethod
    def of_state(state: dict[str, Any], options: Options) -> NamedModel:
        schema = Schema.of_state(state["schema"])
        core = _core.LinearRegression(options.under(schema))
        solution = _core.Solution(state["solution"]) if "solution" in state else None
        core.restore(_core.Moments(state["moments"]), solution)
        return NamedModel(core, schema, options)

    def __reduce__(self) -> tuple[Any, ...]:
        """For Dask's workers, which are spared the solve if it has been done."""
        solved = {"solution": self.core.solution.state()} if self.core.is_solved else {}
        return NamedModel.of_state, (self.state() | solved, self.options)

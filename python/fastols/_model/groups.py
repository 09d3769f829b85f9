"""The moments of each group, with their names and keys."""

from typing import Any, NamedTuple

from fastols import _core
from fastols._data import keys, matching, reduction, streams, tables
from fastols._data.arrays import Floats
from fastols._data.inputs import Inputs
from fastols._data.keys import Keys
from fastols._data.schema import Schema
from fastols._model.options import Options


class Groups(NamedTuple):
    moments: _core.GroupMoments
    schema: Schema
    keys: Keys
    rows: int  # all that were read

    @property
    def bulk(self) -> int:
        return len(self.keys.levels)

    def merge(self, other: Groups) -> Groups:
        ours, theirs, schema = self.moments, other.moments, self.schema
        # The columns of a side with no rows may have been wholly missing, and of no kind.
        if other.schema != schema and theirs.rows and not ours.rows:
            schema = other.schema
        elif other.schema != schema and theirs.rows:
            schema = matching.union(self.schema, other.schema, ours.rows + theirs.rows)
            ours, theirs = (side._laid_out_for(schema) for side in (self, other))
        both, codes = self.keys.union(other.keys)
        return Groups(ours.merged(theirs, codes), schema, both, self.rows + other.rows)

    def _laid_out_for(self, wider: Schema) -> _core.GroupMoments:
        if wider == self.schema:
            return self.moments
        return self.moments.rearranged(wider.design(), matching.placements(self.schema, wider))

    def predict(self, fits: _core.GroupFits, inputs: Inputs, options: Options) -> Floats:
        """For rows in memory."""
        table = tables.read_as_fitted(inputs, self.schema, options)
        columns = keys.key_columns(inputs)
        if len(columns) != len(self.keys.values):
            raise ValueError(f"The groups have {len(self.keys.values)} key(s), not {len(columns)}.")
        levels, codes = keys.numbered(columns, table.rows, options)
        codes = _core.recode(codes, self.keys.levels.codes_of(levels))
        return fits.predict(table, keys.as_groups(codes, self.bulk), options)

    def solved(self, options: Options, stats: bool) -> tuple[Groups, _core.GroupFits]:
        """With the moments that the fits hold in place of its own."""
        fits = _core.GroupFits(self.moments, options.under(self.schema), stats)
        return self._replace(moments=fits.moments), fits

    def state(self) -> dict[str, Any]:
        return {
            "moments": self.moments.state(),
            "schema": self.schema.state(),
            "keys": self.keys.state(),
            "rows": self.rows,
        }

    @staticmethod
    def of_state(state: dict[str, Any]) -> Groups:
        moments, schema = _core.GroupMoments(state["moments"]), Schema.of_state(state["schema"])
        return Groups(moments, schema, Keys.of_state(state["keys"]), state["rows"])


def _read(
    inputs: Inputs, options: Options, known: Schema | None, is_batch: bool
) -> tuple[_core.Table, _core.Column, Schema, Keys]:
    table, schema = tables.read_to_fit(inputs, options, known, is_batch)
    found, codes = Keys.of(keys.key_columns(inputs), table.rows, options)
    return table, keys.as_groups(codes, len(found.levels)), schema, found


def fit_groups(inputs: Inputs, options: Options, stats: bool) -> tuple[Groups, _core.GroupFits]:
    """Of any kind of data."""
    if not streams.is_batched(inputs.X):
        table, groups, schema, found = _read(inputs, options, None, is_batch=False)
        fits = _core.GroupFits(table, groups, options.under(schema), stats)
        return Groups(fits.moments, schema, found, table.rows), fits
    of_batches = options.for_batches_of(inputs.X)
    inputs = streams.narrowed(streams.with_keys(inputs), None)

    def measure(batch: Inputs, known: Schema | None) -> Groups:
        table, groups, schema, found = _read(batch, of_batches, known, is_batch=True)
        return Groups(_core.GroupMoments(table, groups, of_batches), schema, found, table.rows)

    total = reduction.merge_batches(inputs, measure, None)
    if streams.is_files(inputs.X):  # their batches' dtypes are none of the user's choice
        total = total._replace(keys=total.keys._replace(dtypes={}))
    return total._replace(schema=streams.with_spellings(total.schema, inputs)).solved(
        options, stats
    )

"""A formula's absorbed factors in a frame, as codes in the core's table."""

import numpy as np

from fastols import _core
from fastols._common.errors import unseen_error
from fastols._data.categories import Codes
from fastols._data.inputs import Columns, Inputs, pick
from fastols._data.levels import Levels
from fastols._data.schema import Schema


def _read(names: tuple[str, ...], columns: Columns, options: _core.Options) -> tuple[Levels, Codes]:
    return Levels.of(list(pick(columns, names).values()), options)


def _attach(table: _core.Table, inputs: Inputs, schema: Schema, codes: list[Codes]) -> None:
    levels = schema.absorbed
    table.absorb(
        [
            _core.Column(own, levels=max(len(levels[name]), 1))
            for name, own in zip(levels, codes, strict=True)
        ],
        list(levels),
    )
    if inputs.codes is not None:
        inputs.codes.update(zip(levels, codes, strict=True))


def add_to_fit(
    table: _core.Table, inputs: Inputs, columns: Columns, schema: Schema, options: _core.Options
) -> Schema:
    """Gives the schema with the levels that these rows have."""
    assert schema.formula
    found = [_read(names, columns, options) for names in schema.formula.absorbed]
    schema = schema._replace(levels=tuple(levels for levels, _ in found))
    _attach(table, inputs, schema, [codes for _, codes in found])
    return schema


def add_as_fitted(
    table: _core.Table,
    inputs: Inputs,
    columns: Columns,
    schema: Schema,
    options: _core.Options,
    fitted: _core.Moments | None,
) -> None:
    """With `fitted`, a level that those moments lack is an error."""
    assert schema.formula
    if inputs.codes:
        return _attach(table, inputs, schema, list(inputs.codes.values()))
    all_codes = []
    for at, (name, known) in enumerate(schema.absorbed.items()):
        levels, codes = _read(schema.formula.absorbed[at], columns, options)
        recoding = known.codes_of(levels)
        if fitted and not (is_fitted := fitted.are_fitted(at, recoding)).all():
            unseen = np.intersect1d(np.flatnonzero(~is_fitted), codes)
            if len(unseen):
                values = levels.values()
                raise unseen_error(
                    name,
                    [values[code] for code in unseen],
                    "did not see, or left out as singletons",
                )
        all_codes.append(_core.recode(codes, recoding))
    return _attach(table, inputs, schema, all_codes)

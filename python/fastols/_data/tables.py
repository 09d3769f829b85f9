"""The core's table of some inputs in memory: for a fit, or in the columns of an earlier fit."""

from typing import Any, NamedTuple

import numpy as np

from fastols import _core
from fastols._common.errors import unseen_error
from fastols._data import absorbed, arrays, frames, variables
from fastols._data.arrays import READABLE, Floats, Source
from fastols._data.categories import MANY_LEVELS, Category, Encoded, check_same_spelling
from fastols._data.formula import Formula, columns_of
from fastols._data.inputs import (
    Columns,
    Inputs,
    free_columns,
    pick,
    read_formula,
    read_targets,
    read_weights,
)
from fastols._data.schema import Schema
from fastols._data.text import check_is_category

# The sources (for a frame a list, in which categories are still Encoded), their number, their names
# and the positions of dates. A plain tuple, since a named one would add a twentieth to a small fit.
_Features = tuple[Source, int, tuple[str, ...] | None, tuple[int, ...]]


class Seen(NamedTuple):
    """Which levels a fit had rows of."""

    shares: dict[int, Floats]
    moments: _core.Moments
    refuses_others: bool  # or else they are left to the core's rule for unseen levels


def _check_target_is_no_feature(y: Any, features: Columns) -> None:
    targets = frames.columns_of(y) or {frames.name_of(y): frames.column_of(y)}
    for name in targets.keys() & features.keys():
        pair = [frames.numbers_of(side, name) for side in (targets[name], features[name])]
        if pair[1] is not None and _core.same_values(*pair):
            raise ValueError(
                f"X still holds the target {name!r}, which would predict itself. Pass its name as "
                f"y, as in fit(X, {name!r}), or drop it from X."
            )


def _read_matrix(X: Any) -> _Features:
    if type(X) is np.ndarray and X.dtype.char in READABLE:
        source, shape = X, X.shape
    elif arrays.is_sparse(X):
        source, shape = arrays.sparse_source(X), X.shape
    else:
        source, shape = arrays.source_of(X, "X")
    if len(shape) != 2:
        raise ValueError(
            f"Expected 2D array, got {len(shape)}D array instead. Reshape your data with "
            "np.reshape(X, (-1, 1)) if it has one feature, or np.reshape(X, (1, -1)) if it is one "
            "sample."
        )
    return source, shape[1], None, ()


def _read_variables(formula: Formula, columns: Columns, known: Schema | None) -> _Features:
    pick(columns, columns_of(formula.variables))
    categories = known.categories if known else {}
    sources = [
        variables.feature_of(each, columns, at in categories)
        for at, each in enumerate(formula.variables)
    ]
    dates = tuple(at for at, source in enumerate(sources) if getattr(source, "is_time", False))
    return sources, len(sources), tuple(each.name for each in formula.variables), dates


def _formula_table(
    schema: Schema, sources: list[Source], y: Source, weights: Source, y_names: Any, first_row: int
) -> _core.Table:
    """With the products of the variables after them. `relate` fills the places of interactions."""
    expansion = schema.expansion
    assert expansion
    products = [
        sources[0]
        if at in expansion.interactions
        else variables.product_of([sources[k] for k in each])
        for at, each in list(enumerate(expansion.variables))[len(sources) :]
    ]
    names = [":".join(map(schema.name, each)) for each in expansion.variables]
    table = _core.Table([*sources, *products], y, weights, names, y_names, first_row)
    table.relate(
        expansion.interactions,
        expansion.unfitted,
        *map(expansion.with_role, ("endogenous", "instrument")),
    )
    return table


def _read_columns(columns: Columns, known: Schema | None) -> _Features:
    sources, dates = [], []
    for position, (name, column) in enumerate(columns.items()):
        is_category = known is not None and position in known.categories
        source = None if is_category else frames.feature_of(column, name)
        if type(source) is _core.Column and source.is_time:
            dates.append(position)
        sources.append(frames.encode(column) if source is None else source)
    return sources, len(sources), tuple(columns), tuple(dates)


def _read_features(
    inputs: Inputs, columns: Columns | None, known: Schema | None, formula: Formula | None
) -> _Features:
    """The features: a formula's, those of `known`, or else all columns that have no other role."""
    if columns is None:
        if known and (known.categories or formula):
            what = "a formula" if formula else "categorical columns"
            raise TypeError(f"This model has {what}, so X must be a data frame.")
        features = _read_matrix(inputs.X)
    elif formula:
        features = _read_variables(formula, columns, known)
    elif known and known.names:
        features = _read_columns(pick(columns, known.names), known)
    else:
        features = _read_columns(free_columns(inputs, columns), known)
    _, width, _, _ = features
    if known and width != known.n_features:
        raise ValueError(
            f"X has {width} features, but fastols is expecting "
            f"{known.n_features} features as input."
        )
    return features


def read_to_fit(
    inputs: Inputs, options: _core.Options, known: Schema | None = None, is_batch: bool = False
) -> tuple[_core.Table, Schema]:
    """The table with the levels that these rows have, and its schema.

    Text must look like a category. One batch is too few rows to judge by, unless it has so many
    levels that measuring it would take long.
    """
    X = inputs.X
    columns = frames.columns_of(X)
    formula = read_formula(inputs, columns, known) if known or isinstance(inputs.y, str) else None
    sources, width, names, dates = _read_features(inputs, columns, known, formula)
    if width == 0 and columns:
        raise ValueError("X has no column left as a feature, beside the target and the weights.")
    if width == 0:
        raise ValueError(
            f"Found array with 0 feature(s) (shape={np.shape(X)}) while a minimum of 1 is required."
        )
    targets, target_names, shape = read_targets(inputs, columns, known, formula)
    categories: dict[int, Category] = {}
    if columns and names:
        if target_names and not known and not formula and set(names) & set(target_names):
            _check_target_is_no_feature(inputs.y, pick(columns, names))
        categories = _find_categories(sources, names, formula, MANY_LEVELS if is_batch else 0)
    weights = read_weights(inputs, columns)
    named = inputs.sample_weight if weights is None or isinstance(inputs.sample_weight, str) else ""
    is_flat = not shape or (shape == (1,) and getattr(options, "flattens", False))
    schema = Schema(width, names, categories, target_names, is_flat, dates, None, formula, named)
    if formula:
        table = _formula_table(schema, sources, targets, weights, target_names, inputs.first_row)
        if formula.absorbed and columns:
            schema = absorbed.add_to_fit(table, inputs, columns, schema, options)
    else:
        table = _core.Table(sources, targets, weights, names, target_names, inputs.first_row)
    return table, schema


def _find_categories(
    sources: list[Source], names: tuple[str, ...], formula: Formula | None, min_levels_to_check: int
) -> dict[int, Category]:
    """Turn each column of labels into codes. Text with enough levels must look like a category."""
    categories = {}
    for position, source in enumerate(sources):
        if not isinstance(source, Encoded):
            continue
        category = source.category().with_first(formula and formula.variables[position].reference)
        codes, count = source.recoded(category.codes_of), len(category.levels)
        if count == 0:  # wholly missing, so of no particular kind
            sources[position] = np.full(len(codes), np.nan)
            continue
        if category.is_text and count >= min_levels_to_check:
            rows_by_level = np.bincount(codes + 1, minlength=count + 1)[1:]
            check_is_category(names[position], category.labels, rows_by_level, len(codes))
        sources[position], categories[position] = _core.Column(codes, levels=count), category
    return categories


def read_as_fitted(
    inputs: Inputs, schema: Schema, options: _core.Options, seen: Seen | None = None
) -> _core.Table:
    """The table in the columns and codes of `schema`. New rows, which have no y, need `seen`."""
    X = inputs.X
    columns = frames.columns_of(X)
    formula = schema.formula if inputs.y is None else read_formula(inputs, columns, schema)
    unused = formula.only_in_instruments if formula and seen else set()
    if formula and unused:
        formula = formula.with_zeros_for(unused)
    sources, _, names, dates = _read_features(inputs, columns, schema, formula)
    refusing = seen if seen and seen.refuses_others else None
    if names:
        _match_to_fit(
            sources,
            (*dates, *unused.intersection(schema.dates)),
            schema,
            refusing and refusing.shares,
        )
    for at in unused.intersection(schema.categories):  # any level that had rows will do
        assert seen
        codes = np.broadcast_to(seen.shares[at].argmax(), len(sources[at]))
        sources[at] = _core.Column(codes, levels=len(seen.shares[at]))
    targets = weights = None
    if inputs.y is not None:
        targets = read_targets(inputs, columns, schema, formula)[0]
        weights = read_weights(inputs, columns)
    if not formula:
        return _core.Table(sources, targets, weights, names, None, inputs.first_row)
    table = _formula_table(schema, sources, targets, weights, None, inputs.first_row)
    if formula.absorbed and columns:
        absorbed.add_as_fitted(
            table, inputs, columns, schema, options, refusing and refusing.moments
        )
    return table


def _match_to_fit(
    sources: list[Source], dates: tuple[int, ...], schema: Schema, shares: dict[int, Floats] | None
) -> None:
    """Check that each of a frame's columns has kept its kind, and give labels the fit's codes."""
    for position in set(dates) ^ set(schema.dates) if schema.names else ():
        if not _is_blank(sources[position]):
            schema.check_is_date(position, position in dates)
    for position, source in enumerate(sources):
        if isinstance(source, Encoded):
            name, category = schema.name(position), schema.categories.get(position)
            if category is None:
                sources[position] = _blank(name, source)
            else:
                sources[position] = _recoded(name, source, category, shares and shares[position])


def _is_blank(source: Source) -> bool:
    """A wholly missing column has no kind of its own."""
    return isinstance(source, np.ndarray) and bool(np.isnan(source).all())


def _blank(name: str, column: Encoded) -> Source:
    """Labels may stand in place of numbers only if all are missing."""
    if (column.recoded(lambda values: [0] * len(values)) == 0).any():
        raise ValueError(
            f"Column {name!r} was numeric in fit, but now holds text or categories. Convert it to "
            "a numeric dtype."
        )
    return np.full(len(column.codes), np.nan)


def _recoded(name: str, column: Encoded, category: Category, shares: Any) -> Source:
    unseen = len(category.levels)

    def codes_of(values: list[Any]) -> list[int]:
        codes = category.codes_of(values)
        return [c if c < unseen and (shares is None or shares[c] > 0) else unseen for c in codes]

    codes = column.recoded(codes_of)
    if (is_unseen := codes == unseen).any():
        check_same_spelling(name, category.levels, column.category().levels)
        if shares is not None:
            raise unseen_error(
                name, [column.values[code] for code in np.unique(column.codes[is_unseen]).tolist()]
            )
    return _core.Column(codes, levels=unseen)

"""A formula's variables in a frame, as sources that the core computes while it reads."""

import functools
from typing import Any

import numpy as np

from fastols import _core
from fastols._data import frames
from fastols._data.arrays import Source
from fastols._data.categories import Encoded, label
from fastols._data.formula import Expression, Variable


def feature_of(variable: Variable, columns: dict[str, Any], is_category: bool) -> Source:
    """Encoded if it is a category: by C(), by its column's type, or as the caller knows."""
    kind, name, *_ = variable.expression
    if kind != "column":
        return numbers_of(variable, columns)
    if variable.is_category:
        encoded = frames.encode(columns[name])
        # Booleans are 0 and 1, as they are in files.
        values = [int(v) if isinstance(v, bool | np.bool_) else v for v in encoded.values]
        return encoded._replace(values=values, is_text=False)
    numbers = None if is_category else frames.numbers_of(columns[name], name)
    return frames.encode(columns[name]) if numbers is None else numbers


def numbers_of(variable: Variable, columns: dict[str, Any]) -> Source:
    return _numbers(variable.expression, columns, variable.name)


def product_of(sources: list[Source]) -> Source:
    return functools.reduce(lambda a, b: _core.computed(_core.Operation.multiply, [a, b]), sources)


def _numbers(expression: Expression, columns: dict[str, Any], term: str) -> Source:
    match expression:
        case "column", name:
            if (source := frames.numbers_of(columns[name], name)) is None:
                raise ValueError(
                    f"The term {term!r} needs numbers, but column {name!r} holds text or "
                    "categories. Convert it to a numeric dtype."
                )
            return source
        case "constant", value:
            is_long = type(value) is int and 2**53 <= abs(value) < 2**63
            rows = len(next(iter(columns.values()), ()))
            return np.broadcast_to(np.int64(value) if is_long else np.float64(value), rows)
        case test, ("column", name), ("constant", level) if test in ("equal", "not_equal"):
            if frames.numbers_of(columns[name], name) is None:
                return _matches(frames.encode(columns[name]), level, test == "equal")
            if isinstance(level, str):
                raise ValueError(
                    f"The term {term!r} compares the numbers or dates of column {name!r} with "
                    "text. Compare with a number: dates count as days since 1970."
                )
    operation, *operands = expression
    return _core.computed(
        _core.Operation[operation], [_numbers(each, columns, term) for each in operands]
    )


def _matches(column: Encoded, level: Any, is_wanted: bool) -> Source:
    wanted = label(level)
    codes = column.recoded(lambda values: [int((label(v) == wanted) == is_wanted) for v in values])
    return _core.Column(codes, mask=codes < 0)

"""The `bounds` parameter: (low, high) for all coefficients, or a dict of such pairs by term."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

from fastols import _core
from fastols._common.errors import listing
from fastols._data.schema import Schema


def _range(pair: Any) -> tuple[float, float]:
    """None stands for no limit."""
    if isinstance(pair, tuple | list) and len(pair) == 2:
        low, high = (
            usual if end is None else end
            for end, usual in zip(pair, (-math.inf, math.inf), strict=True)
        )
        if (
            all(isinstance(end, numbers.Real) for end in (low, high))
            and -math.inf < high >= low < math.inf
        ):
            return float(low), float(high)
    raise ValueError(
        "The 'bounds' parameter must be two numbers (low, high) with low ≤ high, or a dict of "
        f"such pairs by term, as in {{'x0': (0, None)}}. Got {pair!r} instead."
    )


def _key(name: Any) -> str:
    return "".join(str(name).split())


def _keys_of_columns(schema: Schema) -> list[set[str]]:
    """A column goes by its own name, such as "region[west]", and by that of its term."""
    expansion = schema.expansion
    return [
        {
            _key(name),
            _key(":".join(map(schema.name, expansion.variables[term] if expansion else (term,)))),
        }
        for name, (term, _) in zip(
            schema.column_names(), _core.origins(schema.design()), strict=True
        )
    ]


class Bounds:
    def __init__(self, given: Any) -> None:
        self.of_terms: dict[str, tuple[float, float]] = {}
        self.of_all: list[tuple[float, float, int]] = []
        if isinstance(given, Mapping):
            self.of_terms = {_key(name): _range(pair) for name, pair in given.items()}
        elif given is not None and (ends := _range(given)) != (-math.inf, math.inf):
            self.of_all = [(*ends, -1)]

    def by_column(self, schema: Schema) -> list[tuple[float, float, int]]:
        """Those of the terms that there are so far. A later batch may bring more levels."""
        return [
            (*self.of_terms[key], column)
            for column, keys in enumerate(_keys_of_columns(schema) if self.of_terms else ())
            for key in sorted(keys & self.of_terms.keys())
        ]

    def check_are_fitted(self, schema: Schema, columns: list[int]) -> None:
        keys, names = _keys_of_columns(schema), schema.column_names()
        if unused := set(self.of_terms).difference(*(keys[column] for column in columns)):
            raise ValueError(
                f"bounds names {listing(sorted(unused))}, which has no coefficient. The intercept "
                "and baselines have none; the terms are "
                f"{listing(names[column] for column in columns)}."
            )

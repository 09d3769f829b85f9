"""Checks of a model's categories that need to know which levels had rows."""

import numpy as np

from fastols import _core
from fastols._common.errors import listing
from fastols._data.arrays import Floats
from fastols._data.schema import Schema
from fastols._data.text import check_is_category

Shares = dict[int, Floats]  # for each category, the share of the weight that each level had


def check_text(schema: Schema, shares: Shares, rows: int) -> None:
    """Whether text is a category is judged on the rows of all batches together."""
    for position, category in schema.categories.items():
        if category.is_text:
            check_is_category(schema.name(position), category.labels, shares[position], rows)


def check_references(schema: Schema, shares: Shares) -> None:
    for position, category in schema.categories.items():
        if (reference := schema.reference(position)) is None:
            continue
        if category.codes_of([reference]) != [0] or not shares[position][0]:
            levels = listing(category.levels[code] for code in np.flatnonzero(shares[position]))
            raise ValueError(
                f"No fitted row has the level {reference!r} of {schema.name(position)!r}. "
                f"Give ref one of {levels}."
            )


def check_many(schema: Schema, fits: _core.Fits, rows: int) -> None:
    """Both checks, for the fits of groups or windows."""
    shares = {position: fits.shares(schema.design(), position) for position in schema.categories}
    check_text(schema, shares, rows)
    check_references(schema, shares)

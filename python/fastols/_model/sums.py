"""Moments with names: all that is kept of the rows seen so far, and how two such sets merge."""

from typing import NamedTuple

from fastols import _core
from fastols._common.errors import listing
from fastols._data.categories import check_same_spelling
from fastols._data.inputs import Batch, read_to_fit
from fastols._data.schema import Schema, Spellings
from fastols._data.text import check_is_category
from fastols._model.options import Plan

# Whether text is a category is judged on all rows, at the solve. Only with so many levels that
# measuring them would take long is it judged on the rows so far.
_COSTLY_LEVELS = 1000


class Sums(NamedTuple):
    moments: _core.Moments
    schema: Schema

    @staticmethod
    def of(batch: Batch, plan: Plan, known: Schema | None = None) -> "Sums":
        table, schema = read_to_fit(batch, known, _COSTLY_LEVELS)
        return Sums(_core.moments_of(table, plan.options), schema)

    def merge(self, other: "Sums") -> "Sums":
        """The sums of both sets of rows, with columns and levels matched by name."""
        if not (self.moments.rows and other.moments.rows):
            schema = other.schema if other.moments.rows else self.schema
            return Sums(self.moments.merged(other.moments), schema)
        schema = _union(self.schema, other.schema)
        _check_no_identifier(schema, self.moments.rows + other.moments.rows)
        return Sums(self._laid_out_as(schema).merged(other._laid_out_as(schema)), schema)

    def _laid_out_as(self, wider: Schema) -> _core.Moments:
        if self.schema == wider:
            return self.moments
        placements = []
        for own, term in enumerate(_positions(self.schema.names, wider.names, wider.n_features)):
            category = self.schema.categories.get(own)
            columns = [*map(wider.categories[term].code_of, category.levels)] if category else [0]
            placements.append(_core.Placement(term, columns))
        targets = _positions(self.schema.target_names, wider.target_names, self.moments.targets)
        levels = [len(category.levels) if category else 0 for _, category, _ in wider.spans()]
        return self.moments.rearranged(levels, placements, targets)


def _check_no_identifier(schema: Schema, rows: int) -> None:
    """Refuse an identifier before its levels fill the memory. Early batches of a real category
    bring many new levels too, so at first nearly every row must have one."""
    for position, category in schema.categories.items():
        count = len(category.levels) if category.is_text else 0
        if count >= (_COSTLY_LEVELS if count > 0.95 * rows else 4 * _COSTLY_LEVELS):
            check_is_category(schema.name(position), category.labels, [1] * count, rows)


def _positions(own: tuple[str, ...] | None, names: tuple[str, ...] | None, count: int) -> list[int]:
    """Where each of one's own columns stands among `names`; unnamed ones go by position."""
    if not (own and names):
        return list(range(count))
    position_of = {name: position for position, name in enumerate(names)}
    if differing := position_of.keys() ^ set(own):
        raise ValueError(
            f"Cannot merge fits of different columns: only one has {listing(sorted(differing))}."
        )
    return [position_of[name] for name in own]


def _union(first: Schema, second: Schema) -> Schema:
    if first.n_features != second.n_features:
        _positions(second.names, first.names, 0)
        raise ValueError(
            f"Cannot merge fits of {first.n_features} and {second.n_features} features."
        )
    categories = {}
    for theirs, ours in enumerate(_positions(second.names, first.names, first.n_features)):
        one, other = first.categories.get(ours), second.categories.get(theirs)
        if first.names and second.names:
            first.check_is_date(ours, theirs in second.dates)
        if one and other:
            check_same_spelling(first.name(ours), one.levels, other.levels)
            categories[ours] = one.union(other)
        elif one or other:
            raise ValueError(
                f"Column {first.name(ours)!r} holds numbers in some batches and text or categories "
                "in others. Give it one dtype in all of them."
            )
    return first._replace(
        names=first.names or second.names,
        categories=categories,
        target_names=first.target_names or second.target_names,
        spellings=_joint_spellings(first.spellings or {}, second.spellings or {}) or None,
    )


def _joint_spellings(first: Spellings, second: Spellings) -> Spellings:
    """Marks and date formats leave no trace in the values that were read, but units do."""
    for name in first.keys() & second.keys():
        one, other = (side[name].get("unit") or "no unit" for side in (first, second))
        if one != other:
            raise ValueError(
                f"Cannot merge fits in different units: column {name!r} has {one!r} in one and "
                f"{other!r} in the other. Convert the files to one unit."
            )
    return second | first

"""Matching the columns and levels of two fits by name, so that they can be merged."""

from fastols import _core
from fastols._common.errors import listing
from fastols._data.categories import MANY_LEVELS, Category, check_same_spelling
from fastols._data.levels import Levels
from fastols._data.schema import Schema, Spellings
from fastols._data.text import check_is_category


def union(first: Schema, second: Schema, rows: int) -> Schema:
    """The columns of `first`, with the levels of both, which have so many rows together."""
    if not (first.formula.means_same(second.formula) if first.formula else not second.formula):
        texts = (repr(side.formula.text) if side.formula else "none" for side in (first, second))
        raise ValueError(f"Cannot merge fits of different formulas: {' and '.join(texts)}.")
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
            categories[ours] = one.union(other).with_first(first.reference(ours))
            _check_no_identifier(first.name(ours), categories[ours], rows)
        elif one or other:
            raise ValueError(
                f"Column {first.name(ours)!r} holds numbers in some batches and text or categories "
                "in others. Give it one dtype in all of them."
            )
    return first._replace(
        names=first.names or second.names,
        categories=categories,
        target_names=first.target_names or second.target_names,
        weights=first.weights if first.weights == second.weights else "",
        levels=tuple(map(Levels.union, first.levels, second.levels, strict=True)),
        spellings=_joint_spellings(first.spellings or {}, second.spellings or {}) or None,
    )


def placements(own: Schema, wider: Schema) -> list[_core.Placement]:
    """Where the terms and levels of a schema go in a union that it is part of."""
    found = []
    for position, term in enumerate(_positions(own.names, wider.names, wider.n_features)):
        category = own.categories.get(position)
        columns = wider.categories[term].codes_of(category.levels) if category else [0]
        found.append(_core.Placement(term, columns))
    products = range(wider.n_features, len(wider.design()["levels"]))  # they stay in place
    return found + [_core.Placement(term, [0]) for term in products]


def rearranged(moments: _core.Moments, own: Schema, wider: Schema) -> _core.Moments:
    """The moments of the schema `own`, laid out for such a union."""
    targets = _positions(own.target_names, wider.target_names, moments.targets)
    levels = wider.levels[0].codes_of(own.levels[0]) if own.levels else ()
    return moments.rearranged(wider.design(), placements(own, wider), targets, levels)


def _check_no_identifier(name: str, category: Category, rows: int) -> None:
    """Refuse an identifier before its levels fill the memory. Early batches of a real category
    bring many new levels too, so at first nearly every row must have one."""
    count = len(category.levels) if category.is_text else 0
    if count >= (MANY_LEVELS if count > 0.95 * rows else 4 * MANY_LEVELS):
        check_is_category(name, category.labels, [1] * count, rows)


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

"""The levels of a categorical column: their order, their names, and codes for them."""

import operator
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Level = str | int | float | bool
Codes = NDArray[np.signedinteger[Any]]

MANY_LEVELS = 1000  # enough to judge from one batch whether text is a category


def label(level: object) -> str:
    """A level's name, by which it is matched: 4, 4.0, "4" and "4 " are one level."""
    shown = int(level) if isinstance(level, float) and level.is_integer() else level
    return unicodedata.normalize("NFC", str(shown)).strip()


def check_same_spelling(name: str, known: Iterable[Level], new: Iterable[Level]) -> None:
    """Refuse a level that is a known one in another type, such as 20 for "020" or 1 for True."""

    def by_value(levels: Iterable[Level]) -> dict[float, Level]:
        plain = (
            level for level in levels if not isinstance(level, str) or level.strip().isdecimal()
        )
        return {float(level): level for level in plain}

    ours, theirs = by_value(known), by_value(new)
    for value in ours.keys() & theirs.keys():
        fitted, given = ours[value], theirs[value]
        if type(fitted) is not type(given) and label(fitted) != label(given):
            raise ValueError(
                f"Column {name!r} has the level {given!r} where the model has "
                f"{fitted!r}. Give the column the same type and spelling in both."
            )


def _plain(level: Any) -> Level:
    value = level.item() if isinstance(level, np.number | np.bool_ | np.str_) else level
    return value if type(value) in (str, int, float, bool) else str(value)


def _is_missing(value: Any) -> bool:
    """The one rule for every container: None, and whatever is not equal to itself, such as NaN."""
    same = value is not None and value == value
    return not (isinstance(same, bool | np.bool_) and same)


def _twins(declared: Sequence[Level]) -> frozenset[str]:
    """The labels that a dtype declares both as text and as a number, such as "1" and 1."""
    if len(set(map(type, declared))) < 2:
        return frozenset()
    texts = {label(level) for level in declared if isinstance(level, str)}
    return frozenset(texts & {label(level) for level in declared if not isinstance(level, str)})


def _name(level: Level, twins: frozenset[str]) -> str:
    """The label by which a value is matched. Text that has a twin is set apart by quotes."""
    text = label(level)
    return repr(text) if text in twins and isinstance(level, str) else text


def _names(levels: Sequence[Any], twins: frozenset[str]) -> list[str]:
    """The name of each value. The usual kinds are spared several calls for each."""
    kinds = set() if twins else set(map(type, levels))
    if kinds == {int}:
        return list(map(str, levels))
    if kinds == {str} and "".join(levels).isascii():
        return list(map(str.strip, levels))
    return [_name(_plain(level), twins) for level in levels]


def _distinct(levels: Sequence[Level], twins: frozenset[str]) -> tuple[Level, ...]:
    return tuple(dict(zip(_names(levels, twins), levels, strict=True)).values())


def _in_order(levels: Sequence[Level]) -> tuple[Level, ...]:
    """Numbers by value, and then text by name."""
    texts = [level for level in levels if isinstance(level, str)]
    numbers = sorted(level for level in levels if not isinstance(level, str))
    places = sorted(range(len(texts)), key=_names(texts, frozenset()).__getitem__)
    return (*numbers, *map(texts.__getitem__, places))


@dataclass(frozen=True)
class Category:
    """Each of `levels` is a column of the moments. The first that has rows is the baseline."""

    levels: tuple[Level, ...]
    is_text: bool  # as opposed to a categorical dtype, which is taken at its word
    declared: tuple[Level, ...] = ()  # all that the dtype lists, in order, if some were left out

    @cached_property
    def twins(self) -> frozenset[str]:
        return _twins(self.declared or self.levels)

    @cached_property
    def labels(self) -> list[str]:
        return _names(self.levels, self.twins)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.labels)}

    def codes_of(self, values: Sequence[Any]) -> list[int]:
        """Each value's position among the levels, or their number if it is none of them."""
        find, unseen = self._codes.get, len(self.levels)
        return [find(name, unseen) for name in _names(values, self.twins)]

    def with_first(self, level: Any) -> Category:
        """The same with that level first, if it is not None and is among them."""
        (code,) = self.codes_of([level])
        if level is None or not 0 < code < len(self.levels):
            return self
        return replace(
            self, levels=(self.levels[code], *self.levels[:code], *self.levels[code + 1 :])
        )

    def union(self, other: Category) -> Category:
        """A declared order stands if it covers both sides; otherwise the levels are sorted."""
        twins = self.twins | other.twins
        both = _distinct(other.levels + self.levels, twins)
        for side in (side for side in (self, other) if not side.is_text):
            if len(side.levels) == len(both):
                return side
            places = {_name(level, twins): at for at, level in enumerate(side.declared)}
            if all(_name(level, twins) in places for level in both):
                order = sorted(places[_name(level, twins)] for level in both)
                return Category(tuple(side.declared[at] for at in order), False, side.declared)
        return Category(_in_order(both), self.is_text and other.is_text)


class Encoded(NamedTuple):
    """A column as positions in `values`, or −1 where it is missing. The values are as the container
    has them: distinct, but perhaps unused or missing themselves."""

    codes: Codes
    values: Sequence[Any]
    is_text: bool = True
    is_ordered: bool = False  # the order of `values` was declared

    @property
    def are_all_present(self) -> bool:
        """A quick test that the values are plain, and that none of them is missing."""
        values = self.values
        if isinstance(values, range):
            return True
        return set(map(type, values)) <= {str, int, float} and all(
            map(operator.eq, values, values, strict=True)
        )

    def _used(self, few: int) -> list[int]:
        """The positions of the values that are not missing. Those of a dtype that no row has are
        left out too, unless there are so few that finding them would cost more than they do."""
        positions: Iterable[int] = range(len(self.values))
        if not self.is_text and len(self.values) > few:
            is_used = np.zeros(len(self.values) + 1, dtype=bool)
            is_used[self.codes[: 20 * len(self.values)]] = True  # usually enough to meet them all
            if not is_used[:-1].all():
                is_used[self.codes] = True
            positions = np.flatnonzero(is_used[:-1]).tolist()
        if self.are_all_present:
            return list(positions)
        return [at for at in positions if not _is_missing(self.values[at])]

    def category(self) -> Category:
        used = [self.values[at] for at in self._used(few=16)]
        used = used if self.are_all_present else list(map(_plain, used))
        if not self.is_ordered:
            return Category(_in_order(_distinct(used, frozenset())), self.is_text)
        declared: tuple[Level, ...] = ()
        if len(used) < len(self.values):
            present = (_plain(value) for value in self.values if not _is_missing(value))
            declared = tuple(self.values if self.are_all_present else present)
        return Category(_distinct(used, _twins(declared or used)), self.is_text, declared)

    def recoded(self, codes_of: Callable[[list[Any]], list[int]]) -> Codes:
        """The code that `codes_of` gives to each row's value; −1 where that is missing."""
        used = self._used(few=len(self.codes) // 500)
        codes = codes_of([self.values[at] for at in used])
        if codes == used and len(used) == len(self.values):
            return self.codes
        table = np.full(len(self.values) + 1, -1, dtype=np.int32)
        table[used] = codes
        return table[self.codes]


def are_codes(array: NDArray[Any]) -> bool:
    """Whether the labels can serve as codes, which spares a sort."""
    return bool(
        array.dtype.kind in "iu" and array.size and 0 <= array.min() <= array.max() < array.size
    )


def array_of(labels: Any) -> NDArray[Any]:
    """As `np.asarray`, which would make NaN "nan" among text, and round 64-bit integers."""
    kinds = set(map(type, labels)) if isinstance(labels, list | tuple) else set()
    array = None if len(kinds) > 1 else np.asarray(labels)
    if array is None or (array.dtype == float and kinds == {int}):
        return np.fromiter(labels, object)
    return array


def encode_array(labels: Any) -> Encoded:
    """A list or an array of one dimension as codes, without pandas."""
    array = array_of(labels)
    if array.ndim != 1 or (array.size and isinstance(array[0], list)):
        raise ValueError("groups must have one label for each row.")
    values: Sequence[Any]
    if are_codes(array):
        codes, values = array, range(int(array.max()) + 1)
    elif array.dtype.kind in "OT":
        places: dict[Any, int] = {}
        found = (-1 if _is_missing(v) else places.setdefault(v, len(places)) for v in array)
        codes, values = np.fromiter(found, np.intp, len(array)), list(places)
    else:
        distinct, codes = np.unique(array, return_inverse=True)
        values = distinct.tolist()
    mask = getattr(labels, "mask", None) if isinstance(labels, np.ndarray) else None
    return Encoded(codes if mask is None else np.where(mask, -1, codes.astype(np.intp)), values)

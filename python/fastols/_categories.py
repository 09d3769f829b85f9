"""The levels of a categorical column: their order, their names, and codes for them."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Level = str | int | float | bool
Codes = NDArray[np.signedinteger[Any]]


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
        if type(ours[value]) is not type(theirs[value]) and label(ours[value]) != label(
            theirs[value]
        ):
            raise ValueError(
                f"Column {name!r} has the level {theirs[value]!r} where the model has "
                f"{ours[value]!r}. Give the column the same type and spelling in both."
            )


def _plain(level: Any) -> Level:
    value = level.item() if isinstance(level, np.number | np.bool_ | np.str_) else level
    return value if type(value) in (str, int, float, bool) else str(value)


def _distinct(levels: Iterable[Any]) -> tuple[Level, ...]:
    present = (_plain(level) for level in levels if level is not None and level == level)
    return tuple({label(level): level for level in present}.values())


def _in_order(levels: Iterable[Level]) -> tuple[Level, ...]:
    return tuple(sorted(levels, key=lambda v: (1, label(v)) if isinstance(v, str) else (0, v)))


class Category(NamedTuple):
    """The first level that has rows is the baseline."""

    levels: tuple[Level, ...]
    is_text: bool  # as opposed to a categorical dtype, which is taken at its word

    @property
    def labels(self) -> list[str]:
        return [label(level) for level in self.levels]

    def union(self, other: "Category") -> "Category":
        """A declared order stands if it covers both sides; otherwise the levels are sorted."""
        both = _distinct(other.levels + self.levels)
        for side in (self, other):
            if not side.is_text and len(side.levels) == len(both):
                return side
        return Category(_in_order(both), self.is_text and other.is_text)


class Encoded(NamedTuple):
    """A column as positions in `values`; −1 where it is missing."""

    codes: Codes
    values: Sequence[Any]
    is_text: bool = True
    is_ordered: bool = False  # the order of `values` was declared

    def category(self) -> Category:
        levels = _distinct(self.values)
        return Category(levels if self.is_ordered else _in_order(levels), self.is_text)

    def recoded(self, code_of: dict[str, int], unknown: int = -1) -> Codes:
        """The codes that `code_of` gives to the values' labels."""
        table = [
            -1 if value is None or value != value else code_of.get(label(_plain(value)), unknown)
            for value in self.values
        ]
        if table == list(range(len(table))):
            return self.codes
        return np.array([*table, -1], dtype=np.int32)[self.codes]


def encode_array(labels: NDArray[Any]) -> Encoded:
    """A 1-D array as codes, without pandas."""
    if (
        labels.dtype.kind in "iu"
        and labels.size
        and 0 <= labels.min() <= labels.max() < labels.size
    ):
        return Encoded(labels, range(int(labels.max()) + 1))  # codes already: spare the sort
    present = labels == labels
    if labels.dtype == object:
        present &= np.not_equal(labels, np.array(None))
    codes = np.full(len(labels), -1)
    values, codes[present] = np.unique(labels[present], return_inverse=True)
    return Encoded(codes, values.tolist())

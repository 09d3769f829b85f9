"""The levels of an absorbed factor. There may be millions, so they stay in the core, as whole
numbers or as text. They are matched as those of a category are: 4, 4.0 and "4 " are one level."""

import sys
from typing import Any, NamedTuple

import numpy as np

from fastols import _core
from fastols._data import frames
from fastols._data.arrays import TICKS_PER_DAY
from fastols._data.categories import Codes, Encoded, encode_array, label

_UNITS = {ticks: unit for unit, ticks in TICKS_PER_DAY.items()}
_LOW_HALF = 2**32 - 1


class Numbered(NamedTuple):
    labels: _core.Labels
    codes: Codes  # of 32 bits, and ours to change

    def renamed(self, values: Any) -> Numbered:
        """With these for the labels: an array of integers, or a list of strings."""
        labels, table = _core.labels_of(values)
        return Numbered(labels, _core.recode(self.codes, table))


def numbered_in_place(column: Any, options: _core.Options) -> tuple[Numbered, int] | None:
    """Those of whole numbers, times or Arrow's text, as they are; and a time's ticks in a day."""
    source = frames.text_of(column)
    if source is None and (source := frames.plain_numbers_of(column)) is None:
        return None
    found = _core.numbered(source, options)
    return found and (Numbered(*found), getattr(source, "ticks_per_day", 0))


def _numbered(column: Any, options: _core.Options) -> Numbered:
    if frames.is_a(column, "pandas", "Categorical"):
        labels, table = _numbered(frames.column_of(column.categories), options)
        return Numbered(labels, _core.recode(column.codes.astype(np.int32), table))
    if isinstance(column, np.ndarray) and column.dtype.kind == "U":
        found, ticks_per_day = Numbered(*_core.labels_of(column.tolist())), 0
    elif in_place := numbered_in_place(column, options):
        found, ticks_per_day = in_place
    else:
        needs_no_pandas = isinstance(column, np.ndarray) and "pandas" not in sys.modules
        return _of_encoded(encode_array(column) if needs_no_pandas else frames.encode(column))
    if ticks_per_day:
        times = np.asarray(found.labels.values()).view(f"M8[{_UNITS[ticks_per_day]}]")
        return found.renamed(np.datetime_as_string(times, unit="auto").tolist())
    return (
        found if found.labels.are_plain() else found.renamed([*map(label, found.labels.values())])
    )


def _of_encoded(column: Encoded) -> Numbered:
    names: list[str] = []

    def codes_of(values: list[Any]) -> list[int]:
        names.extend(label(int(v) if isinstance(v, bool | np.bool_) else v) for v in values)
        return list(range(len(values)))

    codes = column.recoded(codes_of).astype(np.int32)
    return Numbered(_core.Labels(), codes).renamed(names)


def _as_text(labels: _core.Labels) -> _core.Labels:
    return labels if labels.is_text else _core.labels_of([*map(str, labels.values())])[0]


class Levels:
    """Of one column, or of the combinations that rows have of several."""

    def __init__(self, columns: list[_core.Labels], pairs: list[_core.Labels]) -> None:
        self._columns = columns
        # For each column after the first, pairs of a combination so far and a code of its own.
        self._pairs = pairs

    @staticmethod
    def of(columns: list[Any], options: _core.Options) -> tuple[Levels, Codes]:
        """With each row's code; −1 where a label is missing."""
        first, codes = _numbered(columns[0], options)
        levels = Levels([first], [])
        for column in columns[1:]:
            labels, own = _numbered(column, options)
            cells = _core.Column(codes * np.int64(len(labels)) + own, mask=(codes | own) < 0)
            met, codes = _core.numbered(cells, options)
            earlier, last = np.divmod(met.values(), max(len(labels), 1))
            levels._columns.append(labels)
            levels._pairs.append(_core.labels_of(earlier << 32 | last)[0])
        return levels, codes

    def __len__(self) -> int:
        return len((self._pairs or self._columns)[-1])

    def codes_of(self, other: Levels, adds: bool = False) -> Codes:
        """The code of each of the other's levels. One that is new is added, or gets len(self)."""
        tables = []
        for at, (ours, theirs) in enumerate(zip(self._columns, other._columns, strict=True)):
            if ours.is_text != theirs.is_text and len(ours) and len(theirs):
                ours, theirs = _as_text(ours), _as_text(theirs)
                self._columns[at] = ours if adds else self._columns[at]
            tables.append(ours.codes_of(theirs, adds))
        codes = tables[0]
        for ours, theirs, table in zip(self._pairs, other._pairs, tables[1:], strict=True):
            keys = np.asarray(theirs.values())
            distinct, places = _core.labels_of(
                codes[keys >> 32].astype(np.int64) << 32 | table[keys & _LOW_HALF]
            )
            codes = ours.codes_of(distinct, adds)[places]
        return codes

    def copy(self) -> Levels:
        return Levels(*([each.copy() for each in part] for part in (self._columns, self._pairs)))

    def union(self, other: Levels) -> Levels:
        both = self.copy()
        both.codes_of(other, adds=True)
        return both

    def values(self) -> list[Any]:
        """Each level's label, or the tuple of its labels."""
        places = [np.arange(len(self))]
        for pairs in reversed(self._pairs):
            keys = np.asarray(pairs.values())[places[0]]
            places[:1] = keys >> 32, keys & _LOW_HALF
        columns = [
            np.array(labels.values(), object)[at].tolist()
            for labels, at in zip(self._columns, places, strict=True)
        ]
        return list(zip(*columns, strict=True)) if self._pairs else columns[0]

    def state(self) -> dict[str, Any]:
        parts = {"columns": self._columns, "pairs": self._pairs}
        return {key: [labels.values() for labels in part] for key, part in parts.items()}

    @staticmethod
    def of_state(state: dict[str, Any]) -> Levels:
        return Levels(
            *([_core.labels_of(v)[0] for v in state[key]] for key in ("columns", "pairs"))
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Levels.of_state, (self.state(),)

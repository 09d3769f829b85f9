"""The keys that put rows in groups. They are matched as levels are, and shown as they came."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._data import frames
from fastols._data.categories import Codes, array_of
from fastols._data.inputs import Columns, Inputs, check_paired, crossed_in, pick
from fastols._data.labels import Framed, ways_of
from fastols._data.levels import Levels


def _as_column(labels: Any) -> Any:
    if (column := frames.column_of(labels)) is not None:
        return column
    if hasattr(labels, "mask") and isinstance(labels, np.ndarray):
        labels = labels.tolist()
    array = array_of(labels)
    if array.ndim != 1:
        raise ValueError("by must be a column's name, a label for each row, or a list of those.")
    return array


def key_columns(inputs: Inputs) -> Columns:
    """The columns that `groups` names or holds."""
    columns = frames.columns_of(inputs.X)
    found: list[tuple[str, Any]] = []
    for way in ways_of(inputs):
        if isinstance(way, str):
            found += pick(columns, crossed_in(way, columns or ())).items()
        elif isinstance(way, Framed):
            found.append((way.name, way.values))
        else:
            check_paired(inputs.labelled, way, "by")
            found.append((frames.name_of(way), _as_column(way)))
    names = [name for name, _ in found]
    if not all(names) or len(set(names)) < len(names):
        names = ["key"] if len(found) == 1 else [f"key{at}" for at in range(len(found))]
    return dict(zip(names, (column for _, column in found), strict=True))


def numbered(columns: Columns, rows: int, options: _core.Options) -> tuple[Levels, Codes]:
    """The combinations of their labels, and each row's code; −1 where a label is missing."""
    if wrong := {len(column) for column in columns.values()} - {rows}:
        raise ValueError(f"X has {rows:,} rows, but by has {wrong.pop():,}.")
    return Levels.of(list(columns.values()), options)


def as_groups(codes: Codes, count: int) -> _core.Column:
    return _core.Column(codes, levels=max(count, 1))


def _sorting(values: NDArray[Any]) -> NDArray[np.intp]:
    """A stable argsort. Among mixed values, text comes last."""
    if values.dtype != object:
        return np.argsort(values, kind="stable")
    listed = values.tolist()  # Python sorts its own objects several times as fast as NumPy does
    try:
        order = sorted(range(len(listed)), key=listed.__getitem__)
    except TypeError:
        kinds = [(isinstance(value, str), type(value).__name__, value) for value in listed]
        order = sorted(range(len(listed)), key=kinds.__getitem__)
    return np.array(order, np.intp)


class Keys(NamedTuple):
    """The distinct keys of some rows, each at its code."""

    levels: Levels
    values: dict[str, NDArray[Any]]  # of each key column
    dtypes: dict[str, Any]  # those that the columns had in their frame

    @staticmethod
    def of(columns: Columns, rows: int, options: _core.Options) -> tuple[Keys, Codes]:
        levels, codes = numbered(columns, rows, options)
        examples = _core.rows_with(codes, len(levels))
        if (examples < 0).any():  # only a pandas Categorical can list a label that no row has
            used = {name: column.remove_unused_categories() for name, column in columns.items()}
            return Keys.of(used, rows, options)
        values = {name: frames.values_at(column, examples) for name, column in columns.items()}
        dtypes = {name: frames.dtype_of(column) for name, column in columns.items()}
        return Keys(levels, values, dtypes), codes

    def union(self, other: Keys) -> tuple[Keys, Codes]:
        """With the code that each of the other's keys has in it."""
        levels = self.levels.copy()
        codes = levels.codes_of(other.levels, adds=True)
        if not len(self.levels) or not len(other.levels):  # their columns may be of no kind
            return self if len(self.levels) else other, codes
        new = np.flatnonzero(codes >= len(self.levels))
        new = new[np.argsort(codes[new])]
        values = {
            name: np.concatenate([ours, other.values[name][new]])
            for name, ours in self.values.items()
        }
        dtypes = {name: own for name, own in self.dtypes.items() if own == other.dtypes.get(name)}
        return Keys(levels, values, dtypes), codes

    def order(self) -> NDArray[np.intp]:
        """The codes, with their keys sorted."""
        *earlier, last = self.values.values()
        order = _sorting(last)
        for values in reversed(earlier):
            order = order[_sorting(values[order])]
        return order

    def state(self) -> dict[str, Any]:
        return {"levels": self.levels.state(), "values": self.values, "dtypes": self.dtypes}

    @staticmethod
    def of_state(state: dict[str, Any]) -> Keys:
        return Keys(Levels.of_state(state["levels"]), state["values"], state["dtypes"])

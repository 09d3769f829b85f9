"""The arguments of a call, and how y, its formula and the weights are read and paired with X."""

from collections.abc import Container, Iterable
from typing import Any, NamedTuple

import numpy as np

from fastols._common.errors import listing
from fastols._data import arrays, frames, variables
from fastols._data.arrays import READABLE, Source
from fastols._data.formula import Formula, Parsed, columns_of, is_formula
from fastols._data.schema import Schema

Columns = dict[str, Any]


class Inputs(NamedTuple):
    """The arguments as the user gave them, or one batch of them. If X has named columns, the others
    may be names."""

    X: Any
    y: Any = None
    sample_weight: Any = None
    groups: Any = None
    first_row: int = 0  # of a batch, for messages
    time: Any = None
    unit: Any = None
    # If given, the codes of absorbed factors in these rows are kept here by name, and used again.
    codes: dict[str, Any] | None = None

    @property
    def labelled(self) -> Any:
        """The input whose pandas index, if any, the others must share."""
        return self.X if frames.is_a(self.X, "pandas", "DataFrame", "Series") else self.y

    @property
    def group_names(self) -> list[str]:
        """The columns that `groups` names. A list of strings may be the labels themselves."""
        names = named_columns(self.groups)
        if len(names) > 1 and frames.is_frame(self.X) and len(names) == len(self.X):
            columns = frames.columns_of(self.X) or {}
            return names if len(columns.keys() & names) == len(names) else []
        return names if frames.is_frame(self.X) else []

    @property
    def names_in_roles(self) -> list[str]:
        """The columns that are named as groups, time or unit."""
        roles = (self.time, self.unit)
        columns = (frames.columns_of(self.X) if self.groups is not None else None) or {}
        groups = (part for name in self.group_names for part in crossed_in(name, columns))
        return [*groups, *(role for role in roles if isinstance(role, str))]


def named_columns(value: Any) -> list[str]:
    """The column names that an argument consists of; none if it is data."""
    if isinstance(value, str):
        return [value]
    is_names = isinstance(value, list | tuple) and all(isinstance(name, str) for name in value)
    return list(value) if is_names else []


def crossed_in(name: str, columns: Container[str]) -> list[str]:
    """The columns that a name such as "firm:year" combines, or else the name itself."""
    parts = name.split(":")
    return parts if name not in columns and all(part in columns for part in parts) else [name]


def pick(columns: Columns | None, names: list[str] | tuple[str, ...]) -> Columns:
    if columns is None:
        raise TypeError(f"X is not a data frame, so it has no column {listing(names)}.")
    if absent := [name for name in names if name not in columns]:
        import difflib  # it takes a sixth as long as all of fastols

        close = difflib.get_close_matches(absent[0], columns.keys() - set(names), n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It has {listing(columns)}."
        raise ValueError(f"X has no column {listing(absent)}. {hint}")
    return {name: columns[name] for name in names}


def check_paired(X: Any, other: Any, what: str) -> None:
    """pandas users expect rows to be paired by label, and everyone else by position."""
    if frames.dask_shuffles(other):
        raise ValueError(
            f"{what} is a Dask collection behind a join or shuffle, whose rows come in another "
            "order each time it is computed. Put all columns in one Dask frame, and compute that."
        )
    both = (frames.is_a(side, "pandas", "DataFrame", "Series") for side in (X, other))
    if all(both) and len(X) == len(other) and not X.index.equals(other.index):
        raise ValueError(
            f"The index of {what} differs from that of the other data, so rows may be mispaired. "
            f"Pair them by label with {what}.reindex(...), or by position with {what}.to_numpy()."
        )


def read_numbers(
    value: Any,
    what: str,
    X: Any = None,
    columns: Columns | None = None,
    order: tuple[str, ...] | None = None,
    if_text: str = "",
) -> tuple[Source, tuple[str, ...] | None, tuple[int, ...]]:
    """The source, names and shape beyond the rows of a numeric argument such as y.

    Columns that have the names in `order` are put in that order. `if_text` replaces the message
    for a column that holds text.
    """
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype.char in READABLE:
        return value, None, ()
    check_paired(X, value, what)
    names, flat = named_columns(value), isinstance(value, str)
    chosen = pick(columns, names) if names else frames.columns_of(value)
    if chosen is None and (column := frames.column_of(value)) is not None:
        chosen, flat = {frames.name_of(value): column}, True
    if chosen is None:
        source, shape = arrays.source_of(value, what)
        if len(shape) not in (1, 2):
            raise ValueError(
                f"{what} should be a 1d array with an entry for each row, or the name of a column "
                f"as a string. Got the shape {shape}."
            )
        return source, None, shape[1:]
    if order and set(order) == chosen.keys():
        chosen = pick(chosen, order)
    sources = [frames.numbers_of(column, name or what) for name, column in chosen.items()]
    if text := [
        name or what for name, source in zip(chosen, sources, strict=True) if source is None
    ]:
        usual = f"{what} must be numeric, but {listing(text)} holds text or categories."
        raise ValueError(if_text or usual)
    return sources, tuple(chosen) if any(chosen) else None, () if flat else (len(chosen),)


def parse_formula(text: str, columns: Iterable[str], free: Iterable[str]) -> Formula:
    """`free` are those of the columns that a dot may stand for."""
    from fastols._data.parsing import parse  # it imports ast, which plain fits do without

    formula, names = parse(text, tuple(columns), tuple(free))
    for used in (names, formula.columns_in_use):
        pick(dict.fromkeys(columns), list(dict.fromkeys(used)))
    return formula


def read_formula(inputs: Inputs, columns: Columns | None, known: Schema | None) -> Formula | None:
    """The formula that applies: the model's, if there is one, or else that which y is."""
    fitted = known.formula if known else None
    if (
        not is_formula(inputs.y)
        or inputs.y in (columns or ())
        or (fitted and inputs.y == fitted.text)
    ):
        return fitted
    if columns is None:
        raise TypeError("A formula names columns, so X must be a data frame.")
    formula = (
        inputs.y.formula
        if isinstance(inputs.y, Parsed)
        else parse_formula(inputs.y, columns, free_columns(inputs, columns))
    )
    if known and not formula.means_same(fitted):
        before = f"the formula {fitted.text!r}" if fitted else "no formula"
        raise ValueError(f"The model was fitted with {before}, so y cannot be {formula.text!r}.")
    return fitted or formula


def free_columns(inputs: Inputs, columns: Columns) -> Columns:
    """Those that have no other role, and are no stored index."""
    taken = {*named_columns(inputs.y), *named_columns(inputs.sample_weight), *inputs.names_in_roles}
    is_arrow = frames.is_a(inputs.X, "pyarrow", "Table", "RecordBatch")
    taken.update(frames.stored_index(columns, inputs.X.schema if is_arrow else None))
    return {name: column for name, column in columns.items() if name not in taken}


def read_targets(
    inputs: Inputs, columns: Columns | None, known: Schema | None, formula: Formula | None
) -> tuple[Source, tuple[str, ...] | None, tuple[int, ...]]:
    """read_numbers for y, whose columns are put in the order of `known` if they are the same."""
    if inputs.y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if formula and (given := named_columns(inputs.y)):
        names = tuple(target.name for target in formula.targets)
        if is_formula(inputs.y):
            used = pick(columns, columns_of(formula.targets))
            sources = [variables.numbers_of(target, used) for target in formula.targets]
            return sources, names, () if len(names) == 1 else (len(names),)
        if raw := set(given) & set(columns_of(formula.targets)) - set(names):
            raise ValueError(
                f"The model predicts {listing(names)}, not {listing(raw)}. Leave y out."
            )
    return read_numbers(inputs.y, "y", inputs.X, columns, known.target_names if known else None)


def read_weights(inputs: Inputs, columns: Columns | None = None) -> Source:
    if inputs.sample_weight is None:
        return None
    source, _, shape = read_numbers(inputs.sample_weight, "sample_weight", inputs.labelled, columns)
    if shape:
        raise ValueError("sample_weight must be a 1d array, with one weight for each row.")
    return source

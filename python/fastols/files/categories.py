"""Columns of labels as dictionaries, which the estimator always takes for categories."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

LevelType = type[pl.String] | type[pl.Int64] | type[pl.Float64]


def find_level_type(column: Iterable[pl.Series]) -> LevelType:
    """Levels are numbers, so that 4 sorts before 10, if all are spelled as numbers print."""
    level_type: LevelType = pl.Int64
    for labels in column:
        levels = labels.drop_nulls().unique()
        rest = levels.filter(~_prints_alike(levels, pl.Int64))
        if len(rest):
            level_type = pl.Float64
            if not _prints_alike(rest, pl.Float64).all():
                return pl.String
    return level_type


def encode(frame: pl.DataFrame, level_types: Mapping[str, LevelType]) -> Any:
    """The frame with these columns as sorted dictionaries."""
    levels = {
        name: frame[name].drop_nulls().unique().to_frame().sort(pl.first().cast(dtype)).to_series()
        for name, dtype in level_types.items()
    }
    if not levels:
        return frame
    frame = frame.with_columns(frame[name].cast(pl.Enum(levels[name])) for name in levels)
    numeric = [name for name in levels if level_types[name] != pl.String]
    if not numeric:
        return frame

    import pyarrow  # Polars has dictionaries of strings only.

    table = frame.to_arrow()
    for name in numeric:
        codes = frame[name].to_physical().cast(pl.Int32).to_arrow()
        values = levels[name].cast(level_types[name]).to_arrow()
        column = pyarrow.DictionaryArray.from_arrays(codes, values)
        table = table.set_column(frame.get_column_index(name), name, column)
    return table


def _prints_alike(levels: pl.Series, dtype: LevelType) -> pl.Series:
    return levels.cast(dtype, strict=False).cast(pl.String).eq_missing(levels)

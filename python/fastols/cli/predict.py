"""`fastols predict`."""

import warnings
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl

import fastols
from fastols._common.errors import NotEstimableWarning, listing
from fastols._common.printing import free_name
from fastols._data.formula import columns_of
from fastols._data.inputs import Inputs
from fastols._data.schema import Spellings
from fastols._data.streams import batches
from fastols.cli import output
from fastols.cli.messages import tell
from fastols.cli.paths import check_outputs, column_names, open_files
from fastols.files import Scan
from fastols.files.labels import as_labels
from fastols.files.options import USUAL_NA


def run(args: Namespace) -> None:
    """Write one row for each row read, and count those left empty."""
    if args.level is not None and not args.interval:
        raise ValueError("--level needs --interval prediction or --interval confidence.")
    model = fastols.load(args.model)
    model.set_params(missing="drop", unseen="nan")
    levels = {
        name: values
        for name, values in model.categories_.items()
        if all(isinstance(value, str) for value in values)
    }
    files = open_files(args, keep_empty_rows=True)
    check_outputs([args.output], [Path(args.model), *files.paths])
    names, kept = _feature_names(model, files, args), column_names(files, args.keep)
    levels = {name: values for name, values in levels.items() if name in names}  # no instrument
    labels = [*levels, *_only_absorbed(model)]
    files = files.held_to(_spellings(model, names, levels))
    files = files.select(names, labels, [name for name in names if name not in labels])

    n_rows = n_incomplete = n_undetermined = n_empty = 0
    source = SimpleNamespace(
        to_batches=lambda: files.frames(kept), estimated_rows=files.estimated_rows
    )
    with output.opened(args.output) as file:
        for both in batches(source):
            frame, copied = both[:, : len(names)], both[:, len(names) :]
            copied.columns = kept
            X = frame.to_numpy() if args.features else _respell(frame, levels)
            result, undetermined = _predict(model, X, args)
            file.write(output.as_csv(_after(copied, result), with_header=not n_rows))
            n_rows += len(frame)
            n_incomplete += len(frame) - len(frame.drop_nulls())
            n_undetermined += undetermined
            n_empty += result.to_series().null_count()
        if not n_rows:
            raise ValueError(f"{files.tables[0].path} has no rows of data.")
    for note in files.notes:
        tell(note)
    if n_empty:
        n_unseen = n_empty - n_incomplete - n_undetermined
        causes = f"{n_incomplete:,} incomplete, {n_unseen:,} with an unseen level"
        if n_undetermined:
            dropped = listing(model.dropped_terms_)
            causes += f", {n_undetermined:,} not estimable (they break the relation that "
            causes += f"{dropped} had with other columns)"
        tell(f"{n_empty:,} of {n_rows:,} rows were left empty: {causes}.")


def _after(copied: pl.DataFrame, result: pl.DataFrame) -> pl.DataFrame:
    """A result whose name is taken gets an underscore."""
    columns = copied.to_dict()
    for name, values in result.to_dict().items():
        columns[free_name(name, columns)] = values
    return pl.DataFrame(columns)


def _feature_names(model: Any, files: Scan, args: Namespace) -> list[str]:
    if hasattr(model, "feature_names_in_"):
        if args.features:
            raise ValueError("This model finds its columns by name, so leave out --features.")
        return list(model.feature_names_in_)
    names = column_names(files, args.features)
    if len(names) != model.n_features_in_:
        raise ValueError(
            f"This model was fitted without column names. Name its {model.n_features_in_} "
            "column(s), in order, with --features."
        )
    return names


def _only_absorbed(model: Any) -> list[str]:
    formula = model._fitted().schema.formula
    terms = columns_of(formula.variables) if formula else []
    return [name for name in formula.factor_columns if name not in terms] if formula else []


def _spellings(model: Any, names: list[str], levels: dict[str, list[str]]) -> Spellings:
    """Those that the model has kept, if any, with what its levels show."""
    spellings = {
        name: dict((model._fitted().schema.spellings or {}).get(name, {})) for name in names
    }
    for name, values in levels.items():
        spellings[name].update(kind="category", keep_na=not set(values).isdisjoint(USUAL_NA))
    return spellings


def _respell(frame: pl.DataFrame, levels: dict[str, list[str]]) -> pl.DataFrame:
    """Give back the model's own spelling to levels that reading tidies."""
    for name, values in levels.items():
        labels = as_labels(pl.Series(values, dtype=pl.String))
        known = set(values)
        if changed := {a: b for a, b in zip(labels, values, strict=True) if a not in known}:
            frame = frame.with_columns(frame[name].replace(changed))
    return frame


def _predict(model: Any, X: Any, args: Namespace) -> tuple[pl.DataFrame, int]:
    """The output's columns, and the number of rows left empty because they are not estimable."""
    results = {"prediction": model.predict(X).reshape(len(X), -1)}
    undetermined = 0
    if model.dropped_terms_:
        fitted = model._solved()
        breaks = ~fitted.estimability.check(fitted.read(Inputs(X)))
        undetermined = int(np.count_nonzero(breaks & ~np.isnan(results["prediction"][:, 0])))
        results["prediction"][breaks] = np.nan
    if args.interval:
        level = 0.95 if args.level is None else args.level
        with warnings.catch_warnings(action="ignore", category=NotEstimableWarning):
            results["lower"], results["upper"] = model.predict_interval(X, args.interval, level)
    table = {}
    for title, values in results.items():
        columns = np.reshape(values, (len(X), -1)).T
        for i, column in enumerate(columns, 1):
            name = f"{title}_{i}" if len(columns) > 1 else title
            table[name] = pl.Series(column, nan_to_null=True)
    return pl.DataFrame(table), undetermined

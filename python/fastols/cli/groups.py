"""`fastols fit --by`."""

import json
from argparse import Namespace
from pathlib import Path

import polars as pl

import fastols
from fastols.cli import output, report
from fastols.cli.messages import tell
from fastols.cli.training import Training
from fastols.files.labels import find_level_type


def check_flags(args: Namespace) -> None:
    of_one_model = {
        "--save": args.save,
        "--plot": args.plot,
        "--test-rows": args.test_rows,
        "--cov": args.cov not in (None, "classical"),
        "--cluster": args.cluster,
        "--lasso": args.lasso is not None,
        "--ridge auto": args.ridge == "auto",
        "--standardize": args.standardize,
        "--solver gd": args.solver == "gd",
        "--singular": args.singular != "drop",
    }
    for flag, is_given in of_one_model.items():
        if is_given:
            raise ValueError(f"{flag} is for a single model, so leave out either it or --by.")
    suffix = Path(args.output or "").suffix.lower()
    if suffix in (".parquet", ".xlsx", ".xls", ".gz", ".zip", ".csv" if args.json else ".json"):
        raise ValueError(f"-o writes CSV, or JSON with --json, so its name cannot end in {suffix}.")


def run(training: Training, args: Namespace) -> None:
    """Write a row for each group, and say on stderr what was left out."""
    fits = training.read_by(
        lambda: fastols.fit_by(
            training,
            training.y,
            training.keys,
            sample_weight=training.weights,
            ridge=args.ridge or 0.0,
            fit_intercept=args.fit_intercept,
            stats=True,
        )
    )
    table = fits.to_frame()
    keys = table.columns[: len(training.keys)]
    table = table.sort(pl.col(key).cast(find_level_type([table[key]])) for key in keys)
    with output.opened(args.output) as file:
        if args.json:
            file.write(json.dumps(report.plain(table.to_dicts()), indent=2).encode() + b"\n")
        else:
            file.write(output.as_csv(table))
    for line in (*report.what_was_left_out(training), *fits.notes):
        tell(line)

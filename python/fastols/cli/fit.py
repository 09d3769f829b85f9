"""`fastols fit`."""

import copy
import math
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import polars as pl

import fastols
from fastols import _core
from fastols._common.atomic import replacing
from fastols._data.inputs import Inputs
from fastols.cli import groups, report
from fastols.cli.paths import check_outputs, open_files
from fastols.cli.training import Training

_DESCENT_SETTINGS = ("learning_rate", "epochs", "tol")
_SETTINGS = ("solver", "ridge", "singular", *_DESCENT_SETTINGS)
_PLOTTED_ROWS = 5000


def run(args: Namespace) -> None:
    """Fit, report, and save what was asked for."""
    _check_flags(args)
    files = open_files(args)
    check_outputs([args.save, args.plot, args.output], files.paths)
    training = Training(files, args)
    if args.by:
        return groups.run(training, args)

    model = _estimator(args)
    training.read_by(lambda: _fit(model, training))
    summary = _summarise(model, training, args.cov)
    test = _test(model, training) if args.test_rows else None
    if args.save:
        model.save(args.save)

    write = report.as_json if args.json else report.as_text
    print(write(model, summary, training, test))
    if args.plot:
        with replacing(args.plot) as file:
            figure = _plot(args.plot_kind, model, summary, training)
            figure.savefig(file, format=Path(args.plot).suffix[1:].lower())


def _estimator(args: Namespace) -> Any:
    shared = {
        "missing": "drop",
        "fit_intercept": args.fit_intercept,
        "standardize": args.standardize,
    }
    if args.lasso is not None:
        return (
            fastols.LassoCV(**shared)
            if args.lasso == "auto"
            else fastols.Lasso(args.lasso, **shared)
        )
    if args.ridge == "auto":
        return fastols.RidgeCV(**shared)
    settings = {name: getattr(args, name) for name in _SETTINGS if getattr(args, name) is not None}
    return fastols.LinearRegression(**shared, **settings)


def _check_flags(args: Namespace) -> None:
    """Refuse flags that would be ignored, or would fail only after the fit."""
    if args.by:
        groups.check_flags(args)
    elif args.output:
        raise ValueError("-o takes the table of --by. To keep a single model, use --save.")
    for name in _DESCENT_SETTINGS:
        if getattr(args, name) is not None and args.solver != "gd":
            raise ValueError(f"--{name.replace('_', '-')} needs --solver gd.")
    if args.formula is not None and args.features:
        raise ValueError("A formula names its own features, so leave out --features.")
    if args.plot_kind == "loss" and args.solver != "gd":
        raise ValueError("--plot-kind loss needs --solver gd.")
    if args.solver == "gd" and (args.lasso is not None or args.ridge == "auto"):
        raise ValueError("--solver gd takes neither --lasso nor --ridge auto.")
    if args.lasso not in (None, "auto") and not 0 <= args.lasso < math.inf:
        raise ValueError(f"--lasso takes a number from 0 up, or auto, and not {args.lasso}.")
    if args.standardize and not (args.ridge or args.lasso):
        raise ValueError("--standardize changes only a penalty, so it needs --ridge or --lasso.")
    if args.plot_kind == "path" and args.lasso != "auto":
        raise ValueError("--plot-kind path needs --lasso auto.")
    if args.cov == "cluster" and not args.cluster:
        raise ValueError("Name the column of clusters with --cluster.")
    if args.cluster and args.cov not in (None, "cluster"):
        raise ValueError(f"Choose either --cluster or --cov {args.cov}.")
    if args.plot:
        if Path(args.plot).suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError("--plot needs a file name that ends in .png, .svg or .pdf.")
        fastols.plot  # noqa: B018  (says what to install, if anything)


def _fit(model: Any, training: Training) -> None:
    inputs = Inputs(training, training.y, training.weights)
    if len(training.absorbed) < 2:
        model.fit(*inputs[:3])
    else:  # their effects are found by iteration, which needs all rows at hand
        model.fit(training.collected(), *inputs[1:3])
        model._model = model._fitted().with_spellings(inputs)


def _summarise(model: Any, training: Training, cov: str | None) -> Any:
    if not training.clusters and cov in (None, "classical"):
        return model.summary()

    def with_clusters() -> Any:
        return (training.encode(frame, training.clusters) for frame in training.frames())

    source = SimpleNamespace(to_batches=with_clusters, estimated_rows=training.estimated_rows)
    return model.summary(
        source,
        training.y,
        sample_weight=training.weights,
        cov=cov or "cluster",
        groups=training.clusters or None,
    )


def _test(model: Any, training: Training) -> report.Test:
    model = copy.copy(model).set_params(unseen="nan")
    rows = training.encode(training.held_out)
    actual = _core.values_of(model._fitted().targets(Inputs(rows, training.y))[0])
    if np.isinf(actual).any():
        raise ValueError(
            f"{training.target!r} has no finite value in a test row. Correct or remove such rows."
        )
    predicted = model.predict(rows)
    is_scored = ~np.isnan(actual - predicted)
    if not is_scored.any():
        raise ValueError(
            f"None of the {len(actual):,} test rows can be predicted: each is incomplete or has an "
            "unseen level. Shuffle the rows, or hold out more with --test-rows."
        )
    actual, predicted = actual[is_scored], predicted[is_scored]
    return report.Test(
        n_obs=len(actual),
        n_skipped=len(is_scored) - len(actual),
        r2=fastols.r2_score(actual, predicted) if len(np.unique(actual)) > 1 else math.nan,
        rmse=math.sqrt(np.mean((actual - predicted) ** 2)),
    )


def _plot(kind: str, model: Any, summary: Any, training: Training) -> Any:
    if kind == "coefficients":
        return fastols.plot.coefficients(summary)
    if kind in ("loss", "path"):
        return getattr(fastols.plot, kind)(model)
    # Rows at random, since a fixed step could keep time with the data.
    random, share = np.random.default_rng(0), _PLOTTED_ROWS / model.n_obs_
    samples = [rows.filter(random.random(len(rows)) < share) for rows in training.frames()]
    sample = pl.concat(samples, how="vertical_relaxed").drop_nulls()
    return fastols.plot.diagnostics(model, training.encode(sample), training.y, training.weights)

"""Absorbed effects and instruments for labels of any type, from any source, and stored."""

import copy
import pickle
import threading
import time
from _thread import interrupt_main

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import containers
import fastols
from helpers import assert_close
from panels import panel, without_singletons

LABELS = {
    "sparse integers": lambda k: k * 10**15 - 7,
    "unsigned": lambda k: k.astype(np.uint64) + np.uint64(2**63),
    "small": lambda k: k.astype(np.int8),
    "nullable": lambda k: (k + 2**60).astype("Int64"),
    "whole floats": lambda k: k * 2.0,
    "floats": lambda k: k / 4,
    "short text": lambda k: k.astype(str),
    "long text": lambda k: "a name that is rather long " + k.astype(str),
    "accents and padding": lambda k: "é" + k.astype(str) + np.where(k.index % 2, " ", ""),
    "objects": lambda k: ("w" + k.astype(str)).astype(object),
    "categorical": lambda k: pd.Categorical("w" + k.astype(str), [f"w{i}" for i in range(99)]),
    "dates": lambda k: pd.Timestamp("2020-01-01") + pd.to_timedelta(k, "D"),
    "nanoseconds": lambda k: pd.Timestamp("2020-01-01") + pd.to_timedelta(k, "ns"),
}


@pytest.mark.parametrize("kind", LABELS)
@pytest.mark.parametrize("container", ["pandas", "polars", "arrow"])
def test_labels_of_any_type(kind, container):
    df = without_singletons(panel(), ["worker"])
    labelled = df.assign(worker=LABELS[kind](df.worker))
    formula = "y ~ x1 | worker + firm"
    plain = fastols.ols(formula, df, cluster="worker")
    s = fastols.ols(formula, containers.ALL[container](labelled), cluster="worker")
    assert_allclose([s.coef, s.stderr], [plain.coef, plain.stderr], 1e-10)
    assert_close(s.model.predict(labelled[::-3]), plain.model.predict(df[::-3]), 1e-9)


def test_levels_are_matched_across_types():
    df = panel()
    model = fastols.LinearRegression().fit(df, "y ~ x1 | firm")
    for kind in (float, str, "category", object):
        assert_close(model.predict(df.astype({"firm": kind})), model.predict(df))
    flags = fastols.LinearRegression().fit(df.assign(firm=df.firm > 4), "y ~ x1 | firm")
    assert list(flags.fixed_effects_["firm"]) == [0, 1]


def test_many_text_labels_in_chunks():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 30_000, 200_000)
    names = pl.Series([f"{'x' * (k % 19)}{k}" for k in range(30_000)] + [None])
    df = pl.DataFrame({"y": rng.normal(size=len(codes)), "a": names[np.r_[30_000, codes[1:]]]})
    chunks = pl.concat([df[:70_001], df[70_001:]], rechunk=False)
    means = df.drop_nulls().group_by("a").agg(pl.mean("y"), pl.len()).filter(pl.col("len") > 1)
    for frame in (chunks, chunks.to_arrow(), chunks.to_pandas()):
        effects = fastols.ols("y ~ 1 | a", frame).model.fixed_effects_["a"]
        assert len(effects) == len(means)
        assert_close([effects[name] for name in means["a"]], means["y"].to_numpy())


@pytest.mark.parametrize("container", containers.ALL)
@pytest.mark.parametrize(
    "formula", ["y ~ x1*g | worker", "y ~ x1 + [d ~ z1 + g] | name:year", "y ~ g + [d ~ z1]"]
)
def test_one_factor_and_instruments_from_any_source(container, formula):
    df = panel(1, keep=0.5).assign(name=lambda df: "f" + df.firm.astype(str))
    df = df.assign(x1=df.x1 + 1e7 * df.worker).sort_values("g", kind="stable", ignore_index=True)
    df.loc[5, "y"] = np.nan
    make, expected = containers.ALL[container], fastols.ols(formula, df, weights="w")
    s = fastols.ols(formula, make(df), weights="w")
    for name in ("coef", "stderr", "r2", "within_r2", "log_likelihood", "n_obs", "n_singletons"):
        assert_allclose(getattr(s, name), getattr(expected, name), 1e-9)
    assert (s.absorbed, s.n_missing) == (expected.absorbed, 1)
    predictions = (each.model.set_params(unseen="nan").predict(df) for each in (s, expected))
    assert_allclose(*predictions, atol=4 * np.spacing(df.x1.max()))  # its term is that large
    for groups in ["worker", "firm", "firm:g"] * (container != "dask"):
        ours = s.model.summary(make(df), cov="cluster", groups=groups)
        assert_allclose(
            ours.stderr, expected.model.summary(df, cov="cluster", groups=groups).stderr
        )


def test_rows_can_be_added_to_one_factor():
    df, formula = panel(2, 900), "y ~ x1 + x2 | worker"
    whole = fastols.LinearRegression().fit(df, formula)
    model = fastols.LinearRegression().fit(df[:3000], formula)
    other = fastols.LinearRegression().partial_fit(df[3000:3001], formula)
    model.merge(pickle.loads(pickle.dumps(other))).partial_fit(df[:0], formula)
    model.partial_fit(df[3001:].astype({"worker": str}), formula)
    assert_allclose(model.summary().stderr, whole.summary().stderr, 1e-11)
    assert_close(model.coef_, whole.coef_)


def test_several_factors_need_all_rows():
    df, formula = panel(), "y ~ x1 | worker + firm"
    model = fastols.LinearRegression().fit(df, formula)
    for call in (
        lambda: model.fit(containers.ALL["reader"](df), formula),
        lambda: model.partial_fit(df, formula),
        lambda: model.merge(copy.copy(model)),
    ):
        with pytest.raises(ValueError, match="Collect the rows in memory"):
            call()
    streamed = model.summary(containers.ALL["reader"](df), cov="cluster", groups="g")
    assert_allclose(streamed.stderr, fastols.ols(formula, df, cluster="g").stderr, 1e-12)


def test_files(tmp_path):
    df, formula = panel().assign(name=lambda df: "f" + df.firm.astype(str)), "y ~ [d ~ z1] | name"
    df.to_csv(tmp_path / "panel.csv", index=False)
    s = fastols.ols(formula, files := fastols.scan(tmp_path / "panel.csv"), cluster="firm:year")
    expected = fastols.ols(formula, df.assign(c=10 * df.firm + df.year), cluster="c")
    assert_allclose([s.coef, s.stderr], [expected.coef, expected.stderr], 1e-10)
    assert_close(s.model.predict(files), expected.model.predict(df))


@pytest.mark.parametrize("formula", ["y ~ x1*g | worker + g:year", "y ~ x1 + [d ~ z1 + g] | firm"])
def test_saving(formula, tmp_path):
    df = without_singletons(panel(), ["worker"])
    s = fastols.ols(formula, df, cluster="firm")
    s.model.save(tmp_path / "model")
    for model in (fastols.load(tmp_path / "model"), pickle.loads(pickle.dumps(s)).model):
        assert (model.predict(df) == s.model.predict(df)).all()
        assert model.fixed_effects_ == s.model.fixed_effects_
        assert str(model.summary(df, cov="cluster", groups="firm")) == str(s)


def test_a_long_solve_shows_progress_and_obeys_ctrl_c(capsys):
    """One huge level makes the reduced system too costly to form, and the rest is a long chain."""
    links = 400_000
    worker = np.r_[np.repeat(np.arange(links), 4), np.full(links, -1)]
    firm = np.r_[worker[:-links] + np.tile([0, 0, 1, 1], links), np.arange(links) % 2] // 2
    rng = np.random.default_rng(0)
    df = pd.DataFrame({"y": rng.normal(size=len(firm)), "worker": worker, "firm": firm})

    def interrupt_after_progress():
        for _ in range(1200):
            time.sleep(0.05)
            if "Absorbing the effects" in capsys.readouterr().err:
                return interrupt_main()

    watcher = threading.Thread(target=interrupt_after_progress, daemon=True)
    watcher.start()
    with pytest.raises(KeyboardInterrupt):
        fastols.LinearRegression(verbose=True).fit(df, "y ~ 1 | worker + firm")

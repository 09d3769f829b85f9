"""Fits by group and in windows. Each contender gives its slopes, in the order of keys or rows."""

import numpy as np
import pandas as pd
import polars as pl

import fastols
from cases import section
from harness import Case


def _columns(make, rows, width):
    """Correlated columns, and their part of y."""
    common = make.rng.standard_normal(rows)
    return {f"x{j}": common + make.rng.standard_normal(rows) for j in range(width)}


def slopes_of(X, y):
    """By QR, for a stack of fits."""
    q, r = np.linalg.qr(X - X.mean(1, keepdims=True))
    return np.linalg.solve(r, q.transpose(0, 2, 1) @ (y - y.mean(1, keepdims=True))[..., None])


def grouped(make, groups, size, width, order):
    """A frame, its formula and each group's slopes. Text keys are shuffled too."""
    rng, rows = make.rng, groups * size
    columns, key = _columns(make, rows, width), np.repeat(np.arange(groups), size)
    y = sum(x * rng.normal(1, 0.5, groups)[key] for x in columns.values())
    y += rng.standard_normal(rows)
    X = np.stack(list(columns.values()), axis=1).reshape(groups, size, width)
    frame = pl.DataFrame(columns | {"y": y, "key": key})
    if order != "sorted":
        frame = frame[rng.permutation(rows)]
    if order == "text":
        frame = frame.with_columns(key="K" + pl.col("key").cast(pl.String).str.zfill(6))
    return frame.rechunk(), f"y ~ {' + '.join(columns)}", slopes_of(X, y.reshape(groups, size))


def _group_case(make, groups, size, width, order, **targets):
    import duckdb
    import polars_ds

    frame, formula, expected = grouped(make, groups, size, width, order)
    regression = polars_ds.lin_reg(*frame.columns[:width], target="y", add_bias=True)

    def by_polars():
        found = frame.group_by("key").agg(regression.alias("b")).sort("key")["b"]
        return found.list.to_array(width + 1).to_numpy()[:, :width]

    peers = {"polars-ds": by_polars}
    if width == 1:
        database = duckdb.connect()
        database.sql("create table rows as from frame")  # its own storage is its quickest
        query = (
            "select regr_slope(y, x0) b, regr_intercept(y, x0) from rows group by key order by key"
        )
        peers["DuckDB"] = lambda: database.sql(query).fetchnumpy()["b"]
    name = f"{groups:,} groups of {size} × {width}, {order.replace('text', 'shuffled text')}"
    return Case(
        name, lambda: fastols.fit_by(frame, formula, "key").coef[:, 1:], peers, expected, **targets
    )


@section
def groups(make):
    for shape, must, aim in [
        ((10_000, 250, 1), 2, 4),
        ((10_000, 250, 5), 8, 20),
        ((200_000, 12, 3), 10, 50),
    ]:
        for order in ("sorted", "shuffled", "text"):
            yield _group_case(make, *shape, order, must=must, aim=aim)
    yield _group_case(make, 20, 50, 2, "text")
    yield _group_case(make, 50, 20_000, 30, "shuffled")


def series(make, rows, width):
    columns = _columns(make, rows, width)
    y = sum(columns.values()) + make.rng.standard_normal(rows)
    return pl.DataFrame(columns | {"y": y}), f"y ~ {' + '.join(columns)}"


def _window_case(make, rows, width, window, **targets):
    import polars_ds
    import polars_ols

    frame, formula = series(make, rows, width)
    names, values = frame.columns[:width], frame.to_numpy()
    ends = make.rng.integers(window, rows, 50)  # of the windows that are checked
    stack = np.stack([values[end + 1 - window : end + 1] for end in ends])

    def of_lists(found):
        return np.array(found.gather(ends).to_list())[:, :width]

    def by_polars_ds():
        fit = polars_ds.rolling_lin_reg(*names, target="y", window_size=window, add_bias=True)
        return of_lists(frame.select(fit).to_series().struct.field("coeffs"))

    def by_polars_ols():
        fit = polars_ols.compute_rolling_least_squares(
            "y",
            *names,
            add_intercept=True,
            mode="coefficients",
            rolling_kwargs=polars_ols.RollingKwargs(window_size=window),
        )
        return frame.select(fit).to_series().gather(ends).struct.unnest().to_numpy()[:, :width]

    peers = {"polars-ds": by_polars_ds, "polars-ols": by_polars_ols}
    if width == 1:
        import numbagg

        x, y = (pd.Series(column.to_numpy()) for column in frame)
        a, b = x.to_numpy(), y.to_numpy()
        peers |= {
            "pandas": lambda: (x.rolling(window).cov(y) / x.rolling(window).var()).values[ends],
            "numbagg": lambda: (
                numbagg.move_cov(a, b, window=window) / numbagg.move_var(a, window=window)
            )[ends],
        }
    return Case(
        f"{rows:,} × {width}, window of {window:,}",
        lambda: fastols.rolling(frame, formula, window).coef[ends, 1:],
        peers,
        slopes_of(stack[..., :width], stack[..., width]),
        **targets,
    )


@section
def windows(make):
    yield _window_case(make, 1_000_000, 1, 250, aim=1, also={"pandas": 2})
    yield _window_case(make, 1_000_000, 3, 250, must=8, aim=30)
    yield _window_case(make, 1_000_000, 8, 250, must=5, aim=15)
    yield _window_case(make, 2_500, 3, 60)

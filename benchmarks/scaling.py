"""Memory, growth with the rows, cliffs between widths, threads, and import time. Linux only.

python benchmarks/scaling.py [FUNCTION ...]
"""

import ctypes
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import effects
import many
import structure
from cases import Maker
from fastols import LinearRegression, ols, rolling
from harness import error_of, seconds, show

rng = np.random.default_rng(0)


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def with_memory(function):
    """The answer, and the megabytes by which the process grew at the most."""
    ctypes.CDLL(None).malloc_trim(0)  # or memory that is free but resident would hide the growth
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = megabytes("VmRSS")
    return function(), megabytes("VmHWM") - before


def fit_time(X, y, budget):
    """y is the sum of the columns plus unit noise, so every coefficient must be near 1."""
    duration, coef = seconds(lambda: LinearRegression().fit(X, y).coef_, budget, pause=0)
    assert error_of(coef, np.ones(X.shape[1])) < 25 / np.sqrt(len(y))
    return duration


def target(X):
    return X.sum(axis=1, dtype=float) + rng.standard_normal(len(X))


def named(X):
    return {f"x{j}": column.copy() for j, column in enumerate(X.T)}


CONTAINERS = {
    "row-major": ("f8", np.ascontiguousarray),
    "column-major": ("f8", np.asfortranarray),
    "strided": ("f8", lambda X: np.repeat(X, 2, axis=1)[::-1, ::2][::-1]),
    "byte-swapped": (">f8", np.ascontiguousarray),
    "float32": ("f4", np.ascontiguousarray),
    "float16": ("f2", np.asfortranarray),
    "int8": ("i1", np.ascontiguousarray),
    "pandas, one block": ("f8", lambda X: pd.DataFrame(X)),
    "pandas, many blocks": ("i8", lambda X: pd.DataFrame(named(X), copy=False)),
    "pandas, nullable": ("f8", lambda X: pd.DataFrame(X).astype("Float64")),
    "Polars, in chunks": (
        "f8",
        lambda X: pl.concat(pl.DataFrame(named(X)).iter_slices(), rechunk=False),
    ),
    "Arrow, in chunks": (
        "f4",
        lambda X: pa.Table.from_batches(pa.table(named(X)).to_batches(10_000)),
    ),
}


def memory():
    print("| 1 GB with 50 columns | more memory, MB |\n|---|--:|")
    for name, (dtype, container) in CONTAINERS.items():
        rows = 10**9 // (50 * np.dtype(dtype).itemsize)
        X = np.resize(rng.integers(0, 9, (100_003, 50)).astype(dtype), (rows, 50))
        y, X = target(X), container(X)
        model, more = with_memory(partial(LinearRegression().fit, X, y))
        print(f"| {name} | {more:.1f} |", flush=True)
        assert error_of(model.coef_, np.ones(50)) < 0.01


def growth():
    X = rng.standard_normal((5_000_000, 50))
    y = target(X)
    ratio = fit_time(X, y, 2) / fit_time(X[:500_000], y[:500_000], 2)
    print(f"\nTen times 500,000 × 50 takes {ratio:.1f} times as long.")


def _sparse(rows, columns, entries, form="csr"):
    X, y = structure.sparse_problem(rng, rows, columns, entries)
    return X.asformat(form), y


def _few_rows(columns):
    return rng.standard_normal((300, columns)), rng.standard_normal(300)


def _grouped(rows, levels):
    return structure.grouped(Maker([0], True), rows, levels)[:2]


# The name, the ridge penalty, and the data at a scale of 1 or 10.
STRUCTURES = [
    ("1,000,000 × 8 and 50 levels; rows", 0, lambda k: _grouped(k * 10**6, 50)),
    ("1,000,000 × 8 and 4,000 levels; rows", 0, lambda k: _grouped(k * 10**6, 4000)),
    ("1,000,000 × 8 and 20,000 levels; both", 0, lambda k: _grouped(k * 10**6, k * 20_000)),
    ("CSR, 1,000,000 × 800, 6 a row; rows", 0, lambda k: _sparse(k * 10**6, 800, 6)),
    ("CSC, the same", 0, lambda k: _sparse(k * 10**6, 800, 6, "csc")),
    ("ridge, CSR, 100,000², 50 a row; rows", 1, lambda k: _sparse(k * 10**5, 10**5, 50)),
    ("ridge, CSR, 100,000², 50 a row; both", 1, lambda k: _sparse(k * 10**5, k * 10**5, 50)),
    ("ridge, 300 × 20,000; columns", 100, lambda k: _few_rows(k * 20_000)),
]


def structures():
    print("\n| data; what grows tenfold | time | then | more memory, MB | then |")
    print("|---|--:|--:|--:|--:|")
    for name, ridge, data in STRUCTURES:
        times, sizes = [], []
        for scale in (1, 10):
            X, y = data(scale)
            fit = partial(LinearRegression(ridge=ridge).fit, X, y)
            model, more = with_memory(fit)
            residuals = y - model.predict(X)
            numbers = X[structure.NAMES].to_numpy() if isinstance(X, pd.DataFrame) else X
            gradient = numbers.T @ residuals - ridge * model.coef_[: numbers.shape[1]]
            assert np.abs(gradient).max() < 1e-9 * np.abs(numbers.T @ y).max()
            times.append(seconds(fit, 1, pause=0)[0])
            sizes.append(f"{more:,.0f}")
        print(f"| {name} | {show(times[0])} | {times[1] / times[0]:.1f}x | {' | '.join(sizes)} |")


def cliffs():
    """Each width against the mean of its two neighbours, on a power-of-two number of rows."""
    rows, widths = 2**17, np.arange(1, 162)
    pool = rng.standard_normal(rows * widths[-1])
    for order in "CF":
        shapes = [pool[: rows * d].reshape((rows, d), order=order) for d in widths]
        problems = [(X, target(X)) for X in shapes]
        # The best of two sweeps, so that a moment's disturbance is not taken for a cliff.
        times = np.min([[fit_time(X, y, 0.04) for X, y in problems] for _ in range(2)], axis=0)
        excess = 2 * times[1:-1] / (times[:-2] + times[2:])
        step = times[1:] / times[:-1] / ((widths[1:] + 1) / widths[1:]) ** 2
        print(
            f"Order {order}, {rows:,} rows, 1 to 160 columns: the worst width, "
            f"{widths[1 + excess.argmax()]}, takes {excess.max():.2f} times its neighbours' mean; "
            f"the worst step, to {widths[1 + step.argmax()]}, is {step.max():.2f} times the "
            "growth of the arithmetic."
        )


def tiny_fits():
    X = rng.standard_normal((20, 2))
    y = target(X)

    def fit_many(count):
        for _ in range(count):
            LinearRegression().fit(X, y)

    for threads in (1, 8):
        before, start = megabytes("VmRSS"), time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(fit_many, [100_000 // threads] * threads))
        print(
            f"100,000 fits of 20 × 2 from {threads} thread(s): "
            f"{show(time.perf_counter() - start)}, {megabytes('VmRSS') - before:.1f} MB more."
        )


def slopes_of_panel(frame, terms, factors):
    """The slopes to expect, and how closely. One factor leaves the others' effects in the error,
    which biases the slopes, so they are worked out from each worker's means."""
    if factors != effects.ONE:
        return np.ones(len(terms)), 0.01
    values = frame[["y", *terms]]
    left = values - values.groupby(frame[factors]).transform("mean")
    return np.linalg.lstsq(left[terms], left.y, rcond=None)[0], 1e-8


def panels():
    print("| panel | 1,000,000 rows | 10,000,000 | ratio | then more memory, of the input |")
    print("|---|--:|--:|--:|--:|")
    for kind, factors, columns, is_messy in [
        ("random", effects.ONE, 1, False),
        ("random", effects.ONE, 5, True),
        ("random", effects.THREE, 1, False),
        ("ring", effects.THREE, 1, False),
        ("sticky", effects.THREE, 5, True),
    ]:
        terms, times = [f"x{j}" for j in range(columns)], []
        for rows in (1_000_000, 10_000_000):
            frame = effects.panel(Maker(0, True), kind, columns, rows, is_messy)
            frame = frame[["y", *terms, *factors.split(" + ")]]
            fit = partial(ols, f"y ~ {' + '.join(terms)} | {factors}", frame, cluster="worker")
            duration, summary = seconds(fit, 1)
            expected, tolerance = slopes_of_panel(frame, terms, factors)
            assert error_of(summary.coef, expected) < tolerance
            times.append(duration)
        more = with_memory(fit)[1]
        name = f"{kind}, {columns} column(s), `{factors}`{', shuffled text' * is_messy}"
        share = 1e6 * more / frame.memory_usage(deep=True).sum()
        print(
            f"| {name} | {show(times[0])} | {show(times[1])} | {times[1] / times[0]:.1f} | "
            f"{share:.0%} |"
        )
    print()


def windows():
    frame, formula = many.series(Maker(0, True), 1_000_000, 3)
    values, times = frame.to_numpy(), []
    for window in (10, 250, 10_000, 500_000, None):
        duration, fits = seconds(partial(rolling, frame, formula, window), 1)
        last = values[None, -(window or len(values)) :]
        assert error_of(fits.coef[-1, 1:], many.slopes_of(last[..., :3], last[..., 3])) < 1e-9
        times.append(f"{show(duration)} for {f'{window:,}' if window else 'all'} rows")
    print(f"`rolling` on 1,000,000 × 3, by its window: {', '.join(times)}.\n")


def import_time():
    code = "import numpy, timeit; print(timeit.timeit('import fastols', number=1))"
    runs = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9)]
    print(f"`import fastols` after NumPy: {show(statistics.median(runs))}.")


if __name__ == "__main__":
    for measure in (memory, structures, panels, windows, growth, cliffs, tiny_fits, import_time):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            measure()

"""Time `fastols fit` on large files, against the readers alone and pandas with scikit-learn.

    python benchmarks/files.py [--small-mb 300] [--large-mb 3000] [--parquet-rows 50000000]

Each figure is a whole process, start-up included, on a file in the page cache. A size of 0 skips
that file. The defaults need 5 GB in the temporary folder. Linux and macOS only.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

FEATURES = 10
BLOCK_ROWS = 1 << 20  # PyArrow's default row group
BYTES_IN_A_ROW = 104

READERS = {
    "Polars alone": """
import sys, polars as pl
table = (pl.scan_csv if sys.argv[1].endswith("csv") else pl.scan_parquet)(sys.argv[1])
print(sum(len(batch) for batch in table.collect_batches(chunk_size=100_000)))
""",
    "DuckDB alone": """
import sys, duckdb
table = (duckdb.read_csv if sys.argv[1].endswith("csv") else duckdb.read_parquet)(sys.argv[1])
duckdb.sql("set enable_progress_bar = false")
print(sum(len(batch) for batch in table.to_arrow_reader(100_000)))
""",
}
PYARROW = """
import sys, pyarrow.parquet as pq
print(sum(map(len, pq.ParquetFile(sys.argv[1], pre_buffer=False).iter_batches(100_000))))
"""
SCRIPT = """
import json, sys, pandas as pd
from sklearn.linear_model import LinearRegression
X = pd.read_csv(sys.argv[1])
y = X.pop("y")
model = LinearRegression().fit(X, y)
print(json.dumps({"coef": [model.intercept_, *model.coef_], "n_obs": len(y)}))
"""


def make_file(path: Path, n_rows: int) -> list[float]:
    """Write random rows, and return their least-squares coefficients as NumPy finds them."""
    import numpy as np
    import polars as pl
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    names = [*(f"x{i}" for i in range(FEATURES)), "y"]
    products = np.zeros((FEATURES + 2, FEATURES + 2))
    with path.open("wb") as file:
        writer = None
        for start in range(0, n_rows, BLOCK_ROWS):
            rows = random.normal(size=(min(BLOCK_ROWS, n_rows - start), FEATURES + 2))
            rows[:, 0] = 1
            rows[:, -1] += rows[:, :-1] @ np.arange(1, FEATURES + 2)
            rows = rows.round(6)
            products += rows.T @ rows
            frame = pl.DataFrame(rows[:, 1:], names, orient="row")
            if path.suffix == ".csv":
                frame.write_csv(file, include_header=start == 0)
            else:
                table = frame.to_arrow()
                writer = writer or pq.ParquetWriter(file, table.schema)
                writer.write_table(table)
        if writer:
            writer.close()
        file.flush()
        os.fsync(file.fileno())  # Or the disk would still be busy during the first runs.
    return np.linalg.solve(products[:-1, :-1], products[:-1, -1]).tolist()


def measure(arguments: list[str], n_rows: int, coef: list[float]) -> tuple[float, float]:
    """Run Python, check its answer, and return seconds and peak resident megabytes."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    assert status == 0, arguments
    answer = json.loads(output)
    if isinstance(answer, dict):
        assert all(abs(a / b - 1) < 1e-9 for a, b in zip(answer["coef"], coef, strict=True))
        answer = answer["n_obs"]
    assert answer == n_rows
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def compare(name: str, n_rows: int, rivals: dict[str, str], repeats: int) -> None:
    """Print a row of the table for fastols and for each rival."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        # A child's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            coef = pool.submit(make_file, path, n_rows).result()
        title = f"{path.suffix[1:]}, {path.stat().st_size / 1e6:,.0f} MB, {n_rows:,} rows"
        commands = {"fastols fit": ["-m", "fastols", "fit", str(path), "--target", "y", "--json"]}
        commands |= {rival: ["-c", program, str(path)] for rival, program in rivals.items()}
        rounds = [
            {label: measure(command, n_rows, coef) for label, command in commands.items()}
            for _ in range(repeats)
        ]
    seconds = {label: statistics.median(run[label][0] for run in rounds) for label in commands}
    for label in commands:
        peak = max(run[label][1] for run in rounds)
        ratio = seconds["fastols fit"] / seconds[label]
        print(
            f"| {title} | {label} | {seconds[label]:.2f} | {ratio:.2f} | {peak:.0f} |", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small-mb", type=int, default=300)
    parser.add_argument("--large-mb", type=int, default=3000)
    parser.add_argument("--parquet-rows", type=int, default=50_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()

    print("| file | program | median seconds | fastols ÷ this | peak MB |\n|---|---|--:|--:|--:|")
    with_script = READERS | {"pandas and scikit-learn": SCRIPT}
    for name, n_rows, rivals in (
        ("small.csv", args.small_mb * 10**6 // BYTES_IN_A_ROW, with_script),
        ("large.csv", args.large_mb * 10**6 // BYTES_IN_A_ROW, READERS),
        ("large.parquet", args.parquet_rows, READERS | {"PyArrow alone": PYARROW}),
    ):
        if n_rows:
            compare(name, n_rows, rivals, args.repeats)


if __name__ == "__main__":
    main()

"""Dask on two local worker processes: 20 GB, a worker killed midway, and dask-ml beside us.

python benchmarks/cluster.py [GIGABYTES]
"""

import os
import pickle
import signal
import sys
import threading
import time

import dask.array as da
import numpy as np
import psutil
from distributed import Client

from fastols import LinearRegression

COLUMNS, PARTITION_ROWS = 32, 400_000
WEIGHTS = np.linspace(-1, 1, COLUMNS)


def generated(gigabytes):
    rows = int(gigabytes * 1e9 / (8 * COLUMNS))
    rng = da.random.default_rng(0)
    X = rng.random((rows, COLUMNS), chunks=(PARTITION_ROWS, COLUMNS))
    return X, X @ WEIGHTS + 3 + rng.standard_normal(rows, chunks=PARTITION_ROWS)


def timed_fit(model, X, y):
    start = time.perf_counter()
    coef = model.fit(X, y).coef_
    assert np.max(np.abs(coef - WEIGHTS)) < 20 / np.sqrt(len(y)), "wrong answer"
    return time.perf_counter() - start, coef


def peak_memory(processes, done):
    """The largest resident size of any of the processes, in MB, until `done` is set."""
    peak = 0
    while not done.wait(0.05):
        peak = max(peak, *(process.memory_info().rss for process in processes))
    print(f"The largest worker peaked at {peak / 1e6:.0f} MB.")


def main(gigabytes):
    from dask_ml.linear_model import LinearRegression as DaskML

    settings = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": 60}
    with Client(host="127.0.0.1", dashboard_address=None, **settings) as client:
        timed_fit(LinearRegression(), *generated(0.5))  # the workers import what they need
        X, y = generated(gigabytes)
        pids, done = list(client.run(os.getpid).values()), threading.Event()
        watcher = threading.Thread(target=peak_memory, args=(list(map(psutil.Process, pids)), done))
        watcher.start()
        whole, coef = timed_fit(LinearRegression(), X, y)
        done.set()
        watcher.join()
        print(
            f"{gigabytes:g} GB in {X.numblocks[0]} partitions, generating included: {whole:.1f} s."
        )

        threading.Timer(whole / 2, os.kill, [pids[0], signal.SIGKILL]).start()
        again, same = timed_fit(LinearRegression(), X, y)
        assert same.tobytes() == coef.tobytes()
        print(f"With a worker killed midway: {again:.1f} s, and the same bits.")

        client.wait_for_workers(2)
        X, y = client.persist(generated(1))
        client.compute((X.sum(), y.sum()), sync=True)
        ours, coef = min(
            (timed_fit(LinearRegression(), X, y) for _ in range(3)), key=lambda run: run[0]
        )
        print(f"1 GB held by the workers: fastols {ours:.2f} s.")
        # The first is its default. Its third, lbfgs, fails with SciPy 1.18.
        for solver in ("admm", "newton"):
            theirs, found = timed_fit(DaskML(solver=solver, C=1e12), X, y)
            error = np.max(np.abs(found - coef))
            print(f"  dask-ml, {solver}: {theirs:.1f} s, {theirs / ours:.0f}x, off by {error:.0e}.")
    unsolved = LinearRegression().partial_fit(np.eye(COLUMNS), WEIGHTS)
    print(f"A partition's result is {len(pickle.dumps(unsolved)) / 1000:.0f} kB.")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 20)

"""Threads, forks, signals and memory."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fastols import LinearRegression, RidgeCV
from helpers import assert_close, problem, run_python, theta

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process controls")


@pytest.mark.parametrize(
    ("rows", "columns"), [(300_000, 2), (50_000, 20), (4000, 200), (1500, 700)]
)
@pytest.mark.parametrize("ill_conditioned", [False, True])
def test_same_bits_for_any_thread_count(rows, columns, ill_conditioned):
    X, y = problem(rows, columns, noise=1e-3)
    X[:, 1] += 1e6 * ill_conditioned * X[:, 0]

    def results(threads):
        model = LinearRegression(n_threads=threads).fit(X, y)
        errors = model.summary(X, y, cov="HC3").stderr
        return np.r_[
            theta(model), model.predict(X), model.score(X, y), model.summary().sigma, errors
        ].tobytes()

    assert len({results(threads) for threads in (1, 2, 3, 8)}) == 1


def test_ridge_selection_has_the_same_bits_too():
    X, y = problem(200_000, 10)
    assert len({RidgeCV(n_threads=n).fit(X, y).cv_mse_.tobytes() for n in (1, 3)}) == 1


def test_many_python_threads():
    problems = [problem(20 if seed % 10 else 30_000, 2, seed) for seed in range(200)]
    shared = LinearRegression()

    def fit(data):
        shared.partial_fit(*data)
        return theta(LinearRegression().fit(*data)).tolist()

    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(fit, problems))
    assert together == [theta(LinearRegression().fit(*data)).tolist() for data in problems]
    X, y = map(np.concatenate, zip(*problems, strict=True))
    assert shared.n_obs_ == len(y)
    assert_close(theta(shared), theta(LinearRegression().fit(X, y)))


@linux_only
def test_a_fit_after_fork():
    assert (
        run_python("""
        import os, numpy as np, fastols
        X = np.random.default_rng(0).normal(size=(200_000, 9))
        fit = lambda: fastols.LinearRegression(n_threads=4).fit(X[:, 1:], X[:, 0]).coef_.tobytes()
        before = fit()
        if os.fork() == 0:
            os._exit(0 if fit() == before else 1)
        print(os.wait()[1])""")
        == "0"
    )


@linux_only
def test_default_threads_obey_the_limits():
    show = "import fastols; fastols.show_config()"
    pin = f"import os; os.sched_setaffinity(0, {{{min(os.sched_getaffinity(0))}}}); "
    assert run_python(show, OMP_NUM_THREADS="1").endswith(" 1")
    assert run_python(pin + show, OMP_NUM_THREADS="64").endswith(" 1")


@linux_only
@pytest.mark.parametrize(
    "endless",
    [
        "model.fit(np.broadcast_to(1.0, (10**13, 30)), np.broadcast_to(1.0, 10**13))",
        "model.fit(np.broadcast_to(1.0, (10**11, 900)), np.broadcast_to(1.0, 10**11))",
        "model.set_params(solver='gd', learning_rate=1e-9, epochs=2**60).fit(np.eye(99), [1]*99)",
    ],
)
def test_ctrl_c_stops_a_fit_and_keeps_the_earlier_one(endless):
    assert (
        run_python(f"""
        import os, signal, threading, numpy as np, fastols
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = fastols.LinearRegression().fit([[0], [1]], [1, 3])
        threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            {endless}
        except KeyboardInterrupt:
            print(model.predict([[2]]))""")
        == "[5.]"
    )


@pytest.mark.parametrize("rows", ["10**5", "10**13"])
def test_python_may_exit_while_a_daemon_thread_fits(rows):
    output = run_python(f"""
        import threading, time, numpy as np, fastols
        X, y = np.broadcast_to(1.0, ({rows}, 30)), np.broadcast_to(1.0, {rows})
        def work():
            while True:
                fastols.LinearRegression(ridge=1).fit(X, y)
        class Slow:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)  # keeps the interpreter exiting while the thread asks for the GIL
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)
        time.slow = Slow()
        print("done")""")
    assert output == "done"


@linux_only
def test_leave_one_out_needs_memory_for_the_rows_alone():
    megabytes = run_python("""
        import resource, numpy as np, fastols
        from sklearn.model_selection import LeaveOneOut
        X = np.random.default_rng(0).normal(size=(6000, 41))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        model = fastols.RidgeCV([3.0], LeaveOneOut()).fit(X[:, 1:], X[:, 0])
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
        A = np.c_[np.ones(6000), X[:, 1:]]
        solver = np.linalg.solve(A.T @ A + np.diag([0] + [3.0] * 40), A.T)
        errors = (X[:, 0] - A @ (solver @ X[:, 0])) / (1 - np.sum(A * solver.T, axis=1))
        assert abs(model.cv_mse_[0] / np.mean(errors**2) - 1) < 1e-10""")
    assert float(megabytes) < 30  # all training rows would take 290, and all folds' moments 160


@linux_only
def test_running_out_of_memory_is_a_memory_error():
    assert "Use fewer columns" in run_python("""
        import resource, numpy as np, fastols
        X = np.ones((10, 9000))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, -1))
        try:
            fastols.LinearRegression(ridge=1).partial_fit(X, np.ones(10))
        except MemoryError as error:
            print(error)""")

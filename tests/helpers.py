import os
import subprocess
import sys
import textwrap

import numpy as np


def problem(rows, columns, seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns)) + rng.normal(size=columns)
    return X, X @ rng.normal(size=columns) + 2 + noise * rng.normal(size=rows)


def theta(model):
    """The intercept, if there is one, and the coefficients."""
    return np.r_[model.intercept_, model.coef_] if model.fit_intercept else model.coef_


def assert_close(actual, expected, tolerance=1e-11):
    """Relative to the largest entry."""
    assert np.shape(actual) == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * np.max(np.abs(expected)))


def run_python(code, *arguments, **environment):
    """The output of a program run in a fresh interpreter."""
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def _unaligned(X):
    shifted = np.zeros(X.nbytes + 1, np.uint8)[1:].view(X.dtype).reshape(X.shape)
    shifted[:] = X
    return shifted


LAYOUTS = {
    "row-major": np.ascontiguousarray,
    "column-major": np.asfortranarray,
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "part of a wider array": lambda X: np.hstack([X, X, X])[:, : X.shape[1]],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": _unaligned,
    "byte-swapped": lambda X: X.astype(X.dtype.newbyteorder()),
}

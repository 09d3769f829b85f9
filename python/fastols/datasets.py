"""Simulated data whose true coefficients are known."""

import numpy as np

from fastols._data.arrays import Floats

LIFESPAN_TARGET = "actual_lifespan"
LIFESPAN_INTERCEPT = 10.0
LIFESPAN_WEIGHTS = {
    "parent_lifespan": 0.4,
    "gender": 6.0,
    "exercise_hours": 0.8,
    "smoking": -15.0,
    "diet_health": 9.0,
    "sleep_hours": 1.3,
    "stress_level": 7.0,
}


def make_lifespan(n_rows: int = 1000, noise: float = 3.0, seed: int = 0) -> tuple[Floats, Floats]:
    """X, with the columns of LIFESPAN_WEIGHTS, and y, with normal noise of sd `noise`."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [
            rng.normal(75, 5, n_rows),
            rng.integers(0, 2, n_rows),
            rng.uniform(0, 10, n_rows),
            rng.integers(0, 2, n_rows),
            rng.integers(0, 2, n_rows),
            rng.uniform(5, 9, n_rows),
            rng.integers(0, 3, n_rows),
        ]
    )
    weights = np.array(list(LIFESPAN_WEIGHTS.values()))
    return X, X @ weights + LIFESPAN_INTERCEPT + rng.normal(0, noise, n_rows)

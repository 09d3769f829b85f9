import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def make_frame():
    def make(seed=0, rows=700):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "x": rng.normal(size=rows),
                "z": rng.uniform(0.5, 3, rows),
                "k": rng.integers(0, 9, rows),
                "a": rng.choice(["p", "q", "r"], rows),
                "b": rng.choice(["u", "v"], rows, p=[0.4, 0.6]),
                "c": rng.integers(2001, 2005, rows),
                "w": rng.uniform(0.5, 2, rows),
                "firm": rng.integers(0, 90, rows),
            }
        )
        signal = frame.x * (1 + (frame.a == "q")) + np.log(frame.z) + (frame.b == "v")
        return frame.assign(y=np.exp(0.2 * (signal + frame.z * rng.normal(size=rows))))

    return make


@pytest.fixture
def df(make_frame):
    return make_frame()

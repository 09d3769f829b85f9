"""Every kernel once, on an emulated CPU, where an instruction that it lacks is a crash."""

import sys

import numpy as np

import fastols
from fastols import _core, reference

assert _core.instruction_set() == sys.argv[1]
rng = np.random.default_rng(0)
for columns in (2, 40):
    X, y, weights = rng.normal(size=(5000, columns)), rng.normal(size=5000), rng.random(5000)
    for method, solver, w in [
        ("fit", "ldlt", None),
        ("fit", "gd", weights),
        ("partial_fit", "ldlt", weights),
    ]:
        model = fastols.LinearRegression(solver, learning_rate=0.5, epochs=200)
        getattr(model, method)(X, y, w)
        W, b = reference.closed_form(X, y, sample_weight=w)
        np.testing.assert_allclose(model.predict(X), X @ W + b, atol=1e-10)
print(sys.argv[1], "kernels give the right answers")

"""NIST's Statistical Reference Datasets, for the tests and for benchmarks/accuracy.py."""

import re
from typing import NamedTuple

import numpy as np

# What the exact solution scores once the inputs are doubles: coefficients, standard errors.
CEILINGS = {
    "Norris": (14.1, 13.9),
    "Pontius": (13.5, 13.8),
    "NoInt1": (14.7, 15),
    "NoInt2": (15, 14.9),
    "Filip": (7.6, 7.6),
    "Longley": (14.6, 14.9),
    "Wampler1": (15, None),
    "Wampler2": (13.2, None),
    "Wampler3": (15, 14.5),
    "Wampler4": (15, 14.5),
    "Wampler5": (15, 14.5),
}


class Problem(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    intercept: bool
    coef: np.ndarray
    stderr: np.ndarray
    sigma: float
    r2: float
    f: float


def _parse(path):
    lines = path.read_text().splitlines()
    header = "\n".join(lines[:60])
    sigma, r2 = (
        float(re.search(rf"{label} +([-.\dE+]+)", header)[1])
        for label in ("Standard Deviation", "R-Squared")
    )
    f = float(re.search(r"^(Regression|Between) .* (\S+) *$", header, re.MULTILINE)[2])
    return header, np.loadtxt(lines[60:]), (sigma, r2, f)


def regression(folder, name):
    header, data, statistics = _parse(folder / "nist" / f"{name}.dat")
    rows = re.findall(r"^ +B(\d+) +(\S+) +(\S+)", header, re.MULTILINE)
    order, coef, stderr = np.array(rows, dtype=float).T
    X = data[:, 1:] if data.shape[1] > 2 else data[:, 1:] ** order[order > 0]
    return Problem(X, data[:, 0], bool(order[0] == 0), coef, stderr, *statistics)


def anova(folder, name):
    """The treatments, the responses, and the certified σ, R² and F."""
    _, data, statistics = _parse(folder / "nist-anova" / f"{name}.dat")
    return data[:, 0].astype(int), data[:, 1], statistics

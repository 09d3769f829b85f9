"""Least squares in rational arithmetic: an oracle that shares nothing with the product."""

import math
from fractions import Fraction

import numpy as np


def _integers(column):
    """The column as integers times a common unit."""
    ratios = [float(value).as_integer_ratio() for value in column]
    denominator = max(d for _, d in ratios)
    whole = np.array([n * (denominator // d) for n, d in ratios], dtype=object)
    return whole, Fraction(1, denominator)


def _eliminated(rows, size):
    """Gauss-Jordan elimination of the first columns."""
    for k in range(size):
        rows[k] = [entry / rows[k][k] for entry in rows[k]]
        for i in range(len(rows)):
            if i != k:
                rows[i] = [a - rows[i][k] * b for a, b in zip(rows[i], rows[k], strict=True)]
    return rows


def solve(X, y, weights=None, intercept=True, ridge=0):
    """The coefficients, the intercept and the residual sum of squares, each rounded once."""
    n, d = np.shape(X)
    columns = [_integers(c) for c in [np.ones(n)] * intercept + list(np.transpose(X)) + [y]]
    w, unit = _integers(np.ones(n) if weights is None else weights)
    gram = [[(w * a).dot(b) * unit * ua * ub for b, ub in columns] for a, ua in columns]
    size = d + intercept
    for i in range(intercept, size):
        gram[i][i] += Fraction(ridge)
    gram = _eliminated(gram, size)
    theta = [row[-1] for row in gram[:size]]
    rss = gram[-1][-1] - Fraction(ridge) * sum(t * t for t in theta[intercept:])
    return (
        np.array(theta[intercept:], dtype=float),
        float(theta[0]) if intercept else 0.0,
        float(rss),
    )


def solve_wide(X, y, weights, intercept, ridge):
    """The coefficients and the intercept for few rows and many columns: W = Xᵀa, with
    (XXᵀ + λ/w)·a + b = y and Σa = 0. No penalty is taken as the limit of a small one."""
    n = len(y)
    whole, units = zip(*map(_integers, np.transpose(X)), strict=True)
    unit = min(units)
    whole = np.array([column * int(u / unit) for column, u in zip(whole, units, strict=True)])
    system = [
        [*row, Fraction(intercept), Fraction(float(v))]
        for row, v in zip(whole.T @ whole * unit**2, y, strict=True)
    ]
    for i, w in enumerate(np.ones(n) if weights is None else weights):
        system[i][i] += (Fraction(ridge) or Fraction(1, 2**400)) / Fraction(float(w))
    system.append([Fraction(intercept)] * n + [Fraction(not intercept), Fraction(0)])
    *a, b = (row[-1] for row in _eliminated(system, n + 1))
    scale = math.lcm(*(each.denominator for each in a))
    sums = whole @ np.array([int(each * scale) for each in a], dtype=object)
    return np.array([s * unit.numerator / (scale * unit.denominator) for s in sums]), float(b)


def refine(X, y):
    """The slopes, for widths at which elimination in fractions would take hours.

    Each step takes the gradient Xᵀ(y − Xθ) exactly, so its fixed point is the exact solution. A
    factor in doubles only steers the way there.
    """
    n = len(y)
    whole, units = zip(*map(_integers, [*np.transpose(X), y]), strict=True)
    centred = np.array([n * column - column.sum() for column in whole])  # n times the centred
    A, b = centred[:-1], centred[-1]
    scales = np.linalg.norm(A.astype(float), axis=1)
    R = np.linalg.qr(A.astype(float).T / scales, mode="r")
    theta, unit = np.zeros(len(A), dtype=object), 2**300  # in fixed point
    for _ in range(30):
        gradient = (A @ (b * unit - theta @ A) / unit).astype(float) / scales
        step = np.linalg.solve(R, np.linalg.solve(R.T, gradient))
        theta += [int(value * unit) for value in step / scales]
        if np.abs(step).max() <= 1e-20 * np.abs((theta / unit).astype(float) * scales).max():
            return np.array(
                [
                    float(Fraction(t, unit) * units[-1] / u)
                    for t, u in zip(theta, units[:-1], strict=True)
                ]
            )
    raise ArithmeticError("X is too ill-conditioned to refine")


def robust_errors(x, y, power):
    """The errors of a line's intercept and slope: HC2 for the power 1, and HC3 for 2."""
    x, y = (np.array([Fraction(float(value)) for value in column]) for column in (x, y))
    mean = x.sum() / len(x)
    slope = (x - mean) / ((x - mean) @ (x - mean))  # the weight of each y in it
    residuals = y - y.sum() / len(y) - (x - mean) * (slope @ y)
    variances = residuals**2 / (1 - Fraction(1, len(x)) - slope * (x - mean)) ** power
    return np.sqrt([float(w**2 @ variances) for w in (Fraction(1, len(x)) - mean * slope, slope)])


def unscaled_errors(X, weights, intercept):
    """The roots of the diagonal of (XᵀX)⁻¹: 1 over the length of what the other columns leave."""
    others = (np.delete(X, j, axis=1) for j in range(X.shape[1]))
    return np.array(
        [solve(rest, x, weights, intercept)[2] ** -0.5 for rest, x in zip(others, X.T, strict=True)]
    )


def shortest(X, y):
    """The minimum-norm coefficients with an intercept, as the limit of ridge."""
    return solve(X, y, ridge=Fraction(1, 2**400))[0]


def digits(actual, expected):
    """−log₁₀ of the worst relative error, capped at 15."""
    error = np.max(np.abs(np.subtract(actual, expected) / expected))
    return -np.log10(max(error, 1e-15))

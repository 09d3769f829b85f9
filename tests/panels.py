"""Panels, and least squares on their explicit dummies in NumPy."""

import functools
from typing import NamedTuple

import numpy as np
import pandas as pd


def panel(seed=0, workers=60, firms=12, years=6, kind="random", keep=0.8):
    """Workers over years, with some rows gone. `d` is endogenous, and `z1` and `z2` predict it."""
    rng = np.random.default_rng(seed)
    rows = workers * years
    worker, year = np.repeat(np.arange(workers), years), np.tile(np.arange(years), workers)
    firm = rng.integers(0, firms, rows)
    if kind == "chain":  # each worker links two neighbours
        firm = (worker * firms // workers + (year % 2)) % (firms + 1)
    elif kind == "sticky":
        moves = (rng.random(rows) < 0.08) | (year == 0)
        firm = firm[np.maximum.accumulate(np.where(moves, np.arange(rows), 0))]
    elif kind == "disconnected":
        firm = firm // 3 * 3 + worker % 3
    effects = sum(rng.normal(size=codes.max() + 1)[codes] for codes in (worker, firm, year))
    x1, x2, z1, z2, shock = rng.normal(size=(5, rows)) + rng.normal(size=(5, 1)) * effects
    d = z1 + 0.5 * z2 + 0.3 * x1 + shock
    y = x1 - 2 * x2 + 0.5 * d + effects + (0.5 * shock + rng.normal(size=rows)) * (1 + (year > 2))
    columns = {"y": y, "x1": x1, "x2": x2, "d": d, "z1": z1, "z2": z2}
    columns |= {"w": rng.uniform(0.3, 3, rows), "g": rng.choice(["a", "b", "c"], rows)}
    frame = pd.DataFrame(columns | {"worker": worker, "firm": firm, "year": year})
    return frame.sample(frac=keep, random_state=seed).reset_index(drop=True)


def without_singletons(frame, factors):
    while True:
        keep = np.ones(len(frame), bool)
        for name in factors:
            keep &= frame.duplicated(name.split(":"), keep=False)
        if keep.all():
            return frame
        frame = frame[keep]


class Explicit(NamedTuple):
    coef: np.ndarray
    stderr: np.ndarray
    fitted: np.ndarray
    rss: float
    df: int


@functools.lru_cache(maxsize=4)
def _basis(content, rows):
    basis, sizes, _ = np.linalg.svd(np.frombuffer(content).reshape(rows, -1), full_matrices=False)
    return basis[:, sizes > 1e-10 * sizes[0]]


def _fit(X, Y):
    basis = _basis(X.tobytes(), len(X))
    return basis @ (basis.T @ Y)


def explicit(rows, y, x, factors=(), instruments=None, weights=None, cov="classical", cluster=()):
    """The slopes of `x` on rows without singletons. With no factors the intercept comes first."""
    n, root = len(rows), np.sqrt(rows[weights].to_numpy() if weights else np.ones(len(rows)))

    def codes(name):
        return rows.groupby(name.split(":")).ngroup().to_numpy()

    def left(names):
        values = rows[names].to_numpy(float) * root[:, None]
        if not factors:
            return values if names == [y] else np.column_stack([root, values])
        dummies = np.hstack([np.eye(codes(f).max() + 1)[codes(f)] for f in factors])
        return values - _fit(dummies * root[:, None], values)

    def is_nested(factor):
        return any(rows.groupby(codes(factor))[way].nunique().max() == 1 for way in cluster)

    X, target = left(x), left([y])[:, 0]
    used = _fit(left(instruments), X) if instruments else X
    inverse = np.linalg.pinv(used)
    coef = inverse @ target
    residuals = target - X @ coef
    df = n - X.shape[1] - bool(factors) - sum(codes(f).max() for f in factors)
    scores = inverse.T * residuals[:, None]
    if cluster:
        sets = [(1, way) for way in cluster] + [(-1, ":".join(cluster))] * (len(cluster) == 2)
        sums = [(sign, pd.DataFrame(scores).groupby(codes(way)).sum()) for sign, way in sets]
        groups = min(rows[way].nunique() for way in cluster)
        freed = sum(codes(f).max() for f in factors if is_nested(f))
        variances = sum(sign * (each**2).sum().to_numpy() for sign, each in sums)
        variances = variances * groups / (groups - 1) * (n - 1) / (df + freed)
    elif cov == "classical":
        variances = (inverse**2).sum(1) * (residuals @ residuals) / df
    else:
        variances = (scores**2).sum(0) * (n / df if cov == "HC1" else 1)
    errors = np.sqrt(np.where(variances > 0, variances, np.nan))
    return Explicit(coef, errors, rows[y].to_numpy() - residuals / root, residuals @ residuals, df)

"""Correct digits on NIST's regression sets, beside the peers.

python benchmarks/accuracy.py FOLDER      (the folder that holds nist/Norris.dat and the rest)
"""

import sys
from pathlib import Path

import numpy as np
import sklearn.linear_model
import statsmodels.api as sm

import fastols

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import exact
import nist


def estimated(kind, p, copies=1):
    model = kind(fit_intercept=p.intercept).fit(np.tile(p.X, (copies, 1)), np.tile(p.y, copies))
    return np.r_[[model.intercept_] * p.intercept, model.coef_]


def design(p):
    return sm.add_constant(p.X) if p.intercept else p.X


def ceiling(p):
    coef, b, _ = exact.solve(p.X, p.y, intercept=p.intercept)
    return np.r_[[b] * p.intercept, coef]


METHODS = {
    "ceiling": ceiling,
    "fastols": lambda p: estimated(fastols.LinearRegression, p),
    "fastols, rows × 4,096": lambda p: estimated(fastols.LinearRegression, p, 4096),
    "scikit-learn": lambda p: estimated(sklearn.linear_model.LinearRegression, p),
    "NumPy `lstsq`": lambda p: np.linalg.lstsq(design(p), p.y, rcond=None)[0],
    "statsmodels, QR": lambda p: sm.OLS(p.y, design(p)).fit(method="qr").params,
}

if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"| set | {' | '.join(METHODS)} |\n|---{'|--:' * len(METHODS)}|")
    for name in nist.CEILINGS:
        p = nist.regression(Path(sys.argv[1]), name)
        digits = (max(0, exact.digits(method(p), p.coef)) for method in METHODS.values())
        print(f"| {name} | {' | '.join(f'{d:.1f}' for d in digits)} |")

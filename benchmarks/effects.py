"""Absorbed effects and instruments. Each contender gives its slopes and their clustered errors."""

import warnings

import numpy as np
import pandas as pd

import fastols
from cases import section
from harness import Case
from reports import LEAN

ONE, TWO, THREE = "worker", "worker + firm", "worker + firm + year"


def panel(make, kind, columns, rows=1_000_000, is_messy=False):
    """Workers over 10 years, with a firm for every 23 of them. A messy panel is shuffled, and has
    text for labels."""
    rng, workers = make.rng, rows // 10
    worker, year = np.repeat(np.arange(workers), 10), np.tile(np.arange(10), workers)
    firm = rng.integers(0, workers // 23, rows)
    if kind == "ring":
        firm = np.arange(rows) % (workers // 23)
    elif kind == "sticky":
        moves = (rng.random(rows) < 0.02) | (year == 0)
        firm = firm[np.maximum.accumulate(np.where(moves, np.arange(rows), 0))]
    factors = {"worker": worker, "firm": firm, "year": year}
    effects = sum(rng.standard_normal(codes.max() + 1)[codes] for codes in factors.values())
    common = 0.5 * effects + rng.standard_normal(rows)
    values = {f"x{j}": common + rng.standard_normal(rows) for j in range(columns)}
    y = sum(values.values()) + effects + rng.standard_normal(rows)
    frame = pd.DataFrame(values | {"y": y} | factors)
    if is_messy:
        frame = frame.iloc[rng.permutation(rows)].reset_index(drop=True)
        frame = frame.assign(
            **{name: name[0] + frame[name].astype(str) for name in ("worker", "firm")}
        )
    return frame


def _case(name, frame, ours, theirs, kind="random", **targets):
    import fereg
    import pyfixest

    terms = sorted(column for column in frame if column[0] == "x" and column in ours)

    def answer(coef, stderr):
        return np.array([[coef[term], 1000 * stderr[term]] for term in terms])

    def peer(module, **options):
        with warnings.catch_warnings(action="ignore"):
            fit = module.feols(theirs, frame, vcov={"CRV1": "worker"}, **LEAN, **options)
        return answer(fit.coef(), fit.se())

    def fit():
        s = fastols.ols(ours, frame, cluster="worker")
        return answer(*(dict(zip(s.terms, values, strict=True)) for values in (s.coef, s.stderr)))

    # pyfixest's default demeaner is its quickest on well connected panels only.
    demeaner = {} if kind == "random" else {"demeaner": pyfixest.LsmrDemeaner()}
    peers = {
        "fereg": lambda: peer(fereg, nthreads=2),
        "pyfixest": lambda: peer(pyfixest, **demeaner),
    }
    return Case(name, fit, peers, peer(fereg, fixef_tol=1e-12), tolerance=1e-8, **targets)


@section
def absorbed(make):
    for kind, factors, columns, is_messy in [
        *(("random", ONE, columns, messy) for columns in (1, 5, 10) for messy in (False, True)),
        ("random", TWO, 5, False),
        ("sticky", TWO, 5, True),
        *(
            (kind, THREE, columns, columns > 1)
            for kind in ("random", "ring", "sticky")
            for columns in (1, 10)
        ),
    ]:
        frame = panel(make, kind, columns, is_messy=is_messy)
        formula = f"y ~ {' + '.join(f'x{j}' for j in range(columns))} | {factors}"
        count = factors.count("+") + 1
        name = f"{count} factor(s), {kind}, 1,000,000 × {columns}{', shuffled text' * is_messy}"
        must = 3 if count == 1 else 1.5
        yield _case(
            name, frame, formula, formula, kind, must=must, aim=2 * must, also={"pyfixest": 6}
        )


@section
def instruments(make):
    exogenous = " + ".join(f"x{j}" for j in range(1, 10))
    for factors, is_messy in [("", False), ("", True), (f"| {ONE}", False), (f"| {ONE}", True)]:
        frame = panel(make, "random", 10, is_messy=is_messy)
        for name in ("z0", "z1"):
            frame[name] = frame.x0 + make.rng.standard_normal(len(frame))
        name = f"2SLS, {len(factors) and 1} factor(s), 1,000,000 × 10{', shuffled text' * is_messy}"
        ours = f"y ~ {exogenous} + [x0 ~ z0 + z1] {factors}"
        yield _case(name, frame, ours, f"y ~ {exogenous} {factors} | x0 ~ z0 + z1", must=5, aim=15)

"""Formulas, and the errors that read the rows again. Each contender fits, and gives its errors."""

import numpy as np
import pandas as pd

import fastols
from cases import section
from fastols._data import parsing
from harness import Case

NUMBERS = "np.log(income) + np.log(size) + age + tenure"
LEAN = {"copy_data": False, "store_data": False, "lean": True}


def survey(make, rows):
    """A panel with gaps and in no order, with correlated columns and categories as text."""
    rng = make.rng
    ability, cells = rng.standard_normal(rows), rng.permutation(rows * 5 // 4)[:rows]
    frame = pd.DataFrame(
        {
            "income": np.exp(10 + 0.5 * ability + 0.3 * rng.standard_normal(rows)),
            "size": np.exp(4 + 0.3 * ability + rng.standard_normal(rows)),
            "age": rng.integers(18, 70, rows),
            "region": np.array([f"region {k}" for k in range(8)])[rng.integers(0, 8, rows)],
            "sector": np.array([f"sector {k:02}" for k in range(15)])[rng.integers(0, 15, rows)],
            "firm": cells // 25,
            "year": 2000 + cells % 25,
        }
    )
    frame["tenure"] = (frame.age - 18) * rng.random(rows)
    signal = 0.3 * ability + 0.01 * frame.age + np.sin(frame.firm) + 0.2 * np.cos(frame.year)
    return frame.assign(wage=np.exp(signal + rng.standard_normal(rows)))


def _error(formula, frame, **options):
    def ours():
        parsing.parse.cache_clear()  # as for a formula that is new
        return fastols.ols(formula, frame, **options)["tenure"].stderr

    return ours


@section
def formulas(make):
    import pyfixest
    import statsmodels.formula.api as smf

    formula = f"np.log(wage) ~ {NUMBERS} + sector + region*age"
    for rows, dtype in [(1_000_000, "str"), (1_000_000, "category"), (500, "str")]:
        frame = survey(make, rows).astype({"region": dtype, "sector": dtype})
        absorbed = formula.replace(" + sector", "") + " | sector"
        peers = {
            "statsmodels": lambda frame=frame: smf.ols(formula, frame).fit().bse["tenure"],
            "pyfixest": lambda frame=frame, text=absorbed: pyfixest.feols(
                text, frame, vcov="iid", **LEAN
            ).se()["tenure"],
        }
        also = {"statsmodels": 30, "pyfixest": 8} if rows > 500 else {"statsmodels": 5}
        name = f"ols, {rows:,} rows, logs, two {dtype} columns and an interaction"
        yield Case(
            name,
            _error(formula, frame),
            peers,
            peers["statsmodels"](),
            min(also.values()),
            20 if rows > 500 else None,
            also=also,
        )


@section
def errors(make):
    import pyfixest
    import statsmodels.formula.api as smf

    frame, formula = survey(make, 1_000_000), f"np.log(wage) ~ {NUMBERS}"
    frame["period"] = np.arange(len(frame))

    def statsmodels(kind, **options):
        return lambda: smf.ols(formula, frame).fit(cov_type=kind, cov_kwds=options).bse["tenure"]

    def fixest(vcov, **options):
        return lambda: pyfixest.feols(formula, frame, vcov=vcov, **options, copy_data=False).se()[
            "tenure"
        ]

    hac = statsmodels("HAC", maxlags=8, use_correction=True)
    peers = {
        "statsmodels": hac,
        "pyfixest": fixest("NW", vcov_kwargs={"lag": 8, "time_id": "period"}),
    }
    yield Case(
        "ols, 1,000,000 × 4, HAC with 8 lags",
        _error(formula, frame, cov="HAC", lags=8),
        peers,
        hac(),
        5,
    )

    # The peers count a panel's gaps and its small-sample factors in ways of their own.
    ours = _error(formula, frame, cov="HAC", lags=3, time="year", unit="firm")
    peers = {
        "pyfixest": fixest("NW", vcov_kwargs={"lag": 3, "time_id": "year", "panel_id": "firm"})
    }
    yield Case(
        "ols, 1,000,000 × 4, HAC of an unsorted panel with 3 lags",
        ours,
        peers,
        peers["pyfixest"](),
        5,
        tolerance=0.05,
        peer_tolerance=0.05,
    )

    two_way = fixest({"CRV1": "firm + year"})
    peers = {
        "pyfixest": two_way,
        "statsmodels": statsmodels("cluster", groups=frame[["firm", "year"]].to_numpy()),
    }
    ours = _error(formula, frame, cluster=["firm", "year"])
    yield Case(
        "ols, 1,000,000 × 4, clustered by firm and year",
        ours,
        peers,
        two_way(),
        5,
        peer_tolerance=0.05,
    )

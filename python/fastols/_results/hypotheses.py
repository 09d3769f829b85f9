"""Wald tests, one at a time and as a table of ANOVA."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from fastols import _core
from fastols._common import printing
from fastols._common.errors import listing
from fastols._data.arrays import Floats
from fastols._results.effects import Effects


@dataclass(frozen=True, repr=False)
class Test:
    """F on `df` and `df_test` degrees of freedom. For one restriction, `estimate` and `stderr` are
    those of the sum of its terms; for more they are NaN."""

    f: float
    df: int
    df_test: int
    estimate: float
    stderr: float
    notes: list[str] = field(default_factory=list)

    __module__ = "fastols"
    __test__ = False  # or pytest would take it for one of its own

    @property
    def p(self) -> float:
        return float(special.fdtrc(self.df, self.df_test, self.f))

    def __repr__(self) -> str:
        lines = [f"Estimate {self.estimate:.6g}, std err {self.stderr:.6g}"] * (self.df == 1)
        if not np.isnan(self.f):
            lines.append(printing.f_test(self.f, self.df, self.df_test, self.p))
        return "\n".join(lines + self.notes)


@dataclass(frozen=True, eq=False, repr=False)
class Anova(printing.Reported):
    """Type II: each term is tested after all others but the interactions that contain it."""

    title: str
    terms: list[str]
    df: NDArray[np.int64]
    f: Floats
    df_test: int
    notes: list[str]

    __module__ = "fastols"

    @property
    def p(self) -> Floats:
        p: Floats = special.fdtrc(self.df, self.df_test, self.f)
        return p

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each term."""
        import pandas as pd

        return pd.DataFrame(
            {"df": self.df, "f": self.f, "p": self.p}, pd.Index(self.terms, name="term")
        )

    def _report(self) -> printing.Report:
        columns = {
            "": self.terms,
            "df": [f"{df:,}" for df in self.df],
            "F": [printing.number(f, 4) for f in self.f],
            "p": [*map(printing.p_value, self.p)],
        }
        return printing.Report(
            self.title, columns, [f"Tested against {self.df_test:,} df", *self.notes]
        )


def type_two(
    estimates: _core.Estimates,
    effects: Effects,
    dependencies: dict[int, set[int]],
    why_no_test: Callable[[int], str],
) -> tuple[list[str], NDArray[np.int64], Floats, list[str]]:
    """The terms, their df and F, and the notes. `dependencies` has what each dropped coefficient
    depends on."""
    names = [":".join(factors) for factors in effects]
    df, f = np.zeros(len(names), np.int64), np.full(len(names), np.nan)
    untested: dict[str, list[str]] = {}  # by the cause
    interactions = {factors: places for factors, places in effects.items() if len(factors) > 1}
    for row, (factors, own) in enumerate(effects.items()):
        given = [
            at
            for other, places in interactions.items()
            if set(factors) < set(other)
            for at in places
        ]
        removed = {*given, *own}
        given, own = ([at for at in places if at not in dependencies] for places in (given, own))
        df[row] = len(own)
        # Without the term, a column that was dropped for its sake would come back.
        if not own or any(on & removed for at, on in dependencies.items() if at not in removed):
            cause = "other terms determine some of their columns. Take the dependent terms out."
        else:
            f[row] = estimates.test([([(at, 1.0)], 0.0) for at in given + own], len(given))[0]
            cause = why_no_test(len(given + own))
        if np.isnan(f[row]):
            untested.setdefault(cause, []).append(names[row])
    return names, df, f, [f"No F for {listing(terms)}: {why}" for why, terms in untested.items()]

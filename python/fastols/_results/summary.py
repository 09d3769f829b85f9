"""The results of inference, as numbers and as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy import special

from fastols import _core
from fastols._common import printing
from fastols._common.errors import listing
from fastols._common.signposts import Signposted
from fastols._data.arrays import Floats
from fastols._model.diagnoses import describe
from fastols._results import hypotheses, restrictions
from fastols._results.effects import Effects

_MOST_DESCRIBED = 12
_MOST_LEVELS, _LEVELS_SHOWN = 50, 10  # a term with more coefficients is folded
_MOST_STORED = 1000  # terms whose covariance a pickle keeps, in 8 MB


def critical_value(level: float, df: int) -> float:
    """The t within which a share `level` of Student's distribution lies."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95. Got {level!r} instead.")
    return float(-special.stdtrit(df, (1 - level) / 2))


def kind_of_errors(cov: str, clusters: int, ways: int = 1, lags: int | None = None) -> str:
    if cov == "HAC":
        return f"HAC ({lags} lags)"
    if ways > 1:
        return f"{ways}-way clustered (at least {clusters:,} groups)"
    return f"clustered ({clusters:,} groups)" if clusters else cov


def _shown(column: str, value: float) -> str:
    digits = {"t": 4, "vif": 3}.get(column, 6)
    return printing.p_value(value) if column == "p" else printing.number(value, digits)


class Estimate(NamedTuple):
    """One row of a summary."""

    coef: float
    stderr: float
    t: float
    p: float


@dataclass(frozen=True, eq=False, repr=False)
class Summary(printing.Reported, Signposted):
    """The table of a fit, which prints. s["x"] is the row of one term.

    `coef`, `stderr`, `t`, `p` and `vif` are of shape (terms,), and aligned with `terms`, the
    intercept first. What does not apply is NaN, and `notes` says why. `r2` and `vif` are uncentred
    unless the model has a constant: see `is_centred`.

    >>> import fastols
    >>> s = fastols.ols("y ~ x", {"x": [1, 2, 3, 4], "y": [1, 3, 2, 4]})
    >>> s.terms, round(s["x"].stderr, 3), s.conf_int().shape
    (['intercept', 'x'], 0.424, (2, 2))
    """

    target: str
    terms: list[str]
    coef: Floats
    stderr: Floats
    t: Floats
    vif: Floats
    cov: str
    has_intercept: bool
    is_centred: bool  # there is an intercept, or the columns add up to a constant
    sigma: float
    r2: float
    adj_r2: float
    f: float
    log_likelihood: float
    aic: float
    bic: float
    n_obs: int
    n_missing: int
    n_clusters: int
    df_model: int
    df_resid: int
    df_test: int  # of t and F: df_resid, or n_clusters − 1
    dropped: list[str]
    depends_on: dict[str, list[str]]  # for each dropped term; empty if it is constant
    notes: list[str]
    rss: float
    weights: str | None  # their column; empty if they were given as values
    counts: bool  # each row stands for as many as its weight says
    errors: str  # their kind, in words
    baselines: dict[str, str]
    model: Any  # the estimator
    is_perfect: bool  # the residuals are only rounding
    absorbed: dict[str, int]  # the levels of each factor
    within_r2: float
    n_singletons: int
    instruments: list[str]
    first_stage_f: dict[str, float]  # for each endogenous term
    _effects: Effects
    _estimates: _core.Estimates | None

    __module__ = "fastols"  # for pickles, so that the private modules are free to move

    _signposts: ClassVar[dict[str, str]] = {
        "params": "coef, which is aligned with terms, or to_frame()",
        "coef_": "coef, or model.coef_",
        "bse": "stderr",
        "tvalues": "t",
        "pvalues": "p",
        "rsquared": "r2",
        "rsquared_adj": "adj_r2",
        "nobs": "n_obs",
        "cov_params": "vcov",
        "predict": "model.predict",
        "resid": "y - model.predict(X)",
        "fit": "it as it is: ols has fitted already",
        "summary": "print() on it",
    }

    __iter__ = None  # or indexing by name would pass for a sequence

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self) | {"notes": [str(note) for note in self.notes]}
        if state.pop("_estimates") and len(self.terms) <= _MOST_STORED and not np.isnan(self.sigma):
            state["vcov"] = self.vcov
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        added_in_version_2 = {
            "is_centred": state["has_intercept"],
            "depends_on": {},
            "rss": state["sigma"] ** 2 * state["df_resid"],
            "weights": None,
            "counts": False,
            "errors": kind_of_errors(state["cov"], state["n_clusters"]),
            "baselines": {},
            "model": None,
            "_effects": {},
            "_estimates": None,
        }
        added_in_version_3 = {
            "is_perfect": np.isnan(state["log_likelihood"]) > np.isnan(state["sigma"]),
            "absorbed": {},
            "within_r2": np.nan,
            "n_singletons": 0,
            "instruments": [],
            "first_stage_f": {},
        }
        vars(self).update(added_in_version_2 | added_in_version_3 | state)
        if "vcov" in state and not np.isnan(self.sigma):
            most = 0 if self.is_perfect else self.df_test if self.n_clusters else len(self.terms)
            vars(self)["_estimates"] = _core.Estimates(self.coef, self.vcov, most)

    def __getitem__(self, term: str) -> Estimate:
        at = restrictions.position_of(str(term), self.terms)
        return Estimate(*(float(values[at]) for values in (self.coef, self.stderr, self.t, self.p)))

    def __contains__(self, term: str) -> bool:
        return term in self.terms

    def _testable(self) -> _core.Estimates:
        if np.isnan(self.sigma):
            raise ValueError(next(note for note in self.notes if note.startswith("No standard")))
        if not self._estimates:
            raise ValueError(
                "This summary was stored without its covariance. Make it again from the model."
            )
        return self._estimates

    @cached_property
    def vcov(self) -> Floats:
        """The covariance of `coef`, under the chosen errors. It is NaN where they are."""
        shape = (len(self.terms),) * 2
        if np.isnan(self.sigma) or not self.terms:
            return np.full(shape, np.nan)
        if len(self.terms) > _core.MAX_COLUMNS:
            raise ValueError(
                f"vcov is for at most {_core.MAX_COLUMNS:,} terms, and there are "
                f"{len(self.terms):,}. Use test() for the errors of their sums."
            )
        return self._testable().covariance().reshape(shape)

    def test(self, hypothesis: str | Sequence[str]) -> hypotheses.Test:
        """Wald's test of linear restrictions on the terms, such as "a = b = 0, c + 2*d = 1"."""
        estimates, parsed = self._testable(), restrictions.parse(hypothesis, self.terms)
        named = {self.terms[at] for factors, _ in parsed for at, _ in factors}
        if dropped := named.intersection(self.dropped):
            raise ValueError(
                f"There is no estimate to test for {listing(dropped)}, which other terms "
                "determine. Leave it out."
            )
        f, df, *single = estimates.test(parsed, 0)
        estimate, stderr = single if len(parsed) == 1 else (np.nan, np.nan)
        notes = [f"No F test: {self._why_no_test(df)}"] if np.isnan(f) else []
        return hypotheses.Test(f, df, self.df_test, estimate, stderr, notes)

    def anova(self) -> hypotheses.Anova:
        """The type II test of each term, under the chosen errors."""
        places = {term: at for at, term in enumerate(self.terms)}
        dependencies = {
            places[term]: {places[each] for each in on} for term, on in self.depends_on.items()
        }
        terms, df, f, notes = hypotheses.type_two(
            self._testable(), self._effects, dependencies, self._why_no_test
        )
        title = f"Type II ANOVA of {self.target}, {self.errors} errors"
        return hypotheses.Anova(title, terms, df, f, self.df_test, notes)

    def _why_no_test(self, count: int) -> str:
        if count > _core.MAX_COLUMNS:
            return f"it takes at most {_core.MAX_COLUMNS:,} restrictions with these errors."
        if self.is_perfect:
            return "the fit is perfect."
        cause = "the variance of some combination of the terms is negative or only rounding."
        limit = f"the clusters can test at most {self.df_test:,} restriction(s), or "
        return limit + cause if self.n_clusters else cause

    def _folded(self) -> dict[int, str | None]:
        """The rows of very many levels that are not shown. The first of each term says so."""
        rows: dict[int, str | None] = {}
        for factors, places in self._effects.items():
            if len(places) > _MOST_LEVELS:
                hidden = places[_LEVELS_SHOWN:]
                rows |= dict.fromkeys(hidden)
                rows[hidden[0]] = f"… {len(hidden):,} more of {':'.join(factors)}"
        return rows

    @property
    def p(self) -> Floats:
        """Two-sided p-values of the t statistics."""
        p: Floats = 2 * special.stdtr(self.df_test, -np.abs(self.t))
        return p

    @property
    def f_p(self) -> float:
        """The p-value of F, which tests all terms but the intercept."""
        return float(special.fdtrc(self.df_model, self.df_test, self.f))

    def conf_int(self, level: float = 0.95) -> Floats:
        """Confidence intervals, of shape (terms, 2)."""
        half = critical_value(level, self.df_test) * self.stderr
        return np.column_stack([self.coef - half, self.coef + half])

    def to_frame(self, level: float = 0.95) -> Any:
        """A pandas DataFrame with a row for each term."""
        import pandas as pd

        return pd.DataFrame(self._columns(level), index=pd.Index(self.terms, name="term"))

    def _columns(self, level: float = 0.95) -> dict[str, Floats]:
        lower, upper = self.conf_int(level).T
        tests = {"stderr": self.stderr, "t": self.t, "p": self.p}
        return {"coef": self.coef, **tests, "lower": lower, "upper": upper, "vif": self.vif}

    def _lines_on_structure(self) -> Iterator[str]:
        if self.absorbed:
            yield "Absorbed: " + ", ".join(
                f"{name} ({n:,} levels)" for name, n in self.absorbed.items()
            )
        if self.n_singletons:
            yield f"{self.n_singletons:,} singleton row(s), alone in their level, were left out."
        if self.instruments:
            yield f"Instruments: {', '.join(self.instruments)}"
        if self.first_stage_f:
            yield "First-stage F: " + ", ".join(
                f"{term} {f:.4g}" for term, f in self.first_stage_f.items()
            )

    def _report(self) -> printing.Report:
        titles = {"lower": "[2.5%", "upper": "97.5%]", "vif": "VIF", "stderr": "std err"}
        folded = self._folded()
        rows = [at for at in range(len(self.terms)) if folded.get(at, True)]
        columns = {"": [folded.get(at) or self.terms[at] for at in rows]} | {
            titles.get(key, key): ["" if at in folded else _shown(key, values[at]) for at in rows]
            for key, values in self._columns().items()
            if key == "coef" or not np.isnan(values).all()
        }
        method = "Two-stage least squares" if self.instruments else "Regression"
        title = f"{method} of {self.target} on {self.n_obs:,} rows"
        if self.n_missing:
            title += f" ({self.n_missing:,} incomplete rows left out)"
        if self.weights is not None:
            title += ", counted" if self.counts else ", weighted"
            title += f" by {self.weights}" if self.weights else ""
        r2 = f"{'R²' if self.is_centred else 'Uncentred R²'} {self.r2:.4f}"
        r2 += f" (within {self.within_r2:.4f})" if self.absorbed else ""
        lines = [r2]
        if not np.isnan(self.sigma):
            title += f", {self.errors} errors"
            lines = [
                f"{r2}, adjusted {self.adj_r2:.4f}; σ {self.sigma:.4g} on {self.df_resid:,} df",
                f"Log-likelihood {self.log_likelihood:.1f}, AIC {self.aic:.1f}, BIC {self.bic:.1f}",
            ][: 1 if self.instruments else 2]
        if not np.isnan(self.f):
            lines.insert(1, printing.f_test(self.f, self.df_model, self.df_test, self.f_p))
        lines += self._lines_on_structure()
        if baselines := [f"{name}[{level}]" for name, level in self.baselines.items()]:
            lines.append(f"Baselines: {', '.join(baselines)}")
        if folded:
            lines.append("to_frame() has all the levels.")
        lines += (
            f"Dependent: {describe(*pair, bool(self.absorbed))}"
            for pair in list(self.depends_on.items())[:_MOST_DESCRIBED]
        )
        if rest := self.dropped[min(len(self.depends_on), _MOST_DESCRIBED) :]:
            lines.append(f"Dependent on other terms: {listing(rest, 50)}")
        return printing.Report(title, columns, lines + self.notes)

"""The results of inference, as numbers and as a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from fastols._common import printing
from fastols._common.errors import listing
from fastols._data.arrays import Floats
from fastols._model.diagnoses import describe

_MOST_DESCRIBED = 12


def critical_value(level: float, df: int) -> float:
    """The t within which a share `level` of Student's distribution lies."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95. Got {level!r} instead.")
    return float(-special.stdtrit(df, (1 - level) / 2))


def _shown(column: str, value: float) -> str:
    if column == "p" and value < 1e-300:
        return "<1e-300"
    digits = {"t": 4, "p": 3, "vif": 3}.get(column, 6)
    return "" if np.isnan(value) else f"{value:.{digits}g}"


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Arrays are aligned with `terms`, the intercept first. What does not apply is NaN, and `notes`
    says why. `r2` and `vif` are uncentred unless the model has a constant: see `is_centred`."""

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

    __module__ = "fastols"  # for pickles, so that the private modules are free to move

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"notes": [str(note) for note in self.notes]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        added_in_version_2 = {"is_centred": state["has_intercept"], "depends_on": {}}
        vars(self).update(added_in_version_2 | state)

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

    def _report(self) -> printing.Report:
        titles = {"lower": "[2.5%", "upper": "97.5%]", "vif": "VIF", "stderr": "std err"}
        columns = {
            titles.get(key, key): [_shown(key, value) for value in values]
            for key, values in self._columns().items()
            if key == "coef" or not np.isnan(values).all()
        }
        title = f"Regression of {self.target} on {self.n_obs:,} rows"
        if self.n_missing:
            title += f" ({self.n_missing:,} incomplete rows left out)"
        r2 = f"{'R²' if self.is_centred else 'Uncentred R²'} {self.r2:.4f}"
        lines = [r2]
        if not np.isnan(self.sigma):
            errors = f"clustered ({self.n_clusters:,} groups)" if self.n_clusters else self.cov
            title += f", {errors} errors"
            lines = [
                f"{r2}, adjusted {self.adj_r2:.4f}; σ {self.sigma:.4g} on {self.df_resid:,} df",
                f"Log-likelihood {self.log_likelihood:.1f}, AIC {self.aic:.1f}, BIC {self.bic:.1f}",
            ]
        if not np.isnan(self.f):
            p = _shown("p", self.f_p)
            lines.insert(1, f"F {self.f:.4g} on {self.df_model} and {self.df_test:,} df, p {p}")
        lines += (
            f"Dependent: {describe(*pair)}"
            for pair in list(self.depends_on.items())[:_MOST_DESCRIBED]
        )
        if rest := self.dropped[min(len(self.depends_on), _MOST_DESCRIBED) :]:
            lines.append(f"Dependent on other terms: {listing(rest, 50)}")
        return printing.Report(title, {"": self.terms, **columns}, lines + self.notes)

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

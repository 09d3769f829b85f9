"""The results of many fits, as arrays."""

from collections import ChainMap
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastols import _core
from fastols._common.printing import Report, Reported, free_name, number
from fastols._data import output
from fastols._data.arrays import Floats
from fastols._data.schema import Schema

# In the order of the core's FitStatus.
STATUSES = ("ok", "too few rows", "singular", "out of range")
_CAUSES = {
    "singular": "a column is constant in their rows, or a combination of others",
    "out of range": "their values are too large or small to square; rescale them",
}
_SHOWN = 5  # fits at each end of the printed table


def terms_of(fits: _core.Fits, schema: Schema) -> list[str]:
    names = schema.column_names()
    return ["intercept"] * fits.has_intercept + [names[j] for j in fits.columns]


class Fits(Reported):
    """What the results of `fit_by` and `rolling` have in common."""

    _noun: str

    def __init__(self, terms: list[str], arrays: dict[str, Any], library: str) -> None:
        self.terms = terms
        self.coef: Floats = arrays["coef"]
        self.n_obs: NDArray[np.int64] = arrays["n_obs"]
        self._arrays, self._library = arrays, library

    def __len__(self) -> int:
        return len(self.coef)

    @cached_property
    def status(self) -> NDArray[np.object_]:
        """For each fit "ok", or why it has NaN: "too few rows", "singular" or "out of range"."""
        words: NDArray[np.object_] = np.array(STATUSES, object)[self._arrays["status"]]
        return words

    def _statistic(self, name: str) -> Floats:
        if name not in self._arrays:
            raise AttributeError(f"{name} was not computed. Pass stats=True.")
        values: Floats = self._arrays[name]
        return values

    @property
    def stderr(self) -> Floats:
        """The classical standard errors, shaped as `coef`. They are NaN under ridge."""
        return self._statistic("stderr")

    @property
    def sigma(self) -> Floats:
        """The standard deviation of the errors. It is NaN under ridge."""
        return self._statistic("sigma")

    @property
    def r2(self) -> Floats:
        """R², which is uncentred if a fit has neither an intercept nor a constant column."""
        return self._statistic("r2")

    def _frame(self, labels: dict[str, Any], index: Any = None) -> Any:
        """A term keeps its name, and any other column that has it gets an underscore."""
        rest: dict[str, Any] = {}
        if "stderr" in self._arrays:
            rest = {f"{term}_stderr": self.stderr[:, j] for j, term in enumerate(self.terms)}
            rest |= {"sigma": self.sigma, "r2": self.r2}
        rest |= {"n_obs": self.n_obs, "status": output.Coded(self._arrays["status"], STATUSES)}
        terms = list(zip(self.terms, self.coef.T, strict=True))
        columns: dict[str, Any] = {}
        for part in (labels.items(), terms, rest.items()):
            taken = ChainMap(columns, {} if part is terms else dict(terms))
            for name, values in part:
                columns[free_name(name, taken)] = values
        return output.frame_of(self._library, columns, index)

    def _labels(self, shown: NDArray[np.intp]) -> tuple[str, list[str]]:
        """The heading and the cells that say which fits these are."""
        raise NotImplementedError

    @property
    def notes(self) -> list[str]:
        """The sentences under the printed table, which count the fits by status."""
        counts = dict(zip(STATUSES, np.bincount(self._arrays["status"], minlength=4), strict=True))
        listed = ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
        causes = [f"{word.capitalize()}: {why}." for word, why in _CAUSES.items() if counts[word]]
        if counts["too few rows"] and (self.n_obs < len(self.terms)).all():
            causes.append(f"Too few rows: a fit needs one for each of the {len(self.terms)} terms.")
        return [f"{len(self):,} {self._noun}(s): {listed}.", *causes]

    def _report(self) -> Report:
        count = len(self)
        is_cut = count > 4 * _SHOWN
        shown = np.r_[:_SHOWN, count - _SHOWN : count] if is_cut else np.arange(count)
        found = [
            self._labels(shown),
            *(
                (term, [number(value, 6) or "NaN" for value in values])
                for term, values in zip(self.terms, self.coef[shown].T, strict=True)
            ),
            ("n_obs", [f"{rows:,}" for rows in self.n_obs[shown]]),
            ("status", [STATUSES[code] for code in self._arrays["status"][shown]]),
        ]
        columns: dict[str, list[str]] = {}
        for heading, cells in found:
            cut = [*cells[:_SHOWN], "…", *cells[_SHOWN:]] if is_cut else cells
            columns[free_name(heading, columns, " ")] = cut
        return Report(f"A fit for each {self._noun}", columns, self.notes)

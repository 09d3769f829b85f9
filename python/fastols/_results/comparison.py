"""Several models side by side."""

import functools
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastols._common import printing
from fastols._results.restrictions import key_of, position_of
from fastols._results.summary import Summary

_STARS = (0.05, 0.01, 0.001)
_STATISTICS = {"n_obs": "Rows", "r2": "R²", "adj_r2": "Adjusted R²"}


def _figure(value: float) -> str:
    """Four digits, or all those before the point, which read better than an exponent."""
    return f"{value:.0f}" if 9999.5 <= abs(value) < 1e9 else printing.number(value, 4)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(printing.Reported):
    """What `compare` gives. It prints as a table."""

    summaries: dict[str, Summary]
    terms: list[str]
    notes: list[str]

    __module__ = "fastols"

    def to_frame(self) -> Any:
        """The numbers: a pandas DataFrame with a column for each model, and rows for the coef,
        stderr and p of each term, and then for n_obs, r2 and adj_r2."""
        import pandas as pd

        rows = [(term, key) for term in self.terms for key in ("coef", "stderr", "p")]
        columns = {
            name: [*self._estimates(s).ravel(), *(getattr(s, key) for key in _STATISTICS)]
            for name, s in self.summaries.items()
        }
        index = pd.MultiIndex.from_tuples(
            [*rows, *((key, "") for key in _STATISTICS)], names=["term", "statistic"]
        )
        return pd.DataFrame(columns, index)

    def to_markdown(self) -> str:
        return self._report().markdown()

    def to_latex(self) -> str:
        return self._report().latex()

    def _estimates(self, s: Summary) -> Any:
        """The coef, stderr and p of each of the terms; NaN if the model has no estimate of it."""
        places = {
            key_of(term): at
            for at, term in enumerate(s.terms)
            if s.coef[at] or term not in s.dropped
        }
        table = np.vstack([np.column_stack([s.coef, s.stderr, s.p]), np.full(3, np.nan)])
        return table[[places.get(key_of(term), -1) for term in self.terms]]

    def _cells(self, s: Summary) -> list[str]:
        cells = [s.target]
        for term, (coef, stderr, p) in zip(self.terms, self._estimates(s), strict=True):
            stars = "*" * sum(p < level for level in _STARS)
            cells.append(_figure(coef) + stars or "dropped" * (term in s.dropped))
            cells.append("" if np.isnan(stderr) else f"({_figure(stderr)})")
        mark = "" if s.is_centred else " (uncentred)"
        fit = ("" if np.isnan(r2) else f"{r2:.4f}{mark}" for r2 in (s.r2, s.adj_r2))
        return [*cells, f"{s.n_obs:,}", *fit, "none" if np.isnan(s.sigma) else s.errors]

    def _optional_rows(self) -> dict[str, list[str]]:
        """Those for what only some models have."""
        models = self.summaries.values()
        rows = {
            "Within R²": [f"{s.within_r2:.4f}" if s.absorbed else "" for s in models],
            "Weights": [
                ("" if s.weights is None else s.weights or "yes") + " (counts)" * s.counts
                for s in models
            ],
        }
        factors = [{frozenset(name.split(":")): name for name in s.absorbed} for s in models]
        for key, name in functools.reduce(operator.or_, factors).items():
            rows[f"Effects of {name}"] = ["yes" if key in own else "no" for own in factors]
        for term in (term for s in models for term in s.first_stage_f):
            rows[f"First-stage F of {term}"] = [
                printing.number(s.first_stage_f.get(term, np.nan), 4) for s in models
            ]
        return {label: cells for label, cells in rows.items() if any(cells)}

    def _report(self) -> printing.Report:
        labels, optional = (
            [label for term in self.terms for label in (term, "")],
            self._optional_rows(),
        )
        columns = {"": ["Target", *labels, *_STATISTICS.values(), "Errors", *optional]}
        for at, (name, s) in enumerate(self.summaries.items()):
            columns[name] = self._cells(s) + [cells[at] for cells in optional.values()]
        legend = ", ".join(f"{'*' * k} p < {level}" for k, level in enumerate(_STARS, 1))
        return printing.Report(
            "Comparison of models",
            columns,
            [f"Standard errors in parentheses; {legend}", *self.notes],
        )


def compare(
    models: Iterable[Any] | Mapping[str, Any], keep: str | Iterable[str] | None = None
) -> Comparison:
    """Summaries, or fitted models, side by side. A dict gives them names.

    `keep` lists the terms to show, in order; a category's name stands for all its levels. By
    default all are shown, but for the later levels of a category with very many.
    """
    if not isinstance(models, Iterable):
        raise TypeError("compare takes a list of models, as in compare([first, second]).")
    named = (
        models if isinstance(models, Mapping) else {f"({k})": m for k, m in enumerate(models, 1)}
    )
    summaries = {str(name) or " ": _summary_of(each) for name, each in named.items()}
    if not summaries:
        raise ValueError("There is nothing to compare. Pass a list of summaries.")
    terms: list[str] = []
    notes: list[str] = []
    if keep is not None:
        terms = _kept([keep] if isinstance(keep, str) else keep, summaries.values())
    for s in summaries.values() if keep is None else ():
        folded = s._folded()
        terms += (term for at, term in enumerate(s.terms) if at not in folded)
        notes += (f"Not shown: {text[2:]}" for text in folded.values() if text)
    distinct = {key_of(term): term for term in terms}
    return Comparison(summaries, list(distinct.values()), list(dict.fromkeys(notes)))


def _summary_of(model: Any) -> Summary:
    summary = model.summary() if hasattr(model, "summary") else model
    if not isinstance(summary, Summary):
        raise TypeError(f"compare takes fastols' summaries and models, not {type(model).__name__}.")
    if len(set(map(key_of, summary.terms))) < len(summary.terms):
        raise ValueError(
            "Two terms of one model have the same name, but for spaces. Rename a column."
        )
    return summary


def _kept(names: Iterable[str], summaries: Iterable[Summary]) -> list[str]:
    groups: dict[tuple[str, ...], tuple[str, list[str]]] = {}  # a name, and the terms that it means

    def add(name: str, terms: list[str]) -> None:
        groups.setdefault(key_of(name), (name, []))[1].extend(terms)

    for s in summaries:
        for term in s.terms:
            add(term, [term])
        for factors, places in s._effects.items():
            terms = [s.terms[at] for at in places]
            add(":".join(factors), terms)
            if len(factors) == 1:
                add(terms[0].partition("[")[0], terms)  # such as year for C(year)
    known, members = zip(*groups.values(), strict=True)
    try:
        return [term for name in names for term in members[position_of(name, list(known))]]
    except KeyError as error:
        raise ValueError(error.args[0]) from None

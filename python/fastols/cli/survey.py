"""Which columns make sound features, judged by every row in constant memory."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from fastols._common.advice import Use
from fastols._data.text import is_identifier
from fastols.files import Scan
from fastols.files.options import refusal
from fastols.files.table import fold

MOST_LEVELS = 2000  # Text with more is taken for an identifier, unless it is declared categorical.
_MOST_MISSING = 0.1
_INDEX_NAME = re.compile(r"row[._ ]?names|unnamed: \d+|__index_level_\d+__")
# A column that counts is an index only under such a name: a month or a dose may count too.
_COUNTER_NAME = re.compile(
    r"(?i:(row|obs|observation|order|case|record|line|serial|seq)"
    r"([._ ]?(id|index|no|nr|num|number))?"
    r"|((s|sl|sr)[._ ]*)?(no|nr)\.?|index|idx|#|序号|(.*[-._ ])?id)|.*[a-z]I[dD]"
)


def unfit_by_name_or_kind(files: Scan) -> dict[str, str]:
    """The columns that need no reading to be left out, and why."""
    reasons = {"date": "dates", "other": "neither numbers nor text"}
    return {
        name: "a row index" if _INDEX_NAME.fullmatch(fold(name)) else reasons[kind]
        for name, kind in files.kinds().items()
        if _INDEX_NAME.fullmatch(fold(name)) or kind in reasons
    }


class _Counter:
    """Follows a column for as long as it counts rows. Each file may start again at 0 or 1."""

    def __init__(self, n_files: int) -> None:
        self._starts_left, self._last = n_files, math.inf

    def goes_on(self, column: pl.Series) -> bool:
        if column.has_nulls():
            return False
        column = column.cast(pl.Float64)
        starts = column.filter(column != column.shift(fill_value=self._last) + 1)
        self._last = column[-1]
        self._starts_left -= len(starts)
        return self._starts_left >= 0 and starts.is_in([0.0, 1.0]).all()


class Survey:
    """A running tally of the rows so far."""

    def __init__(self, files: Scan, judged: Sequence[str]) -> None:
        self.n_rows = 0
        self.missing: Counter[str] = Counter()
        self._judged = judged
        kinds = files.kinds()
        self._levels: dict[str, set[str]] = {
            name: set() for name in judged if kinds[name] in ("text", "category")
        }
        self._counters = {
            name: _Counter(len(files.paths))
            for name in judged
            if kinds[name] == "number" and _COUNTER_NAME.fullmatch(name)
        }

    def add(self, frame: pl.DataFrame) -> None:
        """Take in the next rows."""
        self.n_rows += len(frame)
        self.missing.update(dict(zip(frame.columns, frame.null_count().row(0), strict=True)))
        for name, levels in self._levels.items():
            if len(levels) <= MOST_LEVELS:
                levels.update(frame[name].drop_nulls().unique().head(MOST_LEVELS + 1))
        self._counters = {n: c for n, c in self._counters.items() if c.goes_on(frame[n])}

    def unfit(self) -> dict[str, str]:
        """The columns to leave out, and why."""
        reasons = {}
        for name in self._judged:
            if name in self._counters:
                reasons[name] = "a row index"
            elif self.missing[name] > _MOST_MISSING * self.n_rows:
                reasons[name] = f"{self.missing[name] / self.n_rows:.1%} missing"
            elif reason := self.identifier(name):
                reasons[name] = reason
        return reasons

    def overflows(self, name: str) -> bool:
        """Whether a column has too many levels to count."""
        return len(self._levels.get(name, ())) > MOST_LEVELS

    def identifier(self, name: str) -> str | None:
        """How a column looks like an identifier, if it does."""
        n_levels = len(self._levels.get(name, ()))
        if self.overflows(name):
            return f"identifier-like text, with over {MOST_LEVELS:,} different values"
        if is_identifier(n_levels, self.n_rows - self.missing[name]):
            return f"identifier-like text, with {n_levels:,} different values"
        return None

    def check_levels(self, name: str) -> None:
        """Refuse a feature that names rows, or that spells one level in two ways."""
        declared = Use("categorical", [name])
        if reason := self.identifier(name):
            advice = f"Leave it out, absorb it with a formula such as 'y ~ x | {name}', or pass "
            raise refusal(f"Column {name!r} is {reason}. {advice}", declared, ".")
        spellings: dict[str, str] = {}
        for level in sorted(self._levels.get(name, ())):
            if (other := spellings.setdefault(fold(level).rstrip("."), level)) != level:
                raise refusal(
                    f"Column {name!r} has both {other!r} and {level!r}. Spell them alike, or pass ",
                    declared,
                    " if they are different levels.",
                )

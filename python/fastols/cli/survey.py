"""Which columns make sound features, judged by every row in constant memory."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from fastols._data.text import is_identifier
from fastols.files import Scan
from fastols.files.table import fold

MOST_LEVELS = 2000  # The moments grow with the square of the number of levels.
_MOST_MISSING = 0.1
_INDEX_NAME = re.compile(r"row[._ ]?names|unnamed: \d+|__index_level_\d+__")


def unfit_by_name_or_kind(files: Scan) -> dict[str, str]:
    """The columns that need no reading to be left out, and why."""
    reasons = {"date": "dates", "other": "neither numbers nor text"}
    return {
        name: "a row index" if _INDEX_NAME.fullmatch(fold(name)) else reasons[kind]
        for name, kind in files.kinds().items()
        if _INDEX_NAME.fullmatch(fold(name)) or kind in reasons
    }


class Survey:
    """A running tally of the rows so far."""

    def __init__(self, files: Scan, judged: Sequence[str]) -> None:
        self.n_rows = 0
        self.missing: Counter[str] = Counter()
        self._judged = judged
        kinds, table = files.kinds(), files.tables[0]
        self._levels: dict[str, set[str]] = {
            name: set() for name in judged if kinds[name] in ("text", "category")
        }
        first = next(name for i, name in enumerate(table.names) if name or i in table.unnamed)
        self._counter = first if first in judged and kinds[first] == "number" else None
        self._last_count = 0.0
        self._fresh_starts = len(files.tables) - 1  # Each further file may count from 1 again.

    def add(self, frame: pl.DataFrame) -> None:
        """Take in the next rows."""
        self.n_rows += len(frame)
        self.missing.update(dict(zip(frame.columns, frame.null_count().row(0), strict=True)))
        for name, levels in self._levels.items():
            if len(levels) <= MOST_LEVELS:
                levels.update(frame[name].drop_nulls().unique().head(MOST_LEVELS + 1))
        if self._counter and not self._goes_on_counting(frame[self._counter]):
            self._counter = None

    def unfit(self) -> dict[str, str]:
        """The columns to leave out, and why."""
        reasons = {}
        for name in self._judged:
            if name == self._counter:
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
        if reason := self.identifier(name):
            raise ValueError(
                f"Column {name!r} is {reason}. Leave it out, or pass categorical={[name]!r}."
            )
        spellings: dict[str, str] = {}
        for level in sorted(self._levels.get(name, ())):
            if (other := spellings.setdefault(fold(level).rstrip("."), level)) != level:
                raise ValueError(
                    f"Column {name!r} has both {other!r} and {level!r}. Spell them alike, or pass "
                    f"categorical={[name]!r} if they are different levels."
                )

    def _goes_on_counting(self, column: pl.Series) -> bool:
        if column.has_nulls():
            return False
        breaks = column.filter(column != column.shift(fill_value=self._last_count) + 1)
        self._last_count = column[-1]
        self._fresh_starts -= len(breaks)
        return self._fresh_starts >= 0 and bool((breaks == 1).all())

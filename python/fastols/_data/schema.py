"""What a model knows of its columns, beyond the numbers: their names and their levels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from fastols._data.categories import Category

# For each column that was read from files: its kind, marks, unit and date format, as plain values.
Spellings = dict[str, dict[str, Any]]


class Schema(NamedTuple):
    n_features: int
    names: tuple[str, ...] | None  # None if X was an array
    categories: dict[int, Category]  # by position in X
    target_names: tuple[str, ...] | None
    flat: bool  # y had one dimension
    dates: tuple[int, ...] = ()  # the positions of dates and times, which count as days
    spellings: Spellings | None = None

    def name(self, position: int) -> str:
        return self.names[position] if self.names else f"x{position}"

    def check_is_date(self, position: int, is_date: bool) -> None:
        """A number in place of a date could be in any unit."""
        if is_date != (position in self.dates):
            now, before = ("dates or times", "numbers")[:: 1 if is_date else -1]
            raise ValueError(
                f"Column {self.name(position)!r} holds {now}, but the model was fitted on "
                f"{before}. Give it the same dtype in both."
            )

    def spans(self) -> Iterator[tuple[int, Category | None, slice]]:
        """For each column of X: its position, its levels, and its columns in the moments."""
        start = 0
        for position in range(self.n_features):
            category = self.categories.get(position)
            width = len(category.levels) if category else 1
            yield position, category, slice(start, start + width)
            start += width

    def expanded_names(self) -> list[str]:
        """A name for each feature column of the moments, which hold every level."""
        names = []
        for position, category, _ in self.spans():
            name = self.name(position)
            names += [f"{name}[{level}]" for level in category.labels] if category else [name]
        return names

"""What a model knows of its columns, beyond the numbers: their names and their levels."""

from typing import Any, NamedTuple

from fastols import _core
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

    def level_counts(self) -> list[int]:
        """For each column its number of levels, or 0 if it is numeric: the core's design."""
        found = (self.categories.get(position) for position in range(self.n_features))
        return [len(category.levels) if category else 0 for category in found]

    def column_names(self) -> list[str]:
        """A name for each column of the core's X, such as "age" and "region[west]"."""
        return [
            f"{self.name(term)}[{self.categories[term].labels[place]}]"
            if term in self.categories
            else self.name(term)
            for term, place in _core.origins(self.level_counts())
        ]

    def state(self) -> dict[str, Any]:
        categories = [
            {"position": at, "levels": c.levels, "is_text": c.is_text, "declared": c.declared}
            for at, c in self.categories.items()
        ]
        return self._asdict() | {"categories": categories}

    @staticmethod
    def of_state(state: dict[str, Any]) -> "Schema":
        fields: dict[str, Any] = {
            key: tuple(v) if isinstance(v, list) else v for key, v in state.items()
        }
        fields["categories"] = {
            c["position"]: Category(tuple(c["levels"]), c["is_text"], tuple(c["declared"]))
            for c in state["categories"]
        }
        return Schema(**fields)

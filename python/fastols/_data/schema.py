"""What a model knows of its columns, beyond the numbers: their names and their levels."""

from typing import Any, NamedTuple

from fastols import _core
from fastols._data.categories import Category
from fastols._data.formula import Expansion, Formula, columns_of, expansion_of
from fastols._data.levels import Levels

# For each column that was read from files: its kind, marks, unit and date format, as plain values.
Spellings = dict[str, dict[str, Any]]


class Schema(NamedTuple):
    n_features: int
    names: tuple[str, ...] | None  # None if X was an array; with a formula, its variables
    categories: dict[int, Category]  # by position in X
    target_names: tuple[str, ...] | None
    flat: bool  # y had one dimension
    dates: tuple[int, ...] = ()  # the positions of dates and times, which count as days
    spellings: Spellings | None = None
    formula: Formula | None = None
    weights: str | None = None  # their column; empty if they were given as values
    counts: bool = False  # inference takes the weights for numbers of rows
    levels: tuple[Levels, ...] = ()  # of the formula's absorbed factors

    @property
    def absorbed(self) -> dict[str, Levels]:
        factors = self.formula.absorbed if self.formula else ()
        return dict(zip(map(":".join, factors), self.levels, strict=True))

    @property
    def columns(self) -> tuple[str, ...] | None:
        """Those of the user's data that predictions need."""
        return tuple(self.formula.columns_to_predict) if self.formula else self.names

    @property
    def label_columns(self) -> list[str]:
        """Those of the user's data that are taken as categories or absorbed as they are."""
        if not self.formula:
            return [self.name(position) for position in self.categories]
        variables = tuple(self.formula.variables[position] for position in self.categories)
        plain = tuple(each for each in variables if each.expression[0] == "column")
        return columns_of(plain) + self.formula.factor_columns

    @property
    def expansion(self) -> Expansion | None:
        if not self.formula:
            return None
        return expansion_of(self.formula.terms, self.n_features, frozenset(self.categories))

    def reference(self, position: int) -> Any:
        """The level that the formula makes a category's baseline, or None."""
        return self.formula.variables[position].reference if self.formula else None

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

    def design(self) -> dict[str, Any]:
        """The core's design, as docs/file-format.md has it."""
        expansion = self.expansion
        found = map(
            self.categories.get, range(len(expansion.variables) if expansion else self.n_features)
        )
        return {
            "levels": [len(category.levels) if category else 0 for category in found],
            "interactions": list(expansion.interactions.items()) if expansion else [],
            "unfitted": expansion.unfitted if expansion else [],
            "endogenous": expansion.with_role("endogenous") if expansion else [],
            "instruments": expansion.with_role("instrument") if expansion else [],
        }

    def column_names(self) -> list[str]:
        """A name for each column of the core's X, such as "age" and "age:region[west]"."""
        expansion = self.expansion

        def name(term: int, levels: list[int]) -> str:
            codes = iter(levels)
            return ":".join(
                f"{self.name(at)}[{self.categories[at].labels[next(codes)]}]"
                if at in self.categories
                else self.name(at)
                for at in (expansion.variables[term] if expansion else (term,))
            )

        return [name(*origin) for origin in _core.origins(self.design())]

    def state(self) -> dict[str, Any]:
        categories = [
            {"position": at, "levels": c.levels, "is_text": c.is_text, "declared": c.declared}
            for at, c in self.categories.items()
        ]
        return self._asdict() | {
            "categories": categories,
            "formula": self.formula and self.formula.state(),
            "levels": [levels.state() for levels in self.levels],
        }

    @staticmethod
    def of_state(state: dict[str, Any]) -> Schema:
        fields: dict[str, Any] = {
            key: tuple(v) if isinstance(v, list) else v for key, v in state.items()
        }
        fields["categories"] = {
            c["position"]: Category(tuple(c["levels"]), c["is_text"], tuple(c["declared"]))
            for c in state["categories"]
        }
        fields["formula"] = state["formula"] and Formula.of_state(state["formula"])
        fields["levels"] = tuple(map(Levels.of_state, state["levels"]))
        return Schema(**fields)

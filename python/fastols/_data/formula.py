"""A parsed formula as the plain values that a model keeps, and the design that it stands for."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

# ("column", name), ("constant", value), or the name of a core operation followed by its operands.
Expression = tuple[Any, ...]


def columns_in(expression: Expression) -> Iterator[str]:
    kind, *operands = expression
    if kind == "column":
        yield operands[0]
    elif kind != "constant":
        for operand in operands:
            yield from columns_in(operand)


class Variable(NamedTuple):
    name: str
    expression: Expression
    is_category: bool = False  # declared by C(); a column of text is one without that
    reference: Any = None  # the level that is to be the baseline


class Term(NamedTuple):
    factors: tuple[str, ...]  # as they were written; a polynomial has several terms of one factor
    variables: tuple[int, ...]
    role: str = "exogenous"  # or "endogenous", or "instrument"


class Formula(NamedTuple):
    text: str
    targets: tuple[Variable, ...]
    variables: tuple[Variable, ...]  # the main effects first
    terms: tuple[Term, ...]  # by their number of factors
    has_intercept: bool
    absorbed: tuple[tuple[str, ...], ...] = ()  # the columns of each factor

    @property
    def only_in_instruments(self) -> set[int]:
        """The variables that predictions do without."""
        instruments = {
            at for term in self.terms if term.role == "instrument" for at in term.variables
        }
        return instruments and instruments.difference(
            *(term.variables for term in self.terms if term.role != "instrument")
        )

    @property
    def factor_columns(self) -> list[str]:
        return [name for factor in self.absorbed for name in factor]

    @property
    def columns_to_predict(self) -> list[str]:
        unused = self.only_in_instruments
        needed = tuple(each for at, each in enumerate(self.variables) if at not in unused)
        return list(dict.fromkeys(columns_of(needed) + self.factor_columns))

    @property
    def columns_in_use(self) -> list[str]:
        return list(dict.fromkeys(columns_of(self.variables + self.targets) + self.factor_columns))

    def with_zeros_for(self, positions: set[int]) -> Formula:
        return self._replace(
            variables=tuple(
                Variable(each.name, ("constant", 0)) if at in positions else each
                for at, each in enumerate(self.variables)
            )
        )

    def means_same(self, other: Formula | None) -> bool:
        return other is not None and self[1:] == other[1:]

    @staticmethod
    def of_state(state: dict[str, Any]) -> Formula:
        text, targets, variables, terms, *rest = (_frozen(state[k]) for k in Formula._fields)
        targets, variables = (tuple(map(Variable._make, side)) for side in (targets, variables))
        return Formula(text, targets, variables, tuple(map(Term._make, terms)), *rest)

    def state(self) -> dict[str, Any]:
        return {key: _frozen(value) for key, value in self._asdict().items()}


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value


def columns_of(variables: tuple[Variable, ...]) -> list[str]:
    """The columns of the data that they are made of."""
    return list(dict.fromkeys(name for each in variables for name in columns_in(each.expression)))


def is_formula(y: Any) -> bool:
    return isinstance(y, str) and "~" in y


class Parsed(str):
    """The text of a formula that has been parsed for all the columns of a source. It keeps its
    meaning in batches that have only those in use."""

    formula: Formula

    @staticmethod
    def of(formula: Formula) -> Parsed:
        text = Parsed(formula.text)
        text.formula = formula
        return text


class Expansion(NamedTuple):
    """The terms of the core's design: each variable, and then products of them. An interaction
    needs its categories and the product of its numbers there, even if they are not fitted."""

    variables: list[tuple[int, ...]]  # of each
    interactions: dict[int, list[int]]  # the positions of their factors
    fitted: dict[int, Term]

    @property
    def unfitted(self) -> list[int]:
        return [at for at in range(len(self.variables)) if at not in self.fitted]

    def with_role(self, role: str) -> list[int]:
        return [at for at, term in self.fitted.items() if term.role == role]


@functools.lru_cache(maxsize=64)
def expansion_of(terms: tuple[Term, ...], count: int, categories: frozenset[int]) -> Expansion:
    """For so many variables, of which those at these positions are categories."""
    found = Expansion([(at,) for at in range(count)], {}, {})
    positions = {frozenset(variables): at for at, variables in enumerate(found.variables)}

    def place(variables: tuple[int, ...]) -> int:
        if frozenset(variables) not in positions:
            positions[frozenset(variables)] = len(found.variables)
            found.variables.append(variables)
        return positions[frozenset(variables)]

    for term in terms:
        factors = [at for at in term.variables if at in categories]
        numbers = tuple(at for at in term.variables if at not in categories)
        factors += [place(numbers)] if numbers else []
        found.fitted[position := place(term.variables)] = term
        if len(factors) > 1:
            found.interactions[position] = factors
    return found

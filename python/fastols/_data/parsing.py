"""From the text of a formula to a Formula. formulaic finds the terms, and nothing is evaluated."""

import functools
import itertools
import re
from typing import Any, NamedTuple

from fastols._data.clauses import Clauses, clauses_of
from fastols._data.factors import Factor, StandIns
from fastols._data.formula import Formula, Term, Variable, columns_of

_MOST_CROSSED = 5  # formulaic's work grows as the terms to that power


class _Factor(NamedTuple):
    label: str
    variables: list[Variable]  # several for a polynomial


@functools.lru_cache(maxsize=64)
def parse(text: str, columns: tuple[str, ...], free: tuple[str, ...]) -> tuple[Formula, list[str]]:
    """The formula, and the names that stand in it as terms, also if they are only taken away.
    `free` are the columns that a dot may stand for."""
    stand_ins = StandIns(text, set(columns))
    try:
        clauses = clauses_of(stand_ins.code)
        parts = _parts(clauses, stand_ins)
        left, right, tokens = _sides(clauses.main, stand_ins, free)
        targets = tuple(map(_target, left))
        absorbed = tuple(dict.fromkeys(map(_absorbed, parts.pop("absorbed", []))))
        if any(token.kind.name == "OPERATOR" and "." in token.token for token in tokens):
            factors = (factor for terms in parts.values() for term in terms for factor in term)
            others = (variable for factor in factors for variable in factor.variables)
            used = {*columns_of((*targets, *others)), *itertools.chain(*absorbed)}
            free = tuple(name for name in free if name not in used)
            right = _sides(clauses.main, stand_ins, free)[1]
        names = [stand_ins.restored(t.token, "") for t in tokens if t.kind.name == "NAME"]
        return _formula(text, targets, {"exogenous": right} | parts, absorbed), names
    except (ValueError, RecursionError) as error:
        cause = str(error) if isinstance(error, ValueError) else "It is nested too deeply."
        raise ValueError(f"Cannot use the formula {text!r}. {stand_ins.restored(cause)}") from None


def _parts(clauses: Clauses, stand_ins: StandIns) -> dict[str, list[list[_Factor]]]:
    """The terms of each clause but the main one."""
    parts = {}
    for role, code in list(clauses._asdict().items())[1:]:
        if code is not None:
            parts[role] = list(filter(None, _sides(f"_ ~ {code}", stand_ins, ())[1]))
            if not parts[role]:
                raise ValueError(
                    f"It names no {role} column. Write it as 'y ~ x + [d ~ z] | firm'."
                )
    return parts


def _absorbed(factors: list[_Factor]) -> tuple[str, ...]:
    for factor in factors:
        if factor.variables[0].expression[0] != "column" or len(factor.variables) > 1:
            raise ValueError(
                f"Only columns can be absorbed, so compute {factor.label} as one first."
            )
    return tuple(factor.variables[0].expression[1] for factor in factors)


def _sides(
    code: str, stand_ins: StandIns, free: tuple[str, ...]
) -> tuple[list[list[_Factor]], list[list[_Factor]], list[Any]]:
    """The factors of each term before and after the tilde, and formulaic's tokens."""
    try:
        from formulaic.parser import DefaultFormulaParser
    except ImportError as error:
        raise ImportError("Formulas need formulaic: pip install formulaic") from error
    parser = DefaultFormulaParser()
    context = {"__formulaic_variables_available__": [*map(stand_ins.of, free)]}
    try:
        tokens = list(parser.get_tokens_from_formula(code, context=context))
        _check_arithmetic(tokens)
        tree = parser.get_ast_from_tokens(tokens, context=context)
        terms = parser.get_terms_from_ast(tree, context=context)
    except Exception as error:  # it lets many kinds through
        cause, _, marked = str(error).partition("\n\n")
        place = re.search("⧛\x1b\\[1;31m(.*)\x1b\\[0m⧚", marked)
        cause = cause.removesuffix(" (<unknown>, line 1)").rstrip(".")
        raise ValueError(f"{cause}{f', at {place[1]!r}' if place else ''}.") from None
    sides = [getattr(terms, side, ()) for side in ("lhs", "rhs")]
    if not sides[0]:
        raise ValueError("Put the target before the tilde, as in 'y ~ x'.")
    if any(isinstance(side, tuple) for side in sides):
        raise ValueError(
            "Its '|' must come last, and outside any parentheses, as in 'y ~ x | firm'."
        )

    @functools.cache
    def read(code: str, is_name: bool) -> _Factor:
        label = stand_ins.restored(code, "" if is_name else "`")
        return _Factor(
            label,
            [Variable(label, ("column", label))]
            if is_name
            else Factor(code, stand_ins).variables(),
        )

    def factors_of(term: Any) -> list[_Factor]:
        kinds = ((factor.expr, factor.eval_method.name) for factor in term.factors)
        return [read(code, kind == "LOOKUP") for code, kind in kinds if kind != "LITERAL"]

    return [*map(factors_of, sides[0])], [*map(factors_of, sides[1])], tokens


def _check_arithmetic(tokens: list[Any]) -> None:
    """Refuse what looks like arithmetic, but would quietly mean something else."""
    is_left = any("~" in token.token for token in tokens if token.kind.name == "OPERATOR")
    for before, token in itertools.pairwise(tokens):
        operator = before.token if before.kind.name == "OPERATOR" else ""
        is_left &= "~" not in operator
        if is_left and "-" in operator:
            raise ValueError(
                "Outside I(), a minus takes a term away. For a difference, write I(a - b)"
            )
        if operator in ("**", "^"):
            if not (token.token.isdecimal() and int(token.token) <= _MOST_CROSSED):
                raise ValueError(
                    f"Terms can be crossed to a whole power of at most {_MOST_CROSSED}. Put any "
                    "arithmetic in I()"
                )
        elif token.kind.name == "VALUE" and token.token != "1":
            raise ValueError(
                f"{token.token} is no term. Put any arithmetic in I(), and odd names in backticks"
            )
        elif token.token in ("**", "^") and before.kind.name in ("NAME", "PYTHON"):
            raise ValueError(
                f"Outside I(), a power crosses terms, so that of {before.token} is just itself. "
                f"For a square, write I({before.token}**2)"
            )


def _target(factors: list[_Factor]) -> Variable:
    variables = [variable for factor in factors for variable in factor.variables]
    if len(variables) != 1 or variables[0].is_category:
        raise ValueError("A target must be one column of numbers. Put any arithmetic on it in I().")
    return variables[0]


def _formula(
    text: str,
    targets: tuple[Variable, ...],
    by_role: dict[str, list[list[_Factor]]],
    absorbed: tuple[tuple[str, ...], ...],
) -> Formula:
    if not any(by_role.values()) and not absorbed:
        raise ValueError("It has no term and no intercept.")
    positions: dict[Variable, int] = {}
    terms: dict[frozenset[int], Term] = {}
    right = [(factors, role) for role, some in by_role.items() for factors in some if factors]
    for factors, role in sorted(right, key=lambda pair: len(pair[0])):
        labels = tuple(factor.label for factor in factors)
        for each in itertools.product(*(factor.variables for factor in factors)):
            variables = tuple(positions.setdefault(v, len(positions)) for v in each)
            first = terms.setdefault(frozenset(variables), Term(labels, variables, role)).role
            if first != role and "endogenous" in (first, role):
                raise ValueError(
                    f"{':'.join(labels)!r} is endogenous, so it can stand only before the tilde in "
                    "the brackets."
                )
    if both := [
        target.name for target in targets if target in positions or (target.name,) in absorbed
    ]:
        raise ValueError(f"It has the target {both[0]!r} on both sides. Take it from the right.")
    # The core needs a column, so a lone intercept gets one that is not fitted.
    found = _with_short_names(list(positions)) or (Variable("1", ("constant", 1)),)
    return Formula(
        text, targets, found, tuple(terms.values()), [] in by_role["exogenous"], absorbed
    )


def _with_short_names(variables: list[Variable]) -> tuple[Variable, ...]:
    """C(x) is called x, as a column of text is, unless something else would be too."""
    short = [each.expression[1] if each.is_category else each.name for each in variables]
    names = [
        name if short.count(name) == 1 else each.name
        for name, each in zip(short, variables, strict=True)
    ]
    if len(set(names)) < len(names):
        raise ValueError("A column is named like one of its other terms. Rename that column.")
    return tuple(each._replace(name=name) for each, name in zip(variables, names, strict=True))

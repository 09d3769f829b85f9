"""From the text of a formula to a Formula. formulaic finds the terms. Their factors are read from
Python's syntax tree, against a fixed list of functions, and nothing is evaluated."""

import ast
import functools
import itertools
import math
import re
from typing import Any

from fastols._data.formula import Expression, Formula, Term, Variable, columns_of

_FUNCTIONS = ("log", "log1p", "exp", "sqrt", "abs", "sin", "cos")
_OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide", ast.Pow: "power",
    ast.Lt: "less", ast.LtE: "less_equal", ast.Eq: "equal", ast.NotEq: "not_equal",
}  # fmt: skip
_MIRRORED: dict[type[ast.AST], str] = {ast.Gt: "less", ast.GtE: "less_equal"}
_KNOWN = (
    f"A formula knows C, I, poly, {', '.join(_FUNCTIONS)}, np.pi, + - * / ** and comparisons. "
    "Compute anything else as a column, and put odd names in backticks."
)
_MOST_CROSSED = 5  # formulaic's work grows as the terms to that power
_HIGHEST_DEGREE = 30


@functools.lru_cache(maxsize=64)
def parse(text: str, available: tuple[str, ...]) -> Formula:
    """`available` are the columns that a dot may stand for."""
    try:
        (left, right), has_dot = _sides(text, available)
        targets = tuple(_target(factors) for factors in left)
        if has_dot:  # formulaic does not find every column that a target is made of
            used = columns_of(targets)
            (_, right), _ = _sides(text, tuple(name for name in available if name not in used))
        return _formula(text, targets, right)
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "It is nested too deeply."
        raise ValueError(f"Cannot use the formula {text!r}. {cause}") from None


def _sides(text: str, available: tuple[str, ...]) -> tuple[list[list[tuple[Any, ...]]], bool]:
    """On each side of the tilde, formulaic's factors for each term; and whether there is a dot."""
    try:
        from formulaic.parser import DefaultFormulaParser
    except ImportError as error:
        raise ImportError("Formulas need formulaic: pip install formulaic") from error
    parser, context = DefaultFormulaParser(), {"__formulaic_variables_available__": available}
    try:
        tokens = list(parser.get_tokens_from_formula(text, context=context))
        _check_powers(tokens)
        tree = parser.get_ast_from_tokens(tokens, context=context)
        terms = parser.get_terms_from_ast(tree, context=context)
    except Exception as error:  # it lets many kinds through
        cause, _, marked = str(error).partition("\n\n")
        place = re.search("⧛\x1b\\[1;31m(.*)\x1b\\[0m⧚", marked)
        raise ValueError(f"{cause.rstrip('.')}{f', at {place[1]!r}' if place else ''}.") from None
    sides = [getattr(terms, side, ()) for side in ("lhs", "rhs")]
    if not sides[0]:
        raise ValueError("Put the target before the tilde, as in 'y ~ x'.")
    if any(isinstance(side, tuple) for side in sides):
        raise ValueError("It has a '|', which fastols does not know. Add a category as C(name).")
    has_dot = any(token.kind.name == "OPERATOR" and "." in token.token for token in tokens)
    return [[term.factors for term in side] for side in sides], has_dot


def _check_powers(tokens: list[Any]) -> None:
    for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if token.kind.name != "OPERATOR" or token.token not in ("**", "^"):
            continue
        if before.kind.name in ("NAME", "PYTHON") and before.token != ".":
            raise ValueError(
                f"Outside I(), a power crosses terms, so that of {before.token!r} is just itself. "
                f"For arithmetic, write I({before.token}**{after.token})"
            )
        if not (after.token.isdecimal() and int(after.token) <= _MOST_CROSSED):
            raise ValueError(f"Terms can be crossed to a whole power of at most {_MOST_CROSSED}")


def _target(factors: tuple[Any, ...]) -> Variable:
    first, *others = (variable for factor in factors for variable in _variables(factor))
    if others or first.is_category:
        raise ValueError("A target must be one number. Put any arithmetic on it in I().")
    return first


def _formula(text: str, targets: tuple[Variable, ...], right: list[tuple[Any, ...]]) -> Formula:
    crossed = [
        tuple(f for f in factors if f.expr != "1" or f.eval_method.name != "LITERAL")
        for factors in right
    ]
    if not crossed:
        raise ValueError("It has no term and no intercept.")
    positions: dict[Variable, int] = {}
    terms: dict[frozenset[int], Term] = {}
    for factors in sorted(filter(None, crossed), key=len):
        for each in itertools.product(*map(_variables, factors)):
            variables = tuple(positions.setdefault(v, len(positions)) for v in each)
            terms.setdefault(frozenset(variables), Term(tuple(map(_label, factors)), variables))
    for target in targets:
        if target in positions:
            raise ValueError(
                f"It has the target {target.name!r} on both sides. Take it from the right."
            )
    # The core needs a column, so a lone intercept gets one that is not fitted.
    found = _with_short_names(list(positions)) or (Variable("1", ("constant", 1)),)
    return Formula(text, targets, found, tuple(terms.values()), () in crossed)


def _label(factor: Any) -> str:
    return str(factor.expr)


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


def _variables(factor: Any) -> list[Variable]:
    name, kind = _label(factor), factor.eval_method.name
    if kind == "LOOKUP":
        return [Variable(name, ("column", name))]
    if kind == "LITERAL":
        raise ValueError(f"The number {name} is no term. Put any arithmetic in I().")
    return _Factor(name).variables()


class _Factor:
    """A factor that is written in Python."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.quoted: dict[str, str] = {}  # the columns in backticks, by their stand-ins
        prefix = "_" * (2 + text.count("_"))  # longer than any that the text has

        def stand_in(match: re.Match[str]) -> str:
            if match["name"] is None:
                return match[0]
            self.quoted[key := f"{prefix}{len(self.quoted)}"] = match["name"]
            return key

        code = re.sub(r"""'[^']*'|"[^"]*"|`(?P<name>[^`]*)`""", stand_in, text)
        try:
            self.root = ast.parse(code, mode="eval").body
        except SyntaxError:
            raise ValueError(f"{text!r} is not an expression. {_KNOWN}") from None

    def variables(self) -> list[Variable]:
        match self.root:
            case ast.Call(ast.Name("C"), arguments, keywords):
                return [self._category(arguments, keywords)]
            case ast.Call(ast.Name("poly"), arguments, keywords):
                return self._powers(arguments, keywords)
        return [Variable(self.text, self._of_columns(self.root))]

    def _category(self, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Variable:
        if len(arguments) == 1 and [keyword.arg for keyword in keywords] in ([], ["ref"]):
            column = self._expression(arguments[0])
            reference = (
                self._expression(keywords[0].value, True) if keywords else ("constant", None)
            )
            if column[0] == "column" and reference[0] == "constant":
                return Variable(self.text, column, True, reference[1])
        raise ValueError(f"{self.text!r} must be C(column), or C(column, ref='level').")

    def _powers(self, arguments: list[ast.expr], keywords: list[ast.keyword]) -> list[Variable]:
        settings = {keyword.arg: keyword.value for keyword in keywords}
        if getattr(settings.pop("raw", None), "value", None) is not True:
            raise ValueError(
                f"{self.text!r} means orthogonal polynomials, which fastols does not make. Add "
                "raw=True for plain powers: the fitted values are the same."
            )
        match [*arguments, *([settings.pop("degree")] if "degree" in settings else [])]:
            case [base, ast.Constant(int(degree))] if (
                0 < degree <= _HIGHEST_DEGREE and not settings
            ):
                x = self._of_columns(base)
                powers = [x, *(("power", x, ("constant", k)) for k in range(2, degree + 1))]
                return [Variable(f"{self.text}[{k}]", power) for k, power in enumerate(powers, 1)]
        raise ValueError(
            f"{self.text!r} must be poly(x, n, raw=True), with n from 1 to {_HIGHEST_DEGREE}."
        )

    def _of_columns(self, node: ast.expr) -> Expression:
        expression = self._expression(node)
        if not columns_of((Variable("", expression),)):
            raise ValueError(f"{self.text!r} is a constant. Give it a column, or leave it out.")
        return expression

    def _name(self, node: ast.expr) -> str | None:
        """With its dots, as R's names have them."""
        if isinstance(node, ast.Attribute) and (owner := self._name(node.value)):
            return f"{owner}.{node.attr}"
        return self.quoted.get(node.id, node.id) if isinstance(node, ast.Name) else None

    def _expression(self, node: ast.expr, may_be_text: bool = False) -> Expression:
        of = self._expression
        if name := self._name(node):
            return ("constant", math.pi) if name in ("np.pi", "numpy.pi") else ("column", name)
        match node:
            case ast.Constant(int() | float() as value) if abs(value) < 1e300:
                return "constant", value
            case ast.Constant(str(value)) if may_be_text:
                return "constant", value
            case ast.UnaryOp(ast.UAdd(), operand):
                return of(operand)
            case ast.UnaryOp(ast.USub(), operand):
                kind, value, *_ = inner = of(operand)
                return (
                    (kind, -value) if kind == "constant" else ("multiply", ("constant", -1), inner)
                )
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _OPERATORS[type(operator)], of(left), of(right)
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as test], [right]):
                sides = sorted(
                    (of(left, True), of(right, True)), key=lambda side: side[0] == "constant"
                )
                if (
                    not isinstance(sides[1][1], str)
                    or sides[0][0] == "column"
                    or sides[1][0] != "constant"
                ):
                    return _OPERATORS[type(test)], *sides
            case ast.Compare(left, [test], [right]) if type(test) in _OPERATORS:
                return _OPERATORS[type(test)], of(left), of(right)
            case ast.Compare(left, [test], [right]) if type(test) in _MIRRORED:
                return _MIRRORED[type(test)], of(right), of(left)
            case ast.Call(function, [operand], []):
                name = re.sub(r"^(np|numpy)\.", "", self._name(function) or "")
                if name in ("I", *_FUNCTIONS):
                    return of(operand) if name == "I" else (name, of(operand))
        shown = ast.unparse(node)
        for key, column in reversed(self.quoted.items()):
            shown = shown.replace(key, f"`{column}`")
        raise ValueError(f"{shown!r} is not supported there. {_KNOWN}")

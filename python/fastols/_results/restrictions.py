"""Linear restrictions, from text such as "a = b = 0, c + 2*d = 1"."""

import ast
import difflib
import re
from collections.abc import Sequence

from fastols._common.errors import listing

# Σ factor · coef[position] = value, as the core takes it.
Restriction = tuple[list[tuple[int, float]], float]
_Sum = dict[int | None, float]  # the factor of each coefficient, and at None the constant
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")


def key_of(term: str) -> tuple[str, ...]:
    """A term's name without its spaces and the order of its factors."""
    return tuple(sorted(re.sub(r"\s", "", term).split(":")))


def position_of(name: str, terms: list[str]) -> int:
    """By its name, or else by its key."""
    found = [at for at, term in enumerate(terms) if term == name]
    found = found or [at for at, term in enumerate(terms) if key_of(term) == key_of(name)]
    if len(found) > 1:
        raise KeyError(f"There are {len(found)} terms named {name!r}. Rename the column.")
    if found:
        return found[0]
    if any(term.startswith(f"{name}[") for term in terms):
        raise KeyError(f"{name!r} has a term for each level. Name one, or test all with anova().")
    # A name that differs only in a level or a factor is no misspelling, but another term.
    close = (
        []
        if re.search(r"[:\[]", name)
        else difflib.get_close_matches(
            name, [term for term in terms if not re.search(r"[:\[]", term)], n=1
        )
    )
    hint = f"Did you mean {close[0]!r}?" if close else f"There are {listing(terms, 20)}."
    raise KeyError(
        f"There is no term {name!r}. {hint}" + " A baseline's effect is 0." * ("[" in name)
    )


def parse(texts: str | Sequence[str], terms: list[str]) -> list[Restriction]:
    """A side that stands alone is set to 0."""
    text = texts if isinstance(texts, str) else ", ".join(texts)
    try:
        restrictions = []
        for equation in _with_positions(text, terms).split(","):
            sides = [
                _sum(ast.parse(side.strip(), mode="eval").body)
                for side in re.split("==?", equation)
            ]
            for side in sides[:-1] or sides:
                gap = _plus(side, sides[-1] if len(sides) > 1 else {}, -1)
                factors = [(at, factor) for at, factor in gap.items() if at is not None]
                restrictions.append((factors, -gap.get(None, 0.0)))
    except SyntaxError, ArithmeticError, RecursionError:
        raise ValueError(
            f"Cannot read the restrictions {text!r}. Write equations that are linear in the terms, "
            "such as 'a = b = 0, c + 2*d = 1'."
        ) from None
    except KeyError as error:
        raise ValueError(error.args[0]) from None
    return restrictions


def _with_positions(text: str, terms: list[str]) -> str:
    """The text with `_3` for the fourth term, and so on. A term that looks like a number needs
    backticks."""
    bare = re.sub(r"\s", "", text)
    found = [term for term in terms if term.strip() and re.sub(r"\s", "", term) in bare]
    spelled = (
        r"\s*".join(map(re.escape, re.sub(r"\s", "", term)))
        for term in sorted(found, key=len, reverse=True)
        if not _NUMBER.fullmatch(term)
    )
    known = "|".join(rf"{pattern}(?![\w.\[(:])" for pattern in spelled) or "(?!)"
    pattern = rf"`(?P<quoted>[^`]*)`|(?P<known>{known})|(?P<number>{_NUMBER.pattern})"
    pattern += r"|(?P<other>[^\s=,+\-*/()]+(?:\([^=,]*?\))?)"

    def replaced(match: re.Match[str]) -> str:
        return match["number"] or f" _{position_of(match[match.lastgroup or 0], terms)} "

    return re.sub(pattern, replaced, text)


def _plus(first: _Sum, second: _Sum, factor: float) -> _Sum:
    return {key: first.get(key, 0.0) + factor * second.get(key, 0.0) for key in first | second}


def _sum(node: ast.expr) -> _Sum:
    match node:
        case ast.Name(name):
            return {int(name[1:]): 1.0}
        case ast.Constant(int() | float() as value):
            return {None: float(value)}
        case ast.UnaryOp(ast.UAdd() | ast.USub() as sign, operand):
            return _plus({}, _sum(operand), -1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, operator, right):
            a, b = _sum(left), _sum(right)
            if isinstance(operator, ast.Add | ast.Sub):
                return _plus(a, b, -1 if isinstance(operator, ast.Sub) else 1)
            if isinstance(operator, ast.Mult) and a.keys() == {None}:
                return _plus({}, b, a[None])
            if isinstance(operator, ast.Mult | ast.Div) and b.keys() == {None}:
                return _plus({}, a, 1 / b[None] if isinstance(operator, ast.Div) else b[None])
    raise SyntaxError

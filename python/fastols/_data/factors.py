"""The factors of a formula, read from Python's syntax tree against a fixed list of functions."""

import ast
import keyword
import math
import re
from collections.abc import Container

from fastols._data.formula import Expression, Variable, columns_in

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
_HIGHEST_DEGREE = 30


class StandIns:
    """Plain names for the columns that Python's parser would refuse or respell."""

    def __init__(self, text: str, columns: Container[str]) -> None:
        self._prefix = "_" * (2 + text.count("_"))  # longer than any that the text has
        self._names: dict[str, str] = {}

        def replaced(match: re.Match[str]) -> str:
            name = match["quoted"] if match["word"] is None else match["word"]
            if name is None or (match["word"] and name not in columns):
                return match[0]
            if not name.isascii() or any(
                keyword.iskeyword(part) or not part.isidentifier() for part in name.split(".")
            ):
                self._names.setdefault(name, f"{self._prefix}{len(self._names)}_")
            return self.of(name)

        pattern = r"""'[^']*'|"[^"]*"|`(?P<quoted>[^`]*)`|(?P<word>[^\W\d][\w.]*)"""
        self.code = re.sub(pattern, replaced, text)

    def of(self, name: str) -> str:
        return self._names.get(name, name)

    def restored(self, code: str, quote: str = "`") -> str:
        """The code with the columns' own names."""
        names = list(self._names)
        return re.sub(rf"{self._prefix}(\d+)_", lambda at: quote + names[int(at[1])] + quote, code)


class Factor:
    """A factor that is written in Python."""

    def __init__(self, code: str, stand_ins: StandIns) -> None:
        self.text, self.stand_ins = stand_ins.restored(code), stand_ins
        try:
            self.root = ast.parse(code, mode="eval").body
        except SyntaxError:
            raise ValueError(f"{self.text!r} is not an expression. {_KNOWN}") from None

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
                return Variable(
                    self.text,
                    column,
                    True,
                    int(level) if isinstance(level := reference[1], bool) else level,
                )
        raise ValueError(f"{self.text!r} must be C(column), or C(column, ref='level').")

    def _powers(self, arguments: list[ast.expr], keywords: list[ast.keyword]) -> list[Variable]:
        settings = {keyword.arg: keyword.value for keyword in keywords}
        raw = settings.pop("raw", ast.Constant(False))
        if isinstance(raw, ast.Constant) and not raw.value:
            raise ValueError(
                f"{self.text!r} means orthogonal polynomials, which fastols does not make. Add "
                "raw=True for plain powers: the fitted values are the same."
            )
        match [*arguments, *([settings.pop("degree")] if "degree" in settings else [])]:
            case [base, ast.Constant(int(degree))] if (
                0 < degree <= _HIGHEST_DEGREE and not settings and isinstance(raw, ast.Constant)
            ):
                x = self._of_columns(base)
                powers = [x, *(("power", x, ("constant", k)) for k in range(2, degree + 1))]
                return [Variable(f"{self.text}[{k}]", power) for k, power in enumerate(powers, 1)]
        raise ValueError(
            f"{self.text!r} must be poly(x, n, raw=True), with n from 1 to {_HIGHEST_DEGREE}."
        )

    def _of_columns(self, node: ast.expr) -> Expression:
        expression = self._expression(node)
        if not any(True for _ in columns_in(expression)):
            raise ValueError(f"{self.text!r} is a constant. Give it a column, or leave it out.")
        return expression

    def _name(self, node: ast.expr) -> str | None:
        """With its dots, as R's names have them."""
        if isinstance(node, ast.Attribute) and (owner := self._name(node.value)):
            return f"{owner}.{node.attr}"
        return self.stand_ins.restored(node.id, "") if isinstance(node, ast.Name) else None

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
        shown = self.stand_ins.restored(ast.unparse(node))
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            raise ValueError(
                f"The text {shown} can only be compared with a column, by == or !=. Dates count as "
                "days since 1970."
            )
        raise ValueError(f"{shown!r} is not supported there. {_KNOWN}")

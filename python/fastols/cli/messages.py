"""Messages on stderr, with advice on Python arguments put in terms of flags."""

import ast
import re
import shlex
import sys

_ARGUMENTS = (
    "categorical|cov|date_format|decimal|encoding|epochs|exclude|features|fit_intercept|"
    "footer_rows|header_row|keep_na|learning_rate|na|ridge|separator|singular|skip_ragged|"
    "solver|tol"
)
_STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_VALUE = rf"{_STRING}|\[{_STRING}(?:, {_STRING})*\]|True|False|\d+(?:\.\d+)?(?:e-?\d+)?"
_ADVICE = re.compile(rf"(?<![\w'\"])({_ARGUMENTS})=({_VALUE})")


def tell(message: str) -> None:
    """Print a message as one line."""
    line = " ".join(in_flags(message).splitlines())
    print(f"fastols: {line}", file=sys.stderr)


def in_flags(message: str) -> str:
    """Rewrite `singular="drop"` as `--singular drop`, ready to paste."""
    return _ADVICE.sub(_as_flag, message)


def _as_flag(match: re.Match[str]) -> str:
    name, value = match[1], ast.literal_eval(match[2])
    flag = "--" + name.replace("_", "-")
    if name == "fit_intercept":
        return "an intercept" if value else "--no-intercept"
    if value is True:
        return flag
    texts = value if isinstance(value, list) else [str(value)]
    return " ".join(flag + ("=" if text.startswith("-") else " ") + _quote(text) for text in texts)


def _quote(text: str) -> str:
    # Bare punctuation would be lost in the sentence around it.
    return f"'{text}'" if text in (".", ",") else shlex.quote(text)

"""Messages for the terminal, with their advice spelled as flags."""

import shlex
import sys

from fastols._common.advice import Message, Use
from fastols._common.printing import printable

_SWITCHED_OFF = {"fit_intercept": "--no-intercept", "header": "--no-header"}


def tell(*parts: str) -> None:
    """Print a message as one line on stderr."""
    line = " ".join(in_flags(Message(*parts)).split("\n"))
    print(f"fastols: {printable(line)}", file=sys.stderr)


def in_flags(message: str) -> str:
    """A message or plain text, with `--singular drop` where it advises `singular="drop"`."""
    return Message(message).spelled(_as_flag)


def _as_flag(use: Use) -> str:
    if use.name in _SWITCHED_OFF:
        return ("no " if use.value else "") + _SWITCHED_OFF[use.name]
    flag = "--" + use.name.replace("_", "-")
    if use.value is True:
        return flag
    texts = map(str, use.value if isinstance(use.value, list) else [use.value])
    return " ".join(flag + ("=" if text.startswith("-") else " ") + _quote(text) for text in texts)


def _quote(text: str) -> str:
    if printable(text) != text:  # Shells read escapes in this form, so the text can be pasted.
        return "$'" + printable(text.replace("\\", "\\\\").replace("'", "\\'")) + "'"
    # Bare punctuation would be lost in the sentence around it.
    return f"'{text}'" if text in (".", ",") else shlex.quote(text)

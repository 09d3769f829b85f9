"""The clauses of `y ~ x + [d ~ z] | firm`, each of which is then parsed as a plain formula."""

import re
from typing import NamedTuple

_FORM = "'y ~ x + [d ~ z] | firm + year'"


class Clauses(NamedTuple):
    main: str
    endogenous: str | None
    instrument: str | None
    absorbed: str | None


def _outline(code: str) -> str:
    """The code with dots for whatever is in quotes or parentheses."""
    hidden = 1
    while hidden:
        code, hidden = re.subn(r"""'[^']*'|"[^"]*"|\([^()'"]*\)""", lambda m: "." * len(m[0]), code)
    return code


def clauses_of(code: str) -> Clauses:
    outline = _outline(code)
    main, bar, factors = outline.partition("|")
    if re.search(r"[|~[]", factors) or (bar and "~" not in main):
        raise ValueError(
            f"Put all absorbed factors after one '|', and instruments before it: {_FORM}."
        )
    if "^" in factors:
        raise ValueError("Combine absorbed factors with a colon, as in 'y ~ x | firm:year'.")
    absorbed = code[len(main) + 1 :] if bar else None
    brackets = list(re.finditer(r"\[([^]~]*)~([^]~]*)]", main))
    if not brackets:
        return Clauses(code[: len(main)], None, None, absorbed)
    start, end = brackets[0].span()
    if len(brackets) > 1:
        raise ValueError("Put all endogenous terms in one pair of brackets, as in [a + b ~ z + w].")
    before, after = main[:start].rstrip(), main[end:].lstrip()
    if "~" not in before or before[-1] not in "~+" or after[:1] not in "+-":
        raise ValueError(
            "Add the brackets to the other terms, with any interactions inside, as in 'y ~ x + [d "
            "+ d:x ~ z + z:x]'."
        )
    # They go with their plus. If they come first, the intercept takes their place.
    rest = code[: len(before) - 1] if before[-1] == "+" else code[:start] + "1"
    endogenous, instruments = (code[slice(*brackets[0].span(side))] for side in (1, 2))
    return Clauses(rest + code[end : len(main)], endogenous, instruments, absorbed)

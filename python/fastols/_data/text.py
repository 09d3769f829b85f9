"""Which text is a category, and which is a number, a date or an identifier in disguise."""

import re
from collections.abc import Iterable, Sequence

_NUMBER = re.compile(
    r"[-+\u2212]?[$€£¥]?\s?(\d[\d,.'\u00a0\u202f]*|[.,]\d+)(e[-+]?\d+)?\s?[%$€£¥]?", re.IGNORECASE
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s?([ap]m)?\s?(z|utc|[-+]\d\d(:?\d\d)?)?"
_DAY = (
    r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/]\d{1,2}[-/](\d\d){1,2}|\d{1,2}\.\d{1,2}\.(\d\d){1,2}"
    rf"|\d{{1,2}}[-/ ]{_MONTH}[-/ ,]+\d{{2,4}}|{_MONTH} \d{{1,2}},? \d{{4}}"
)
_DATE = re.compile(rf"({_DAY})([t ,]+{_CLOCK})?|{_CLOCK}", re.IGNORECASE)


def is_date(text: str) -> bool:
    """Whether the text is spelled like a date, a time of day, or both."""
    return _DATE.fullmatch(text.strip()) is not None


def is_number(text: str) -> bool:
    """Whether the text is spelled like a number, with any separators, currency or per cent."""
    return _NUMBER.fullmatch(text.strip()) is not None and not is_date(text)


def is_identifier(n_levels: int, n_rows: int) -> bool:
    """Whether a column has so many levels that they name rows rather than group them."""
    return n_levels > 20 and 2 * n_levels > n_rows


def check_is_category(
    name: str, levels: Sequence[object], counts: Iterable[float], n_rows: int
) -> None:
    """Refuse text that would make a meaningless set of indicator columns."""
    weights = {str(level): count for level, count in zip(levels, counts, strict=True) if count}
    way_out = "or give it a categorical dtype if its values really are categories."
    for test, kind, remedy in (
        (is_number, "numbers", "Convert it to a numeric dtype"),
        (is_date, "dates", "Convert it to a date or datetime dtype"),
    ):
        matches = {text for text in weights if test(text)}
        if 2 * sum(weights[text] for text in matches) > sum(weights.values()):
            stray = next((f" (but not {text!r})" for text in weights if text not in matches), "")
            raise ValueError(
                f"Column {name!r} is text that is mostly {kind}{stray}. {remedy}, {way_out}"
            )
    if is_identifier(len(weights), n_rows):
        raise ValueError(
            f"Column {name!r} looks like an identifier: {len(weights)} different values in "
            f"{n_rows} rows. Leave it out, {way_out}"
        )

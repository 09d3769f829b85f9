"""How numbers and dates are spelled, and which text is one of them rather than a category.

The file reader hands these patterns to Polars, so they keep to what its engine shares with `re`.
They are compiled on first use, which keeps `import fastols` quick.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

OTHER_MARK = {".": ",", ",": "."}
SYMBOL = "[%$€£¥₹₩₽₺₪₫฿¢]"


def number_pattern(decimal: str) -> str:
    """A number with this decimal mark, perhaps in groups of thousands or of lakhs."""
    other = OTHER_MARK[decimal]
    thousands = "|".join(rf"(?:[{mark}]\d{{3}})+" for mark in (other, " ", "'’"))
    grouped = rf"[1-9]\d{{0,2}}(?:{thousands})|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    plain = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return rf"[-+]?(?:(?:{grouped})(?:[{decimal}]\d*)?|{plain})"


_BARE = f"(?:{number_pattern('.')}|{number_pattern(',')})"
_NUMBER = f"[-+]?{SYMBOL} ?{_BARE}|{_BARE}(?: ?{SYMBOL})?"

_CURRENCY = r"USD|EUR|GBP|JPY|CNY|CHF|INR|CAD|AUD|SEK|NOK|DKK|PLN|[A-Z]{1,2}\$|kr|zł|Rs|元|円"
_MEASURE = (
    rf"{SYMBOL}|{_CURRENCY}|[kcdmμn]?[mglL][23]?|[mμn]?s|[kMG]?(?:Wh?|Hz|Pa|J)|[kKMGT]B|°[CF]?|"
    r"(?:sec|second|min|minute|hr|hour|day|week|month|yr|year|lb|ton|tonne|mile|acre|unit)s?|"
    r"(?:met(?:er|re)|lit(?:er|re)|gram|dollar|euro|degree)s?|percent|count|inch(?:es)?|feet|"
    r"h|ha|in|ft2?|sq ?ft|mi|oz|gal|mph|mpg|hp|cc|rpm|bpm|psi|bar|hPa|mmHg|k?cal|m?mol|pp[mb]|pcs"
)
_UNIT = rf"[(\[]?(?:{_MEASURE})(?:/(?:{_MEASURE}))?[)\]]?"
_QUANTITY = rf"{_BARE}(?P<unit> ?[^\d\s.,][^\s\d]*[23]?| sq ft)|(?:{_CURRENCY}) ?{_BARE}"

_DAYS = [
    *(mark.join(("%Y", "%m", "%d")) for mark in "-/."),
    *(
        mark.join((*order, year))
        for mark in "-/."
        for order in (("%d", "%m"), ("%m", "%d"))
        for year in ("%Y", "%y")
    ),
    *(mark.join(("%d", "%B", year)) for mark in " -/" for year in ("%Y", "%y")),
    *("%d %B, %Y", "%B %d, %Y", "%B %d %Y"),
]
_CLOCKS = [
    *(clock + zone for clock in ("%H:%M", "%H:%M:%S%.f") for zone in ("", "%#z", " UTC")),
    *("%I:%M %p", "%I:%M:%S %p"),
]
_FIELDS = {
    **dict.fromkeys(("%d", "%m", "%H", "%I"), r"\d\d?"),
    **dict.fromkeys(("%y", "%M", "%S"), r"\d\d"),
    "%Y": r"\d{4}",
    "%B": r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?",
    "%.f": r"(?:[.,]\d+)?",
    " %p": " ?[ap]m",
    "%#z": r" ?(?:z|[-+]\d\d(?::?\d\d)?)",
    ".": r"\.",
}


def _shape(date_format: str) -> str:
    """The pattern of the text that a strftime format writes."""
    return re.sub(r" %p|%[.#]?\w|\.", lambda field: _FIELDS[field[0]], date_format)


_ANY_DAY, _ANY_CLOCK = ("|".join(map(_shape, formats)) for formats in (_DAYS, _CLOCKS))
_DATE = f"(?i)(?:({_ANY_DAY})(?:(t|,? +)|$))?({_ANY_CLOCK})?"


def date_formats(text: str) -> list[str]:
    """The strftime formats that have the shape of this text; day-first comes before month-first."""
    if not (parts := re.fullmatch(_DATE, text)) or not text:
        return []
    days, clocks = (
        [one for one in formats if re.fullmatch(_shape(one), part, re.IGNORECASE)] if part else [""]
        for formats, part in ((_DAYS, parts[1]), (_CLOCKS, parts[3]))
    )
    return [day + (parts[2] or "") + clock for day in days for clock in clocks]


def is_date(text: str) -> bool:
    """Whether the text is spelled like a date, a time of day, or both."""
    return bool(text.strip() and re.fullmatch(_DATE, text.strip()))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("\u2212", "-").strip()


def is_number(text: str) -> bool:
    """Whether the text is spelled like a number, with any marks, currency or per cent."""
    return re.fullmatch(_NUMBER, _plain(text)) is not None


def is_unit(text: str) -> bool:
    """Whether the text is a common unit of measure, such as kg or (m/s)."""
    return re.fullmatch(_UNIT, _plain(text)) is not None


def quantity_among(counts: dict[str, float]) -> str | None:
    """An example, if most of these values are numbers with a unit, such as "800 ml".

    A word that is no known unit must follow every number after a space: "2Story" is a level.
    """
    matches = {text: found for text in counts if (found := re.fullmatch(_QUANTITY, _plain(text)))}
    units = {found["unit"] or "" for found in matches.values()}
    if not (len(units) == 1 and min(units).startswith(" ")):
        matches = {text: m for text, m in matches.items() if not m["unit"] or is_unit(m["unit"])}
    is_most = len(matches) > 1 and 2 * sum(counts[text] for text in matches) > sum(counts.values())
    return next(iter(matches)) if is_most else None


def is_identifier(n_levels: int, n_rows: int) -> bool:
    """Whether a column has so many levels that they name rows rather than group them."""
    return n_levels > 20 and 2 * n_levels > n_rows


def check_is_category(
    name: str, levels: Sequence[object], counts: Iterable[float], n_rows: int
) -> None:
    """Refuse text that would make a meaningless set of indicator columns."""
    weights = {str(level): count for level, count in zip(levels, counts, strict=True) if count}
    way_out = "or give it a categorical dtype if its values really are categories."
    # Only text with a digit can be in disguise, and most levels have none.
    suspects = [text for text in weights if any(map(str.isdigit, text))]
    for test, kind, remedy in (
        (is_number, "numbers", "Convert it to a numeric dtype"),
        (is_date, "dates", "Convert it to a date or datetime dtype"),
    ):
        matches = set(filter(test, suspects))
        if 2 * sum(weights[text] for text in matches) > sum(weights.values()):
            stray = next((f" (but not {text!r})" for text in weights if text not in matches), "")
            raise ValueError(
                f"Column {name!r} is text that is mostly {kind}{stray}. {remedy}, {way_out}"
            )
    if suspects and (example := quantity_among(weights)):
        raise ValueError(
            f"Column {name!r} is text that looks like numbers with a unit, such as {example!r}. "
            f"Convert it to plain numbers in one unit, {way_out}"
        )
    if is_identifier(len(weights), n_rows):
        raise ValueError(
            f"Column {name!r} looks like an identifier: {len(weights)} different values in "
            f"{n_rows} rows. Leave it out, absorb it with a formula such as 'y ~ x | {name}', "
            f"{way_out}"
        )

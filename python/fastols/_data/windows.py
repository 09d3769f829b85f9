"""The window of `rolling`, its halflife and its time, in the core's terms."""

import datetime
import math
import numbers
import re
from fractions import Fraction
from typing import Any

import numpy as np

from fastols._data import frames
from fastols._data.arrays import Source
from fastols._data.inputs import Inputs, read_numbers

Length = tuple[float, bool]  # its value, and whether that counts ticks of the time, and not rows

_NANOSECONDS = {
    "ns|nanoseconds?": 1,
    "us|µs|microseconds?": 10**3,
    "ms|milliseconds?": 10**6,
    "[sS]|secs?|seconds?": 10**9,
    "mins?|minutes?": 60 * 10**9,
    "[hH]|hours?": 3600 * 10**9,
    "[dD]|days?": 86_400 * 10**9,
    "[wW]|weeks?": 604_800 * 10**9,
}
_DAY = 86_400 * 10**9


def _nanoseconds(span: Any, what: str) -> Fraction:
    span = span.to_timedelta64() if hasattr(span, "to_timedelta64") else span
    if isinstance(span, datetime.timedelta):
        return Fraction(span // datetime.timedelta(microseconds=1) * 1000)
    if found := re.fullmatch(r" *(\d+(?:\.\d+)?) *(\w+) *", str(span)):
        for unit, size in _NANOSECONDS.items():
            if re.fullmatch(unit, found[2]):
                return Fraction(found[1]) * size
    raise ValueError(
        f"{what} must be a number of rows, or a span of time such as '90d', in w, d, h, min, s, "
        f"ms, us or ns; not {span!r}. Months and years have no fixed length, so give them in days."
    )


def _is_span(length: Any) -> bool:
    return isinstance(length, str | datetime.timedelta | np.timedelta64)


def read_time(inputs: Inputs) -> Source:
    """Dates or numbers, one for each row."""
    if inputs.time is None:
        return None
    source, _, shape = read_numbers(
        inputs.time,
        "time",
        inputs.labelled,
        frames.columns_of(inputs.X),
        if_text="time holds text. Convert it to dates first, as with pandas.to_datetime.",
    )
    if shape:
        raise ValueError("time must be one column, or its name.")
    return source[0] if isinstance(source, list) else source


def read_length(length: Any, what: str, time: Source) -> Length | None:
    if length is None:
        return None
    if _is_span(length):
        days = _nanoseconds(length, what) / _DAY
        if not getattr(time, "is_time", False):
            raise ValueError(
                f"{what}={length!r} is a span of time, so time= must name a column of dates or "
                "times. Convert text or numbers first, as with pandas.to_datetime."
            )
        value = float(days * time.ticks_per_day)
    else:
        kind = numbers.Integral if what == "window" else numbers.Real
        value = float(length) if isinstance(length, kind) and length is not True else math.nan
    if not 0 < value < math.inf:
        raise ValueError(
            f"{what} must be a positive {'whole ' * (what == 'window')}number of rows, a span of "
            f"time such as '90d', or None; not {length!r}."
        )
    return value, _is_span(length)

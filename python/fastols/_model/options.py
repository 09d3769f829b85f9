"""An estimator's parameters, checked and turned into the core's options."""

import functools
import math
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fastols import _core

_SINGULAR = ("raise", "drop", "min_norm")  # in the order of the core's enum
_DESCENT = ("learning_rate", "epochs", "tol")


class Settings(NamedTuple):
    """The parameters of LinearRegression, in the order of its constructor."""

    solver: str = "ldlt"
    ridge: float = 0.0
    fit_intercept: bool = True
    singular: str = "raise"
    missing: str = "raise"
    unseen: str = "raise"
    learning_rate: float | str = "auto"
    epochs: int = 10_000
    tol: float = 0.0
    verbose: bool = False
    n_threads: int | None = None

    def solves_like(self, other: "Settings") -> bool:
        reading = {"missing": other.missing, "unseen": other.unseen, "n_threads": other.n_threads}
        return self._replace(**reading) == other  # type: ignore[arg-type]


class Plan(NamedTuple):
    """Checked settings, with the same in the core's terms."""

    settings: Settings
    options: _core.Options
    descent: _core.Descent | None
    unused: tuple[str, ...]  # the parameters that were set, but are another solver's

    def __reduce__(self) -> tuple[Any, ...]:
        return plan_of, tuple(self.settings)


def _is_number(value: Any, kind: type = numbers.Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def _one_of(*choices: str) -> tuple[Callable[[Any], bool], str]:
    return lambda v: isinstance(v, str) and v in choices, " or ".join(map(repr, choices))


_FLAG = (lambda v: isinstance(v, bool | np.bool_), "True or False")
_AMOUNT = (lambda v: _is_number(v) and 0 <= v < math.inf, "a finite number, 0 or more")
_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "solver": _one_of("ldlt", "gd"),
    "ridge": _AMOUNT,
    "fit_intercept": _FLAG,
    "singular": _one_of(*_SINGULAR),
    "missing": _one_of("raise", "drop"),
    "unseen": _one_of("raise", "mean", "baseline", "nan"),
    "learning_rate": (
        lambda v: v == "auto" if isinstance(v, str) else _is_number(v) and 0 < v < math.inf,
        "'auto' or a positive number",
    ),
    "epochs": (lambda v: _is_number(v, numbers.Integral) and 0 < v < 2**63, "a positive integer"),
    "tol": _AMOUNT,
    "verbose": (lambda v: isinstance(v, numbers.Integral | np.bool_), "True or False"),
    "n_threads": (
        lambda v: v is None or (_is_number(v, numbers.Integral) and 0 < v < 2**31),
        "None or a positive integer",
    ),
}


def _build(*values: Any) -> Plan:
    s = Settings(*values)
    for name, value in s._asdict().items():
        is_valid, wanted = _RULES[name]
        if not is_valid(value):
            raise ValueError(f"The {name!r} parameter must be {wanted}. Got {value!r} instead.")
    options = _core.Options(
        s.ridge,
        s.fit_intercept,
        _SINGULAR.index(s.singular),
        s.missing == "drop",
        ("raise", "mean", "baseline", "nan").index(s.unseen),
        s.n_threads or 0,
        bool(s.verbose),
    )
    rate = None if isinstance(s.learning_rate, str) else s.learning_rate
    if s.solver == "gd":
        return Plan(s, options, _core.Descent(rate, s.epochs, s.tol), ())
    unused = (name for name in _DESCENT if getattr(s, name) != Settings._field_defaults[name])
    return Plan(s, options, None, tuple(unused))


_remembered = functools.lru_cache(maxsize=64, typed=True)(_build)


def plan_of(*values: Any) -> Plan:
    """The plan for the fields of Settings. Checking them takes as long as a small fit."""
    try:
        return _remembered(*values)
    except TypeError:  # not hashable, so not valid either: let the checks say which
        return _build(*values)

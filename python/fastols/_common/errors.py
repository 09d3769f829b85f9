"""The exceptions and warnings of fastols."""

import sys
import warnings
from collections.abc import Iterable

from fastols import _core
from fastols._common.advice import Message, Use

DROP_MISSING = Use("missing", "drop")


class SingularMatrixError(ValueError):
    """Some columns are linear combinations of others; `columns` names the first few."""

    def __init__(self, message: str, columns: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


class DivergenceError(ValueError):
    """The learning rate is above `stable_rate`, the largest at which the descent converges."""

    def __init__(self, message: str, stable_rate: float = 0.0) -> None:
        super().__init__(message)
        self.stable_rate = stable_rate


class ConvergenceWarning(UserWarning):
    """Gradient descent stopped short of the least-squares solution."""


class NotEstimableWarning(UserWarning):
    """A new row breaks a relation that held among the fitted columns."""


class NotFittedError(ValueError, AttributeError):
    """A result was asked of a model that has seen no data, or none that it can solve."""


class _SingularAttributeError(SingularMatrixError, AttributeError):
    pass


class _DivergenceAttributeError(DivergenceError, AttributeError):
    pass


def _missing_value(cause: str) -> ValueError:
    return ValueError(
        Message(cause, " Fill them in, or pass over such rows with ", DROP_MISSING, ".")
    )


def _divergence(cause: str, stable_rate: float) -> DivergenceError:
    message = Message(cause, " Use a smaller one, or ", Use("learning_rate", "auto"), ".")
    return DivergenceError(message, stable_rate)


_core.word_errors(missing_value=_missing_value, divergence=_divergence)


def as_attribute_error(error: ValueError) -> Exception:
    """The same error as one that `hasattr` takes for "no"."""
    kinds: dict[type, type[Exception]] = {
        SingularMatrixError: _SingularAttributeError,
        DivergenceError: _DivergenceAttributeError,
    }
    twin = kinds.get(type(error), NotFittedError)(*error.args)
    vars(twin).update(vars(error))
    return twin


def warn(warning: Warning) -> None:
    """Warn from the line at which the user called fastols."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "fastols":
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)


def not_fitted(model: object) -> Exception:
    """scikit-learn's own error if the program uses scikit-learn, and otherwise one just like it."""
    kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
    return kind(f"This {type(model).__name__} instance is not fitted yet. Call 'fit' first.")


def listing(names: Iterable[object], most: int = 8) -> str:
    """The first few names, quoted."""
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def unseen_error(column: str, levels: Iterable[object], fate: str = "did not see") -> ValueError:
    return ValueError(
        Message(
            f"Column {column!r} has levels that fit {fate}: {listing(levels)}. Pass ",
            Use("unseen", "mean"),
            " to give them the mean effect of the others, or ",
            Use("unseen", "nan"),
            ".",
        )
    )

"""Pictures of a fit. Each function returns a matplotlib Figure. Needs the `plot` extra."""

try:
    import matplotlib  # noqa: F401
except ImportError as error:
    raise ImportError("Plots need matplotlib: pip install matplotlib") from error

from fastols.plot._coefficients import coefficients
from fastols.plot._diagnostics import diagnostics
from fastols.plot._line import line
from fastols.plot._solvers import loss, path

__all__ = ["coefficients", "diagnostics", "line", "loss", "path"]

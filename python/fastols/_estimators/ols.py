"""The one-liner."""

from typing import Any

from fastols._data.formula import is_formula
from fastols._data.inputs import Inputs
from fastols._data.shorthand import as_table
from fastols._estimators.linear_regression import LinearRegression
from fastols._model.named_model import NamedModel
from fastols._results.summary import Summary


def ols(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    counts: bool = False,
    cov: str | None = None,
    cluster: Any = None,
    lags: int | None = None,
    time: Any = None,
    unit: Any = None,
    target: int | str | None = None,
) -> Summary:
    """Fit a formula by least squares, and summarise it. The fit itself is the summary's `model`.

    As in R, incomplete rows and dependent columns are left out, and the summary says so.

    Parameters
    ----------
    formula : such as "log(y) ~ a*b", "y ~ x | firm + year" or "y ~ x + [d ~ z]".
    data : a frame, a dict of columns, or a source of batches such as `fastols.scan(...)`.
    weights : a column's name, or values of shape (rows,).
    cov : "classical", "HC0" to "HC3", or "HAC".
    cluster : a column's name, a label for each row, or a list of those.
    counts, lags, time, unit, target : as in `LinearRegression.summary`.

    Examples
    --------
    >>> rows = {"x": [1, 2, 3, 4], "y": [2, 5, 10, 17]}
    >>> ols("y ~ I(x**2)", rows)["I(x ** 2)"].coef
    1.0
    """
    if not is_formula(formula):
        raise TypeError("ols takes a formula and then the data, as in ols('y ~ x', df).")
    if (cluster is not None and cov not in (None, "cluster")) or (
        cluster is None and cov == "cluster"
    ):
        raise ValueError('cluster asks for cov="cluster", and that for cluster: pass just cluster.')
    model = LinearRegression(singular="drop", missing="drop")
    inputs = Inputs(as_table(data), formula, weights, cluster, time=time, unit=unit, codes={})
    model._model = NamedModel.fit(inputs, model._options())
    cov = cov or ("classical" if cluster is None else "cluster")
    summary = model._summary(inputs, cov, lags, counts, target)
    if summary.n_missing:
        summary.notes.append(f"{summary.n_missing:,} row(s) with a missing value were left out.")
    return summary

"""`fastols demo`: both solvers on the lifespan data."""

from argparse import Namespace

from fastols import datasets
from fastols._common.printing import Report
from fastols._estimators.linear_regression import LinearRegression


def run(_: Namespace) -> None:
    X, y = datasets.make_lifespan()
    train, test = slice(900), slice(900, None)
    truth = [datasets.LIFESPAN_INTERCEPT, *datasets.LIFESPAN_WEIGHTS.values()]
    columns = {
        "": ["intercept", *datasets.LIFESPAN_WEIGHTS],
        "generating": [f"{value:.4f}" for value in truth],
    }
    scores = []
    for name, solver in [("closed form", "ldlt"), ("gradient descent", "gd")]:
        model = LinearRegression(solver).fit(X[train], y[train])
        columns[name] = [f"{value:.4f}" for value in (model.intercept_, *model.coef_)]
        scores.append(f"R² on the last 100 rows, {name}: {model.score(X[test], y[test]):.4f}")
    print(
        Report(f"{datasets.LIFESPAN_TARGET}, fitted on 900 simulated rows", columns, scores).text()
    )

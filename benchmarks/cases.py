"""The benchmark's cases, by section. Shapes are drawn from the seed unless a target names them."""

import ctypes

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import sklearn.linear_model
import statsmodels.api as sm

import machine
import peers
from fastols import LinearRegression, RidgeCV, reference
from harness import Case

SECTIONS = {}


def section(function):
    SECTIONS[function.__name__] = function
    return function


def solution_of(X, y, w):
    """The reference loses digits to κ² and to millions of rows, so its residuals are fitted too."""
    W, b = reference.closed_form(X, y, sample_weight=w)
    return (W + reference.closed_form(X, y - X @ W - b, sample_weight=w)[0]).T


class Maker:
    def __init__(self, seed, quick):
        self.rng, self.quick = np.random.default_rng(seed), quick

    def between(self, low, high):
        """A whole number, uniform on a log scale."""
        return round(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def problem(self, rows, columns, order="C", noise=0.5, kappa=(1, 30), targets=()):
        """Correlated columns with a condition number in this range, in units over four decades, and
        with means of up to ten standard deviations. The noise is in units of the signal."""
        rng = self.rng
        self.kappa = np.exp(rng.uniform(*np.log(kappa))) if columns > 1 else 1
        rotation = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        mix = np.geomspace(1, 1 / self.kappa, columns)[:, None] * rotation
        mix /= np.linalg.norm(mix, axis=0)
        self.kappa = np.linalg.cond(mix)
        if not kappa[0] <= self.kappa <= kappa[1] and columns > 1:  # scaling the columns moved it
            return self.problem(rows, columns, order, noise, kappa, targets)
        scales = 10 ** rng.uniform(-2, 2, columns)
        X = np.matmul(rng.standard_normal((rows, columns)), mix * scales, order=order)
        X += scales * 10 ** rng.uniform(-1, 1, columns) * rng.choice([-1, 1], columns)
        signal = X @ (rng.normal(size=(*targets, columns)) / scales).T
        return X, signal + 3 + noise * signal.std(axis=0) * rng.standard_normal(signal.shape)

    def plain(self, rows, columns, order="C"):
        """Independent standard normal columns, on which a fixed learning rate converges."""
        X = np.asarray(self.rng.standard_normal((rows, columns)), order=order)
        return X, X @ self.rng.normal(size=columns) + 3 + self.rng.standard_normal(rows)

    def fit(self, label, X, y, must, aim=None, w=None, **more):
        rows, columns = X.shape
        values = peers.as_floats(X)
        n_bytes = (X if isinstance(X, np.ndarray) else values).nbytes + y.nbytes
        return Case(
            f"{label}, {rows:,} × {columns:,}, κ {self.kappa:.0f}",
            lambda: LinearRegression().fit(X, y, w).coef_,
            peers.for_fit(X, y, w, self.quick and not more.get("also")),
            solution_of(values, y, w),
            must,
            aim,
            machine.floor(
                n_bytes, rows * columns * (columns + 2 * (y.size // rows - 1)) + columns**3 / 3
            ),
            **more,
        )


_ORDERS = {"C": "row-major", "F": "column-major"}
_MILD, _STRONG = (1, 30), (100, 1000)
_WIDTHS = [(1, 2), (3, 7), (8, 20), (21, 60), (61, 128)]


@section
def headline(make):
    for shape in [(4_000_000, 8), (1_000_000, 32), (500_000, 100)]:
        yield make.fit("row-major", *make.problem(*shape), 4, 6)


def _by_width(make, rows_for, kappa, must, aim):
    for low, high in _WIDTHS:
        for order, label in _ORDERS.items():
            columns = make.between(max(low, 2 if kappa[0] > 1 else 1), high)
            yield make.fit(
                label, *make.problem(rows_for(columns), columns, order, kappa=kappa), must, aim
            )


@section
def tall(make):
    yield from _by_width(make, lambda d: make.between(25e6, 40e6) // d, _MILD, 4, 6)


@section
def tall_correlated(make):
    yield from _by_width(make, lambda d: make.between(25e6, 40e6) // d, _STRONG, 2, 4)


@section
def medium(make):
    yield from _by_width(make, lambda _: make.between(1e4, 1e5), _MILD, 2.5, 5)


@section
def medium_correlated(make):
    yield from _by_width(make, lambda _: make.between(1e4, 1e5), _STRONG, 1.5, 3)


@section
def wide(make):
    for order, label in _ORDERS.items():
        for kappa, must in [(_MILD, 1.5), (_STRONG, 1.2)]:
            shape = make.between(40_000, 80_000), make.between(300, 600)
            yield make.fit(label, *make.problem(*shape, order, kappa=kappa), must, 2)
        shape = make.between(8000, 15_000), make.between(1500, 2000)
        yield make.fit(label, *make.problem(*shape, order, kappa=(1, 1000)), 1.1, 1.6)


@section
def near_square(make):
    for widths in [(500, 1000), (1000, 2000)]:
        for order, label in _ORDERS.items():
            columns = make.between(*widths)
            rows = make.between(1.1 * columns, 1.5 * columns)
            yield make.fit(label, *make.problem(rows, columns, order, kappa=(1, 10)), 1, 2)


@section
def targets(make):
    for counts in [(100, 700), (700, 5000)]:
        for order, label in _ORDERS.items():
            count, columns = make.between(*counts), make.between(10, 60)
            X, y = make.problem(30_000_000 // count, columns, order, targets=[count])
            yield make.fit(f"{count:,} targets, {label}", X, np.asarray(y, order=order), 1, 2)


@section
def containers(make):
    X, y = make.problem(make.between(600_000, 1_200_000), make.between(12, 40), "F")
    columns = {f"x{j}": X[:, j].copy() for j in range(X.shape[1])}
    mixed = {
        name: (100 * column / column.std()).astype(["f8", "f4", "i8", "i4"][j % 4])
        for j, (name, column) in enumerate(columns.items())
    }
    yield make.fit("pandas, one block", pd.DataFrame(X, columns=list(columns)), y, 3, 5)
    yield make.fit("pandas, many blocks", pd.DataFrame(columns, copy=False), y, 3, 5)
    yield make.fit("pandas, mixed dtypes", pd.DataFrame(mixed), y, 3, 5)
    yield make.fit("Polars", pl.DataFrame(columns), y, 3, 5)
    yield make.fit("Arrow", pa.table(columns), y, 3, 5)
    X = np.ascontiguousarray(X)
    yield make.fit("weights", X, y, 3, 5, w=make.rng.uniform(0.5, 2, len(y)))
    yield make.fit("every other row", X[::2], y[::2], 3, 5)
    yield make.fit("every other column", X[:, ::2], y, 3, 5)


@section
def dtypes(make):
    for dtype, order in [("float32", "C"), ("float32", "F"), ("int32", "C"), ("int64", "F")]:
        columns = make.between(8, 64)
        X, y = make.problem(30_000_000 // columns, columns, order)
        X, y = (
            (100 * X / X.std(axis=0)).astype(dtype),
            y.astype("f4" if dtype == "float32" else "f8"),
        )
        yield make.fit(f"{dtype}, {_ORDERS[order]}", X, y, 2, 4, peer_tolerance=1e-2)


@section
def small(make):
    X, y = make.problem(900, 7)
    yield make.fit("row-major", X, y, 1, 2, also={"scikit-learn": 25})
    frame = pd.DataFrame(X, columns=list("abcdefg"))
    case = make.fit("pandas", frame, y, 5, 10)
    case.peers = {"scikit-learn": lambda: peers.scikit_learn(frame, y)}
    yield case


@section
def hard(make):
    X, y = make.problem(1_000_000, 32, noise=0)
    yield make.fit("noise-free", X, y, 2)
    X, y = make.plain(1_000_000, 32)
    for label, gap in [("ill-conditioned", 1e-5), ("singular", 0)]:
        X[:, 1] = X[:, 0] + gap * X[:, 0].std() * make.rng.standard_normal(len(y))
        yield Case(
            f"{label}, 1,000,000 × 32",
            lambda: LinearRegression(singular="min_norm").fit(X, y).coef_,
            {"scikit-learn": lambda: peers.scikit_learn(X, y)},
            np.linalg.lstsq(X - X.mean(axis=0), y - y.mean(), rcond=1e-10)[0],
            10,
            tolerance=1e-7,
        )


def _descent(X, y, must, aim):
    rate, epochs = 0.01, 1000
    settings = ctypes.c_double(rate), ctypes.c_long(epochs)

    def numpy_loop():
        W, b, losses = np.zeros(X.shape[1]), 0.0, []
        for _ in range(epochs):
            error = X @ W + (b - y)
            losses.append(error @ error / len(y))
            W -= rate / len(y) * (error @ X)
            b -= rate / len(y) * error.sum()
        return W

    return Case(
        f"gradient descent, 1,000 epochs, {len(y):,} × {X.shape[1]}",
        lambda: LinearRegression("gd", learning_rate=rate, epochs=epochs).fit(X, y).coef_,
        {
            "NumPy loop": numpy_loop,
            "Eigen loop": lambda: machine.call_native("eigen_descent", X, y, X.shape[1], *settings),
        },
        reference.gradient_descent(X, y, rate, epochs)[0],
        must,
        aim,
    )


@section
def descent(make):
    yield _descent(*make.plain(100_000, 32, "F"), 300, 1000)
    yield _descent(*make.plain(900, 7, "F"), 30, 100)


def _predict(label, X, y, rows, must, aim, with_numpy):
    ours, theirs = (
        kind().fit(X[:5000], y[:5000])
        for kind in (LinearRegression, sklearn.linear_model.LinearRegression)
    )
    X, w, b = X[:rows], ours.coef_, ours.intercept_
    rivals = {"scikit-learn": lambda: theirs.predict(X)}
    case = Case(f"predict, {label}", lambda: ours.predict(X), rivals, X @ w + b, must, aim)
    if with_numpy:
        rivals["X @ w + b"] = lambda: X @ w + b
        case.floor, case.also = machine.floor(X.nbytes + y.nbytes), {"scikit-learn": 2}
    return case


@section
def predict(make):
    with sklearn.config_context(assume_finite=False):  # as ours, it then refuses NaN
        for widths in [(2, 10), (11, 128)]:
            for order, label in _ORDERS.items():
                columns = make.between(*widths)
                X, y = make.problem(40_000_000 // columns, columns, order)
                yield _predict(f"{label}, {len(y):,} × {columns}", X, y, None, 1, None, True)
        yield _predict("one row of 7", *make.problem(900, 7), 1, 15, 30, False)


@section
def cpp(make):
    for widths in [(2, 10), (11, 40), (41, 128)]:
        columns = make.between(*widths)
        X, y = make.problem(30_000_000 // columns, columns, "F")
        X = np.asfortranarray(np.c_[X, np.ones(len(y))])
        fits = [
            lambda name=name, X=X, y=y: machine.call_native(name, X, y, X.shape[1] - 1)
            for name in ("fastols_fit", "eigen_fit")
        ]
        expected = reference.closed_form(X[:, :-1], y)[0]
        floor = machine.floor(X.nbytes, len(y) * columns**2)
        yield Case(
            f"C++, {len(y):,} × {columns}", fits[0], {"Eigen": fits[1]}, expected, 4, 8, floor
        )


@section
def inference(make):
    import pyfixest

    X, y = make.problem(1_000_000, 32)
    design = sm.add_constant(X)
    for cov, theirs, must in [("classical", "nonrobust", 50), ("HC3", "HC3", 30)]:
        peer = lambda theirs=theirs: sm.OLS(y, design, hasconst=True).fit(cov_type=theirs).bse  # noqa: E731
        ours = lambda cov=cov: LinearRegression().fit(X, y).summary(X, y, cov=cov).stderr  # noqa: E731
        yield Case(
            f"fit and {cov} errors, 1,000,000 × 32", ours, {"statsmodels": peer}, peer(), must
        )

    names = [f"x{j}" for j in range(32)]
    frame = pd.DataFrame(X, columns=names).assign(y=y, firm=make.rng.integers(0, 5000, len(y)))

    def clustered():
        model = LinearRegression().fit(frame[names], frame.y)
        return model.summary(frame, "y", cov="cluster", groups="firm").stderr

    def fixest():
        formula = f"y ~ {' + '.join(names)}"
        lean = {"copy_data": False, "store_data": False, "lean": True}
        return pyfixest.feols(formula, frame, vcov={"CRV1": "firm"}, **lean).se().to_numpy()

    yield Case(
        "fit and clustered errors, 1,000,000 × 32", clustered, {"pyfixest": fixest}, fixest(), 10
    )


@section
def selection(make):
    X, y = make.problem(1_000_000, 32)
    ridges = np.logspace(-3, 3, 20)
    yield Case(
        "RidgeCV, 20 penalties, 1,000,000 × 32",
        lambda: RidgeCV(ridges).fit(X, y).coef_,
        {"scikit-learn": lambda: sklearn.linear_model.RidgeCV(ridges).fit(X, y).coef_},
        reference.closed_form(X, y, RidgeCV(ridges).fit(X, y).ridge_)[0],
        50,
        peer_tolerance=1e-3,  # its default and quickest method is leave-one-out
    )

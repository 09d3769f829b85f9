"""The cases in which the cost should follow the data's structure: categories, sparse matrices, and
more columns than rows. Iterative peers get the loosest tolerance that gives them 11 digits."""

import numpy as np
import pandas as pd
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.preprocessing import OneHotEncoder

import machine
from cases import section
from fastols import LinearRegression, RidgeCV
from harness import Case, error_of

NAMES = list("abcdefgh")


def at_same_accuracy(peer, expected):
    """peer(tol) at the loosest tolerance that is enough, or else at the tightest."""
    for tol in 10.0 ** -np.arange(10, 16):
        if error_of(peer(tol), expected) <= 1e-11:
            break
    return lambda: peer(tol)


def grouped(make, rows, levels, dtype="category"):
    """Eight columns, and a category whose levels differ a hundredfold in size, in no order."""
    X, y = make.problem(rows, 8)
    X = (X - X.mean(axis=0)) / X.std(axis=0)  # or the sparse peer's iterations take far longer
    shares = np.geomspace(1, 100, levels)[make.rng.permutation(levels)]
    codes = make.rng.choice(levels, rows, p=shares / shares.sum())
    codes[:levels] = np.arange(levels)
    y += y.std() * make.rng.normal(size=levels)[codes]
    labels = np.array([f"level {code:05}" for code in range(levels)])[codes]
    return pd.DataFrame(X, columns=NAMES).assign(group=pd.Series(labels, dtype=dtype)), y, codes


def within(frame, y, codes):
    """The coefficients by taking off each level's means, and what is then left of [X y]."""
    values = frame[NAMES].assign(y=y)
    means = values.groupby(codes).mean().to_numpy()
    left = values.to_numpy() - means[codes]
    slopes = np.linalg.lstsq(left[:, :-1], left[:, -1])[0]
    effects = means[:, -1] - means[:, :-1] @ slopes
    return np.r_[slopes, effects[1:] - effects[0]], left


def _category(make, levels, dtype, must, aim):
    frame, y, codes = grouped(make, make.between(300_000, 1_000_000), levels, dtype)
    expected = within(frame, y, codes)[0]

    def pipeline(tol):
        steps = ("passthrough", NAMES), (OneHotEncoder(drop="first"), ["group"])
        X = make_column_transformer(*steps, sparse_threshold=1).fit_transform(frame)
        return linear_model.LinearRegression(tol=tol).fit(X, y).coef_

    return Case(
        f"{len(y):,} × 8 and a {dtype} column of {levels:,} levels",
        lambda: LinearRegression().fit(frame, y).coef_,
        {"scikit-learn": at_same_accuracy(pipeline, expected)},
        expected,
        must,
        aim,
    )


def _clustered(make, levels, clusters):
    import pyfixest

    frame, y, _ = grouped(make, make.between(300_000, 1_000_000), levels)
    firms = make.rng.integers(0, clusters, len(y))
    whole = frame.assign(y=y, firm=firms)

    def ours():
        model = LinearRegression().fit(frame, y)
        return model.summary(frame, y, cov="cluster", groups=firms).stderr[1:9]

    def absorbed():  # it gives no errors for the levels, and no F
        options = {"copy_data": False, "store_data": False, "lean": True, "fixef_rm": "none"}
        formula = f"y ~ {' + '.join(NAMES)} | group"
        return pyfixest.feols(formula, whole, vcov={"CRV1": "firm"}, **options).se().to_numpy()

    name = f"fit and summary, {len(y):,} × 8, {levels:,} levels, {clusters:,} clusters"
    return Case(name, ours, {"pyfixest": absorbed}, absorbed())


@section
def categories(make):
    for dtype in ("category", "str"):
        yield _category(make, 50, dtype, 30, None)
        yield _category(make, make.between(3000, 5000), dtype, 5, 30)
    for clusters in (make.between(100, 1000), make.between(10_000, 30_000)):
        yield _clustered(make, make.between(3000, 5000), clusters)


def sparse_problem(rng, rows, columns, entries, zipf=False):
    """Entries in columns that are all as likely, or as likely as words are."""
    draws = rng.random(rows * entries)
    picks = (columns**draws - 1 if zipf else columns * draws).astype(np.int32)
    lines = np.repeat(np.arange(rows, dtype=np.int32), entries)
    X = scipy.sparse.csr_array((rng.random(len(picks)), (lines, picks)), (rows, columns))
    return X, X @ rng.normal(size=columns) + 3 + rng.standard_normal(rows)


def _sparse_ridge(label, X, y, must, aim):
    def peer(solver):
        return lambda tol: (
            linear_model.Ridge(solver=solver, tol=tol, max_iter=10**5).fit(X, y).coef_
        )

    def times(w):
        return X.T @ ((fitted := X @ w) - fitted.mean()) + w

    system = scipy.sparse.linalg.LinearOperator((X.shape[1],) * 2, times)
    scale = scipy.sparse.diags_array(1 / ((X * X).sum(axis=0) + 1))
    expected = scipy.sparse.linalg.cg(system, X.T @ (y - y.mean()), rtol=1e-17, M=scale)[0]
    return Case(
        f"ridge, {label}, {X.shape[0]:,} × {X.shape[1]:,}, {X.nnz / len(y):.0f} entries a row",
        lambda: LinearRegression(ridge=1).fit(X, y).coef_,
        {f"scikit-learn {s}": at_same_accuracy(peer(s), expected) for s in ("sparse_cg", "lsqr")},
        expected,
        must,
        aim,
    )


def _sparse_fit(label, X, y):
    def normal_equations():
        sums = X.sum(axis=0)
        gram = (X.T @ X).toarray() - np.outer(sums, sums / len(y))
        return scipy.linalg.solve(gram, X.T @ (y - y.mean()), assume_a="pos", check_finite=False)

    def iterated(tol):
        return linear_model.LinearRegression(tol=tol).fit(X, y).coef_

    expected = normal_equations()
    return Case(
        f"{label}, {X.shape[0]:,} × {X.shape[1]:,}, {X.nnz / len(y):.0f} entries a row",
        lambda: LinearRegression().fit(X, y).coef_,
        {"scikit-learn": at_same_accuracy(iterated, expected), "SciPy": normal_equations},
        expected,
        2,
        4,
    )


@section
def sparse(make):
    X, y = sparse_problem(make.rng, 200_000, 800, 6)
    yield _sparse_fit("CSR", X, y)
    yield _sparse_fit("CSC", X.tocsc(), y)
    X, y = sparse_problem(make.rng, 100_000, 100_000, 50)
    yield _sparse_ridge("CSR", X, y, 1.5, 3)
    yield _sparse_ridge("CSC", X.tocsc(), y, 1.5, 3)
    X, y = sparse_problem(make.rng, 20_000, 50_000, 60, zipf=True)
    yield _sparse_ridge("word frequencies", X, y, 1.5, 3)


def _few_rows(make, order):
    """Columns that share a few factors, in units over two decades and off centre."""
    rng, rows, columns = make.rng, make.between(270, 330), make.between(3600, 4400)
    X = (
        rng.standard_normal((rows, columns))
        + rng.normal(size=(rows, 10)) @ rng.normal(size=(10, columns)) / 5
    )
    X = (X + rng.normal(size=columns)) * 10 ** rng.uniform(-1, 1, columns)
    return np.asarray(X, order=order), X[:, :50].sum(axis=1) + rng.standard_normal(rows)


def _through_rows(X, y, ridge):
    centred = X - X.mean(axis=0)
    gram = centred @ centred.T
    gram += np.trace(gram) / len(y) ** 2  # the flat direction, as the centring leaves it
    gram[np.diag_indices_from(gram)] += ridge
    return np.linalg.solve(gram, y - y.mean()) @ centred


@section
def few_rows(make):
    for order, label in [("C", "row-major"), ("F", "column-major")]:
        X, y = _few_rows(make, order)
        shape = f"{label}, {len(y)} × {X.shape[1]:,}"
        floor = machine.floor(X.nbytes, len(y) ** 2 * (X.shape[1] + len(y) / 3))
        for name, ridge, peer, must, aim in [
            ("ridge", 100, linear_model.Ridge(100), 2, 4),
            ("minimum norm", 0, linear_model.LinearRegression(tol=1e-12), 5, 15),
        ]:
            ours = LinearRegression(ridge=ridge, singular="min_norm")
            expected = _through_rows(X, y, ridge)
            fits = [lambda model=model, X=X, y=y: model.fit(X, y).coef_ for model in (ours, peer)]
            yield Case(
                f"{name}, {shape}", fits[0], {"scikit-learn": fits[1]}, expected, must, aim, floor
            )
        by_hand = {"NumPy": lambda X=X, y=y: _through_rows(X, y, 0)}
        yield Case(
            f"minimum norm against hand-written XXᵀ, {shape}",
            fits[0],
            by_hand,
            expected,
            floor=floor,
        )
    ridges = np.logspace(0, 5, 20)
    yield Case(
        f"RidgeCV, 20 penalties, {shape}",
        lambda: RidgeCV(ridges).fit(X, y).coef_,
        {"scikit-learn, leave-one-out": lambda: linear_model.RidgeCV(ridges).fit(X, y).coef_},
        _through_rows(X, y, RidgeCV(ridges).fit(X, y).ridge_),
        peer_tolerance=np.inf,  # it may choose another penalty
    )

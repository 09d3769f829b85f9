"""Categories, their indicators, and sparse and dense matrices are forms of one problem."""

import os

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import exact
from fastols import LinearRegression, RidgeCV
from helpers import assert_close

CASES = int(os.environ.get("FASTOLS_CASES", 300)) // 5


def with_long_indices(X):
    matrix = scipy.sparse.csr_array(X)
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    return matrix


MATRICES = {
    "dense": np.asarray,
    "CSR": scipy.sparse.csr_array,
    "CSC": scipy.sparse.csc_array,
    "long indices": with_long_indices,
    "pandas": lambda X: pd.DataFrame(X).astype(pd.SparseDtype(float, 0.0)),
}


class Problem:
    """Categories from the largest down, and then numbers: the order of elimination."""

    def __init__(self, seed, rows, most_levels, ridge=0.0):
        rng = self.rng = np.random.default_rng(seed)
        self.options = {"fit_intercept": rng.random() < 0.75, "ridge": ridge, "missing": "drop"}
        counts = np.sort(rng.choice(np.arange(2, most_levels), rng.integers(1, 4), False))[::-1]
        self.codes = [rng.permutation(np.arange(rows) ** 2 // rows % count) for count in counts]
        self.numbers = rng.normal(size=(rows, rng.integers(0, 7)))
        for column in self.numbers.T:
            column += rng.choice([0, 30]) * np.sin(self.codes[0])
            column *= rng.random(rows) < rng.choice([1, 1, 0.6, 0.2])
            column += rng.choice([0, 0, 1e9]) * self.options["fit_intercept"]
            column *= 10.0 ** rng.integers(-4, 5)
        effects = sum(rng.normal(size=codes.max() + 1)[codes] for codes in self.codes)
        standard = (self.numbers - self.numbers.mean(axis=0)) / self.numbers.std(axis=0)
        self.y = effects + standard.sum(axis=1) + rng.normal(size=rows) * rng.uniform(0, 2, rows)
        self.weights = rng.uniform(0.1, 9, rows) if rng.random() < 0.5 else None
        self.is_used = np.ones(rows, bool)
        self.gaps = np.zeros(rows, bool)
        if rng.random() < 0.5:
            self.gaps = rng.random(rows) < 0.03
            self.y[rng.random(rows) < 0.03] = np.nan
            self.numbers[rng.random(self.numbers.shape) < 0.01] = np.nan
            self.is_used = ~(self.gaps | np.isnan(self.y + self.numbers.sum(axis=1)))
        if self.weights is not None:
            self.weights[rng.random(rows) < 0.03] = 0
            self.is_used &= self.weights > 0

    def frame(self):
        columns = {f"c{k}": pd.Categorical(codes) for k, codes in enumerate(self.codes)}
        columns["c0"][self.gaps] = np.nan
        return pd.DataFrame(columns | {f"x{j}": x for j, x in enumerate(self.numbers.T)})

    def matrix(self):
        blocks, has_constant = [], self.options["fit_intercept"]
        for codes in self.codes:
            levels = np.unique(codes[self.is_used])[
                int(has_constant and not self.options["ridge"]) :
            ]
            blocks.append(codes[:, None] == levels)
            has_constant = True
        X = np.hstack([*blocks, self.numbers], dtype=float)
        X[self.gaps, 0] = np.nan
        return X

    def forms(self):
        X = self.matrix()
        return {"categories": self.frame()} | {name: make(X) for name, make in MATRICES.items()}

    def fit(self, X, **more):
        return LinearRegression(**self.options | more).fit(X, self.y, self.weights)

    def assert_same(self, coef, expected, digits):
        X = self.matrix()[self.is_used]
        weights = np.ones(len(X)) if self.weights is None else self.weights[self.is_used]
        X = X - self.options["fit_intercept"] * np.average(X, axis=0, weights=weights)
        norms = np.sqrt(weights @ X**2 + self.options["ridge"])
        assert_close(coef * norms, expected * norms, 10.0**-digits)


@pytest.mark.parametrize("seed", range(CASES))
def test_every_form_has_the_exact_solution(seed):
    problem = Problem(seed, [90, 700, 3000][seed % 3], 9, ridge=[0, 0.3][seed % 2])
    used, weights = problem.is_used, problem.weights
    coef, _, rss = exact.solve(
        problem.matrix()[used],
        problem.y[used],
        None if weights is None else weights[used],
        problem.options["fit_intercept"],
        problem.options["ridge"],
    )
    for X in problem.forms().values():
        model = problem.fit(X)
        problem.assert_same(model.coef_, coef, 11)
        assert model.n_obs_ == used.sum()
        assert model._model.core.solution.rss[0] == pytest.approx(rss, rel=1e-10)


@pytest.mark.parametrize("seed", range(CASES // 3))
def test_forms_agree_with_many_levels_and_in_batches(seed):
    problem = Problem(seed, 12_000, 120, ridge=[0, 0, 2.0][seed % 3])
    dense = problem.fit(problem.matrix())
    predictions = dense.predict(problem.matrix())[problem.is_used]
    for name, X in problem.forms().items():
        model = problem.fit(X, unseen="nan")
        problem.assert_same(model.coef_, dense.coef_, 10.7)
        assert_close(model.predict(X)[problem.is_used], predictions, 1e-10)
        assert np.array_equal(model.coef_, problem.fit(X, n_threads=1 + seed % 3 * 2).coef_), name
        streamed = LinearRegression(**problem.options)
        for rows in np.split(np.arange(12_000), [50, 7000]):
            batch = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
            streamed.partial_fit(
                batch, problem.y[rows], None if problem.weights is None else problem.weights[rows]
            )
        problem.assert_same(streamed.coef_, dense.coef_, 10.7)


@pytest.mark.parametrize("singular", ["drop", "min_norm"])
@pytest.mark.parametrize("seed", range(CASES // 3))
def test_forms_agree_on_dependent_columns(seed, singular):
    problem = Problem(seed, 2000, 30)
    problem.codes.append(problem.codes[0] % 2)  # nested in the largest category
    problem.numbers = np.c_[problem.numbers, problem.codes[0] ** 2, np.zeros(2000)]
    dense = problem.fit(problem.matrix(), singular=singular)
    assert dense.rank_ == len(dense.coef_) - 3
    for X in problem.forms().values():
        model = problem.fit(X, singular=singular)
        assert model.rank_ == dense.rank_
        problem.assert_same(model.coef_, dense.coef_, min(10.7, model.digits_ - 0.3))


@pytest.mark.parametrize("seed", range(CASES))
def test_forms_agree_on_inference(seed):
    problem = Problem(seed, [150, 1500, 9000][seed % 3], [12, 25, 60][seed % 3])
    rng, rows = problem.rng, len(problem.y)
    for row in range(rng.choice([0, 0, 1, 3])):  # levels of one row, whose leverage is 1
        problem.codes[0][row] = 100 + row
    if has_outlier := seed % 4 == 0 and problem.numbers.size:
        problem.numbers[5, 0] += 1e4 * np.nanstd(problem.numbers[:, 0])  # and one near 1
    clusters = [rng.integers(0, rows // 4, rows), rng.integers(0, 5, rows), problem.codes[0] // 2]
    forms = problem.forms()
    fits = {name: problem.fit(forms[name], unseen="nan") for name in ("dense", "categories", "CSC")}
    choices = [{"cov": cov} for cov in ("classical", "HC1", "HC2", "HC3")]
    for choice in choices + [{"cov": "cluster", "groups": groups} for groups in clusters]:
        expected, *others = (
            model.summary(forms[name], problem.y, problem.weights, **choice)
            for name, model in fits.items()
        )
        for summary in others:
            np.testing.assert_allclose(summary.stderr, expected.stderr, rtol=1e-7)
            np.testing.assert_allclose(summary.vif, expected.vif, rtol=1e-7)
            np.testing.assert_allclose(summary.r2, expected.r2, rtol=1e-9)
            if not has_outlier:  # its score takes digits from F in any form, so none is an oracle
                np.testing.assert_allclose(summary.f, expected.f, rtol=1e-6)
            # Only a category has levels, which can lie within one cluster.
            of_levels = sum("lie within one cluster" in note for note in summary.notes)
            assert len(summary.notes) - of_levels == len(expected.notes)
            assert not of_levels or (summary is others[0] and choice["cov"] == "cluster")
    used = np.flatnonzero(problem.is_used)
    bounds = fits["dense"].predict_interval(forms["dense"][used])
    assert_close(fits["categories"].predict_interval(forms["categories"].iloc[used]), bounds, 1e-9)
    assert_close(fits["CSC"].predict_interval(forms["CSC"][used]), bounds, 1e-9)


@pytest.mark.parametrize("seed", range(CASES // 6))
def test_forms_agree_on_cross_validation(seed):
    problem = Problem(seed, 1500, 40, ridge=1.0)
    order = problem.rng.permutation(1500)
    resampled = problem.rng.choice(order[:1000], 1200)
    cv = [4, [(order[:700], order[700:]), (order[700:], order[:700])], [(resampled, order[1000:])]]
    options = {
        "cv": cv[seed % 3],
        "missing": "drop",
        "fit_intercept": problem.options["fit_intercept"],
    }
    errors = {
        name: RidgeCV([0.01, 1, 100], **options).fit(X, problem.y, problem.weights).cv_mse_
        for name, X in problem.forms().items()
    }
    for found in errors.values():
        assert_close(found, errors["dense"], 1e-8)


def test_a_category_needs_no_square_matrix():
    rng = np.random.default_rng(0)
    codes = np.r_[np.arange(60_000), rng.integers(0, 60_000, 120_000)]
    frame = pd.DataFrame({"x": rng.normal(size=len(codes)) + codes % 7, "g": pd.Categorical(codes)})
    y = 2 * frame.x + np.sin(codes) + rng.normal(size=len(codes))
    x, within = (column - column.groupby(codes).transform("mean") for column in (frame.x, y))
    slope = x @ within / (x @ x)
    scores, df = x * (within - slope * x), len(codes) - 60_001
    model = LinearRegression().fit(frame, y)
    assert model.coef_[0] == pytest.approx(slope, rel=1e-12)
    error = model.summary(frame, y, cov="HC1").stderr[1]
    assert error == pytest.approx(np.sqrt(scores @ scores * len(codes) / df) / (x @ x), rel=1e-9)
    clustered = model.summary(frame, y, cov="cluster", groups=np.arange(len(codes)))
    assert clustered.stderr[1] == pytest.approx(error, rel=1e-9)
    assert np.isnan(clustered.f)
    assert any("at most 20,000" in str(note) for note in clustered.notes)

"""Absorbed effects against explicit dummies, pyfixest and published results."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import exact
import fastols
from helpers import assert_close
from panels import explicit, panel, without_singletons

X = ["x1", "x2"]
FACTORS = [["worker"], ["firm", "worker"], ["worker", "firm", "year"], ["worker", "firm:year"]]
ERRORS = [{}, {"cov": "HC0"}, {"cov": "HC1"}, {"cluster": ["worker"]}, {"cluster": ["firm"]}]


@pytest.mark.parametrize("kind", ["random", "chain", "sticky", "disconnected"])
@pytest.mark.parametrize("seed", range(12))
def test_random_panels_agree_with_dummies(kind, seed):
    rng = np.random.default_rng(seed)
    df = panel(seed, rng.integers(60, 400), rng.integers(9, 40), rng.integers(4, 9), kind, 0.6)
    factors, weights = FACTORS[seed % 4], "w" if seed % 3 == 0 else None
    if seed % 2:
        df.loc[rng.integers(0, len(df), 9), "x2"] = np.nan
        df.loc[rng.integers(0, len(df), 9), "worker"] = np.nan
        df.loc[rng.integers(0, len(df), 9), "w"] = 0
    usable = df.dropna()[df.dropna().w > 0] if weights else df.dropna()
    rows = without_singletons(usable, factors)
    for errors in [*ERRORS, {"cluster": ["firm", "year"]}]:
        s = fastols.ols(f"y ~ x1 + x2 | {' + '.join(factors)}", df, weights=weights, **errors)
        expected = explicit(rows, "y", X, factors, weights=weights, **errors)
        assert_allclose(s.coef, expected.coef, 1e-10)
        assert_allclose(s.stderr, expected.stderr, 1e-8)
    assert (s.n_obs, s.df_resid) == (len(rows), expected.df)
    assert (s.n_missing, s.n_singletons) == (len(df) - len(df.dropna()), len(usable) - len(rows))
    assert s.absorbed == {name: rows.groupby(name.split(":")).ngroups for name in factors}
    assert_allclose(s.rss, expected.rss, 1e-10)
    assert_close(s.model.predict(rows), expected.fitted, 1e-8)
    w = rows.w if weights else None
    assert_allclose(s.r2, fastols.r2_score(rows.y, expected.fitted, sample_weight=w), 1e-10)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["random", "sticky", "disconnected"])
@pytest.mark.parametrize("factors", ["worker", "worker + firm", "worker + firm + year"])
@pytest.mark.parametrize("cluster", ["worker", "firm", "g", "firm + g"])
def test_clustered_errors_agree_with_pyfixest(kind, factors, cluster):
    import pyfixest

    df, formula = panel(3, 300, 30, kind=kind, keep=0.5), f"y ~ x1 + x2 | {factors}"
    demeaner = pyfixest.MapDemeaner(fixef_tol=1e-13, fixef_maxiter=100_000)
    theirs = pyfixest.feols(formula, df, vcov={"CRV1": cluster}, weights="w", demeaner=demeaner)
    ours = fastols.ols(formula, df, weights="w", cluster=cluster.split(" + "))
    assert ours.n_obs == theirs._N
    assert_allclose(ours.coef, theirs.coef(), 1e-8)
    assert_allclose(ours.stderr, theirs.se(), 1e-7)
    assert_allclose(ours.p, theirs.pvalue(), 1e-5, 1e-14)
    assert_allclose([ours.within_r2, ours.r2], [theirs._r2_within, theirs._r2], 1e-8)


def test_grunfeld(shared_data):
    df = pd.read_csv(shared_data / "real" / "grunfeld.csv")[:200]
    s = fastols.ols("invest ~ value + capital | firm", df)
    assert_allclose([s.coef, s.stderr], [[0.110124, 0.310065], [0.011857, 0.017355]], atol=5e-7)
    assert (s.df_resid, round(s.within_r2, 5), s.absorbed) == (188, 0.76676, {"firm": 10})
    dummies = fastols.ols("invest ~ value + capital + firm", df)
    for name in ("r2", "adj_r2", "sigma", "log_likelihood", "aic", "bic"):
        assert_allclose(getattr(s, name), getattr(dummies, name), 1e-12)
    assert_allclose(s.f, dummies.test("value, capital").f, 1e-11)
    assert "(within 0.7668)" in str(s)
    assert "Absorbed: firm (10 levels)" in str(s)


def test_mtcars(shared_data):
    df = pd.read_csv(shared_data / "real" / "mtcars.csv")
    classical, robust = (fastols.ols("mpg ~ hp | carb", df, cov=c) for c in ("classical", "HC1"))
    assert_allclose([classical.vcov[0, 0], robust.vcov[0, 0]], [0.00024844, 0.000169], atol=5e-9)
    assert (robust.n_obs, robust.n_singletons) == (30, 2)
    assert "2 singleton row(s)" in str(robust)


@pytest.mark.parametrize("links", [300, 20_000])
@pytest.mark.parametrize("weights", [None, "w"])
def test_a_long_chain_of_firms(links, weights):
    """Each worker has two rows in each of two firms. Within those pairs all effects cancel, and
    between them the effects can fit anything, so the slope is that within the pairs."""
    rng = np.random.default_rng(links)
    worker = np.repeat(np.arange(links), 4)
    df = pd.DataFrame({"worker": worker, "firm": worker + np.tile([0, 0, 1, 1], links)})
    df["x"], df["w"] = rng.normal(size=len(df)) + df.firm / 10, rng.lognormal(0, 2, len(df))
    df["y"] = df.x + rng.normal(size=len(df)) + rng.normal(size=len(df)).cumsum()
    s, pairs = (
        fastols.ols(f"y ~ x | {factors}", df, weights=weights, cov="HC0")
        for factors in ("worker + firm", "worker:firm")
    )
    assert_allclose(s.coef, pairs.coef, 1e-11)
    assert_allclose(s.stderr, pairs.stderr, 1e-9)


def test_two_dense_parts_with_one_link():
    df = panel(1, 400, 20, kind="random", keep=1)
    df["firm"] += 20 * (df.worker >= 200)
    df.loc[df.index[df.worker == 0][0], "firm"] = 25
    df["x1"] += 1e3 * (df.firm >= 20)
    s = fastols.ols("y ~ x1 + x2 | worker + firm", df, cov="HC1")
    expected = explicit(df, "y", X, ["worker", "firm"], cov="HC1")
    assert_allclose([s.coef, s.stderr], expected[:2], 1e-9)


@pytest.mark.parametrize("kind", ["random", "chain", "sticky"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_what_the_effects_absorb_is_reported(kind, dtype):
    df, rng = panel(2, 600, 150, kind=kind), np.random.default_rng(0)
    parts = [rng.normal(size=700)[df[name]] for name in ("worker", "firm", "year")]
    df = df.assign(one=parts[0] + 0.1, three=sum(parts), mixed=df.x1 + parts[1] - parts[2], zero=0)
    df = df.astype(dict.fromkeys(["one", "three", "mixed"], dtype))
    formula = "y ~ x1 + one + three + x2 + mixed + zero | worker + firm + year"
    s = fastols.ols(formula, df, cluster="worker")
    plain = fastols.ols("y ~ x1 + x2 | worker + firm + year", df, cluster="worker")
    assert s.depends_on == {"one": [], "three": [], "mixed": ["x1"], "zero": []}
    assert (s.coef[[1, 2, 4, 5]] == 0).all()
    assert_allclose([s.coef[[0, 3]], s.stderr[[0, 3]]], [plain.coef, plain.stderr], 1e-9)
    assert "'three' is absorbed by the effects" in str(s)
    assert "'mixed' is a linear function of 'x1' and the effects" in str(s)
    with pytest.raises(fastols.SingularMatrixError, match="'one' is absorbed by the effects"):
        fastols.LinearRegression().fit(df, formula)
    ridge = fastols.LinearRegression(ridge=1e-9).fit(df, "y ~ x1 + one | worker + firm")
    assert ridge.coef_[1] == 0


@pytest.mark.parametrize("factors", [["worker"], ["worker", "firm"]])
@pytest.mark.parametrize(
    "change",
    [
        lambda df: df.assign(x1=df.x1 + 4e9),
        lambda df: df.assign(x1=df.x1 + 1e8 * df.worker, y=df.y - 1e7 * df.worker**2),
        lambda df: df.assign(x1=df.x1 * 1e100, x2=df.x2 * 1e-100),
        lambda df: df.assign(x2=df.x1 + 1e-5 * df.x2),
        lambda df: df.assign(y=df.x1 + df.x2 + df.worker + 1e-6 * df.y),
        lambda df: df.assign(w=df.w * 1e12),
        lambda df: df.assign(x1=np.float32(np.round(3 * df.x1) + 16e6)),
    ],
)
def test_hard_numbers_against_exact_arithmetic(factors, change):
    df = change(panel(4, 12, 4, 12, keep=1))
    df = pd.concat([df] * 40, ignore_index=True)  # too many rows to start in twice the precision
    dummies = pd.get_dummies(df[factors].astype(str), drop_first=True)
    coef, _, rss = exact.solve(np.hstack([df[X], dummies]).astype(float), df.y, df.w)
    s = fastols.ols(f"y ~ x1 + x2 | {' + '.join(factors)}", df, weights="w", cov="HC1")
    assert_allclose(s.coef, coef[:2], 1e-9)
    assert_allclose(s.rss, rss, 1e-8)


def test_time_stamps_keep_their_digits():
    df = panel().assign(x1=lambda df: np.round(1000 * df.x1).astype(np.int64))
    near, far = (df.assign(x1=df.x1 + offset) for offset in (0, 1_700_000_000 * 10**9))
    assert_allclose(*(fastols.ols("y ~ x1 | worker + year", f).coef for f in (near, far)), 1e-12)


def test_perfect_fits_and_absorbed_targets():
    df = panel(workers=900).assign(y=lambda df: 0.1 * df.x1 + np.sqrt(df.worker) + df.year / 3)
    s = fastols.ols("y ~ x1 + x2 | worker + year", df, cluster="firm")
    assert s.is_perfect
    assert_allclose(s.coef, [0.1, 0], atol=1e-13)
    assert fastols.ols("I(year / 3) ~ x1 | worker + year", df).coef == 0


@pytest.mark.parametrize("factors", ["worker", "worker + firm"])
def test_bad_values(factors):
    df, formula = panel(workers=900), f"y ~ x1 + x2 | {factors}"
    fit = fastols.LinearRegression().fit
    for column, value, message in [
        ("x2", np.nan, "NaN or a missing value in column 'x2', row 7"),
        ("worker", np.nan, "missing value in column 'worker', row 7"),
        ("y", np.inf, "infinity in column 'y', row 7"),
        ("w", -1.0, "negative weight"),
        ("x1", 1e200, "'x1' are too large"),
    ]:
        bad = df.astype({column: float})
        bad.loc[7, column] = value
        with pytest.raises(ValueError, match=message):
            fit(bad, formula, "w" if column == "w" else None)
    with pytest.raises(ValueError, match="'x1' are too small"):
        fit(df.assign(x1=df.x1 * 1e-200), formula)
    with pytest.raises(ValueError, match="are singletons"):
        fit(df.assign(worker=np.arange(len(df))), formula)
    with pytest.raises(ValueError, match="0 sample"):
        fit(df[:0], formula)
    wild = pd.concat([df, df[:2].assign(x1=1e100, w=[0, 0.7], worker=[0, -5])])
    assert_allclose(fit(wild, formula, "w").coef_, fastols.ols(formula, df, weights="w").coef)


@pytest.mark.parametrize("terms", ["x1*g", "log(w) + g:x2", "C(year):x1 + g"])
def test_categories_and_interactions_beside_the_effects(terms):
    df = without_singletons(panel(5), ["worker"])
    absorbed = fastols.ols(f"y ~ {terms} | worker", df, cov="HC1")
    dummies = fastols.ols(f"y ~ {terms} + C(worker)", df, cov="HC1")
    assert absorbed.terms == [t for t in dummies.terms[1:] if not t.startswith("worker")]
    assert_allclose(
        [absorbed[t] for t in absorbed.terms], [dummies[t] for t in absorbed.terms], 1e-8
    )
    assert_close(absorbed.model.predict(df), dummies.model.predict(df))


def test_hac_errors():
    df = without_singletons(panel(6), ["worker"])
    options = {"cov": "HAC", "lags": 2, "time": "year", "unit": "worker"}
    absorbed = fastols.ols("y ~ x1 | worker + firm", df, **options)
    dummies = fastols.ols("y ~ x1 + C(worker) + C(firm)", df, **options)
    assert_allclose(absorbed["x1"], dummies["x1"], 1e-9)


def test_several_targets_ridge_and_descent():
    df = without_singletons(panel(7, workers=900), ["worker"])
    df.loc[df.index[3], "d"] = np.nan
    model = fastols.LinearRegression(missing="drop").fit(df, "y + d + z1 ~ x1 + x2 | worker + firm")
    for at, name in enumerate(["y", "d", "z1"]):
        alone = fastols.ols(f"{name} ~ x1 + x2 | worker + firm", df.dropna(), cluster="firm")
        s = model.summary(df, cov="cluster", groups="firm", target=name)
        assert_allclose([s.coef, s.stderr], [alone.coef, alone.stderr], 1e-8)
        assert_allclose(model.fixed_effects_["firm"][3][at], alone.model.fixed_effects_["firm"][3])
    left = df[["y", *X]] - df.groupby("worker")[["y", *X]].transform("mean")
    for options in ({"ridge": 300}, {"solver": "gd"}):
        ours = fastols.LinearRegression(**options).fit(df, "y ~ x1 + x2 | worker")
        assert_close(ours.coef_, fastols.LinearRegression(**options).fit(left, "y").coef_, 1e-9)


def test_effects_and_predictions():
    df = panel(8)
    model = fastols.LinearRegression().fit(df, "y ~ x1 | worker + firm:g", "w")
    rows, effects = without_singletons(df, ["worker", "firm:g"]), model.fixed_effects_
    of_workers = rows.worker.map(effects["worker"])
    of_cells = np.array([effects["firm:g"][key] for key in zip(rows.firm, rows.g, strict=True)])
    assert_close(model.predict(rows), model.coef_[0] * rows.x1 + of_workers + of_cells)
    assert model.intercept_ == 0
    assert abs(np.average(of_cells, weights=rows.w)) < 1e-13
    assert list(effects["worker"]) == sorted(set(rows.worker))
    assert list(model.feature_names_in_) == ["x1", "worker", "firm", "g"]

    new = rows[:2].assign(worker=[rows.worker.iloc[0], 999])
    with pytest.raises(ValueError, match=r"'worker' has levels .* 999"):
        model.predict(new)
    assert np.isnan(model.set_params(unseen="nan").predict(new)).tolist() == [False, True]
    mean = np.average(of_workers, weights=rows.w)
    expected = model.coef_[0] * new.x1.iloc[1] + mean + of_cells[1]
    assert_allclose(model.set_params(unseen="mean").predict(new)[1], expected)
    with pytest.raises(ValueError, match="missing value in column 'worker'"):
        model.predict(new.assign(worker=np.nan))
    means = fastols.LinearRegression().fit(df, "y ~ 1 | g").fixed_effects_["g"]
    assert means == pytest.approx(df.groupby("g").y.mean().to_dict())


@pytest.mark.parametrize("kind", ["random", "chain", "sticky"])
def test_the_bits_do_not_depend_on_the_threads(kind):
    df = panel(9, 20_000, 900, 8, kind).assign(worker=lambda df: "w" + df.worker.astype(str))
    results = set()
    for threads in (1, 2, 3, 8):
        for formula in ("y ~ x1 | worker", "y ~ x1 + [d ~ z1] | worker + firm + year"):
            model = fastols.LinearRegression(n_threads=threads).fit(df, formula)
            errors = model.summary(df, cov="cluster", groups="firm").stderr
            results.add((formula, model.coef_.tobytes(), errors.tobytes()))
    assert len(results) == 2


def test_refusals_give_their_reason():
    df = panel()
    s = fastols.ols("y ~ x1 | worker", df)
    for call, message in [
        (lambda: s.model.summary(df, cov="HC3"), "HC1 and clustered errors are available"),
        (lambda: s.model.influence(df), "leverage"),
        (lambda: s.model.predict_interval(df[:3]), "leverage"),
        (lambda: s.model.summary(df.assign(x1=df.x2), cov="HC1"), "not the data"),
        (
            lambda: s.model.summary(df.assign(worker=df.worker[::-1].values), cov="HC1"),
            "not the data",
        ),
        (lambda: fastols.RidgeCV().fit(df, "y ~ x1 | worker"), "Cross-validation takes neither"),
        (lambda: fastols.ols("y ~ x1 | log(w)", df), "Only columns can be absorbed"),
        (lambda: fastols.ols("y ~ x1 | firm^year", df), "with a colon"),
        (lambda: fastols.ols("y ~ x1 | firm | d ~ z1", df), r"\[d ~ z\]"),
        (lambda: fastols.ols("y ~ x1 | ", df), "names no absorbed|Cannot use the formula"),
        (lambda: fastols.ols("y ~ x1 | frim", df), "Did you mean 'firm'"),
        (lambda: fastols.ols("y ~ x1 | y", df), "on both sides"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_too_many_levels_point_to_absorbing():
    rows = np.arange(60_000)
    df = pd.DataFrame({"y": np.sin(rows), "a": rows // 2, "b": rows % 29_989})
    with pytest.raises(ValueError, match=r"y ~ x \| firm \+ year"):
        fastols.ols("y ~ C(a) + C(b)", df)


def test_a_dot_leaves_out_the_other_clauses():
    df = panel()[["y", "x1", "d", "z1", "worker"]]
    assert fastols.ols("y ~ . + [d ~ z1] | worker", df).terms == ["x1", "d"]


def test_compare_shows_the_effects():
    df = panel()
    formulas = ["y ~ x1", "y ~ x1 | firm", "y ~ x1 | firm + year"]
    lines = str(fastols.compare([fastols.ols(f, df) for f in formulas])).splitlines()
    rows = {line.split()[2]: line.split()[3:] for line in lines if line.startswith("Effects of")}
    assert rows == {"firm": ["no", "yes", "yes"], "year": ["no", "no", "yes"]}


def test_an_event_study_drops_its_reference():
    df = panel(keep=1).assign(treated=lambda df: df.worker % 2)
    s = fastols.ols("y ~ treated:C(year, ref=2) | worker + year", df, cluster="worker")
    same = fastols.ols("y ~ treated*C(year, ref=2) | worker + year", df, cluster="worker")
    assert s.dropped == ["treated:year[2]"]
    assert_allclose(s["treated:year[5]"], same["treated:year[5]"], 1e-9)


def test_diagnostics_pass_over_singletons():
    df = panel(keep=0.3)
    s = fastols.ols("y ~ x1 | worker", df)
    assert s.n_singletons
    assert len(fastols.plot.diagnostics(s, df).axes[0].collections[0].get_offsets()) == s.n_obs

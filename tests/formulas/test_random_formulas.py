"""Random formulas against statsmodels, whose patsy shares no code with our parser or our design."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

import fastols
from helpers import assert_close

# Ours, and patsy's. No two are of one column, so that no term depends on others.
NUMBERS = [
    [
        ("x", "x"),
        ("I(x**2 - x/3)", "I(x**2 - x/3)"),
        ("abs(x)", "abs(x)"),
        ("exp(-x)", "np.exp(-x)"),
    ],
    [("log(z)", "np.log(z)"), ("np.sqrt(z)", "np.sqrt(z)"), ("I(z > 1.5)", "I(1.0 * (z > 1.5))")],
    [("k", "k"), ("log1p(k)", "np.log1p(k)"), ("sin(2*np.pi*k/9)", "np.sin(2*np.pi*k/9)")],
]
CATEGORIES = [
    [("a", "a"), ("C(a, ref='q')", "C(a, Treatment('q'))")],
    [("b", "b")],
    [("C(c)", "C(c)"), ("C(c, ref=2003)", "C(c, Treatment(2003))")],
]


def draw(rng, hierarchical):
    factors = [choices[rng.integers(len(choices))] for choices in NUMBERS + CATEGORIES]
    shapes = ["{0}", "{0}*{1}", "({0} + {1} + {2})**2", "{0}*{1}*{2}"]
    shapes += [] if hierarchical else ["{0}:{1}", "{0}/{1}", "{0}:{1}:{2}", "{0}*{1} - {1}"]
    parts = [(rng.choice(shapes), rng.permutation(6)) for _ in range(rng.integers(1, 4))]
    tail = " - 1" * (not hierarchical and rng.random() < 0.3)
    return [
        "np.log(y) ~ "
        + " + ".join(shape.format(*(factors[k][side] for k in order)) for shape, order in parts)
        + tail
        for side in (0, 1)
    ]


def key_of(name):
    """The columns and levels in a coefficient's name, as either library spells it."""
    parts = re.findall(r"\b[xzkabc]\b|\[(?:T\.)?(?:\w+)\]", name)
    return frozenset(part.replace("T.", "") for part in parts)


@pytest.mark.parametrize("seed", range(120))
def test_agrees_with_statsmodels(seed, make_frame):
    rng, frame = np.random.default_rng(seed), make_frame(seed)
    frame.loc[rng.choice(len(frame), 9), rng.choice(["x", "a", "y"])] = np.nan
    hierarchical, weights = seed % 2 == 0, "w" if seed % 3 == 0 else None
    ours, theirs = draw(rng, hierarchical)
    cov = rng.choice(["classical", "HC0", "HC1", "HC2", "HC3", "cluster"])
    s = fastols.ols(
        ours, frame, weights=weights, cov=cov, cluster="firm" if cov == "cluster" else None
    )
    rows = frame.dropna(subset=["y", *s.model.feature_names_in_])
    peer = smf.wls(theirs, rows, weights=rows.w if weights else 1).fit(
        cov_type="nonrobust" if cov == "classical" else cov,
        cov_kwds={"groups": rows.firm} if cov == "cluster" else None,
        use_t=True,
    )
    assert not s.dropped, ours
    assert (s.n_obs, s.df_resid, s.df_model) == (peer.nobs, peer.df_resid, peer.df_model), ours
    assert_close(s.model.predict(rows), peer.fittedvalues, 1e-9)
    assert s.rss == pytest.approx(peer.ssr, rel=1e-9)

    # However the columns are coded, the fitted values have the same errors.
    exog, some = peer.model.exog[:20], rows[:20]
    expected = exog @ peer.cov_params().to_numpy() @ exog.T
    design = _design(s, some)
    assert_close(design @ s.vcov @ design.T, expected, 1e-8)
    assert_close(np.sqrt(np.diag(s.vcov)), s.stderr)
    if not hierarchical:
        return
    errors = {key_of(name): error for name, error in peer.bse.items()}
    assert_close(s.stderr, [errors[key_of(name)] for name in s.terms], 1e-8)
    table, ours = anova_lm(peer, typ=2)[:-1], s.anova().to_frame()
    table, ours = (
        each.set_axis(["".join(sorted(re.findall(r"\b[xzkabc]\b", t))) for t in each.index])
        for each in (table, ours)
    )
    assert ours.df.tolist() == table.df[ours.index].tolist()
    np.testing.assert_allclose(ours.f, table.F[ours.index], rtol=1e-6)


def _design(s, rows):
    """The columns that the names of the terms stand for."""
    scope = {
        "np": np,
        "I": lambda v: v,
        "log": np.log,
        "exp": np.exp,
        "log1p": np.log1p,
        "sin": np.sin,
        **rows,
    }
    columns = np.ones((len(rows), len(s.terms)))
    for j, term in enumerate(s.terms):
        for factor in term.split(":") if term != "intercept" else []:
            level = re.fullmatch(r"(\w)\[(\w+)\]", factor)
            columns[:, j] *= (
                rows[level[1]].astype(str) == level[2] if level else eval(factor, scope)
            )
    return columns


@pytest.mark.parametrize("seed", range(8))
def test_damaged_formulas_give_clear_errors(seed, df):
    rng, rows = np.random.default_rng(seed), df[:120]
    pieces = [
        *"~+-*/:()[]{}`'\",.|^%=<>!\\ 019",
        "**",
        "I(",
        "C(",
        "poly(",
        "np.",
        "lambda",
        "é",
        "\0",
        "\n",
        "1e999",
    ]
    refused = 0
    for _ in range(150):
        text = draw(rng, False)[0]
        for _ in range(rng.integers(1, 4)):
            at = rng.integers(len(text))
            text = (
                text[:at]
                + pieces[rng.integers(len(pieces))] * rng.integers(2)
                + text[at + rng.integers(3) :]
            )
        try:
            fastols.LinearRegression(singular="drop").fit(rows, text)
        except ValueError as error:
            refused += 1
            cause = (
                "Cannot use the formula|X has no column|There is no value|The (term|values)|No fit"
            )
            if not re.match(cause, str(error)) or "\x1b" in str(error):
                raise
    assert 50 < refused < 150

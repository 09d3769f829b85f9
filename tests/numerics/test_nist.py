import numpy as np
import pandas as pd
import pytest

import exact
import nist
from fastols import LinearRegression, ols
from helpers import theta


@pytest.mark.parametrize("name", nist.CEILINGS)
def test_coefficients_reach_the_ceiling(shared_data, name):
    p = nist.regression(shared_data, name)
    model = LinearRegression(fit_intercept=p.intercept).fit(p.X, p.y)
    assert exact.digits(theta(model), p.coef) >= nist.CEILINGS[name][0] - 0.5


@pytest.mark.parametrize("stack", [np.tile, lambda rows, times: np.repeat(rows, times)])
@pytest.mark.parametrize("name", nist.CEILINGS)
def test_stacked_rows_keep_eleven_digits(shared_data, name, stack):
    p = nist.regression(shared_data, name)
    rows = stack(np.arange(len(p.y)), 4096)
    model = LinearRegression(fit_intercept=p.intercept).fit(p.X[rows], p.y[rows])
    assert exact.digits(theta(model), p.coef) >= min(11, nist.CEILINGS[name][0] - 0.5)


@pytest.mark.parametrize("name", nist.CEILINGS)
def test_statistics(shared_data, name):
    p = nist.regression(shared_data, name)
    s = LinearRegression(fit_intercept=p.intercept).fit(p.X, p.y).summary()
    ceiling = nist.CEILINGS[name][1]
    if ceiling is None:  # a perfect fit
        assert max(*s.stderr, s.sigma) < 1e-9
        assert s.r2 == 1
        assert s.f > 1e25
    else:
        assert exact.digits(s.stderr, p.stderr) >= ceiling - 1
        assert exact.digits([s.sigma, s.r2, s.f], [p.sigma, p.r2, p.f]) >= ceiling - 1


@pytest.mark.parametrize("name", ["SiRstv", "AtmWtAg", "SmLs01", "SmLs04", "SmLs07"])
def test_analysis_of_variance(shared_data, name):
    treatment, y, certified = nist.anova(shared_data, name)
    s = LinearRegression().fit(pd.DataFrame({"t": pd.Categorical(treatment)}), y).summary()
    indicators = (treatment[:, None] == np.unique(treatment)[1:]).astype(float)
    rss, tss = exact.solve(indicators, y)[2], exact.solve(indicators[:, :0], y)[2]
    best = [np.sqrt(rss / s.df_resid), 1 - rss / tss, (tss / rss - 1) * s.df_resid / s.df_model]
    assert exact.digits([s.sigma, s.r2, s.f], best) >= 14
    table = ols("y ~ C(t)", pd.DataFrame({"t": treatment, "y": y})).anova()
    assert exact.digits(table.f, best[2:]) >= 13
    assert exact.digits([s.sigma, s.r2, s.f], certified) >= exact.digits(best, certified) - 0.5


def test_longley_row_by_row(shared_data):
    p = nist.regression(shared_data, "Longley")
    model = LinearRegression()
    for row in range(len(p.y)):
        model.partial_fit(p.X[[row]], p.y[[row]])
    assert exact.digits(theta(model), p.coef) >= 12

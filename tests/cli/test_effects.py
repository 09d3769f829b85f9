"""Absorbed effects and instruments on the command line."""

import pytest
from numpy.testing import assert_allclose

import fastols
from helpers import assert_close
from panels import panel, without_singletons


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x1 + g | name",
        "y ~ x1 + [d ~ z1] | name + firm + year",
        "y ~ [d ~ z1 + g]",
        "y ~ 1 | name",
    ],
)
def test_fit_and_predict(cli, formula):
    df = panel(workers=2500, years=3).assign(name=lambda df: "id" + df.worker.astype(str))
    df.to_csv("panel.csv", index=False)
    result = cli.fit(f"panel.csv --formula '{formula}' --cluster firm --weights w --save model")
    s = fastols.ols(formula, df, cluster="firm", weights="w")
    assert_allclose([result["coef"], result["stderr"]], [s.coef, s.stderr], 1e-8)
    assert result.get("absorbed", {}) == s.absorbed
    assert result.get("first_stage_f", {}) == pytest.approx(s.first_stage_f)

    rows = without_singletons(df, list(s.absorbed)).drop(columns=["z1", "y"])
    rows.to_csv("new.csv", index=False)
    s.model.save("python")
    for model in ("model", "python"):
        assert_close(cli.predict(f"{model} new.csv").prediction, s.model.predict(rows), 1e-8)
    assert_close(fastols.load("model").predict(rows), s.model.predict(rows), 1e-8)


def test_a_row_that_changes_an_absorbed_column_is_not_predicted(cli):
    df = panel(keep=1).assign(size=lambda df: df.worker % 7 / 3)
    df.to_csv("panel.csv", index=False)
    assert "absorbed by the effects" in cli.run(
        "fit panel.csv --formula 'y ~ x1 + size | worker + year' --save model --test-rows 20"
    )
    df[:3].assign(size=df["size"][:3] + (df.index[:3] == 1)).to_csv("new.csv", index=False)
    assert cli.predict("model new.csv").prediction.isna().tolist() == [False, True, False]

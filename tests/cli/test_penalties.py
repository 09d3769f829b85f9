"""--lasso and --ridge."""

from pathlib import Path

import pytest

import fastols
from helpers import assert_close
from panels import panel


@pytest.mark.parametrize(
    ("flags", "model", "chosen"),
    [
        ("--lasso 0.1", fastols.Lasso(0.1), None),
        (
            "--lasso auto --standardize --plot-kind path",
            fastols.LassoCV(standardize=True),
            "alpha_",
        ),
        ("--ridge auto", fastols.RidgeCV(), "ridge_"),
    ],
)
def test_penalties(cli, flags, model, chosen):
    df = panel(workers=400)[["y", "x1", "x2", "z1", "g"]]
    df.to_csv("data.csv", index=False)
    result = cli.fit(f"data.csv --target y {flags} --test-rows 100 --save model --plot plot.png")
    model.fit(df[:-100], "y")
    assert_close(result["coef"][1:], model.coef_, 1e-9)
    assert_close(cli.predict("model data.csv").prediction, model.predict(df), 1e-9)
    assert Path("plot.png").exists()
    assert result.get(flags.split()[0][2:]) == (chosen and pytest.approx(getattr(model, chosen)))


def test_flags_that_do_not_go_together(cli):
    panel().to_csv("data.csv", index=False)
    for flags, status in [
        ("--lasso 1 --ridge 1", 2),
        ("--standardize", 1),
        ("--lasso 1 --solver gd", 1),
        ("--plot-kind path", 1),
    ]:
        cli.error(f"fit data.csv --target y {flags}", status)
        assert flags.split()[0] in cli.err or flags.split()[-2] in cli.err

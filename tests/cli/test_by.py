"""`fastols fit --by`."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastols
from helpers import assert_close


def test_a_row_for_each_group(cli, data):
    table = pd.read_csv(io.StringIO(cli.run("fit data.csv --target y --by firm --weights w")))
    assert table.firm.tolist() == list(range(30))
    assert cli.err == "fastols: 30 group(s): 30 ok.\n"
    for firm, rows in data.groupby("firm"):
        single = fastols.ols("y ~ x + size + colour", rows, weights="w")
        assert_close(table.loc[firm, list(single.terms)].astype(float), single.coef)
        assert_close(table.x_stderr[firm], single["x"].stderr, 1e-8)


def test_a_formula_with_two_keys_as_json(cli, data):
    cli.run("fit data.csv --formula 'y ~ x' --by Colour,size --ridge 2 --json -o fits.json")
    found = json.loads(Path("fits.json").read_text())
    assert [(row["colour"], row["size"]) for row in found[:3]] == [
        ("blue", s) for s in ("4", "6", "10")
    ]
    expected = fastols.fit_by(data, "y ~ x", ["colour", "size"], ridge=2)
    assert_close([row["x"] for row in found], expected.coef[:, 1])
    assert found[0]["sigma"] is None


def test_short_groups_are_empty_and_text_stays_text(cli):
    keys = ["=1+1", "=1+1", "=1+1", "-5", "@a", None]
    rows = {"k": keys, "-x": [1, 2, 4, 1, 1, 1], "y": [3, 5, 9, 1, 1, 1]}
    pd.DataFrame(rows).to_csv("few.csv", index=False)
    table = pd.read_csv(io.StringIO(cli.run("fit few.csv --target y --by k")))
    assert table.k.tolist() == ["-5", "'=1+1", "'@a"]
    np.testing.assert_allclose(table["'-x"], [np.nan, 2, np.nan])
    assert "3 group(s): 1 ok, 2 too few rows" in cli.err
    assert "1 row(s) with a missing value" in cli.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--by firm --save m", "--save is for a single model"),
        ("--by firm --ridge auto", "--ridge auto is for a single model"),
        ("--by y", "'y' is the target"),
        ("--by firm --features x,firm", "'firm' is given to --by"),
        ("--by firm -o data.csv", "would overwrite"),
        ("--by firm -o fits.parquet", "cannot end in .parquet"),
        ("-o fits.csv", "use --save"),
    ],
)
def test_flags_that_do_not_go_with_it(cli, data, flags, cause):
    assert cause in cli.error(f"fit data.csv --target y {flags}")

"""Errors and usage: one line each, with advice that leads to the fit."""

import shlex
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastols

pd = pytest.importorskip("pandas")


@pytest.mark.parametrize(
    ("column", "flags", "advice"),
    [
        ([*range(2, 41), "-x y"], "", "--na='-x y'"),
        ([*[1, 2] * 19, 3, "many"], "", "--categorical 'a, b'"),
        ([*"ab" * 19, "b", "A"], "", "--categorical 'a, b'"),
        ([*[f"v{i}" for i in range(38)], "v0", "v1"], "--features 'a, b'", "--categorical 'a, b'"),
        (["1,234", "987"] * 20, "", "--decimal '.'"),
        (["01/02/2024", "01/03/2024"] * 20, "--features 'a, b'", "--date-format %d/%m/%Y"),
    ],
)
def test_advice_can_be_pasted(cli, column, flags, advice):
    pd.DataFrame({"a, b": column, "y": np.sin(range(40))}).to_csv("data.csv", index=False)
    assert advice in cli.error(f"fit data.csv --target y {flags}")
    assert cli.fit(f"data.csv --target y {flags} {advice}")["n_obs"] >= 39


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit data.csv --target y --features color", "Did you mean 'colour'?"),
        ("fit data.csv --target colour", "The target must be numeric"),
        ("fit data.csv --target y --features x,y", "is the target"),
        ("fit data.csv --target y --test-rows 600", "none of the 600 rows"),
        ("fit data.csv --target y --epochs 5", "needs --solver gd"),
        ("fit data.csv --target y --encoding klingon", "not a text encoding"),
        ("fit data.csv --target y --save no/model", "a folder that exists"),
        ("fit absent.csv --target y", "No file matches"),
        ("predict data.csv data.csv", "data.csv"),
    ],
)
def test_errors_are_one_line(cli, data, command, message):
    assert message in cli.error(command)


FAULTS = {
    "no_header.csv --target column_3": ("--no-header", [-8.408415, 2.449716, 3.805584]),
    "stacked_tables.csv --target fund": ("--footer-rows 4", [0.097361, 1.259894]),
    "source_footer.tsv --target y": ("--footer-rows 1", [1.15, 1.94]),
    "spaces_then_tab.data --target y --features a,b": ("", [9.090293, 2.795553, -0.406182]),
}


@pytest.mark.parametrize("flags", FAULTS)
def test_the_first_advice_leads_to_the_fit(cli, shared_data, flags):
    advice, coef = FAULTS[flags]
    flags = f"{shlex.quote(str(shared_data))}/faults/{flags}"
    if advice:
        assert cli.error(f"fit {flags}").partition(" --")[2].startswith(advice[2:])
    assert_allclose(cli.fit(f"{flags} {advice}")["coef"], coef, atol=5e-7, rtol=0)


@pytest.mark.parametrize("text", ["ridge=5", "tol=05", 'na="x"', "\x1b[31mred\x07", "a\u202eb"])
def test_the_users_text_stays_text(cli, data, text):
    frame = pd.DataFrame({text: data.x, "g": data.colour.replace("red", text), "y": data.y})
    frame.assign(**{f"{text}2": "2024-01-05"}).to_csv("data.csv", index=False)
    shown = text if text.isprintable() else repr(text)[1:-1]
    output = cli.run("fit data.csv --target y")
    assert f"{shown}2: dates" in output
    assert f"g[{shown}]" in output or not text.isprintable()
    frame.astype(str).replace({str(data.x[3]): "oops"}).to_csv("data.csv", index=False)
    output += cli.error("fit data.csv --target y") + cli.error(
        f"fit a --target y '{text}' '-{text}'", 2
    )
    assert f"column '{shown}'" in output
    assert output.replace("\n", "").isprintable()


def test_usage_and_version(cli):
    assert "--target" in cli.error("fit data.csv", status=2)
    assert cli.run("--version") == f"fastols {fastols.__version__}\n"


@pytest.mark.parametrize(("command", "status"), [("demo", 0), ("fit a.csv --target y", 1)])
def test_without_the_extra(command, status):
    hide = "import sys; sys.modules.update(polars=None, pyarrow=None, tqdm=None)"
    program = f"{hide}; import runpy; runpy.run_module('fastols', run_name='__main__')"
    done = subprocess.run(
        [sys.executable, "-c", program, *command.split()], capture_output=True, check=False
    )
    assert done.returncode == status
    assert (b'pip install ".[files]"' in done.stderr) == bool(status)

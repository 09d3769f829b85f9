"""The command line, against published results, NumPy and statsmodels."""

import io
import json
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastols
from fastols.cli import main

pl = pytest.importorskip("polars")
pd = pytest.importorskip("pandas")
smf = pytest.importorskip("statsmodels.formula.api")

from fastols.cli import survey  # noqa: E402
from fastols.files import blocks  # noqa: E402


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run commands in an empty folder, reading files in many small blocks."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(blocks, "FIRST_BLOCK_BYTES", 4000)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 20_000)

    class Cli:
        def run(self, command, status=0):
            returned = main(shlex.split(command))
            self.out, self.err = capsys.readouterr()
            assert returned == status, self.err
            return self.out

        def fit(self, flags):
            return json.loads(self.run(f"fit {flags} --json"))

        def predict(self, flags):
            return pd.read_csv(io.StringIO(self.run(f"predict {flags}")))

        def error(self, command, status=1):
            self.run(command, status)
            assert self.err.startswith("fastols: error: ")
            assert self.err.count("\n") == 1
            return self.err

    return Cli()


@pytest.fixture
def data(cli):
    random, n = np.random.default_rng(1), 600
    frame = pd.DataFrame(
        {
            "x": random.normal(size=n),
            "size": random.choice([4, 6, 10], n),
            "colour": random.choice(["red", "green", "blue"], n),
            "w": random.uniform(1, 2, n),
            "firm": random.integers(30, size=n),
        }
    )
    frame["y"] = 2 * frame.x + frame["size"] + (frame.colour == "red") + random.normal(size=n)
    frame.to_csv("data.csv", index=False)
    return frame


def assert_same_fit(result, expected):
    """Terms come in another order from statsmodels, so they are paired by size."""
    ours, theirs = np.argsort(result["coef"]), np.argsort(expected.params.to_numpy())
    assert_allclose(np.take(result["coef"], ours), expected.params.iloc[theirs], rtol=1e-9)
    assert_allclose(np.take(result["stderr"], ours), expected.bse.iloc[theirs], rtol=1e-9)
    assert result["coef"][0] == pytest.approx(expected.params.iloc[0], rel=1e-9)
    assert result["n_obs"] == expected.nobs
    assert result["r2"] == pytest.approx(expected.rsquared, rel=1e-9)


@pytest.mark.parametrize(
    ("flags", "term", "coef", "stderr", "n_obs"),
    [
        ("Advertising.csv --target sales", "TV", "0.045765", "0.001395", 200),
        ("Auto.csv --target mpg --features horsepower", "horsepower", "-0.157845", "0.006446", 392),
        ("insurance.csv --target charges", "age", "256.9", "11.9", 1338),
        ("PetersenCL.csv --target y --features x --cluster firm", "x", "1.0348", "0.0506", 5000),
        ("PetersenCL.csv --target y --features x --cov hc1", "x", "1.0348", "0.0284", 5000),
        (
            "winequality-red-decimal-comma.csv --target quality",
            "alcohol",
            "0.276198",
            "0.02648",
            1599,
        ),
    ],
)
def test_published_results(cli, shared_data, flags, term, coef, stderr, n_obs):
    result = cli.fit(f"{shlex.quote(str(shared_data))}/real/{flags}")
    for field, published in (("coef", coef), ("stderr", stderr)):
        places = len(published.partition(".")[2])
        assert f"{result[field][result['terms'].index(term)]:.{places}f}" == published
    assert result["n_obs"] == n_obs


@pytest.mark.parametrize(
    ("name", "target", "left_out", "reading"),
    [
        ("airquality.csv", "Ozone", "rownames", {}),
        ("Auto.csv", "mpg", "name", {"na_values": "?"}),
        ("diabetes.data", "Y", "", {"sep": "\t"}),
        ("grunfeld.csv", "invest", "", {}),
        ("mtcars.csv", "mpg", "rownames", {}),
        ("penguins.csv", "body_mass_g", "", {}),
        ("penguins_raw.csv", "Body Mass (g)", "Individual ID,Date Egg,Comments", {}),
        ("prostate.data", "lpsa", "", {"sep": "\t", "index_col": 0}),
        ("SeoulBikeData.csv", "Rented Bike Count", "Date", {}),
        ("winequality-white.csv", "quality", "", {}),
        (
            "AmesHousing.csv",
            "SalePrice",
            "Order,Lot Frontage,Alley,Fireplace Qu,Pool QC,Fence,Misc Feature",
            {"keep_default_na": False, "na_values": ["", "NA"]},
        ),
    ],
)
def test_real_files(cli, shared_data, monkeypatch, name, target, left_out, reading):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200_000)
    path = shared_data / "real" / name
    flags = shlex.join([str(path), "--target", target])
    if "na_values" in reading and "NA" in reading["na_values"]:  # its missing numbers are empty
        assert "--keep-na Alley" in cli.error(f"fit {flags}")
        flags += " --na NA"
    result = cli.fit(flags)
    frame = pd.read_csv(path, **reading).drop(columns=left_out.split(",") if left_out else [])
    frame = frame.dropna()
    y = frame.pop(target).to_numpy(float)
    X = pd.get_dummies(frame, drop_first=True).to_numpy(float)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    coef, _, rank, _ = np.linalg.lstsq(X, y - y.mean(), rcond=1e-10)
    assert result["n_obs"] == len(y)
    assert result["df_resid"] == len(y) - rank - 1
    assert result["r2"] == pytest.approx(np.var(X @ coef) / np.var(y), rel=1e-9)


def test_advice_leads_to_the_fit(cli, shared_data):
    path = shared_data / "real" / "china-income-2018-gbk.csv"
    flags = f"{shlex.quote(str(path))} --target Y"
    for advice in ("--encoding gbk", "--header-row 5"):
        assert advice in cli.error(f"fit {flags}")
        flags += f" {advice}"
    assert_same_fit(
        cli.fit(flags), smf.ols("Y ~ X", pd.read_csv(path, encoding="gbk", header=4)).fit()
    )


def test_categories_weights_and_robust_errors(cli, data):
    flags = "data.csv --target y --weights w --categorical size"
    model = smf.wls("y ~ x + C(size) + colour", data, weights=data.w)
    assert_same_fit(cli.fit(f"{flags} --exclude firm"), model.fit())
    assert_same_fit(cli.fit(f"{flags} --exclude firm --cov HC1"), model.fit(cov_type="HC1"))
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": data.firm})
    assert_same_fit(cli.fit(f"{flags} --cluster firm"), clustered)


def test_a_row_without_a_cluster_is_incomplete(cli, data):
    data.assign(firm=data.firm.mask(data.index < 9)).to_csv("data.csv", index=False)
    expected = smf.ols("y ~ x", data[9:]).fit(
        cov_type="cluster", cov_kwds={"groups": data.firm[9:]}
    )
    assert_same_fit(cli.fit("data.csv --target y --features x --cluster firm"), expected)


@pytest.mark.filterwarnings("default::fastols.ConvergenceWarning")
def test_ridge_and_gradient_descent(cli, data):
    x, y = data.x, data.y
    flags = "data.csv --target y --features x"
    assert_allclose(cli.fit(f"{flags} --ridge 50 --no-intercept")["coef"], x @ y / (x @ x + 50))
    one_step = cli.fit(f"{flags} --solver gd --learning-rate 0.1 --epochs 1")
    assert_allclose(one_step["coef"], [0.1 * y.mean(), 0.1 * (x * y).mean()])


def test_dependent_columns(cli, data):
    data.assign(twice=2 * data.x).to_csv("data.csv", index=False)
    assert cli.fit("data.csv --target y")["dropped_terms"] == ["twice"]
    assert "--singular drop" in cli.error("fit data.csv --target y --singular raise")


def test_features_are_chosen_by_all_rows(cli, data, monkeypatch):
    monkeypatch.setattr(survey, "MOST_LEVELS", 200)
    row = data.index.to_series()
    frame = pd.DataFrame(
        {
            "counts_at_first": (row + 1).mask(row == 599, 7),
            "gappy_at_first": data.x.mask(row < 40),
            "varied_at_first": "v" + (row % 60).astype(str),
            "gappy_later": data.w.mask(row > 500),
            "varied_later": "v" + row.mask(row < 200, 0).astype(str),
            "day": "01/02/2024",
            "y": data.y,
        }
    )
    frame.to_csv("data.csv")
    result = cli.fit("data.csv --target y")
    assert set(result["left_out"]) == {"column 1", "gappy_later", "varied_later", "day"}
    assert_same_fit(result, smf.ols("y ~ " + "+".join(frame.columns[:3]), frame).fit())
    assert "gappy_later: 16.5% missing" in cli.run("fit data.csv --target y")


def test_each_file_may_count_from_one(cli, data):
    for i in (0, 1):
        part = data[["x", "y"]][300 * i : 300 * (i + 1)]
        part.set_axis(range(1, 301)).to_csv(f"part{i}.csv", index_label="id")
    assert_same_fit(cli.fit("part*.csv --target y"), smf.ols("y ~ x", data).fit())


def test_losing_most_rows_is_an_error(cli, data):
    data.loc[200:, "x"] = np.nan
    data.to_csv("data.csv", index=False)
    flags = "data.csv --target y --features x"
    assert re.search("400 of 600 .* 'x' .*--allow-missing", cli.error(f"fit {flags}"))
    assert_same_fit(cli.fit(f"{flags} --allow-missing"), smf.ols("y ~ x", data).fit())


@pytest.mark.parametrize("n", [5, 450])
def test_held_out_rows(cli, data, n):
    data.loc[598, "colour"], data.loc[599, "x"] = "pink", np.nan
    data.to_csv("data.csv", index=False)
    result = cli.fit(f"data.csv --target y --features x,colour --test-rows {n}")
    expected, scored = smf.ols("y ~ x + colour", data[:-n]).fit(), data[-n:-2]
    assert_same_fit(result, expected)
    mse = np.mean((scored.y - expected.predict(scored)) ** 2)
    assert result["test"] == pytest.approx(
        {"n_obs": n - 2, "n_skipped": 2, "r2": 1 - mse / np.var(scored.y), "rmse": mse**0.5}
    )


def test_predict_gives_a_row_for_each_row(cli, data, tmp_path):
    cli.run("fit data.csv --target y --features x,size,colour --categorical size --save model")
    (tmp_path / "new.csv").write_text(
        "COLOUR;size;x\nred;10;0,5\npink;4;1\n;;\nblue;5;1\nblue;4;?\nblue;4.0;2\n"
    )
    new = pd.DataFrame({"colour": ["red", "blue"], "size": [10, 4], "x": [0.5, 2]})
    expected = smf.ols("y ~ x + C(size) + colour", data).fit().get_prediction(new)

    result = cli.predict("model new.csv")
    assert_allclose(result.prediction, np.insert(expected.predicted_mean, 1, [np.nan] * 4))
    assert "4 of 6 rows were left empty: 2 incomplete, 2 with an unseen level" in cli.err
    for kind, is_new in (("confidence", False), ("prediction", True)):
        result = cli.predict(f"model new.csv --interval {kind} --level 0.9").dropna()
        assert_allclose(result[["lower", "upper"]], expected.conf_int(obs=is_new, alpha=0.1))


def test_a_row_that_is_not_estimable_is_left_empty(cli, data, tmp_path):
    data.assign(twice=2 * data.x).to_csv("data.csv", index=False)
    cli.run("fit data.csv --target y --features x,twice --save model")
    (tmp_path / "new.csv").write_text("x,twice\n0,1000\n500,1000\n1,\n")
    expected = smf.ols("y ~ x", data).fit().params @ [1, 500]
    for flags in ("", "--interval prediction"):
        result = cli.predict(f"model new.csv {flags}")
        assert_allclose(result.prediction, [np.nan, expected, np.nan])
        assert result.isna().all(axis=1).tolist() == [True, False, True]
        assert "1 incomplete, 0 with an unseen level, 1 not estimable" in cli.err
        assert cli.err.count("\n") == 1


@pytest.mark.parametrize(
    ("values", "slope"),
    [
        ([1_900_000_000_000_000 + k for k in (0, 4, 7, 10)], 22 / 73),
        ([17 * 10**17 + k for k in (0, 4, 7, 10)], 22 / 73),
        ([f"2030-05-01 12:00:00.00{k}" for k in (0, 2, 4, 6)], 43_200_000),
        ([f"2030-05-01T12:00:00.00000000{k}" for k in (0, 2, 4, 6)], 43_200_000e6),
    ],
)
def test_long_values_in_files_are_exact(cli, values, slope):
    pd.DataFrame({"t": values, "y": [1, 2, 3, 4]}).to_csv("data.csv", index=False)
    assert cli.fit("data.csv --target y --features t")["coef"][1] == pytest.approx(slope, 1e-14)


def test_a_model_from_memory_is_not_given_per_cents_as_fractions(cli, tmp_path):
    (tmp_path / "new.csv").write_text("x\n50%\n")
    model = fastols.LinearRegression().fit(pd.DataFrame({"x": [0, 100]}), [0, 200])
    with pytest.raises(ValueError, match='percent="number"'):
        model.predict(fastols.scan("new.csv"))
    assert_allclose(model.predict(fastols.scan("new.csv", percent="number")), [100])


def test_predict_with_models_from_python(cli, tmp_path):
    (tmp_path / "new.csv").write_text("a,b\nNA,1\nx,\n7,3\n")
    named = pd.DataFrame({"a": pd.Categorical(["NA", "x ", "7"] * 2), "y": [1.0, 2, 3] * 2})
    fastols.LinearRegression().fit(named, "y").save("named")
    assert_allclose(cli.predict("named new.csv").prediction, [1, 2, 3])
    fastols.LinearRegression().fit(np.array([[0.0], [1]]), np.array([1.0, 3])).save("plain")
    assert "--features" in cli.error("predict plain new.csv")
    assert_allclose(cli.predict("plain new.csv --features b").prediction, [3, np.nan, 7])


def test_nothing_is_lost(cli, data, tmp_path):
    cli.run("fit data.csv --target y --features x --save model")
    cli.run("predict model data.csv -o out.csv")
    (tmp_path / "bad.csv").write_text("x\n" + "1\n" * 50_000 + "oops\n")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "overwrite" in cli.error("fit data.csv --target y --save ./data.csv")
    assert "overwrite" in cli.error("predict model data.csv -o model")
    assert "line 50002" in cli.error("predict model bad.csv -o out.csv")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("kind", ["coefficients", "diagnostics", "loss"])
def test_plots(cli, data, tmp_path, kind):
    pytest.importorskip("matplotlib")
    solver = "gd" if kind == "loss" else "ldlt"
    cli.run(f"fit data.csv --target y --solver {solver} --plot a.png --plot-kind {kind}")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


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


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    ("name", "is_index"),
    [(name, True) for name in ("id", "Index", "Obs", "order", "Row No", "No.", "PassengerId", "#")]
    + [
        (name, False)
        for name in ("month", "t", "dose", "time index", "x", "paid", "s", "number of visits")
    ],
)
def test_a_column_that_counts(cli, data, name, is_index, start):
    data[["x", "y"]].assign(**{name: data.index + start}).to_csv("data.csv", index=False)
    assert (name in cli.fit("data.csv --target y")["terms"]) != is_index


def test_an_index_can_be_named_as_a_feature(cli, data):
    data[["y"]].to_csv("data.csv", index_label="id")
    assert "--features" in cli.error("fit data.csv --target y")
    assert cli.fit("data.csv --target y --features id")["terms"] == ["intercept", "id"]


def test_a_stored_index_is_listed_and_can_be_named(cli, data):
    data.set_index("w")[["x", "y"]].to_parquet("data.parquet")
    assert cli.fit("data.parquet --target y")["left_out"] == {"w": "a row index"}
    assert_same_fit(
        cli.fit("data.parquet --target y --features x,w"), smf.ols("y ~ x + w", data).fit()
    )


def test_held_out_rows_must_give_a_score(cli, data, tmp_path):
    data.loc[598:, "colour"] = "pink"
    data.to_csv("data.csv", index=False)
    assert "None of the 2" in cli.error("fit data.csv --target y --test-rows 2 --save model")
    assert not (tmp_path / "model").exists()
    assert "nan" not in cli.run("fit data.csv --target y --test-rows 3")


def test_predict_is_held_to_the_units_of_the_fit(cli, tmp_path):
    (tmp_path / "plain.csv").write_text("x,y\n10,20\n20,40\n40,80\n")
    (tmp_path / "percent.csv").write_text("x,y\n10%,20\n20%,40\n40%,80\n")
    for name in ("plain", "percent"):
        cli.run(f"fit {name}.csv --target y --save {name}")
        assert_allclose(cli.predict(f"{name} {name}.csv").prediction, [20, 40, 80])
    assert "fitted on numbers with '%'" in cli.error("predict percent plain.csv")
    assert "--percent number" in cli.error("predict plain percent.csv")
    assert_allclose(cli.predict("plain percent.csv --percent number").prediction, [20, 40, 80])


def test_a_model_that_knows_no_units(cli, tmp_path):
    frame = pd.DataFrame({"x": [0.0, 1], "y": [0.0, 2]})
    fastols.LinearRegression().fit(frame, "y").save("model")
    (tmp_path / "new.csv").write_text("x\n$50\n")
    assert_allclose(cli.predict("model new.csv").prediction, [100])
    (tmp_path / "new.csv").write_text("x\n50%\n")
    assert "--percent fraction" in cli.error("predict model new.csv")
    assert_allclose(cli.predict("model new.csv --percent fraction").prediction, [1])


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

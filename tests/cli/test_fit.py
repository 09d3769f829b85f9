"""`fastols fit`, against published results, NumPy and statsmodels."""

import re
import shlex

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastols
from fastols.cli import survey
from fastols.files import blocks

pd = pytest.importorskip("pandas")
smf = pytest.importorskip("statsmodels.formula.api")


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


@pytest.mark.parametrize("kind", ["coefficients", "diagnostics", "loss"])
def test_plots(cli, data, tmp_path, kind):
    pytest.importorskip("matplotlib")
    solver = "gd" if kind == "loss" else "ldlt"
    cli.run(f"fit data.csv --target y --solver {solver} --plot a.png --plot-kind {kind}")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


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


def test_formula(cli, data):
    formula = "I(y / w) ~ x*C(colour, ref='red') + C(size) + log(w)"
    expected = fastols.ols(formula, data[:500], cluster="firm")
    flags = f'data.csv --formula "{formula}" --cluster firm --test-rows 100 --save model'
    result = cli.fit(flags + " --plot out.png --plot-kind diagnostics")
    assert (result["terms"], result["target"]) == (expected.terms, "I(y / w)")
    assert result["stderr"] == pytest.approx(expected.stderr)
    assert result["test"]["r2"] == pytest.approx(expected.model.score(data[500:]))
    data.drop(columns="y").to_csv("new.csv", index=False)
    assert cli.predict("model new.csv").prediction.tolist() == pytest.approx(
        expected.model.predict(data)
    )
    assert cli.fit("data.csv --formula 'y ~ .' --exclude firm,colour --weights w")["terms"] == [
        "intercept",
        "x",
        "size",
    ]
    assert cli.fit("data.csv --formula 'y ~ 1'")["coef"] == pytest.approx([data.y.mean()])
    assert cli.fit("data.csv --formula 'Y ~ X + C(Colour)'")["terms"][1:3] == ["X", "Colour[green]"]
    assert "the log of" in cli.error("fit data.csv --formula 'y ~ log(x)'")
    assert "leave out --features" in cli.error("fit data.csv --formula 'y ~ x' --features x")


@pytest.mark.parametrize("flags", ["--cluster firm --cluster size", "--cluster firm,size"])
def test_clusters_in_two_ways(cli, data, flags):
    expected = fastols.ols("y ~ x", data, cluster=["firm", "size"])
    result = cli.fit(f"data.csv --target y --features x {flags}")
    assert result["stderr"] == pytest.approx(expected.stderr)

"""`fastols predict`, and the models that it reads."""

import io
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fastols

pd = pytest.importorskip("pandas")
smf = pytest.importorskip("statsmodels.formula.api")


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


def test_standard_input_with_columns_carried_through(cli, data, monkeypatch):
    cli.run("fit data.csv --target y --features x --save m")
    text = "Id;x;prediction\n007;1,5;NA\n1.0;;=A1\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    head, first, second = cli.run("predict m - --keep id,x,prediction").splitlines()
    assert (head, second) == ("Id,x,prediction,prediction_", "1.0,,'=A1,")
    copied, _, value = first.rpartition(",")
    assert copied == '007,"1,5",NA'
    assert float(value) == pytest.approx(fastols.load("m").predict([1.5])[0])


def test_columns_are_carried_from_parquet_and_through_blocks(cli, data):
    cli.run("fit data.csv --target y --features x,colour --save m")
    data.to_parquet("data.parquet")
    found = cli.predict("m data.csv data.parquet --keep firm,y")
    pd.testing.assert_frame_equal(
        found[["firm", "y"]], pd.concat([data] * 2, ignore_index=True)[["firm", "y"]]
    )


def test_the_summary_of_a_saved_model(cli, data):
    table = cli.run("fit data.csv --target y --save m")
    assert cli.run("summary m") == table
    assert json.loads(cli.run("summary m --json"))["coef"] == cli.fit("data.csv --target y")["coef"]
    assert "not a saved fastols model" in cli.error("summary data.csv")

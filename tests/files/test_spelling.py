"""What a text file leaves open is proven or asked about, and the answer gives the right values."""

# ruff: noqa: F811  (the fixtures are imported)

from datetime import datetime, time

import numpy as np
import pytest

pl = pytest.importorskip("polars")
pytest.importorskip("pyarrow")

import fastols  # noqa: E402
from fastols import LinearRegression, scan  # noqa: E402
from fastols._common.advice import Message  # noqa: E402
from fastols._data.text import check_is_category  # noqa: E402
from reading import any_blocks, column, read, write  # noqa: E402, F401

pytestmark = pytest.mark.usefixtures("any_blocks")


def advice(paths, match, **options):
    """The arguments that the error advises, each ready to pass."""
    with pytest.raises(ValueError, match=match) as error:
        read(paths, **options)
    return [{use.name: use.value} for use in Message.of(error.value).advice]


@pytest.mark.parametrize("separator", ["\t", ";", "|", " "])
def test_marks_are_proven_or_asked_about(write, separator):
    cells = ["800", "950", "1.200", "1.500"]
    path = write(column(*cells, separator=separator))
    point, comma = advice(path, "may be 1.2 or 1200")
    assert read(path, **point)["x"] == [800, 950, 1.2, 1.5]
    assert read(path, **comma)["x"] == [800, 950, 1200, 1500]
    for proof, value, first in (("0.25", 0.25, 1.2), ("1.000.000", 1e6, 1200)):
        values = read(write(column(*cells * 60, proof, separator=separator)))["x"]
        assert (values[2], values[-1]) == (first, value)


def test_each_file_may_have_its_own_marks(write):
    paths = [write("x;z\n0.5;1\n1.250;2\n", "1.csv"), write("x;z\n1.250;1.000,5\n", "2.csv")]
    assert read(paths) == {"x": [0.5, 1.25, 1250], "z": [1, 2, 1000.5]}
    undecided = write("z;x\n1;1.250\n", "3.csv")
    assert read([undecided, paths[0]])["x"] == [1.25, 0.5, 1.25]
    advice([*paths, undecided], r"3\.csv, line 2: '1.250'")


def test_a_column_keeps_its_marks(write):
    assert not advice(write(column(*["0.5"] * 99, "2,5", "1.5")), "line 101: .*decimal point")


def test_one_column_with_decimal_commas(write):
    assert read(write("x\n1,5\n2\n-0,25\n")) == {"x": [1.5, 2, -0.25]}


@pytest.mark.parametrize(("one", "other"), [("$5", "¥5"), ("5", "5 €"), ("5%", "5"), ("₹5", "$5")])
def test_units_never_mix(write, one, other):
    paths = [write(column(one, one, one), "1.csv"), write(column(other, other), "2.csv")]
    assert not advice(paths, r"2\.csv, line 2: .*one unit")
    assert not advice(write(column(*[one] * 99, other)), "line 101: .*one unit")


def line(cells, write, name="train.csv", **options):
    """The model y = 0, 1, 2... on these cells."""
    rows = "".join(f"{cell};{i}\n" for i, cell in enumerate(cells))
    return LinearRegression().fit(scan(write("x;y\n" + rows, name), **options), "y")


@pytest.mark.parametrize(
    ("cells", "options", "new", "expected"),
    [
        (["10%", "20%", "30%"], {}, "50 %", 4),
        (["$1.5", "$2.5", "$3.5"], {}, "$4,5", 3),
        (["1.000,0", "2.000,0", "3.000,0"], {}, "5.000", 4),
        (["1.0", "2.0", "3.0"], {}, "5.000", 4),
        (["1.000", "2.000", "3.000"], {"decimal": ","}, "4.000", 3),
        (["1,000", "2,000", "3,000"], {"decimal": ","}, "4,000", 3),
        (["13/01/2024", "14/01/2024"], {}, "01/02/2024", 19),
        (["01/13/2024", "01/14/2024"], {}, "01/02/2024", -11),
        (["13/01/2024", "14/01/2024"], {}, "2024-02-01", 19),
        (["24/01/13", "24/01/14"], {"date_format": "%y/%m/%d"}, "24/02/01", 19),
        (["30/12/59", "31/12/59"], {"years_from": 1900}, "01/01/60", 2),
    ],
)
def test_predictions_are_held_to_the_fit(write, tmp_path, cells, options, new, expected):
    line(cells, write, **options).save(tmp_path / "model")
    model = fastols.load(tmp_path / "model")
    assert model.predict(scan(write(column(new)))) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("cells", "new"),
    [(["1", "2"], "50%"), (["1%", "2%"], "0.5"), (["$1", "$2"], "¥5"), (["1", "2"], "2024-01-05")],
)
def test_a_model_refuses_another_unit_or_kind(write, cells, new):
    model, other = line(cells, write), scan(write(column(new)))
    for use in (model.predict, lambda X: model.score(X, "y"), lambda X: model.partial_fit(X, "y")):
        with pytest.raises(ValueError, match=r"line 2: .*(fitted on|not a number)"):
            use(other)


def test_per_cent_can_be_a_plain_number(write):
    model, path = line(["10", "20"], write), write(column("50%"))
    assert model.predict(scan(path, percent="number")) == pytest.approx([4])
    assert model.predict(scan(path, percent="fraction")) == pytest.approx([-0.95])
    with pytest.raises(ValueError, match="different units"):
        model.merge(line(["1%", "2%"], write))


def test_a_model_keeps_its_missing_values(write):
    path = write("x,land,y\n1,NA,1\n2,NA,2\n1,DE,11\n-999,DE,0\n3,DE,13\n")
    model = LinearRegression(missing="drop").fit(scan(path, na="-999", keep_na="land"), "y")
    np.testing.assert_allclose(model.predict(scan(path)), [1, 2, 11, np.nan, 13])


@pytest.mark.parametrize("years", [(60, 75), (75, 60), (95, 2), (5, 50), (45, 55)])
def test_two_digit_years(write, years):
    path = write(column(*[f"15/03/{years[0]:02}"] * 50, f"15/03/{years[1]:02}"))
    (option,) = advice(path, "straddle a century")
    dates = read(path, **option)["x"]
    assert [dates[0].year, dates[-1].year] == [y + (1900 if y >= 40 else 2000) for y in years]


def test_each_file_may_have_its_own_dates(write):
    cells = ["13/01/2024", "01/14/2024", "2024-01-15"]
    paths = [write(column(cell), f"{i}.csv") for i, cell in enumerate(cells)]
    assert read(paths)["x"] == [datetime(2024, 1, day) for day in (13, 14, 15)]
    undecided = write(column("01/02/2024"), "a.csv")
    assert read([undecided, paths[2], paths[1]])["x"][0] == datetime(2024, 1, 2)
    advice([*paths, undecided], "day-first")


def test_times_of_day(write):
    assert read(write(column("9:30", "17:05")))["x"] == [time(9, 30), time(17, 5)]


@pytest.mark.parametrize("big", [1700000000000400100, -(2**53) - 1, 2**64 - 1])
@pytest.mark.parametrize("separator", [",", ";"])
def test_large_integers_are_not_rounded(write, big, separator):
    for cells in ([big, "", 7], [big, "NaN", "nan", "?"], [*[7] * 300, big], [f" {big}.0 ", 7]):
        batches = scan(write(column(*cells, separator=separator))).to_batches()
        assert big in [value for batch in batches for value in batch["x"]]


def test_nanoseconds_are_kept(write):
    (batch,) = scan(write(column("1970-01-01 00:00:01.000000001"))).to_batches()
    assert batch["x"].dt.epoch("ns").to_list() == [1_000_000_001]
    assert read(write(column("9999-12-31 00:00:00.0000000")))["x"] == [datetime(9999, 12, 31)]


@pytest.mark.parametrize(
    "text",
    ["12.5,3\n7,1\n", "a,3\nb,1\n", "2024-01-05,2\n2024-01-06,3\n", "1990,2000\n1985,2003\n"],
)
def test_a_first_row_of_data_is_not_taken_for_names(write, text):
    for title in ("", "Report\n\n"):
        path = write(title + text)
        no_header, header = advice(path, "looks like data")
        assert len(read(path, **no_header)["column_2"]) == 2
        assert list(read(path, **header)) == text.split()[0].split(",")


@pytest.mark.parametrize("names", ["land,2019,2020", "land,2020,2015", "land,0,1"])
def test_a_series_of_numbers_can_be_names(write, names):
    assert list(read(write(f"{names}\na,1.5,2.5\nb,3.5,4.5\n"))) == names.split(",")


@pytest.mark.parametrize("word", ["-", "pending", "(D)", "M"])
def test_no_data_row_is_taken_for_units(write, word):
    assert read(write("x;y\n12 000;15 000\n1;2\n"))["x"] == [12000, 1]
    path = write(f"x,y\n{word},{word}\n1,2\n3,4\n")
    assert {"na": [word]} in advice(path, "line 2")
    assert read(path, na=word)["x"] == [None, 1, 3]


def test_rows_below_the_names(write):
    path = write("x,y\nwidgets,gadgets\nfirst,second\n1,2\n3,4\n5,6\n")
    assert read(path, **advice(path, "line 2")[0]) == {"x": [1, 3, 5], "y": [2, 4, 6]}
    path = write("Price,Close,Open\nTicker,ZZ,ZZ\nDate,,\n2030-01-14,1,2\n2030-01-15,3,4\n")
    assert read(path, ["Close", "Open"]) == {"Close": [1, 3], "Open": [2, 4]}


def test_spaces_and_tabs_mix(write):
    path = write('y   a   label\n1.5   1\t"red fox"\n2.5   2\t"grey owl"\n')
    assert read(path) == {"y": [1.5, 2.5], "a": [1, 2], "label": ["red fox", "grey owl"]}


def with_last_row(label, statistic, n=40):
    values = np.random.default_rng(0).normal(50, 20, (n, 2)).round(1)
    rows = [("ab"[i % 2], *row) for i, row in enumerate(values)]
    rows.append((label, *statistic(values, axis=0).round(2)))
    return "kind,x,y\n" + "".join(f"{kind},{x},{y}\n" for kind, x, y in rows)


@pytest.mark.parametrize("label", ["All", "Mean", "", "Insgesamt"])
@pytest.mark.parametrize("statistic", [np.sum, np.mean])
@pytest.mark.parametrize("below", ["", ",,\n", "Source: us,,\n"])
def test_a_last_row_of_sums_or_means(write, label, statistic, below):
    path = write(with_last_row(label, statistic) + below)
    leave_out, keep = advice(path, "line 42: .*totals", columns="y")
    assert len(read(path, **leave_out)["y"]) == 40
    assert len(read(path, **keep)["y"]) > 40


def test_totals_in_one_file_of_many(write):
    text = with_last_row("All", np.sum, n=6)
    plain = text[: text.index("All")]
    paths = [write(content, f"{i}.csv") for i, content in enumerate([plain, text, plain])]
    advice(paths, r"1\.csv, line 8")


def test_rows_that_only_resemble_totals(write):
    assert len(read(write(with_last_row("a", np.sum)))["y"]) == 41
    assert len(read(write(with_last_row("All", np.sum, n=4)))["y"]) == 5
    design = "x,y\n-1,-1\n1,-1\n-1,1\n1,1\n2,2\n-2,-2\n0,0\n"  # ends in its centre
    assert len(read(write(design))["y"]) == 7
    advice(write("x,y\n1,2\n2,1\n3,5\n4,4\n5,9\n15,21\n"), "totals")


@pytest.mark.parametrize(
    "below",
    [
        "\nSource: an office\n",
        "Source: an office,\nPrinted: today,\n",
        "Total,465\nMean,15.5\n",
        "\nYearly figures\nx,y\n" + "7,7\n" * 150,
        "year,rate\n7,7\n8,8\n",
    ],
)
def test_what_follows_the_table(write, below):
    path = write("x,y\n" + "".join(f"{i},{i}\n" for i in range(1, 31)) + below)
    assert read(path, **advice(path, "line 3[23]")[0])["y"] == list(range(1, 31))


@pytest.mark.parametrize(
    ("levels", "gap", "word"),
    [(["Europe", "Asia"], "", "NA"), (["DE", "FR"], "NA", "NA"), (["alt"], "", "null")],
)
def test_na_may_be_a_level(write, levels, gap, word):
    cells = [*levels * 50, word]
    path = write("x,land\n" + "".join(f"1,{cell}\n" for cell in cells) + f"{gap},{levels[0]}\n")
    is_level, is_missing = advice(path, "may be a real level")
    assert read(path, **is_level)["land"][-2] == word
    assert read(path, **is_missing)["land"][-2] is None


def test_na_is_missing_where_it_is_so_for_numbers(write):
    assert read(write("x,sex\n1,male\n,NA\nNA,female\n"))["sex"] == ["male", None, "female"]
    values = read(write("x,a,b\n,NA,NA\n1,u,v\n"), keep_na="a", na="NA")
    assert (values["a"], values["b"]) == (["NA", "u"], [None, "v"])


@pytest.mark.parametrize("form", ["{} ml", "{}kg", "{}.5 widgets", "USD {}", "{} m²", "{} °C"])
def test_numbers_with_a_unit_are_no_category(write, form):
    levels = [form.format(size) for size in (800, 1000, 1200)]
    path = write(column(*levels * 3))
    as_category, left_out = advice(path, "numbers with a unit")
    assert read(path, **as_category)["x"] == levels * 3
    assert list(read(path, **left_out)) == ["y"]
    with pytest.raises(ValueError, match="numbers with a unit"):
        LinearRegression().fit(pl.DataFrame({"x": levels * 3, "y": range(9)}), "y")


@pytest.mark.parametrize(
    "levels", [["1Story", "2Story"], ["1st", "2nd"], ["4G", "5G"], ["1 low", "2 high"]]
)
def test_levels_may_start_with_a_number(levels):
    check_is_category("x", levels, [5, 5], 10)


def test_advice_on_names(write):
    path = write("Sales, by kind\n1,2,3\n4,5,6\n")
    assert read(path, **advice(path, "the header has 2")[0])["column_3"] == [3, 6]
    path = write("x,x,y\n1,2,3\n")
    assert read(path, **advice(path, "2 columns named")[0]) == {"y": [3]}


def test_a_level_is_not_taken_for_a_unit(write):
    assert read(write("size\nm\n42\nxl\nxl\n"), categorical="size")["size"][0] == "m"


def test_advice_on_words_and_separators(write):
    path = write(column(*["pending"] * 150, *range(90)))
    assert read(path, **advice(path, "pending|began as text")[0])["x"][149:151] == [None, 0]
    path = write("x:y\n1:a\n2:b\n")
    assert advice(path, "no column", columns="y") == [{"separator": ":"}]
    assert read(path, "y", separator=":") == {"y": ["a", "b"]}

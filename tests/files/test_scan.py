"""`scan` gives the values that were written, or says why it cannot."""

# ruff: noqa: F811  (the fixtures are imported)

import bz2
import gzip
import lzma
from datetime import datetime
from decimal import Decimal

import numpy as np
import pytest

from fastols import LinearRegression

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")

from fastols.files import scan  # noqa: E402
from reading import any_blocks, column, read, write  # noqa: E402, F401

CLEAN = "x,kind,y\n1.5,a,10\n2.25,b,-2000.5\n3,a,30\n"
VALUES = {"x": [1.5, 2.25, 3.0], "kind": ["a", "b", "a"], "y": [10.0, -2000.5, 30.0]}


SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned by spaces": "  " + CLEAN.replace(",", "   "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'x,kind,y\n"1,5",a,10\n"2,25",b,"-2000,5"\n3,a,30\n',
    "thousands": CLEAN.replace("-2000.5", '"-2,000.5"'),
    "thousands points": "x;kind;y\n1,5;a;10\n2,25;b;-2.000,5\n3;a;30\n",
    "thousands spaces": CLEAN.replace("-2000.5", "\u22122\u00a0000.5"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "empty rows": CLEAN.replace("\n", "\n,,\n"),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",a,", ', "a",'),
    "title": "Sales, by kind\n\n" + CLEAN,
    "padded title": "Report,,\nRows,3,\n,,\n" + CLEAN,
    "units": CLEAN.replace("y\n", "y\nm,,kg\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "unnamed index": ",x,kind,y\n1,1.5,a,10\n2,2.25,b,-2000.5\n3,3,a,30\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_any_form_gives_the_clean_values(write, form):
    assert read(write(SAVED_AS[form])) == VALUES


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed(write, suffix, compress):
    packed = compress(CLEAN.encode())
    assert read(write(packed, f"data.csv.{suffix}")) == VALUES
    with pytest.raises(ValueError, match="cannot be read to its end"):
        read(write(packed[:-6], f"cut.csv.{suffix}"))


@pytest.mark.parametrize("encoding", ["cp1252", "gbk", "utf-16"])
@pytest.mark.usefixtures("any_blocks")
def test_encoding_is_asked_for(write, encoding):
    path = write(column(*["a"] * 300, "é").encode(encoding))
    with pytest.raises(ValueError, match="encoding="):
        read(path)
    assert read(path, encoding=encoding)["x"][-1] == "é"


@pytest.mark.parametrize(("separator", "cell"), [(",", "0.5"), (";", "0.5"), (";", "0,5")])
def test_late_decimals_are_kept(write, separator, cell):
    whole = range(100_000)
    assert read(write(column(*whole, cell, separator=separator)))["x"] == [*whole, 0.5]


@pytest.mark.parametrize("cell", ["", " ", "NA", "N/A", "?", "NaN", " null "])
@pytest.mark.usefixtures("any_blocks")
def test_missing_values(write, cell):
    assert read(write(column(*[1.5] * 99, cell)))["x"] == [1.5] * 99 + [None]
    assert read(write(column(*[cell] * 99, "a")))["x"] == [None] * 99 + ["a"]


def test_own_missing_values(write):
    path = write("x,land\n-999.0,NA\n2,DE\n-999,-\n")
    values = read(path, na=["-999", "-"], keep_na="land")
    assert values == {"x": [None, 2, None], "land": ["NA", "DE", None]}


@pytest.mark.parametrize("row", [0, 1, 150, 299])
@pytest.mark.parametrize("word", ["oops", "inf", "5 x", "1.2.3"])
@pytest.mark.usefixtures("any_blocks")
def test_a_stray_word_is_placed(write, row, word):
    cells = [i + 0.5 for i in range(300)]
    path = write(column(*cells[:row], word, *cells[row + 1 :], separator=","))
    with pytest.raises(ValueError, match=rf"line {row + 2}: .*'x'.*na=\['{word}'\]"):
        read(path)
    assert read(path, na=word)["x"] == [*cells[:row], None, *cells[row + 1 :]]


@pytest.mark.usefixtures("any_blocks")
def test_a_word_that_fills_most_of_a_column_is_still_a_stray(write):
    path = write(column(*["pending"] * 1500, *range(40)))
    with pytest.raises(ValueError, match="na="):
        read(path)
    assert read(path, na="pending")["x"] == [None] * 1500 + list(range(40))


@pytest.mark.parametrize("ragged", ["7,8", "7,8,9,10", "7,8,9,", '"7,8",9'])
@pytest.mark.parametrize("row", [0, 2, 80])
@pytest.mark.usefixtures("any_blocks")
def test_a_ragged_row_loses_no_other(write, ragged, row):
    rows = [f"{i},1,2" for i in range(100)]
    path = write("\n".join(["x,y,z", *rows[:row], ragged, *rows[row:]]))
    with pytest.raises(ValueError, match=f"line {row + 2}: .*skip_ragged=True"):
        read(path, "x")
    assert read(path, "x", skip_ragged=True)["x"] == [*range(row), None, *range(row, 100)]


@pytest.mark.usefixtures("any_blocks")
def test_quotes(write):
    assert read(write(column(*['"a;\n""b"""'] * 99)))["x"] == ['a;\n"b"'] * 99
    assert read(write(column(*['5" nail', "b"] * 99)))["x"] == ['5" nail', "b"] * 99
    with pytest.raises(ValueError, match="line 3: a quoted cell"):
        read(write(column("a", '"b', *["c"] * 99)))


@pytest.mark.parametrize("cells", [("1,234", "987"), ("1.234", "987"), ("0.5", "1,234")])
def test_ambiguous_numbers_are_refused(write, cells):
    with pytest.raises(ValueError, match="decimal="):
        read(write(column(*cells)))


def test_decimal_settles_them(write):
    path = write(column("1,234", "1.234"))
    assert read(path, decimal=".")["x"] == [1234, 1.234]
    assert read(path, decimal=",")["x"] == [1.234, 1234]


def test_units_and_truth_values(write):
    values = read(write("a,b,c\n$1.50,5%,TRUE\n-$2,50 %,false\n"))
    assert values == {"a": [1.5, -2], "b": [0.05, 0.5], "c": [1, 0]}


def test_text_that_looks_alike_is_one_level(write):
    assert read(write(column("é a", "e\u0301 a", " é\u00a0a ")))["x"] == ["é a"] * 3


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%d %b %Y", "%Y-%m-%dT%H:%M:%SZ"],
)
@pytest.mark.usefixtures("any_blocks")
def test_one_late_date_settles_the_order(write, pattern):
    dates = [datetime(2024, 1, 2)] * 99 + [datetime(2024, 1, 31)]
    assert read(write(column(*(date.strftime(pattern) for date in dates))))["x"] == dates


def test_ambiguous_dates_are_refused(write):
    path = write(column("01/02/2024", "03/02/2024"))
    with pytest.raises(ValueError, match=r'day-first.*date_format="%d/%m/%Y"'):
        read(path)
    assert read(path, date_format="%d/%m/%Y")["x"] == [datetime(2024, 2, 1), datetime(2024, 2, 3)]
    assert read(path, "y") == {"y": [0, 0]}


def test_a_row_of_totals_is_asked_about(write):
    path = write("name,y\na,1\nb,2\nTotal,3\n,\n")
    with pytest.raises(ValueError, match=r"line 4: .*footer_rows=1"):
        read(path)
    assert read(path, footer_rows=1)["y"] == [1, 2]
    assert read(path, footer_rows=0)["y"] == [1, 2, 3]


def test_header_row(write):
    path = write("a,b\nx,y\n1,2\n")
    with pytest.raises(ValueError, match="header_row=2"):
        scan(path, "y")
    assert read(path, header_row=2) == {"x": [1], "y": [2]}


def test_files_are_matched_by_name_and_widened(write, tmp_path):
    pl.DataFrame({"x": [1, 2], "y": [Decimal("0.1"), None]}).write_parquet(tmp_path / "1.parquet")
    pl.DataFrame({"y": [True], "x": [2.5]}).write_parquet(tmp_path / "2.parquet")
    write("Y;x\n3;4,75\n", "3.csv")
    assert read(tmp_path / "*") == {"x": [1, 2, 2.5, 4.75], "y": [0.1, None, 1, 3]}


@pytest.mark.parametrize("name", ["a.csv", "z.csv"])
def test_a_missing_column_names_the_file(write, tmp_path, name):
    write(CLEAN)
    write("x,y\n1,2\n", name)
    with pytest.raises(ValueError, match=f"{name} has no column 'kind'"):
        scan(tmp_path / "*.csv")
    assert sorted(read(tmp_path / "*.csv", exclude="kind")["x"]) == [1, 1.5, 2.25, 3]


def test_parquet_keeps_its_types(tmp_path):
    frame = pl.DataFrame(
        {
            "x": np.float32([0.1, 0.2]),
            "land": ["NA", None],
            "code": pl.Series(["2", "1"], dtype=pl.Categorical),
            "day": [datetime(2024, 1, 2), None],
        }
    )
    frame.write_parquet(tmp_path / "data")
    (batch,) = scan(tmp_path / "data").to_batches()
    assert batch.rows() == frame.rows()
    assert batch.dtypes[:3] == [pl.Float32, pl.String, pl.Enum(["1", "2"])]


def test_numeric_categories_sort_as_numbers(write):
    (batch,) = scan(write(column("10", "4.0", "4", "")), categorical="x").to_batches()
    assert batch["x"].to_pylist() == [10, 4, 4, None]
    assert batch["x"].chunk(0).dictionary.to_pylist() == [4, 10]
    assert read(write(column("01", "1")), categorical="x")["x"] == ["01", "1"]


def test_names_and_paths_stay_text(write):
    path = write('"^a.*$",*,"it\'s ""b"""\n1,a,3\n', "[1] it's *.csv")
    assert read(path, categorical="*") == {"^a.*$": [1], "*": ["a"], 'it\'s "b"': [3]}


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "data.csv", "is empty"),
        ("x,x\n1,2\n", "data.csv", "2 columns named 'x'"),
        ("PAR1 and no more", "data.parquet", "cannot be read as Parquet"),
        ("PK", "data.xlsx", "neither CSV nor Parquet"),
    ],
)
def test_unreadable_files(write, content, name, message):
    with pytest.raises(ValueError, match=message):
        read(write(content, name))


def test_a_declared_category_stays_one_in_a_formula(tmp_path):
    (tmp_path / "a.csv").write_text("k,z,y\n1,0,1\n2,0,5\n3,0,2\n1,0,1\n")
    model = LinearRegression().fit(scan(tmp_path, categorical="k"), "y ~ k")
    assert model.coef_by_name_ == pytest.approx({"k[2]": 4, "k[3]": 1})

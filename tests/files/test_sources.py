"""Which files and columns `scan` reads: folders, Parquet's own features, and child processes."""

import sys
from datetime import datetime
from decimal import Decimal

import numpy as np
import pytest

pl = pytest.importorskip("polars")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
pd = pytest.importorskip("pandas")

from fastols import LinearRegression, scan  # noqa: E402
from helpers import run_python  # noqa: E402
from reading import read  # noqa: E402


@pytest.mark.parametrize("index", [None, "when", ["when", "where"]])
def test_a_stored_index_is_no_feature(tmp_path, index):
    frame = pd.DataFrame({"when": [5, 1, 9], "where": [3, 2, 7], "x": [1, 2, 4], "y": [2, 4, 8]})
    frame = frame.set_index(index) if index else frame.set_axis([7, 3, 4])
    frame[["x", "y"]].to_parquet(tmp_path / "a.parquet")
    assert list(read(tmp_path / "a.parquet")) == ["x", "y"]
    if index:
        assert read(tmp_path / "a.parquet", "when") == {"when": [5, 1, 9]}


@pytest.mark.parametrize("kind", ["parquet", "csv"])
@pytest.mark.parametrize("pattern", ["", "*", "**/*.{}", "*/*/*", "every file"])
def test_partitioned_folders(tmp_path, kind, pattern):
    import pyarrow.dataset

    values = {
        "x": [1, 2, 3, 4],
        "region": ["n/e", "s", "s", None],
        "year": [2030, 2030, 2031, 2031],
    }
    folder = tmp_path / "run=1" / "sales"
    pyarrow.dataset.write_dataset(
        pa.table(values),
        folder,
        format=kind,
        partitioning=["region", "year"],
        partitioning_flavor="hive",
    )
    (folder / "_SUCCESS").touch()
    paths = (
        list(folder.rglob("part*")) if pattern == "every file" else folder / pattern.format(kind)
    )
    assert pl.DataFrame(read(paths)).sort("x").to_dict(as_series=False) == values


def test_a_delta_table_is_refused(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ValueError, match="deleted rows"):
        scan(tmp_path)


def test_a_file_counts_once(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text("x\n1\n")
    again = tmp_path / ".." / tmp_path.name / "a.csv"
    assert read([tmp_path / "a.csv", tmp_path / "*.csv", again, tmp_path]) == {"x": [1, 1]}


@pytest.mark.parametrize("kind", ["parquet", "csv"])
def test_small_files_make_few_batches(tmp_path, kind):
    for i in range(100):
        frame = pl.DataFrame({"x": [2 * i, 2 * i + 1], "y": [0.5, np.inf if i == 70 else 1.5]})
        getattr(frame, f"write_{kind}")(tmp_path / f"{i:02}.{kind}")
    (batch,) = scan(tmp_path, "x").to_batches()
    assert batch["x"].to_list() == list(range(200))
    with pytest.raises(ValueError, match=rf"70\.{kind}, (line 3|row 2): .*infinity"):
        read(tmp_path)


def test_too_many_columns_are_refused_before_they_are_read(tmp_path):
    path = tmp_path / "wide.csv"
    path.write_text(",".join(f"x{i}" for i in range(25_000)) + "\n" + "1," * 24_999 + "1\n")
    with pytest.raises(ValueError, match="the limit is 20000"):
        scan(path)
    assert read(path, "x24999") == {"x24999": [1]}


def test_checksums_are_verified(tmp_path):
    path, x = tmp_path / "a.parquet", np.arange(1000.0)
    table = pa.table({"x": x, "y": 2 * x})
    pq.write_table(table, path, write_page_checksum=True, compression="none", use_dictionary=False)
    data = bytearray(path.read_bytes())
    data[data.index(x[500].tobytes()) + 6] ^= 1
    path.write_bytes(data)
    with pytest.raises(ValueError, match="checksum"):
        LinearRegression().fit(scan(path), "y")


def test_int96_keeps_far_years_and_nanoseconds(tmp_path):
    far, fine = [datetime(9999, 12, 31), datetime(1, 1, 2)], [1, 1_700_000_000_000_000_001]
    table = pa.table({"far": far, "fine": pa.array(fine, pa.timestamp("ns"))})
    pq.write_table(table, tmp_path / "a", use_deprecated_int96_timestamps=True, store_schema=False)
    (batch,) = scan(tmp_path / "a").to_batches()
    assert batch["far"].to_list() == far
    assert batch["fine"].dt.epoch("ns").to_list() == fine


def test_stored_numbers_are_not_rounded(tmp_path):
    big = 1_700_000_000_000_400_100
    columns = {
        "signed": pa.array([big]),
        "unsigned": pa.array([2**64 - 1], pa.uint64()),
        "decimal": pa.array([Decimal(big)], pa.decimal128(30)),
        "wide": pa.array([Decimal("1.25")], pa.decimal256(50, 2)),
        "stamp": pa.array([big], pa.timestamp("ns", "Asia/Tokyo")),
    }
    pq.write_table(pa.table(columns), tmp_path / "a")
    (batch,) = scan(tmp_path / "a").to_batches()
    assert [column.to_physical()[0] for column in batch] == [big, 2**64 - 1, big, 1.25, big]


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.parametrize(
    ("kind", "before"),
    [
        ("csv", "fit()"),
        ("csv", "polars.read_csv(sys.argv[1])"),
        ("csv", "pass"),
        ("parquet", "fit()"),
    ],
)
def test_a_forked_child_never_hangs(tmp_path, kind, before):
    x = np.arange(100_000) % 3
    frame = pl.DataFrame({"x": x, "group": ["a", "b"] * 50_000, "y": 2 * x})
    getattr(frame, f"write_{kind}")(tmp_path / "a")
    code = f"""
        import os, signal, sys, polars, fastols.files
        def fit():
            return fastols.LinearRegression().fit(fastols.scan(sys.argv[1]), "y").coef_[0]
        {before}
        if not os.fork():
            signal.alarm(60)
            fastols.files.forks.PATIENCE_SECONDS = {10 if before == "pass" else 0.5}
            try:
                print(round(fit()), flush=True)
            except RuntimeError as error:
                print(error, flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
    """
    output = run_python(code, tmp_path / "a")
    assert output == "2" or (before != "pass" and '"spawn"' in output)

"""What the tests of `scan` share."""

import pytest

pl = pytest.importorskip("polars")
pytest.importorskip("pyarrow")

from fastols.files import blocks, scan  # noqa: E402


@pytest.fixture(params=["one block", "many blocks"])
def any_blocks(request, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr(blocks, "FIRST_BLOCK_BYTES", 200)
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def read(paths, *args, **options):
    batches = scan(paths, *args, **options).to_batches()
    return pl.concat(batches, how="vertical_relaxed").to_dict(as_series=False)


def column(*cells, separator=";"):
    return f"x{separator}y\n" + "".join(f"{cell}{separator}0\n" for cell in cells)

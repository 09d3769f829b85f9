"""A command line to call, and a file for it to read."""

import io
import json
import shlex

import numpy as np
import pytest

from fastols.cli import main

pytest.importorskip("polars")
pd = pytest.importorskip("pandas")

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

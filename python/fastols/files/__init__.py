"""CSV and Parquet files as sources of batches."""

from importlib.util import find_spec

if not (find_spec("polars") and find_spec("pyarrow")):
    raise ImportError(
        'Reading files needs the "files" extra. Run pip install ".[files]" in the fastols '
        "checkout, or pip install polars pyarrow tqdm."
    )

from fastols.files.source import Scan, scan

__all__ = ["Scan", "scan"]

"""CSV and Parquet files as sources of batches."""

try:
    import polars  # noqa: F401
except ImportError as error:
    raise ImportError(
        'Reading files needs the "files" extra. Run pip install ".[files]" in the fastols '
        "checkout, or pip install polars pyarrow tqdm."
    ) from error

from fastols.files.source import Scan, scan

__all__ = ["Scan", "scan"]

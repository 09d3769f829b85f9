"""From the paths and patterns that a user gives to open tables."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

from fastols.files.delimited import CsvTable
from fastols.files.options import Options
from fastols.files.parquet import ParquetTable
from fastols.files.table import Table

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".zip", ".json", ".feather", ".arrow")


def open_tables(paths: Paths, options: Options) -> list[Table]:
    """Open every file, in the order given, and a pattern's matches by name."""
    patterns = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not patterns:
        raise ValueError("There are no files to read.")
    return [_open(path, options) for pattern in patterns for path in _expand(pattern)]


def _expand(pattern: str | os.PathLike[str]) -> list[Path]:
    path = Path(pattern).expanduser()
    # A name with brackets in it is a name first, and a pattern only if there is no such file.
    if path.exists():
        return [path]
    if matches := sorted(filter(os.path.isfile, glob.glob(str(path), recursive=True))):
        return [Path(match) for match in matches]
    raise FileNotFoundError(f"No file matches {path}.")


def _open(path: Path, options: Options) -> Table:
    if path.is_dir():
        raise ValueError(f"{path} is a folder. Name its files, as in '{path / '*.csv'}'.")
    if not path.is_file():
        raise ValueError(f"{path} cannot be read twice, as a fit may need. Save it to a file.")
    if path.suffix.lower() in _OTHER_FORMATS:
        raise ValueError(f"{path} is neither CSV nor Parquet. Save its table as one of those.")
    with path.open("rb") as file:
        is_parquet = file.read(4) == b"PAR1" or path.suffix.lower() == ".parquet"
    return ParquetTable(path) if is_parquet else CsvTable(path, options)

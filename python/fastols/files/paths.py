"""From the paths, folders and patterns that a user gives to open tables."""

import glob
import itertools
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from fastols.files.delimited import CsvTable
from fastols.files.options import Options
from fastols.files.parquet import ParquetTable, is_parquet
from fastols.files.table import File, Table

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".zip", ".json", ".feather", ".arrow")
_BOOKKEEPING = ("_SUCCESS", "_metadata", "_common_metadata")  # left by Spark and Dask
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def open_tables(paths: Paths, options: Options) -> list[Table]:
    """Open every file once, in the order given, and those of a folder or pattern by name."""
    patterns = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    tables: list[Table] = []
    for file in _files([os.path.expanduser(pattern) for pattern in patterns]):
        kind = ParquetTable if is_parquet(file.path) else CsvTable
        if not (tables and isinstance(tables[-1], kind) and tables[-1].join(file)):
            tables.append(ParquetTable(file) if kind is ParquetTable else CsvTable(file, options))
    if not tables:
        raise ValueError("There are no files to read.")
    return tables


def _files(patterns: list[str]) -> Iterator[File]:
    root = _root(patterns)
    seen = set()
    for name in itertools.chain.from_iterable(map(_expand, patterns)):
        path, status = Path(name), os.stat(name)
        if not stat.S_ISREG(status.st_mode):
            raise ValueError(f"{path} cannot be read twice, as a fit may need. Save it to a file.")
        if path.suffix.lower() in _OTHER_FORMATS:
            raise ValueError(f"{path} is neither CSV nor Parquet. Save its table as one of those.")
        if (identity := (status.st_dev, status.st_ino or path.resolve())) not in seen:
            seen.add(identity)
            folders = _parts(name)[len(root) : -1] if "=" in name else ()
            pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder[1:])
            partition = {key: None if value == _NO_VALUE else value for key, value in pairs}
            yield File(path, status.st_size, partition)


def _parts(name: str) -> list[str]:
    return os.path.abspath(name).split(os.sep)


def _fixed_folder(pattern: str) -> list[str]:
    """The folder that is named, or that holds the file or all that the pattern can match."""
    parts = _parts(pattern)
    if os.path.exists(pattern):
        return parts if os.path.isdir(pattern) else parts[:-1]
    return list(itertools.takewhile(lambda part: glob.escape(part) == part, parts))


def _root(patterns: list[str]) -> list[str]:
    """The folder that holds all that was named. Only those below it can be partitions."""
    folders = list(map(_fixed_folder, patterns))
    shared = itertools.takewhile(lambda parts: len(set(parts)) == 1, zip(*folders, strict=False))
    return [parts[0] for parts in shared]


def _expand(pattern: str) -> list[str]:
    # A name with brackets in it is a name first, and a pattern only if there is no such file.
    matches = [pattern] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
    names = []
    for match in matches:
        if not os.path.isdir(match):
            names.append(match)
        elif match == pattern or "=" in Path(match).name:
            names += _in_folder(match)
    if not names:
        raise FileNotFoundError(f"No file matches {pattern}.")
    return [name for name in names if os.path.basename(name) not in _BOOKKEEPING]


def _in_folder(folder: str) -> list[str]:
    """Its files at any depth, but for those that a leading dot or underscore marks as no data."""
    if os.path.isdir(os.path.join(folder, "_delta_log")):
        raise ValueError(
            f"{folder} is a Delta table, whose files include deleted rows. Export it to Parquet."
        )
    names = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.name.startswith((".", "_")) or (entry.is_dir() and "=" in entry.name):
            names += _in_folder(entry.path) if entry.is_dir() else [entry.path]
    return names

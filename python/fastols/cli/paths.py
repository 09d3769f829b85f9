"""Opening the inputs, and writing outputs so that nothing is lost."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path

from fastols.files import Scan
from fastols.files.options import Options


def open_files(args: Namespace, keep_empty_rows: bool = False) -> Scan:
    """The input files, read as the flags say."""
    flags = {f.name: getattr(args, f.name) for f in fields(Options) if f.name in args}
    files = Scan(args.files, Options(**flags, keep_empty_rows=keep_empty_rows))
    return files.keeping_na(column_names(files, args.keep_na))


def column_names(files: Scan, lists: Iterable[str]) -> list[str]:
    """The columns that a repeatable A,B flag names. A name with a comma in it is given alone."""
    names: list[str] = []
    for text in lists:
        is_one = any(table.find(text) for table in files.tables)
        names += [text] if is_one else filter(str.strip, text.split(","))
    return list(dict.fromkeys(map(files.resolve, names)))


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[Path]) -> None:
    """Refuse, before the work starts, an output that would fail or destroy an input."""
    taken = list(inputs)
    for path in map(Path, filter(None, outputs)):
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}. Name a file in a folder that exists.")
        for other in taken:
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise ValueError(f"Writing {path} would overwrite {other}. Choose another name.")
        taken.append(path)

"""The command line: `fastols fit`, `predict`, `summary` and `demo`."""

import importlib
import io
import os
import shutil
import sys
import tempfile
import warnings
from argparse import Namespace
from collections.abc import Sequence

from fastols._common.advice import Message
from fastols.cli.arguments import make_parser
from fastols.cli.messages import tell


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 1 for an error, 2 for wrong usage."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _warn(message)
            _run(make_parser().parse_args(argv))
        sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, TypeError, OSError, ImportError) as error:
        tell("error: ", Message.of(error))
        return 1
    except MemoryError:
        tell("error: Out of memory. Is there a categorical column with very many levels?")
        return 1
    except Exception as error:
        tell(f"unexpected {type(error).__name__}: {error}")
        return 1
    return 0


def _warn(warning: Warning | str) -> None:
    tell("warning: ", warning if isinstance(warning, str) else Message.of(warning))


def _run(args: Namespace) -> None:
    if args.command != "demo":
        importlib.import_module("fastols.files")  # Says what to install, if anything.
    command = importlib.import_module(f"fastols.cli.{args.command}")
    if "-" not in getattr(args, "files", ()):
        command.run(args)
        return
    with tempfile.TemporaryDirectory() as folder:  # files are read more than once
        with open(path := os.path.join(folder, "standard input"), "wb") as copy:
            shutil.copyfileobj(sys.stdin.buffer, copy)
        args.files = [path if name == "-" else name for name in args.files]
        try:
            command.run(args)
        except ValueError as error:
            parts = Message.of(error).parts
            short = (p.replace(folder + os.sep, "") if isinstance(p, str) else p for p in parts)
            raise ValueError(Message(*short)) from None

"""The commands and their flags."""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any, NoReturn

import fastols
from fastols._common.printing import printable

_COLUMNS: dict[str, Any] = {"action": "append", "default": [], "metavar": "A,B"}
_FILES: dict[str, Any] = {
    "nargs": "+",
    "metavar": "FILE",
    "help": "CSV, Parquet, a folder, a pattern, or - for standard input",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastols: error: {printable(message)}. See {self.prog} --help.\n")


def make_parser() -> ArgumentParser:
    """The parser of the whole command line."""
    parser = _Parser(prog="fastols", description="Linear regression on CSV and Parquet files.")
    parser.add_argument("--version", action="version", version=f"fastols {fastols.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, about, add_flags in (
        ("fit", "fit a model to files of any size", _add_fit),
        ("predict", "write a saved model's prediction for each row, as CSV", _add_predict),
    ):
        command = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        add_flags(command)
        _add_reading(command)
    about = "print a saved model's table, with classical errors"
    add = commands.add_parser("summary", help=about, description=about).add_argument
    add("model", metavar="MODEL", help="from fit --save, or model.save in Python")
    add("--json", action="store_true", help="print JSON instead of the table")
    commands.add_parser("demo", help="fit simulated lifespans by both solvers")
    return parser


def _add_fit(parser: ArgumentParser) -> None:
    parser.add_argument("files", **_FILES)

    columns = parser.add_argument_group("columns")
    add = columns.add_mutually_exclusive_group(required=True).add_argument
    add("--target", metavar="COL", help="the column to predict")
    add("--formula", help="such as 'log(y) ~ a*b + C(year)', in place of --target and --features")
    add = columns.add_argument
    add("--features", **_COLUMNS, help="default: all but indexes, names, dates and sparse columns")
    add("--exclude", **_COLUMNS, help="columns to leave out")
    add("--categorical", **_COLUMNS, help="columns that are categories, whatever they hold")
    add("--weights", metavar="COL", help="the weight of each row")
    add("--by", **_COLUMNS, help="fit each group of rows by itself, and write a row of CSV for it")
    add("--allow-missing", action="store_true", help="fit even if most rows are incomplete")

    model = parser.add_argument_group("model")
    add = model.add_mutually_exclusive_group().add_argument
    for flag in ("--ridge", "--lasso"):
        add(
            flag,
            type=_number_or_auto,
            metavar="PENALTY",
            help="as scikit-learn's alpha, or auto to cross-validate",
        )
    add = model.add_argument
    add("--standardize", action="store_true", help="penalise numbers in units of their spread")
    add("--no-intercept", dest="fit_intercept", action="store_false", help="fit through zero")
    add("--singular", choices=["drop", "raise", "min_norm"], default="drop", help="default: drop")
    add("--solver", choices=["ldlt", "gd"], help="closed form (default) or gradient descent")
    add(
        "--learning-rate",
        type=_number_or_auto,
        metavar="RATE",
        help="gd: a number, or auto (default)",
    )
    add("--epochs", type=_count, metavar="N", help="gd: the most epochs to run")
    add("--tol", type=float, metavar="LOSS", help="gd: stop once the loss is below this")

    add = parser.add_argument_group("results").add_argument
    add("--test-rows", type=_count, default=0, metavar="N", help="hold out the last N and score")
    add("--cov", type=_cov, metavar="KIND", help="standard errors: classical (default), HC0 to HC3")
    add("--cluster", **_COLUMNS, help="cluster the standard errors by these columns")
    add("--json", action="store_true", help="print JSON instead of the table")
    add("-o", "--output", metavar="FILE", help="for --by; default: standard output")
    add("--save", metavar="MODEL", help="save the model, for predict")
    add("--plot", metavar="IMAGE", help="draw a plot: .png, .svg or .pdf")
    kinds = ["coefficients", "diagnostics", "loss", "path"]
    add("--plot-kind", choices=kinds, default=kinds[0], help="default: coefficients")


def _add_predict(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="from fit --save, or model.save in Python")
    add("files", **_FILES)
    add("--keep", **_COLUMNS, help="columns to copy to the output, such as an id")
    add("--interval", choices=["prediction", "confidence"], help="add lower and upper bounds")
    add("--level", type=float, help="the interval's coverage (default: 0.95)")
    add("--features", **_COLUMNS, help="the columns in order, for a model that has no names")
    add("-o", "--output", metavar="CSV", help="default: standard output")


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--na", action="append", default=[], metavar="TEXT", help="also means missing; repeatable")
    add("--keep-na", **_COLUMNS, help="columns in which NA and the like are real levels")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252, gbk or utf-16")
    add("--separator", type=_separator, metavar="CHAR", help="default: found from the file")
    add("--decimal", metavar="MARK", help="a point or a comma; default: found from the file")
    add("--percent", choices=["fraction", "number"], help="read 5%% as a plain 0.05, or a plain 5")
    add("--no-header", dest="header", action="store_false", help="call columns column_1 and so on")
    add("--header-row", type=int, metavar="LINE", help="the line with the column names, from 1")
    add("--units-rows", type=_count, metavar="N", help="rows below the names that are not data")
    add("--footer-rows", type=_count, metavar="N", help="rows at the end that are not data")
    add("--skip-ragged", action="store_true", help="count rows of the wrong width as incomplete")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")
    add("--years-from", type=int, metavar="YEAR", help="the earliest that two digits can mean")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number, 0 or more")
    return int(text)


def _number_or_auto(text: str) -> float | str:
    try:
        return text if text == "auto" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a number nor auto") from None


def _cov(text: str) -> str:
    for kind in ("classical", "HC0", "HC1", "HC2", "HC3", "cluster"):
        if kind.lower() == text.lower():
            return kind
    raise ArgumentTypeError(f"{text!r} is none of classical, HC0, HC1, HC2, HC3 and cluster")


def _separator(text: str) -> str:
    return "\t" if text in ("tab", r"\t") else text

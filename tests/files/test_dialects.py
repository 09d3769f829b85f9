"""Random tables in random dialects give the clean table's fit, or an error that names the cause.

The advice of each error is then followed, and must lead to that fit. FASTOLS_CASES sets the number
of cases.
"""

import csv
import io
import os
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pytest

pytest.importorskip("polars")
pytest.importorskip("pyarrow")

from fastols import LinearRegression, scan
from fastols._common.advice import Message, Use
from fastols.files import blocks

CASES = int(os.environ.get("FASTOLS_CASES", 300))
GROUPS = 10
LEVELS = ["east", "far north", "south, old", "west"]
TITLES = ["Report", "Sales, by kind", "Figures for 2031; all regions", "# exported by a program"]
NOTES = ["Source: an invented office, 2030", "End of report"]


@dataclass
class Dialect:
    separator: str = ","
    decimal: str = "."
    thousands: str = ""
    line_end: str = "\n"
    date_format: str = "%Y-%m-%d"
    trims_zeros: bool = False
    quoting: int = csv.QUOTE_MINIMAL
    title: str | None = None
    header: bool = True
    units_row: str | None = None
    totals: tuple[str, str] | None = None  # the label, and "sum" or "mean"
    note: str | None = None


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def sometimes(rng, *choices):
    return pick(rng, *choices) if rng.random() < 0.25 else None


def draw_table(rng):
    """The columns by name, and for each of numbers its decimals and unit."""
    n = rng.integers(12, pick(rng, 20, 120))
    columns, styles = {}, {}
    for name in [*"abc"[: rng.integers(1, 4)], "y"]:
        scale, places = pick(rng, (3, 1), (3, 3), (40, 0), (40, 2), (2000, 0), (2000, 2), (3e6, 0))
        columns[name] = (scale * (rng.normal(size=n) + pick(rng, 0, 4))).round(places)
        styles[name] = places, sometimes(rng, "$", " €", "%") or ""
    if rng.random() < 0.5:
        columns["kind"] = rng.permutation(np.resize(LEVELS[: rng.integers(2, 5)], n))
    if rng.random() < 0.3:
        months, days = rng.integers(1, 13, n), rng.integers(pick(rng, 12, 28), size=n)
        columns["day"] = np.array(
            [date(2024, m, 1) + timedelta(int(d)) for m, d in zip(months, days, strict=True)]
        )
    return {name: columns[name] for name in rng.permutation(list(columns)).tolist()}, styles


def draw_dialect(rng):
    decimal = pick(rng, ".", ",")
    return Dialect(
        separator=pick(rng, ",", ";", "\t", "|", " "),
        decimal=decimal,
        thousands=pick(rng, "", "", ".,".replace(decimal, ""), " ", "\u00a0", "'"),
        line_end=pick(rng, "\n", "\r\n", "\r"),
        date_format=pick(rng, "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y"),
        trims_zeros=rng.random() < 0.3,
        quoting=sometimes(rng, csv.QUOTE_ALL) or csv.QUOTE_MINIMAL,
        title=sometimes(rng, *TITLES),
        header=rng.random() < 0.8,
        units_row=sometimes(rng, "kg", "(m/s)", "widgets"),
        totals=sometimes(rng, ("Total", "sum"), ("All", "sum"), ("Mean", "mean"), ("", "sum")),
        note=sometimes(rng, *NOTES),
    )


def spell(value, places, unit, dialect):
    text = f"{value + 0.0:,.{places}f}"
    if dialect.trims_zeros and places:
        text = text.rstrip("0").rstrip(".")
    text = text.translate({ord(","): dialect.thousands, ord("."): dialect.decimal})
    return unit + text if unit == "$" else text + unit


def write(path, columns, styles, dialect):
    """Write a file, and return the options that say truly how it is to be read."""

    def cell(name, value):
        if name in styles:
            return spell(value, *styles[name], dialect)
        return value.strftime(dialect.date_format) if name == "day" else value

    def summary(name, label, statistic):
        if name not in styles:
            return label if name == "kind" else ""
        places, unit = styles[name]
        return spell(
            getattr(np, statistic)(columns[name]), places + 3 * (statistic == "mean"), unit, dialect
        )

    rows = [
        list(map(cell, columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
    ]
    has_units = bool(dialect.header and dialect.units_row)
    if has_units:
        rows.insert(0, [dialect.units_row if name in styles else "-" for name in columns])
    if dialect.header:
        rows.insert(0, list(columns))
    if dialect.totals:
        rows.append([summary(name, *dialect.totals) for name in columns])
    text = io.StringIO()
    for row in rows:
        quoting = csv.QUOTE_ALL if dialect.separator == " " and "" in row else dialect.quoting
        csv.writer(
            text, delimiter=dialect.separator, lineterminator="\n", quoting=quoting
        ).writerow(row)
    title = f"{dialect.title}\n\n" if dialect.title else ""
    note = f"\n{dialect.note}\n" if dialect.note else ""
    path.write_bytes((title + text.getvalue() + note).replace("\n", dialect.line_end).encode())
    truth = {
        "separator": dialect.separator,
        "decimal": dialect.decimal,
        "date_format": dialect.date_format,
        "header": dialect.header,
        "header_row": 3 if dialect.title else 1,
        "units_rows": int(has_units),
        "footer_rows": bool(dialect.totals) + bool(dialect.note),
    }
    if not dialect.header:
        del truth["units_rows"]
    return truth


def is_undecidable(parts, styles, dialect):
    """The cases that docs/command-line.md lists."""
    title = (dialect.title or "").split(dialect.separator)
    if not dialect.header and len(title) == len(parts[0]):  # It could be the header.
        return True
    for columns in parts:
        if dialect.totals:
            has_label = len(columns) > len(styles)
            sums = [columns[name].sum().round(6) for name in styles]
            if not has_label and (dialect.totals[1] == "mean" or not all(sums)):
                return True
        # Between commas, 1.200 is taken for 1.2 unless some cell shows a decimal comma.
        if (dialect.separator, dialect.thousands) == (",", "."):
            cells = [spell(v, styles[c][0], "", dialect) for c in styles for v in columns[c]]
            if not any("," in c and len(c.partition(",")[2]) != 3 for c in cells):
                return True
    return False


def design(columns, styles):
    """The design matrix in the order of the model's terms, and the target."""
    terms = []
    for name, values in columns.items():
        if name == "kind":
            terms += [values == level for level in sorted(set(values))[1:]]
        elif name == "day":
            terms.append([(day - date(1970, 1, 1)).days for day in values])
        elif name != "y":
            terms.append(values / (100 if styles[name][1] == "%" else 1))
    return np.array(terms, float).T, columns["y"] / (100 if styles["y"][1] == "%" else 1)


def fit_by_advice(paths, target, truth):
    """Fit, taking from each error the one piece of advice that is true of the files."""
    options = {}
    while True:
        try:
            return LinearRegression().fit(scan(paths, **options), target), options
        except ValueError as error:
            advice = Message.of(error).advice
            true = [use for use in advice if use in map(Use._make, truth.items())]
            # A footer may be found in steps: first a note, and then the totals above it.
            steps = [u for u in advice if u.name == "footer_rows" and 0 < u.value < truth[u.name]]
            new = [use for use in true + steps if options.get(use.name) != use.value]
            if not new:
                raise
            options[new[0].name] = new[0].value


def check(seed, folder, monkeypatch):
    rng = np.random.default_rng(seed)
    columns, styles = draw_table(rng)
    is_clean = rng.random() < 0.15
    dialect = Dialect() if is_clean else draw_dialect(rng)
    if is_clean:
        styles = {name: (places, "") for name, (places, _) in styles.items()}
    for name in ("FIRST_BLOCK_BYTES", "BLOCK_BYTES"):
        monkeypatch.setattr(blocks, name, 600 if seed // GROUPS % 3 == 0 else 1 << 18)

    n_files = min(pick(rng, 1, 1, 2, 4), len(columns["y"]) // 6)
    chunks = np.array_split(np.arange(len(columns["y"])), n_files)
    parts = [{name: values[rows] for name, values in columns.items()} for rows in chunks]
    if is_undecidable(parts, styles, dialect):
        return "undecidable"
    paths = [folder / f"{i}.csv" for i in range(n_files)]
    for path, part in zip(paths, parts, strict=True):
        line_end = dialect.line_end if is_clean else pick(rng, dialect.line_end, "\n")
        truth = write(path, part, styles, replace(dialect, line_end=line_end))
    target = "y" if dialect.header else f"column_{list(columns).index('y') + 1}"
    model, options = fit_by_advice(paths, target, truth)
    assert not (is_clean and options)

    X, y = design(columns, styles)
    scales = X.std(axis=0)
    slopes = np.linalg.lstsq((X - X.mean(axis=0)) / scales, y - y.mean(), rcond=None)[0]
    tolerance = 1e-8 * y.std()
    assert model.n_obs_ == len(y)
    np.testing.assert_allclose(model.coef_ * scales, slopes, rtol=0, atol=tolerance)
    expected = y.mean() + (X - X.mean(axis=0)) / scales @ slopes
    np.testing.assert_allclose(
        model.predict(scan(paths, **options)), expected, rtol=0, atol=tolerance
    )
    return "advised" if options else "read"


@pytest.mark.parametrize("group", range(GROUPS))
def test_any_dialect_gives_the_clean_fit(group, tmp_path, monkeypatch):
    for seed in range(group, CASES, GROUPS):
        try:
            check(seed, tmp_path, monkeypatch)
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise

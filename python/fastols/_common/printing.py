"""Tables for terminals, notebooks and documents, in which a column's name is only ever text."""

import html
import math
import re
import unicodedata
from collections.abc import Container
from typing import NamedTuple


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal does not obey them."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cf") else c for c in text)


def free_name(name: str, taken: Container[str], mark: str = "_") -> str:
    """The name, with as many marks after it as it takes to be new."""
    while name in taken:
        name += mark
    return name


def number(value: float, digits: int) -> str:
    """With so many significant digits; empty if it is NaN."""
    return "" if math.isnan(value) else f"{value:.{digits}g}"


def p_value(value: float) -> str:
    return "<1e-300" if value < 1e-300 else number(value, 3)


def f_test(f: float, df: int, df_test: int, p: float) -> str:
    return f"F {f:.4g} on {df} and {df_test:,} df, p {p_value(p)}"


def _width(text: str) -> int:
    """Terminal cells: two for East Asian characters, none for combining marks."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def _escape(text: str) -> str:
    # Notebooks run MathJax over the page, which pairs up dollar signs within an element.
    return html.escape(text).replace("$", "<span>$</span>")


def _on_decimal_points(cells: list[str]) -> list[str]:
    """The cells padded on the right, so that numbers set flush right have their points in line."""
    tails = [
        len(re.sub(r"^[-(<]*[0-9,]*", "", cell)) if re.match(r"[-(<]*[0-9]", cell) else None
        for cell in cells
    ]
    longest = max(filter(None, tails), default=0)
    return [
        cell if tail is None else cell + " " * (longest - tail)
        for cell, tail in zip(cells, tails, strict=True)
    ]


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_{}\[\]<>|~$&#!@:]", r"\\\g<0>", printable(text))


_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {c: f"{{{c}}}" for c in "[]*"}  # after a line break they would be its options
    | {
        c: f"\\text{name}{{}}"
        for c, name in zip(
            "\\^~<>|²",
            ("backslash", "asciicircum", "asciitilde", "less", "greater", "bar", "superscript{2}"),
            strict=True,
        )
    }
)


def _latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def _html_cell(text: str) -> str:
    style = "font-family:monospace;text-align:right;white-space:pre"
    return f'<td style="{style}">{_escape(text)}</td>'


class Report(NamedTuple):
    title: str
    columns: dict[str, list[str]]  # the first is aligned left, the others right
    footer: list[str]

    def text(self) -> str:
        padded = []
        for position, (heading, values) in enumerate(self.columns.items()):
            cells = [printable(cell) for cell in (heading, *values)]
            widest = max(map(_width, cells))
            gaps = ((cell, " " * (widest - _width(cell))) for cell in cells)
            padded.append([gap + cell if position else cell + gap for cell, gap in gaps])
        head, *body = ("  ".join(row).rstrip() for row in zip(*padded, strict=True))
        rule = "-" * _width(head)
        return "\n".join(
            [printable(self.title), "", head, rule, *body, rule, *map(printable, self.footer)]
        )

    def html(self) -> str:
        head = "".join(f"<th>{_escape(heading)}</th>" for heading in self.columns)
        names, *values = self.columns.values()
        body = "".join(
            f"<tr><th>{_escape(name)}</th>{''.join(map(_html_cell, cells))}</tr>"
            for name, *cells in zip(names, *map(_on_decimal_points, values), strict=True)
        )
        return (
            f"<table><caption>{_escape(self.title)}</caption><thead><tr>{head}</tr></thead>"
            f"<tbody>{body}</tbody></table><p>{'<br>'.join(map(_escape, self.footer))}</p>"
        )

    def _rows(self) -> list[tuple[str, ...]]:
        return [tuple(self.columns), *zip(*self.columns.values(), strict=True)]

    def markdown(self) -> str:
        head, *body = (f"| {' | '.join(map(_markdown, row))} |" for row in self._rows())
        rule = "|:--|" + "--:|" * (len(self.columns) - 1)
        return "\n\n".join(["\n".join([head, rule, *body]), *map(_markdown, self.footer)]) + "\n"

    def latex(self) -> str:
        """A tabular that needs no package."""
        head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in self._rows())
        count = len(self.columns)
        footer = [
            rf"\multicolumn{{{count}}}{{l}}{{\footnotesize {_latex(line)}}} \\"
            for line in self.footer
        ]
        begin, rule = rf"\begin{{tabular}}{{l{'r' * (count - 1)}}}", r"\hline"
        return "\n".join([begin, rule, head, rule, *body, rule, *footer, r"\end{tabular}", ""])


class Reported:
    """A result that shows as a table."""

    def _report(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._report().text()

    def _repr_html_(self) -> str:
        return self._report().html()

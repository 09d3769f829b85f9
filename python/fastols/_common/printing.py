"""Tables for terminals and notebooks, in which a column's name is only ever text."""

import html
import unicodedata
from typing import NamedTuple


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal does not obey them."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cf") else c for c in text)


def _width(text: str) -> int:
    """Terminal cells: two for East Asian characters, none for combining marks."""
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in spacing)


def _escape(text: str) -> str:
    # Notebooks run MathJax over the page, which pairs up dollar signs within an element.
    return html.escape(text).replace("$", "<span>$</span>")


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
        body = "".join(
            f"<tr><th>{_escape(name)}</th>{''.join(f'<td>{_escape(c)}</td>' for c in cells)}</tr>"
            for name, *cells in zip(*self.columns.values(), strict=True)
        )
        return (
            f"<table><caption>{_escape(self.title)}</caption><thead><tr>{head}</tr></thead>"
            f"<tbody>{body}</tbody></table><p>{'<br>'.join(map(_escape, self.footer))}</p>"
        )

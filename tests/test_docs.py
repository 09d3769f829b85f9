"""The examples and the manual's Python code run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
matplotlib.use("Agg")


@pytest.mark.parametrize("name", ["README.md", "docs/guide.md"])
def test_code_prints_what_the_page_shows(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```(python|text)\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)
    exec("\n".join(body for kind, body in blocks if kind == "python"), {})
    printed = capsys.readouterr().out
    shown = [body for kind, body in blocks if kind == "text"]
    assert shown
    assert [body for body in shown if body not in printed] == []


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pipeline", "R² 0.9"),
        ("robust_errors", "clustered (40 groups)"),
        ("streaming", "1,000,000 rows"),
    ],
)
def test_examples(name, expected, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert expected in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []

"""The examples and the manual's Python code run, and its links lead somewhere."""

import doctest
import importlib
import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest

from fastols.cli import main

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted(
    page for folder in ("", "docs", "benchmarks") for page in (ROOT / folder).glob("*.md")
)
matplotlib.use("Agg")


@pytest.mark.parametrize("name", ["README.md", "docs/guide.md"])
def test_code_prints_what_the_page_shows(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / name).read_text("utf-8")
    blocks = re.findall(r"```(python|text)\n(.*?)```", page, re.DOTALL)
    exec("\n".join(body for kind, body in blocks if kind == "python"), {})
    printed = capsys.readouterr().out
    shown = [body for kind, body in blocks if kind == "text"]
    assert shown
    assert [body for body in shown if body not in printed] == []
    for command in "".join(re.findall(r"```sh\n(fastols .*?)```", page, re.DOTALL)).splitlines():
        assert main(shlex.split(command)[1:]) == 0
    for picture in re.findall(r"\(pictures/(.*?)\)", page):
        assert Path(picture).exists()
        if os.environ.get("FASTOLS_REDRAW"):
            shutil.copy(picture, ROOT / "docs" / "pictures")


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


def test_the_examples_in_docstrings():
    sources = (
        path for path in (ROOT / "python").rglob("*.py") if ">>> " in path.read_text("utf-8")
    )
    names = [".".join(path.relative_to(ROOT / "python").with_suffix("").parts) for path in sources]
    runner, parser = doctest.DocTestRunner(), doctest.DocTestParser()
    for module in map(importlib.import_module, names):
        for text in re.findall(r'"""(.*?)"""', Path(module.__file__).read_text("utf-8"), re.DOTALL):
            runner.run(parser.get_doctest(text, dict(vars(module)), module.__name__, None, None))
    assert runner.tries > 10
    assert not runner.failures


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        headings = (
            re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
        )
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings),
        ]

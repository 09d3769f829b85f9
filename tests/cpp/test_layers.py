"""The folders of cpp/src include one another in one direction."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "cpp" / "src"
LAYERS = [
    "kernels",
    "system",
    "linalg",
    "data",
    "moments",
    "residuals",
    "solvers",
    "effects",
    "inference",
    "many",
]


def test_includes_point_downwards():
    files = list(SOURCE.glob("*/*.?pp"))
    assert {path.parent.name for path in files} == set(LAYERS)
    upwards = [
        (path.name, folder)
        for path in files
        for folder in re.findall(r'#include "(?!fastols)(\w+)/', path.read_text("utf-8"))
        if LAYERS.index(folder) > LAYERS.index(path.parent.name)
    ]
    assert upwards == []

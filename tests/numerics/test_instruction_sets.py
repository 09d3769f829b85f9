from pathlib import Path

import pytest

from fastols import _core
from helpers import run_python

SETS = ["baseline", "avx2", "avx512"]


@pytest.mark.parametrize("isa", SETS[: SETS.index(_core.instruction_set())])
def test_narrower_kernels_pass_the_same_tests(isa):
    files = [
        Path(__file__).with_name(f"test_{name}.py") for name in ("parity", "exact", "hard_fits")
    ]
    files.append(Path(__file__).parents[1] / "many" / "test_every_fit.py")
    code = """
        import sys, fastols, pytest
        fastols.show_config()
        sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]]))"""
    assert f"instruction set: {isa}" in run_python(code, *files, FASTOLS_ISA=isa)


def test_an_unknown_set_is_refused():
    code = """
        import fastols
        try:
            fastols.LinearRegression().fit([[1], [2]], [1, 2])
        except ValueError as error:
            print(error)"""
    assert "baseline, avx2 or avx512" in run_python(code, FASTOLS_ISA="mmx")

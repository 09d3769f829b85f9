"""Builds the C++ library with plain CMake: its tests, its demo, and programs outside it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from fastols import reference
from helpers import problem

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
}


def run(*command, status=0):
    done = subprocess.run(list(map(str, command)), env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def build(source, folder, *definitions):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *definitions)
    run("cmake", "--build", folder, "--parallel", os.cpu_count())
    return folder


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    strict = f"-DFASTOLS_WERROR={'ON' if os.environ.get('CI') else 'OFF'}"
    return build(ROOT, tmp_path_factory.mktemp("build"), "-DFASTOLS_TESTS=ON", strict)


@pytest.fixture(scope="module")
def installed(built, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", built, "--prefix", prefix)
    return prefix


def test_cpp_tests(built):
    assert "100% tests passed" in run("ctest", "--test-dir", built, "--output-on-failure")
    assert "CMAKE_BUILD_TYPE:STRING=Release" in (built / "CMakeCache.txt").read_text()


def assert_example_is_right(output):
    X = np.array([[50, 30], [65, 12], [80, 40], [95, 5], [110, 22], [140, 8]])
    y = np.array([152, 224, 218, 331, 339, 457])
    W, b = reference.closed_form(X, y)
    variance = np.sum((y - X @ W - b) ** 2) / 3 * np.linalg.inv(5 * np.cov(X.T))[0, 0]
    expected = [b, *W, reference.r2_score(y, X @ W + b), np.sqrt(variance)]
    np.testing.assert_allclose(np.array(re.findall(r"-?\d+\.\d+", output), float), expected, 1e-5)


@pytest.mark.parametrize("flags", ["", "-O2 -march=native", "-O2 -march=native -ffast-math"])
def test_a_program_on_the_installed_package(installed, tmp_path, flags):
    flags = f"-DCMAKE_CXX_FLAGS={flags} -Wall -Wextra -Werror"
    build(ROOT / "examples" / "cpp", tmp_path, f"-DCMAKE_PREFIX_PATH={installed}", flags)
    assert_example_is_right(run(tmp_path / "house_prices"))


def test_add_subdirectory(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.21)
        project(parent LANGUAGES CXX)
        add_subdirectory("{ROOT.as_posix()}" fastols)
        add_executable(program "{ROOT.as_posix()}/examples/cpp/house_prices.cpp")
        target_link_libraries(program PRIVATE fastols::fastols)""")
    folder = build(tmp_path, tmp_path / "build", "-DCMAKE_BUILD_TYPE=Debug")
    assert_example_is_right(run(folder / "program"))


def test_demo_fits_a_csv(installed, tmp_path):
    X, y = problem(40, 2)
    np.savetxt(
        tmp_path / "data.csv",
        np.c_[X, y],
        delimiter=",",
        header="a,b,y",
        comments="",
        newline="\r\n",
    )
    rows = run(installed / "bin" / "fastols_demo", tmp_path / "data.csv").splitlines()[3:6]
    W, b = reference.closed_form(X, y)
    assert [row.split()[0] for row in rows] == ["intercept", "a", "b"]
    np.testing.assert_allclose(np.loadtxt(rows, usecols=[1, 2]).T, [[b, *W]] * 2, rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("", 1),
        ("1,2\n3,4\n", 1),
        ("a;y\n1;2\n", 1),
        ("a,y\n1,2\n\n3\n", 4),
        ("a,y\n1,2\n3,x\n", 3),
        ("a,y\n1,\n", 2),
        ("a,y\nnan,2\n", 2),
        ("a,y\r1,2\r3,x\r", 3),
        ('"a\nb",y\r\n1,x\r\n', 3),
    ],
)
def test_demo_refuses_other_files_by_line(installed, tmp_path, content, line):
    (tmp_path / "bad.csv").write_bytes(content.encode())
    assert f"line {line}:" in run(
        installed / "bin" / "fastols_demo", tmp_path / "bad.csv", status=1
    )


def test_demo_reads_quoted_names_and_any_line_end(installed, tmp_path):
    (tmp_path / "old.csv").write_bytes(b'\xef\xbb\xbf"size, ""net""",y\r1,"3"\r2,5\r4,9')
    rows = run(installed / "bin" / "fastols_demo", tmp_path / "old.csv").splitlines()
    assert rows[4].split() == ["size,", '"net"', "2", "2"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_demo_fails_if_its_output_does(installed):
    with open("/dev/full", "w") as full:
        assert subprocess.run([installed / "bin" / "fastols_demo"], stdout=full).returncode == 1

"""The native library, and the limits that it measures."""

import ctypes
import functools
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from fastols import _core

THREADS = _core.default_threads()


@functools.cache
def native():
    source = Path(__file__).resolve().parent
    build = source.parent / "build-benchmarks"
    configure = ["cmake", "-S", source, "-B", build, "-DCMAKE_BUILD_TYPE=Release"]
    for command in (configure, ["cmake", "--build", build, "--parallel", str(THREADS)]):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    library = ctypes.CDLL(str(build / "libnative.so"))
    library.burn.restype = library.read_all.restype = ctypes.c_double
    return library


def call_native(name, X, y, columns, *more):
    """The coefficients from one of the fits in native.cpp. X is column-major."""
    out = np.empty(columns + 1)
    sizes = ctypes.c_long(len(y)), ctypes.c_long(columns)
    getattr(native(), name)(X.ctypes, y.ctypes, *sizes, out.ctypes, *more)
    return out[:columns]


def _rate(work, pieces):
    """The median of what all threads together get done in a second."""
    rates = []
    with ThreadPoolExecutor(THREADS) as pool:
        for _ in range(9):
            start = time.perf_counter()
            rates.append(sum(pool.map(work, pieces)) / (time.perf_counter() - start))
    return float(np.median(rates))


@functools.cache
def limits():
    """Bytes read a second, and floating-point operations a second."""
    library = native()

    def read(piece):
        library.read_all(piece.ctypes, ctypes.c_long(len(piece)))
        return piece.nbytes

    bandwidth = _rate(read, np.array_split(np.ones(100_000_000), THREADS))
    return bandwidth, _rate(library.burn, [ctypes.c_long(20_000_000)] * THREADS)


def floor(n_bytes, flops=0):
    """The seconds that one read of the data takes, or its arithmetic at peak if that is longer."""
    bandwidth, peak = limits()
    return max(n_bytes / bandwidth, flops / peak)

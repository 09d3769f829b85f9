"""Polars' threads do not survive a fork, and whatever is then asked of them waits for ever."""

import functools
import os
import threading

import polars as pl

PATIENCE_SECONDS = 10.0


def check_polars_runs() -> None:
    """Raise an error where reading would hang."""
    if not _answers(os.getpid()):
        raise RuntimeError(
            "Text cannot be read in a process that was forked after its parent had used Polars. "
            'Start the workers with multiprocessing.get_context("spawn").'
        )


@functools.cache
def _answers(process: int) -> bool:
    """Ask once in each process. Polars does not tell whether a parent has started its threads."""
    probe = threading.Thread(target=pl.read_csv, args=(b"x\n1\n",), daemon=True)
    probe.start()
    probe.join(PATIENCE_SECONDS)
    return not probe.is_alive()

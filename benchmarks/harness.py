"""Times the contenders of a case, checks their answers, and prints a Markdown row."""

import statistics
import time
from dataclasses import dataclass, field

import numpy as np

HEADER = (
    "| case | fastols | fastest peer | ratio | must | aim | of limit | others |\n"
    "|---|--:|---|--:|--:|--:|--:|---|"
)


@dataclass
class Case:
    name: str
    ours: object  # each contender is a function that returns its answer
    peers: dict
    expected: np.ndarray
    must: float = 0
    aim: float | None = None
    floor: float | None = None  # the machine's limit, in seconds
    tolerance: float = 1e-9
    peer_tolerance: float = 1e-5
    also: dict = field(default_factory=dict)  # ratios required against particular peers


def seconds(function, budget=0.4, pause=0.15):
    """The median time of a call, and its answer."""
    time.sleep(pause)  # the previous contender's threads spin for a while before they sleep
    start = time.perf_counter()
    answer = function()
    first = time.perf_counter() - start
    times = [first] if first > 5 * budget else []
    deadline = time.perf_counter() + budget
    while first <= 5 * budget and (len(times) < 3 or time.perf_counter() < deadline):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times), answer


def show(duration):
    for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        if duration >= 0.9995 * size or unit == "µs":
            return f"{duration / size:.3g} {unit}"


def error_of(answer, expected):
    return np.max(np.abs(np.ravel(answer) - np.ravel(expected))) / np.max(np.abs(expected))


def run(case):
    """Print the case's row, and return whether it met its target, if it has one."""
    ours, answer = seconds(case.ours)
    assert error_of(answer, case.expected) <= case.tolerance, f"{case.name}: wrong answer"
    times, wrong = {}, []
    for name, peer in case.peers.items():
        duration, answer = seconds(peer)
        if error_of(answer, case.expected) <= case.peer_tolerance:
            times[name] = duration
        else:
            wrong.append(f"{name} wrong")
    best = min(times, key=times.get)
    ratio = times[best] / ours
    share = case.floor / ours if case.floor else None
    forbidden = case.floor and times[best] / case.floor < case.must / 0.8
    met = ratio >= case.must or bool(forbidden and share >= 0.8)
    met &= all(times[name] / ours >= wanted for name, wanted in case.also.items())
    others = [
        f"{name} {times[name] / ours:,.{1 if times[name] < 20 * ours else 0}f}x"
        for name in sorted(times, key=times.get)[1:]
    ]
    cells = [
        case.name,
        show(ours),
        f"{best}, {show(times[best])}",
        f"{ratio:.3g}x" if ratio < 999 else f"{ratio:.0f}x",
        f"{case.must:g}x" * bool(case.must) + " **missed**" * (not met),
        f"{case.aim:g}x" if case.aim else "",
        f"{share:.0%}" if share else "",
        ", ".join(others + wrong),
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return met if case.must else None

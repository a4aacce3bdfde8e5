"""The cost of one small operation on ``cpu``, which is what a scalar loop pays."""

from __future__ import annotations

import time
import timeit
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Report, in_turn

# e has 8 elements, a and b have 64, m is a matrix and x one of its elements.
_STATEMENTS = [
    "r = b[2:]",
    "r = e + e",
    "r = m[i, j]",
    "m[i, j] += x",
    "b[1:-1] = (a[:-2] + a[2:]) * 0.5",
    "r = x * x + 0.5",
    "r = bool(x < 2)",
    "r = float(x)",
    "r = len(a)",
    "r = a.shape",
    "r = m.T",
    "r = np.sqrt(x)",
    "r = np.sqrt(e)",
    "r = np.float64(2) * e",
    "r = a @ a",
    "r = np.dot(a, a)",
    "r = a.sum()",
]
_ROUNDS, _REPEATS = 40, 1000


def _names(convert: Any) -> dict[str, Any]:
    rng = np.random.default_rng(0)
    e, a, b, m = (convert(rng.random(shape)) for shape in (8, 64, 64, (100, 100)))
    return {"np": np, "e": e, "a": a, "b": b, "m": m, "x": m[1, 2], "i": 3, "j": 4, "r": 0}


def run(report: Report) -> None:
    report.section("Small operations on cpu (least thread CPU time)")
    for statement in _STATEMENTS:
        names = {OURS: _names(lambda x: nd.asarray(x, device="cpu")), "NumPy": _names(np.asarray)}
        for scope in names.values():
            exec(statement, scope)
        for name in "rbm":
            np.testing.assert_allclose(nd.asnumpy(names[OURS][name]), names["NumPy"][name])
        timers = {
            n: timeit.Timer(statement, timer=time.thread_time, globals=names[n]) for n in names
        }
        least = dict.fromkeys(timers, np.inf)
        for turn in range(_ROUNDS):
            for name in in_turn(timers, turn):
                least[name] = min(least[name], timers[name].timeit(_REPEATS) / _REPEATS)
        report.add(statement.removeprefix("r = "), least)

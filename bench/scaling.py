"""Time and memory at ten times the size of the other benchmarks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ndbridge as nd

from .compute import chain, distance
from .harness import OURS, Report, medians
from .peers import NDBRIDGE, random_floats
from .transfers import out_of_band

_FACTOR = 10
_TENTH = "a tenth"
_PERIOD = 1 << 20


def _compare(
    report: Report,
    label: str,
    work: Callable[[nd.Array], nd.Array],
    inputs: dict[str, nd.Array],
    check: Any,
) -> None:
    seconds, held = {}, {}
    for name, array in inputs.items():
        before = nd.stats().live_bytes
        result = _finished(work, array)
        held[name] = nd.stats().live_bytes - before
        check(result, array.size // _PERIOD)
        del result
        seconds |= medians({name: partial(_finished, work, array)}, rounds=3)
    report.add(label, seconds)
    growth = seconds[OURS] / seconds[_TENTH], held[OURS] / held[_TENTH]
    report.note("time grew {:.1f}x, and the memory held {:.1f}x".format(*growth))


def _finished(work: Callable[[nd.Array], nd.Array], array: nd.Array) -> Any:
    return NDBRIDGE.finished(work(array))


def run(report: Report) -> None:
    periods = 64 if nd.get_default_device().is_gpu else 16
    report.section(f"Scaling from {periods}M to {_FACTOR * periods}M float32")
    host = random_floats(_PERIOD)
    period = nd.asarray(host)
    inputs = {OURS: nd.tile(period, _FACTOR * periods), _TENTH: nd.tile(period, periods)}

    def ends_with(expected: Any) -> Callable[[nd.Array, int], None]:
        return lambda result, _: np.testing.assert_allclose(
            result[-_PERIOD:].numpy(), expected, 1e-5
        )

    def totals(result: nd.Array, count: int) -> None:
        np.testing.assert_allclose(float(result), count * float(distance(np, host, 0.5)), 1e-4)

    expected = chain(np, host, host, host)
    _compare(report, "chain", lambda a: chain(nd, a, a, a), inputs, ends_with(expected))
    _compare(report, "distance", lambda a: distance(nd, a, 0.5), inputs, totals)
    _compare(report, "pickle round trip", out_of_band, inputs, ends_with(host))

"""Times contenders side by side, checks their results, and prints ratios.

A benchmark is a module of this package with a function ``run(report)``.
"""

from __future__ import annotations

import gc
import importlib
import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

OURS = "ndbridge"

#: Does the work once, waits for it, and returns the result.
Contender = Callable[[], Any]

#: What samples are timed by.
clock: Callable[[], float] = time.perf_counter

_LEAST_SAMPLE_SECONDS = 2e-3
_SECONDS_PER_CONTENDER = 0.4
_LEAST_ROUNDS, _MOST_ROUNDS = 5, 41


def optional(module: str) -> Any:
    """Import a peer, or return None if it is not installed."""
    try:
        return importlib.import_module(module)
    except ImportError:
        return None


def in_turn(contenders: Iterable[str], turn: int) -> list[str]:
    """Order one round by a balanced Latin square, so that each follows each equally often.

    In a fixed order, one would always reuse pages that another had paid to fault in.
    """
    names = list(contenders)
    zigzag = [(step + 1) // 2 if step % 2 else -(step // 2) for step in range(len(names))]
    order = [names[(offset + turn) % len(names)] for offset in zigzag]
    return order[::-1] if len(names) % 2 and turn % 2 else order


def _sample(contender: Contender, repeats: int) -> float:
    start = clock()
    for _ in range(repeats):
        result = contender()
    seconds = clock() - start
    del result  # the last result is freed outside the timed region, for everyone
    return seconds / repeats


def medians(
    contenders: Mapping[str, Contender],
    check: Callable[[Any], object] | None = None,
    rounds: int | None = None,
) -> dict[str, float]:
    """Return each contender's median seconds. They take turns, so noise falls on all alike."""
    plans = {}
    for name, contender in contenders.items():
        result = contender()
        if check is not None:
            check(result)
        del result
        once = _sample(contender, 1)
        if once < _LEAST_SAMPLE_SECONDS:
            once = _sample(contender, 10)
        repeats = max(1, int(_LEAST_SAMPLE_SECONDS / once))
        affordable = int(_SECONDS_PER_CONTENDER / (once * repeats))
        plans[name] = repeats, rounds or max(_LEAST_ROUNDS, min(_MOST_ROUNDS, affordable))
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    gc.collect()
    for turn in range(max(count for _, count in plans.values())):
        for name in in_turn(plans, turn):
            repeats, count = plans[name]
            if turn < count:
                samples[name].append(_sample(contenders[name], repeats))
    return {name: statistics.median(values) for name, values in samples.items()}


def spell(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


@dataclass
class Report:
    """Prints rows as they are measured, and keeps them."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    title: str = ""

    def section(self, title: str) -> None:
        self.title = title
        print(f"\n## {title}", flush=True)

    def note(self, text: str) -> None:
        print(f"   {text}", flush=True)

    def compare(
        self,
        label: str,
        contenders: Mapping[str, Contender],
        check: Callable[[Any], object] | None = None,
        rounds: int | None = None,
    ) -> dict[str, float]:
        """Time contenders, of which one is named OURS. check raises on a wrong result."""
        return self.add(label, medians(contenders, check, rounds))

    def add(self, label: str, seconds: dict[str, float]) -> dict[str, float]:
        """Record times. Each peer's is also printed as a multiple of ours."""
        self.rows.append({"section": self.title, "label": label, "seconds": seconds})
        ours = seconds[OURS]
        peers = (f"{n} {spell(s)} ({s / ours:.2f}x)" for n, s in seconds.items() if n != OURS)
        print(f"{label:<34}{spell(ours):>9} | {', '.join(peers)}", flush=True)
        return seconds

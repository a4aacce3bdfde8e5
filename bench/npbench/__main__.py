"""Times NPBench's programs on the default device, beside their peers.

ndbridge runs each NumPy program unchanged, with ``np`` bound to ``ndbridge.numpy``. Its peer is
NumPy, and on a GPU also NPBench's ports to CuPy and to ``jax.jit``, where those are installed.
"""

from __future__ import annotations

import argparse
import gc
import importlib.util
import json
import os
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import ndbridge as nd
import ndbridge.numpy

from .chart import draw_ratios
from .harness import OURS, in_turn, spell
from .peers import NDBRIDGE, NUMPY, Library, gpu_peers, to_host

_PORTS = {OURS: "numpy", "NumPy": "numpy", "CuPy": "cupy", "JAX": "jax"}
_MOST_ROUNDS = 15


def _load(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Program:
    """One of NPBench's programs, with the inputs of a preset."""

    def __init__(self, checkout: Path, name: str, preset: str) -> None:
        self._info = json.loads((checkout / "bench_info" / f"{name}.json").read_text())["benchmark"]
        self._folder = checkout / "npbench" / "benchmarks" / self._info["relative_path"]
        self._inputs = dict(self._info["parameters"][preset])
        if setup := self._info.get("init"):
            initialize = getattr(_load(self._source("")), setup["func_name"])
            made = initialize(*(self._inputs[name] for name in setup["input_args"]))
            names = setup["output_args"]
            self._inputs.update(zip(names, made if len(names) > 1 else [made], strict=True))

    def _source(self, suffix: str) -> Path:
        return self._folder / f"{self._info['module_name']}{suffix}.py"

    def port(self, library: Library) -> Callable[..., Any]:
        module = _load(self._source("_" + _PORTS[library.name]))
        if library is NDBRIDGE:
            vars(module)["np"] = ndbridge.numpy
        function: Callable[..., Any] = getattr(module, self._info["func_name"])
        return function

    def run(
        self, library: Library, function: Callable[..., Any], clock: Callable[[], float]
    ) -> tuple[float, list[Any], list[Any]]:
        """Return the seconds of one finished call, its results, and the arguments it may write."""
        arrays = {name: library.upload(self._inputs[name]) for name in self._info["array_args"]}
        for array in arrays.values():
            library.wait(array)
        arguments = [arrays.get(name, self._inputs[name]) for name in self._info["input_args"]]
        gc.collect()
        start = clock()
        result = function(*arguments)
        results = list(result) if isinstance(result, tuple) else [] if result is None else [result]
        for array in [*results, *arrays.values()]:
            if library is not NDBRIDGE or isinstance(array, nd.Array):
                library.wait(array)
        return clock() - start, results, list(arrays.values())

    def matches(self, found: Any, expected: Any) -> bool:
        """Apply NPBench's tolerances: for each element, or else for the norm."""
        found, expected = np.asarray(found), np.asarray(expected)
        if found.shape != expected.shape:
            return False
        rtol, atol = self._info.get("rtol", 1e-5), self._info.get("atol", 1e-8)
        if np.allclose(found, expected, rtol, atol, equal_nan=True):
            return True
        error = np.linalg.norm(found - expected) / np.linalg.norm(expected)
        return bool(error < self._info.get("norm_error", 1e-5))

    def check(self, library: Library, outcome: list[list[Any]], expected: list[list[Any]]) -> None:
        results, arguments = ([to_host(array) for array in arrays] for arrays in outcome)
        if library.name == "JAX":  # which returns what the others write in place
            wanted = [*expected[0], *expected[1]]
            right = all(any(self.matches(found, one) for one in wanted) for found in results)
        else:
            # Some ports do not return the argument that they write in place.
            returned = expected[0] if results or library.name == OURS else []
            pairs = zip(results + arguments, returned + expected[1], strict=True)
            right = all(self.matches(found, wanted) for found, wanted in pairs)
        if not right:
            raise ValueError("the result differs from NumPy's")


@contextmanager
def _within(seconds: float) -> Iterator[None]:
    def stop(*_: object) -> None:
        raise TimeoutError(f"over {seconds:g} s")

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


@dataclass
class Row:
    program: str
    seconds: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    launches: int = 0

    def ratio(self, peer: str) -> float | None:
        both = OURS in self.seconds and peer in self.seconds
        return self.seconds[peer] / self.seconds[OURS] if both else None

    def __str__(self) -> str:
        ours = spell(self.seconds[OURS]) if OURS in self.seconds else "-"
        peers = [
            f"{peer} {spell(seconds)}" + (f" ({ratio:.2f}x)" if (ratio := self.ratio(peer)) else "")
            for peer, seconds in self.seconds.items()
            if peer != OURS
        ]
        peers += [f"{name} FAILED: {why}" for name, why in self.failures.items()]
        return f"{self.program:<25}{ours:>9}{self.launches:>9} launches | {', '.join(peers)}"


def measure(name: str, libraries: list[Library], options: argparse.Namespace) -> Row:
    """Check each library's first run, which also compiles, then time them in turns."""
    program, row = Program(options.checkout, name, options.preset), Row(name)
    clock = time.process_time if options.cpu_time else time.perf_counter
    _, *expected = program.run(NUMPY, program.port(NUMPY), clock)
    ports: dict[str, tuple[Library, Callable[..., Any]]] = {}
    for library in libraries:
        try:
            with _within(options.limit):
                function = program.port(library)
                _, *outcome = program.run(library, function, clock)
            program.check(library, outcome, expected)
            ports[library.name] = library, function
        except Exception as error:  # one failure must not hide the other programs' times
            row.failures[library.name] = f"{type(error).__name__}: {error}"[:120].splitlines()[0]
    samples: dict[str, list[float]] = {name: [] for name in ports}
    for turn in range(_MOST_ROUNDS):
        for contender in in_turn(ports, turn):
            if sum(samples[contender]) < options.seconds or not turn:
                before = nd.stats().kernels_launched
                samples[contender].append(program.run(*ports[contender], clock)[0])
                if contender == OURS:
                    row.launches = nd.stats().kernels_launched - before
    row.seconds = {name: statistics.median(values) for name, values in samples.items()}
    return row


def ratios_to(rows: list[Row], peer: str) -> dict[str, float]:
    return {row.program: ratio for row in rows if (ratio := row.ratio(peer))}


def summarise(rows: list[Row], peer: str) -> str:
    ratios = ratios_to(rows, peer)
    if not ratios:
        return f"Against {peer}: no program ran on both."
    worst = min(ratios, key=ratios.__getitem__)
    return (
        f"Against {peer}: geometric mean {statistics.geometric_mean(ratios.values()):.2f}x over "
        f"{len(ratios)} of {len(rows)} programs, worst {ratios[worst]:.2f}x ({worst})."
    )


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.npbench", description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of spcl/npbench")
    parser.add_argument("names", nargs="*", metavar="NAME", help="programs; by default, all")
    parser.add_argument("--preset", choices=["S", "M", "L", "paper"], default="S")
    parser.add_argument("--peers", nargs="*", choices=["NumPy", "CuPy", "JAX"])
    parser.add_argument("--seconds", type=float, default=0.5, help="of samples for each median")
    parser.add_argument("--limit", type=float, default=120, help="seconds for a first run")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, not wall time")
    parser.add_argument("--json", type=Path, help="also write the medians here")
    parser.add_argument("--chart", type=Path, help="also draw the ratios here")
    options = parser.parse_args()
    available = sorted(path.stem for path in options.checkout.glob("bench_info/*.json"))
    if not available:
        parser.error(f"{options.checkout} has no bench_info/*.json: it is no checkout of NPBench")
    if unknown := set(options.names) - set(available):
        parser.error(f"no program {', '.join(unknown)}: choose from {', '.join(available)}")
    options.names = options.names or available
    return options


def main() -> None:
    options, device = _options(), nd.get_default_device()
    os.environ.setdefault("JAX_ENABLE_X64", "1")
    installed = {"NumPy": NUMPY, **(gpu_peers() if device.is_gpu else {})}
    wanted = _PORTS if options.peers is None else options.peers
    peers = [library for name, library in installed.items() if name in wanted]
    print(f"{device} ({device.name}), {os.cpu_count()} cores, preset {options.preset}")
    print("Medians. In brackets: a peer's time over ours, so above 1x ndbridge is faster.")
    rows = []
    for name in options.names:
        rows.append(measure(name, [NDBRIDGE, *peers], options))
        print(rows[-1], flush=True)
        if options.json:
            saved = {"device": device.name, "preset": options.preset, "rows": rows}
            options.json.write_text(json.dumps(saved, default=vars, indent=1))
    for peer in peers:
        print(summarise(rows, peer.name))
    if options.chart:
        ratios = {peer.name: ratios_to(rows, peer.name) for peer in peers}
        draw_ratios(ratios, f"NPBench, preset {options.preset}, on {device.name}", options.chart)
    if failed := [row.program for row in rows if OURS in row.failures]:
        raise SystemExit(f"ndbridge failed {', '.join(failed)}")


if __name__ == "__main__":
    main()

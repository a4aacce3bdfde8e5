"""Runs programs with one library. Everything here happens in a child process."""

from __future__ import annotations

import gc
import os
import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import ndbridge as nd
import ndbridge.numpy

from ..peers import GPU_PEERS, NDBRIDGE, NUMPY, Library, to_host
from .program import Program, as_list

_TICK_SECONDS, _WARM_UP_TICKS = 0.02, 20
#: Waking a process and its GPU context takes about 0.5 ms, so a shorter run than this is repeated.
_SHORT_SECONDS = 0.05


@dataclass(frozen=True)
class Contender:
    name: str
    #: Where ndbridge runs. A peer has none.
    device: str | None = None
    guarded: bool = False
    cpu_time: bool = False


@dataclass(frozen=True)
class Sample:
    seconds: float
    launches: int
    compiled: bool


def configure_peers(store: Path) -> None:
    """Set the environment that child processes inherit."""
    settings = {
        "CUPY_CACHE_DIR": str(store / "cupy"),
        "JAX_COMPILATION_CACHE_DIR": str(store / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "JAX_ENABLE_X64": "1",
        "JAX_DEFAULT_MATMUL_PRECISION": "highest",  # TF32 would fail the check
    }
    os.environ.update({name: value for name, value in settings.items() if name not in os.environ})


@cache
def library_of(contender: Contender) -> Library:
    if contender.device:
        return NDBRIDGE
    return NUMPY if contender.name == NUMPY.name else GPU_PEERS[contender.name]()


class _Abandoned(BaseException):
    pass


@contextmanager
def _briefly() -> Iterator[None]:
    """Abandon a long loop. Ticks merge during a native call, so a compile costs only one."""
    ticks = 0

    def tick(*_: object) -> None:
        nonlocal ticks
        ticks += 1
        if ticks == _WARM_UP_TICKS:
            raise _Abandoned

    signal.signal(signal.SIGALRM, tick)
    with suppress(_Abandoned):
        signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


class Runner:
    """A contender's port of a program, with its inputs uploaded."""

    def __init__(self, contender: Contender, program: Program) -> None:
        self._contender, self._program = contender, program
        self._library = library_of(contender)
        if contender.device:
            nd.set_default_device(contender.device)
            self._function = program.port("numpy", ndbridge.numpy)
        else:
            self._function = program.port(contender.name.lower())
        self._reference = program.reference()
        self._arrays: dict[str, Any] = {}
        self._results: list[Any] = []
        self._upload()
        gc.collect()
        gc.freeze()  # so that the collection before each sample is quick

    def _upload(self) -> None:
        for name, array in self._reference.arrays.items():
            if name not in self._arrays or name in self._reference.written:
                self._arrays[name] = self._library.finished(self._library.upload(array))

    def _counts(self) -> tuple[int, int]:
        """Return the launches, if they are known, and the compiles so far."""
        if self._contender.device:
            stats = nd.stats()
            return stats.kernels_launched, stats.kernels_compiled
        if self._library.name == "CuPy":
            return 0, sum(1 for _ in Path(os.environ["CUPY_CACHE_DIR"]).glob("*"))
        return 0, 0

    def _run(self, within: AbstractContextManager[object]) -> Sample:
        guard = nd.transfer_guard("raise") if self._contender.guarded else nullcontext()
        clock = time.process_time if self._contender.cpu_time else time.perf_counter
        self._results = []
        self._upload()
        arguments = self._program.arguments(self._reference.scalars | self._arrays)
        launches, compiles = self._counts()
        seconds = float("inf")
        with guard, within:
            start = clock()
            self._results = as_list(self._function(*arguments))
            outputs = [*self._results, *(self._arrays[name] for name in self._reference.written)]
            self._library.wait(outputs)
            seconds = clock() - start
        if self._contender.device:
            nd.synchronize()  # after a run that was abandoned
        launched, compiled = self._counts()
        return Sample(seconds, launched - launches, compiled > compiles)

    def warm_up(self) -> None:
        # JAX compiles a program whole, and traces it in Python first.
        self._run(nullcontext() if self._library.name == "JAX" else _briefly())

    def sample(self) -> Sample:
        gc.collect()
        first = self._run(nullcontext())
        return self._run(nullcontext()) if first.seconds < _SHORT_SECONDS else first

    def profile(self) -> str:
        """Return the table of a run, or of its start."""
        profile = nd.profile()

        @contextmanager
        def profiling() -> Iterator[None]:
            with profile, _briefly():
                yield

        self._run(profiling())
        return str(profile)

    def check(self) -> None:
        """Compare the last sample's results and arguments with NumPy's."""
        reference, matches = self._reference, self._program.matches
        results = [to_host(result) for result in self._results]
        if self._library.name == "JAX":  # which returns what the others write in place
            wanted = [*reference.results, *(reference.arrays | reference.written).values()]
            right = bool(results) and all(any(matches(r, one) for one in wanted) for r in results)
        else:
            # Some ports do not return the argument that they write in place.
            returned = reference.results if results or self._contender.device else []
            last = reference.arrays | reference.written
            wrong = {k for k, array in self._arrays.items() if not matches(to_host(array), last[k])}
            right = all(matches(*pair) for pair in zip(results, returned, strict=True)) and (
                not wrong or wrong <= self._program.chaotic_arguments()
            )
        if not right:
            raise ValueError("the result differs from NumPy's")


_loaded: list[Runner] = []


def load(contender: Contender, program: Program) -> None:
    _loaded.clear()
    gc.unfreeze()
    _loaded.append(Runner(contender, program))


def call(method: str) -> Any:
    """Call a method of the runner that this process loaded last."""
    return getattr(_loaded[0], method)()


def fill_cache(contender: Contender, program: Program) -> None:
    Runner(contender, program).warm_up()
    gc.unfreeze()

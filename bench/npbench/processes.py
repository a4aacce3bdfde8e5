"""Each contender has its own process, so that a limit can stop it and a crash ends no other."""

from __future__ import annotations

import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from typing import Any

from . import runner
from .program import Program
from .runner import Contender

_SPAWN = multiprocessing.get_context("spawn")


class Process:
    """Does one call at a time, and starts again after it has been stopped."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self._start()

    def _start(self) -> None:
        self._executor = ProcessPoolExecutor(1, _SPAWN)
        self._pid = self._executor.submit(os.getpid)
        self._call: Future[Any] = self._executor.submit(_import, self.contender)

    def begin(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = self._executor.submit(function, *arguments)

    def finish(self, limit: float | None) -> Any:
        try:
            return self._call.result(limit)
        except (TimeoutError, BrokenExecutor) as error:
            self.stop()
            self._start()
            raise (
                TimeoutError(f"over {limit:g} s") if type(error) is TimeoutError else error
            ) from None

    def stop(self) -> None:
        if not self._call.done():
            os.kill(self._pid.result(), signal.SIGKILL)
        self._executor.shutdown()


def _import(contender: Contender) -> None:
    runner.library_of(contender)


def _stored(program: Program) -> Program:
    program.store_reference()
    return program


def prepare(programs: list[Program], contenders: list[Contender], jobs: int, limit: float) -> str:
    """Store references and fill the kernel caches, many at once. Timing does whatever is left."""
    deadline = time.monotonic() + limit
    tasks = []
    compiling = [c for c in contenders if c.name != "NumPy" and c.device != "cpu"]
    with ExitStack() as stack, suppress(multiprocessing.TimeoutError):
        references = stack.enter_context(_SPAWN.Pool(jobs)).imap_unordered(_stored, programs)
        # A pool for each, since a library takes seconds to start.
        pools = {c: stack.enter_context(_SPAWN.Pool(-(-jobs // len(compiling)))) for c in compiling}
        for _ in programs:
            program = references.next(max(0, deadline - time.monotonic()))
            for contender, pool in pools.items():
                task = pool.apply_async(runner.fill_cache, (contender, program))
                tasks.append((f"{program.name} ({contender.name})", task))
        for _, task in tasks:
            task.wait(max(0, deadline - time.monotonic()))
    left = [name for name, task in tasks if not task.ready()]
    return (
        f"Prepared {len(tasks) - len(left)} of {len(programs) * len(compiling)} ports in "
        f"{time.monotonic() - deadline + limit:.0f} s. Unfinished: {', '.join(left) or 'none'}."
    )

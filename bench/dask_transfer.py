"""Moves a 256 MiB chunk from one Dask worker to another."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Report, in_turn, optional

_ELEMENTS = 1 << 26
_ROUNDS = 5


def _host_chunk() -> Any:
    return np.arange(_ELEMENTS, dtype=np.int32)


def _device_chunk() -> nd.Array:
    return nd.arange(_ELEMENTS, dtype=nd.int32, device="cpu")


def _last(chunk: Any) -> int:
    return int(chunk[-1])


def _seconds_to_copy(chunk: Any) -> float:
    start = time.perf_counter()
    twin = chunk.copy()
    seconds = time.perf_counter() - start
    del twin
    return seconds


def _seconds_to_move(client: Any, make: Callable[[], Any]) -> float:
    source, target = client.nthreads()
    chunk = client.submit(make, workers=[source], pure=False)
    client.submit(_last, chunk, workers=[source], pure=False).result()
    start = time.perf_counter()
    last = client.submit(_last, chunk, workers=[target], pure=False).result()
    seconds = time.perf_counter() - start
    assert last == _ELEMENTS - 1, "wrong result"
    return seconds


def run(report: Report) -> None:
    report.section("A cpu chunk between two Dask workers")
    distributed = optional("distributed")
    if distributed is None:
        report.note("skipped: Dask is not installed")
        return
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        memory_limit=None,
        env={"NDBRIDGE_DEVICE": "cpu"},
    )
    chunks = {OURS: _device_chunk, "NumPy": _host_chunk}
    host, rounds = _host_chunk(), []
    with cluster, distributed.Client(cluster) as client:
        for turn in range(1 + _ROUNDS):
            moves = {name: _seconds_to_move(client, chunks[name]) for name in in_turn(chunks, turn)}
            rounds.append((moves[OURS], moves["NumPy"], _seconds_to_copy(host)))
    ours, numpy, copy = map(statistics.median, zip(*rounds[1:], strict=True))
    report.add("move, 256 MiB", {OURS: ours, "NumPy": numpy, "NumPy + 2 copies": numpy + 2 * copy})

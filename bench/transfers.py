"""Uploads, downloads, pickling and deep copies."""

from __future__ import annotations

import copy
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Contender, Report
from .peers import NDBRIDGE, Library, gpu_peers, random_floats, to_host

_GPU_SIZES = {"8 elements": 32, "64 KiB": 1 << 16, "4 MiB": 1 << 22, "256 MiB": 1 << 28}


def out_of_band(array: Any) -> Any:
    buffers: list[pickle.PickleBuffer] = []
    return pickle.loads(pickle.dumps(array, 5, buffer_callback=buffers.append), buffers=buffers)


def _equal_to(host: Any) -> Callable[[Any], None]:
    def check(result: Any) -> None:
        got = to_host(pickle.loads(result) if isinstance(result, bytes) else result)
        assert np.array_equal(got, host), "wrong result"

    return check


def _bus(host: Any, peers: dict[str, Library]) -> dict[str, Contender]:
    """Return an upload from pinned memory, which nothing can beat."""
    if "PyTorch" not in peers:
        return {}
    torch = peers["PyTorch"]
    pinned, target = torch.xp.from_numpy(host).pin_memory(), torch.upload(host)
    return {"bus": lambda: torch.finished(target.copy_(pinned, non_blocking=True))}


def compare_on_gpu(
    report: Report, size: str, host: Any, peers: dict[str, Library], rounds: int | None = None
) -> None:
    libraries = [NDBRIDGE, *peers.values()]
    arrays = {library.name: library.upload(host) for library in libraries}

    def row(label: str, work: Callable[[Library, Any], Any], **more: Contender) -> None:
        def contender(library: Library) -> Contender:
            array = arrays[library.name]
            return lambda: work(library, array)

        contenders = {library.name: contender(library) for library in libraries}
        report.compare(f"{label}, {size}", contenders | more, _equal_to(host), rounds)

    row("upload", lambda lib, _: lib.finished(lib.upload(host)), **_bus(host, peers))
    row("download", lambda lib, a: lib.download(a))
    row(
        "pickle round trip",
        lambda lib, a: lib.finished(out_of_band(a.copy() if lib.name == "JAX" else a)),
    )
    row("deepcopy", lambda lib, a: lib.finished(copy.deepcopy(a)))


def _in_band(report: Report, host: Any, cupy: Library | None) -> None:
    libraries = [NDBRIDGE, *([cupy] if cupy else [])]
    arrays = {lib.name: lib.upload(host) for lib in libraries} | {"NumPy": host}
    waits = {lib.name: lib.finished for lib in libraries} | {"NumPy": lambda array: array}
    for protocol in (4, 5):
        label, check = f"protocol {protocol}, 256 MiB", _equal_to(host)
        dumps = {name: partial(pickle.dumps, array, protocol) for name, array in arrays.items()}
        report.compare(f"dumps, {label}", dumps, check)
        loads = {name: partial(_load, dump(), waits[name]) for name, dump in dumps.items()}
        report.compare(f"loads, {label}", loads, check)


def _load(payload: bytes, wait: Callable[[Any], Any]) -> Any:
    return wait(pickle.loads(payload))


def _beside_numpy(report: Report) -> None:
    host = random_floats(1 << 24)
    array, check, finished = nd.asarray(host), _equal_to(host), NDBRIDGE.finished
    ours, theirs = pickle.dumps(array, 5), pickle.dumps(host, 5)
    rows: dict[str, tuple[Contender, Contender]] = {
        "upload": (lambda: finished(nd.asarray(host)), host.copy),
        "download": (lambda: np.asarray(array), host.copy),
        "deepcopy": (lambda: finished(copy.deepcopy(array)), host.copy),
        "dumps": (lambda: pickle.dumps(array, 5), lambda: pickle.dumps(host.copy(), 5)),
        "loads": (lambda: finished(pickle.loads(ours)), lambda: pickle.loads(theirs).copy()),
    }
    for label, (contender, numpy) in rows.items():
        report.compare(f"{label}, 64 MiB", {OURS: contender, "NumPy": numpy}, check)


def run(report: Report) -> None:
    report.section("Transfers, pickling and copies of float32")
    if not nd.get_default_device().is_gpu:
        _beside_numpy(report)
        return
    peers = gpu_peers()
    for size, nbytes in _GPU_SIZES.items():
        compare_on_gpu(report, size, random_floats(nbytes // 4), peers)
    _in_band(report, random_floats(1 << 26), peers.get("CuPy"))

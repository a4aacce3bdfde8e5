"""ndbridge.shared: transfers against the bus, the cost of sharing, and ufuncs."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Contender, Report, optional
from .peers import random_floats, to_host

_BUS = "pinned copy"


def run(report: Report) -> None:
    report.section("Shared arrays of float32")
    try:
        nd.asarray(nd.shared.empty(1, np.float32), copy=False)
    except ValueError:
        _transfers(report)
    else:
        _sharing(report)
    _ufuncs(report)


def _bus(host: Any) -> tuple[Contender, Contender] | None:
    """Return a bare upload and download between existing pinned and device memory."""
    if cupy := optional("cupy"):
        pinned = np.frombuffer(cupy.cuda.alloc_pinned_memory(host.nbytes), host.dtype, host.size)
        pinned[:] = host
        array = cupy.asarray(host)

        def upload() -> Any:
            array.set(pinned)
            cupy.cuda.runtime.deviceSynchronize()
            return array

        return upload, lambda: array.get(out=pinned)
    if (torch := optional("torch")) and torch.cuda.is_available():
        source = torch.from_numpy(host).pin_memory()
        tensor = source.cuda()
        return lambda: tensor.copy_(source), lambda: source.copy_(tensor)
    return None


def _transfers(report: Report) -> None:
    host = random_floats(64 << 20)
    s, a = nd.shared.asarray(host), nd.asarray(host)

    def upload(source: Any) -> nd.Array:
        array = nd.asarray(source)
        nd.evaluate(array)
        return array

    def check(result: Any) -> None:
        assert np.array_equal(to_host(result), host)

    uploads = {OURS: lambda: upload(s), "from an ndarray": lambda: upload(host)}
    downloads = {OURS: lambda: nd.shared.asarray(a), "to an ndarray": a.numpy}
    if bus := _bus(host):
        uploads[_BUS], downloads[_BUS] = bus
    else:
        report.note("Neither CuPy nor PyTorch is here to measure the bus.")
    report.compare("upload 256 MiB", uploads, check)
    report.compare("download 256 MiB", downloads, check)


def _sharing(report: Report) -> None:
    for label, size in (("4 KiB", 1 << 10), ("256 MiB", 64 << 20)):
        _share(report, label, nd.shared.ones(size, np.float32))


def _share(report: Report, label: str, s: Any) -> None:
    a = nd.asarray(s, memory_kind="shared")

    def check(result: Any) -> None:
        assert result.size == s.size and result[-1] == 1

    lend = {OURS: lambda: nd.asarray(s, copy=False), "a copy": lambda: nd.asarray(s)}
    view = {OURS: lambda: nd.shared.asarray(a, copy=False), "a copy": lambda: nd.shared.asarray(a)}
    report.compare(f"share {label} with the device", lend, check)
    report.compare(f"share {label} with the host", view, check)


def _ufuncs(report: Report) -> None:
    for label, size in (("16M", 1 << 24), ("100", 100)):
        _add(report, label, random_floats(size))


def _add(report: Report, label: str, host: Any) -> None:
    s, expected = nd.shared.asarray(host), host + host

    def check(result: Any) -> None:
        assert np.array_equal(result, expected)

    report.compare(
        f"add, {label} elements", {OURS: lambda: s + s, "ndarray": lambda: host + host}, check
    )

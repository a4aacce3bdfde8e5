"""The cuda device beside CuPy, PyTorch and our OpenCL on the same card."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Report, optional
from .peers import random_floats, to_host

cupy, torch = optional("cupy"), optional("torch")


def run(report: Report) -> None:
    if not (nd.devices("cuda") and cupy and torch):
        report.note("skipped: this needs an NVIDIA GPU, CuPy and PyTorch")
        return
    for part in (exchange, on_a_tensor, beside_opencl, libraries):
        part(report)


def _near(expected: Any, tolerance: float) -> Callable[[Any], None]:
    def check(result: Any) -> None:
        got, wanted = (x.ravel()[:: 1 + x.size // 100_003] for x in (to_host(result), expected))
        assert np.abs(got - wanted).max() <= tolerance * np.abs(wanted).max()

    return check


def _evaluated(compute: Callable[..., Any], *args: Any) -> Any:
    result = compute(*args)
    nd.evaluate(result)
    return result


def _synchronized(compute: Callable[..., Any], *args: Any) -> Any:
    result = compute(*args)
    cupy.cuda.runtime.deviceSynchronize()
    return result


def exchange(report: Report) -> None:
    report.section(f"Exchange with PyTorch, on {nd.Device('cuda').name}")

    def is_ones(result: Any) -> None:
        assert float(result[-1]) == 1

    for label, size in (("1 KiB", 1 << 8), ("1 GiB", 1 << 28)):
        t = torch.ones(size, device="cuda")
        imports = {OURS: partial(nd.from_dlpack, t), "CuPy": partial(cupy.from_dlpack, t)}
        report.compare(f"import {label}", imports, is_ones)
        arrays = {OURS: nd.asarray(t), "CuPy": cupy.ones(size, "f4")}
        exports = {name: partial(torch.from_dlpack, a) for name, a in arrays.items()}
        report.compare(f"export {label}", exports, is_ones)


def libraries(report: Report) -> None:
    report.section("NVIDIA's libraries")

    def compare(label: str, compute: Callable[..., Any], tolerance: float, *hosts: Any) -> None:
        ours = [nd.asarray(host, device="cuda") for host in hosts]
        theirs = [cupy.asarray(host) for host in hosts]
        contenders = {
            OURS: partial(_evaluated, compute, nd, *ours),
            "CuPy": partial(_synchronized, compute, cupy, *theirs),
        }
        report.compare(label, contenders, _near(contenders["CuPy"]().get(), tolerance))

    square = random_floats(4096, 4096) - 0.5
    for dtype, tolerance in (("float16", 2e-3), ("float32", 1e-5), ("float64", 1e-13)):
        compare(f"matmul 4096² {dtype}", lambda _, a: a @ a, tolerance, square.astype(dtype))
    signal = square.astype("complex64")
    compare("fft 2²⁴ complex64", lambda xp, a: xp.fft.fft(a), 1e-5, signal.ravel())
    compare("fftn 4096² complex64", lambda xp, a: xp.fft.fftn(a), 1e-5, signal)
    compare("rfft 4096 rows of 4096", lambda xp, a: xp.fft.rfft(a), 1e-5, square)
    system = square[:2048, :2048].astype("float64")
    compare("solve 2048² float64", lambda xp, a, b: xp.linalg.solve(a, b), 1e-8, system, system[0])
    small = square[:1024, :1024].copy()
    compare("svd 1024² float32", lambda xp, a: xp.linalg.svd(a)[1], 1e-3, small)


def _chain(xp: Any, x: Any) -> Any:
    """The tanh form of GELU."""
    return 0.5 * x * (1 + xp.tanh(0.7978846 * (x + 0.044715 * x * x * x)))


def _long_chain(xp: Any, x: Any) -> Any:
    """A chain that reads its input once."""
    return _chain(xp, x * 2 - 1)


def beside_opencl(report: Report) -> None:
    twins = [d for d in nd.devices() if d.uuid == nd.Device("cuda").uuid]
    if not twins:
        return
    report.section("Beside OpenCL on the same card")
    devices = {OURS: nd.Device("cuda"), "OpenCL": twins[0]}
    for label, size in (("4 KiB", 1 << 10), ("256 MiB", 1 << 26)):
        host = random_floats(size)
        cases: dict[str, tuple[Callable[[Any], Any], Any]] = {
            "upload": (lambda a, h=host: _evaluated(nd.asarray, h, None, a.device), host),
            "download": (nd.asnumpy, host),
            "pickle round trip": (_through_pickle, host),
            "fused chain": (
                partial(_evaluated, _chain, nd),
                _chain(cupy, cupy.asarray(host)).get(),
            ),
        }
        arrays = {name: nd.asarray(host, device=device) for name, device in devices.items()}
        for name, (work, expected) in cases.items():
            contenders = {who: partial(work, a) for who, a in arrays.items()}
            report.compare(f"{name} {label}", contenders, _near(expected, 1e-5))


def _through_pickle(a: Any) -> Any:
    with nd.default_device(a.device):
        return _evaluated(pickle.loads, pickle.dumps(a, 5))


def on_a_tensor(report: Report) -> None:
    report.section("A chain on a PyTorch tensor of 256 MiB, with import and export")
    t = torch.rand(1 << 26, device="cuda")

    def ours(chain: Callable[..., Any]) -> Any:
        return torch.from_dlpack(chain(nd, nd.from_dlpack(t)))

    for label, chain in (("gelu(x)", _chain), ("gelu(2x - 1)", _long_chain)):
        contenders = {
            OURS: partial(_synchronized, ours, chain),
            "PyTorch": partial(_synchronized, chain, torch, t),
        }
        report.compare(label, contenders, _near(to_host(chain(torch, t)), 1e-5))

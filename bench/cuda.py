"""The cuda device beside CuPy, PyTorch and our OpenCL on the same card.

On a machine without Go, the Go rows need NDBRIDGE_BENCH_LIBRARY, as in go_calls.py.
"""

from __future__ import annotations

import os
import pickle
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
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
    for part in (exchange, on_tensors, libraries, beside_opencl):
        part(report)


def _near(expected: Any, tolerance: float) -> Callable[[Any], None]:
    """Compare a sample of the elements, which spares downloading them all."""

    def sample(x: Any) -> Any:
        flat = x.reshape(-1)
        return to_host(flat[:: 1 + len(flat) // 100_003])

    wanted = sample(expected)

    def check(result: Any) -> None:
        assert np.abs(sample(result) - wanted).max() <= tolerance * np.abs(wanted).max()

    return check


def _evaluated(compute: Callable[..., Any], *args: Any) -> Any:
    result = compute(*args)
    nd.evaluate(result)
    return result


def _synchronized(compute: Callable[..., Any], *args: Any) -> Any:
    result = compute(*args)
    cupy.cuda.runtime.deviceSynchronize()
    return result


def _our_devices() -> dict[str, nd.Device]:
    cuda = nd.Device("cuda")
    twins = [d for d in nd.devices() if d.uuid == cuda.uuid]
    return dict(zip((OURS, "OpenCL"), (cuda, *twins), strict=False))


def exchange(report: Report) -> None:
    report.section(f"Exchange with PyTorch, on {nd.Device('cuda').name}")

    def is_ones(result: Any) -> None:
        assert float(result[-1]) == 1

    for label, size in (("1 KiB", 1 << 8), ("1 GiB", 1 << 28)):
        t = torch.ones(size, device="cuda")
        ours, theirs = nd.asarray(t), cupy.ones(size, "f4")
        before = nd.stats()
        torch.from_dlpack(nd.from_dlpack(t)), torch.from_dlpack(ours)
        change = nd.stats() - before
        assert change.uploads == change.downloads == change.kernels_launched == 0
        imports = {OURS: partial(nd.from_dlpack, t), "CuPy": partial(cupy.from_dlpack, t)}
        report.compare(f"import {label}", imports, is_ones)
        arrays = {OURS: ours, "CuPy": theirs}
        exports = {name: partial(torch.from_dlpack, a) for name, a in arrays.items()}
        report.compare(f"export {label}", exports, is_ones)


def libraries(report: Report) -> None:
    report.section("NVIDIA's libraries")

    def compare(
        label: str, compute: Callable[..., Any], tolerance: float, *given: Any, opencl: bool = True
    ) -> None:
        contenders = {}
        for name, device in _our_devices().items():
            if opencl or name == OURS:
                ours = [nd.asarray(x, device=device) for x in given]
                contenders[name] = partial(_evaluated, compute, nd, *ours)
        contenders["CuPy"] = partial(_synchronized, compute, cupy, *given)
        contenders["PyTorch"] = partial(
            _synchronized, compute, torch, *map(torch.from_dlpack, given)
        )
        report.compare(label, contenders, _near(contenders["CuPy"](), tolerance), rounds=9)

    square = cupy.asarray(random_floats(4096, 4096) - 0.5)
    for dtype, tolerance in (("float16", 2e-3), ("float32", 1e-5), ("float64", 1e-13)):
        compare(f"matmul 4096² {dtype}", lambda _, a: a @ a, tolerance, square.astype(dtype))
    signal = square.astype("complex64")
    compare("fft 2²⁴ complex64", lambda xp, a: xp.fft.fft(a), 1e-5, signal.ravel())
    compare("fftn 4096² complex64", lambda xp, a: xp.fft.fftn(a), 1e-5, signal)
    compare("rfft 4096 rows of 4096", lambda xp, a: xp.fft.rfft(a), 1e-5, square)
    system = square[:2048, :2048].astype("float64")
    compare("solve 2048² float64", lambda xp, a, b: xp.linalg.solve(a, b), 1e-8, system, system[0])
    small = square[:1024, :1024].copy()  # OpenCL's is NumPy's, on the host.
    compare("svd 1024² float32", lambda xp, a: xp.linalg.svd(a)[1], 1e-3, small, opencl=False)


def _gelu(xp: Any, x: Any) -> Any:
    return 0.5 * x * (1 + xp.tanh(0.7978846 * (x + 0.044715 * x * x * x)))


def _shifted_gelu(xp: Any, x: Any) -> Any:
    return _gelu(xp, x * 2 - 1)


def _bell(xp: Any, a: Any, b: Any) -> Any:
    return xp.exp(-(a * a + b * b) / 2) + 1


def beside_opencl(report: Report) -> None:
    report.section("Transfers and fusion")

    def through_pickle(a: Any) -> Any:
        return pickle.loads(pickle.dumps(a, 5))

    def on(device: nd.Device, work: Callable[..., Any], *args: Any) -> Any:
        with nd.default_device(device):
            result = work(*args)
        if isinstance(result, nd.Array):
            nd.evaluate(result)
        return result

    for label, size in (("4 KiB", 1 << 10), ("64 MiB", 1 << 24)):
        host = random_floats(size)
        ours = {name: nd.asarray(host, device=d) for name, d in _our_devices().items()}
        c, t = cupy.asarray(host), torch.from_numpy(host).cuda()
        # What ndbridge, CuPy and PyTorch each do with their own array.
        cases: dict[str, list[Callable[[Any], Any]]] = {
            "upload": [nd.asarray, cupy.asarray, lambda h: torch.from_numpy(h).cuda()],
            "download": [nd.asnumpy, cupy.asnumpy, lambda a: a.cpu().numpy()],
            "pickle round trip": [through_pickle] * 3,
            "fused chain": [partial(_gelu, xp) for xp in (nd, cupy, torch)],
        }
        for name, (work, in_cupy, in_torch) in cases.items():
            up = name == "upload"
            contenders = {
                w: partial(on, a.device, work, host if up else a) for w, a in ours.items()
            }
            contenders["CuPy"] = partial(_synchronized, in_cupy, host if up else c)
            contenders["PyTorch"] = partial(_synchronized, in_torch, host if up else t)
            expected = _gelu(torch, t) if name == "fused chain" else host
            report.compare(f"{name} {label}", contenders, _near(expected, 1e-5))


def on_tensors(report: Report) -> None:
    report.section("Chains on PyTorch's tensors of 256 MiB, with import and export")
    library = os.environ.get("NDBRIDGE_BENCH_LIBRARY")
    go = None
    if library or shutil.which("go"):
        go = nd.go.load(library or Path(__file__).with_name("_go_calls"))
    else:
        report.note("no Go rows: install Go, or set NDBRIDGE_BENCH_LIBRARY")
    x, y = torch.rand(1 << 26, device="cuda"), torch.rand(1 << 26, device="cuda")

    def in_python(chain: Callable[..., Any], take: Callable[[Any], Any], *tensors: Any) -> Any:
        return torch.from_dlpack(chain(nd, *map(take, tensors)))

    def leased(chain: Callable[..., Any], *tensors: Any) -> Any:
        arrays = [nd.from_dlpack(t) for t in tensors]
        with nd.lease(*arrays):
            return torch.from_dlpack(chain(nd, *arrays))

    def in_go(function: Callable[..., Any], *args: Any) -> Any:
        return torch.from_dlpack(function(*args))

    chains: list[tuple[str, str, Callable[..., Any], tuple[Any, ...]]] = [
        ("gelu(2x - 1)", "ShiftedGelu", _shifted_gelu, (x,)),
        ("gelu(x)", "Gelu", _gelu, (x,)),
        ("bell(x, y)", "Bell", _bell, (x, y)),
    ]
    for label, name, chain, tensors in chains:
        ways = {
            "leased": partial(leased, chain, *tensors),
            "shared": partial(in_python, chain, nd.from_dlpack, *tensors),
            "copied": partial(in_python, chain, nd.asarray, *tensors),
        }
        if go is not None:
            ways["in Go"] = partial(in_go, getattr(go, name), *tensors)
            ways["in a Go scope"] = partial(in_go, go.Scoped, name, x, y)
        for way, work in ways.items():
            contenders = {
                OURS: partial(_synchronized, work),
                "PyTorch": partial(_synchronized, chain, torch, *tensors),
            }
            report.compare(f"{label}, {way}", contenders, _near(chain(torch, *tensors), 1e-5))

"""Random numbers, Fourier transforms, factorizations, statistics and image filters."""

from __future__ import annotations

import dataclasses
import importlib
from typing import Any

import numpy as np

import ndbridge as nd
import ndbridge.numpy as ndnp

from .harness import Report
from .peers import NDBRIDGE, NUMPY, Formula, Library, contender, gpu_peers, random_floats, to_host


def _compare(
    report: Report,
    libraries: list[Library],
    label: str,
    formula: Formula,
    *hosts: Any,
    reference: Any = np,
) -> None:
    expected = formula(reference, *hosts)

    def check(result: Any) -> None:
        error = np.linalg.norm(to_host(result) - expected) / np.linalg.norm(expected)
        assert error < 1e-4, f"{label}: wrong result"

    report.compare(label, {peer.name: contender(peer, formula, hosts) for peer in libraries}, check)


def _normal(report: Report, libraries: list[Library], count: int) -> None:
    generators = {peer.xp: peer.xp.random.default_rng(0) for peer in libraries}

    def draw(xp: Any) -> Any:
        return generators[xp].standard_normal(count)

    def check(result: Any) -> None:
        drawn = to_host(result)
        assert abs(drawn.mean()) < 0.01 and abs(drawn.std() - 1) < 0.01, "normal: wrong moments"

    contenders = {peer.name: contender(peer, draw, ()) for peer in libraries}
    report.compare(f"{count:,} normal numbers", contenders, check)


def _add_at(xp: Any, positions: Any, values: Any) -> Any:
    totals = xp.zeros(2**20, values.dtype)
    xp.add.at(totals, positions, values)
    return totals


def _images(report: Report, peer: Library, image: Any) -> None:
    scipy = dataclasses.replace(NUMPY, name="SciPy", xp=importlib.import_module("scipy.ndimage"))
    if peer is NUMPY:
        peer = scipy
    else:
        peer = dataclasses.replace(peer, xp=importlib.import_module("cupyx.scipy.ndimage"))
    libraries, size = [dataclasses.replace(NDBRIDGE, xp=nd.ndimage), peer], f"{len(image)}²"
    for label, formula in [
        (f"Gaussian filter, sigma 3, {size}", lambda xp, a: xp.gaussian_filter(a, 3)),
        (f"linear rotation, {size}", lambda xp, a: xp.rotate(a, 30, reshape=False, order=1)),
        (f"cubic rotation, {size}", lambda xp, a: xp.rotate(a, 30, reshape=False)),
        (f"median filter, 3², {size}", lambda xp, a: xp.median_filter(a, 3)),
    ]:
        _compare(report, libraries, label, formula, image, reference=scipy.xp)


def run(report: Report) -> None:
    on_gpu = nd.get_default_device().is_gpu
    peer = gpu_peers().get("CuPy", NUMPY) if on_gpu else NUMPY
    libraries = [dataclasses.replace(NDBRIDGE, xp=ndnp), peer]
    side = 4096 if on_gpu else 1024
    n, rng, flat = side // 2, np.random.default_rng(0), random_floats(side * side)
    square = rng.standard_normal((n, n))
    positive = square @ square.T + n * np.eye(n)
    small = rng.standard_normal((20_000, 8, 8)) + 8 * np.eye(8)
    image = flat.reshape(side, side).astype(np.complex64)
    positions = rng.integers(2**20, size=flat.size)

    report.section("Routines")
    _normal(report, libraries, flat.size)
    for label, formula, *hosts in [
        (f"fft2, complex64 {side}²", lambda xp, a: xp.fft.fft2(a), image),
        (f"rfft, float32 {flat.size:,}", lambda xp, a: xp.fft.rfft(a), flat),
        (f"solve, float64 {n}²", lambda xp, a, b: xp.linalg.solve(a, b), square, square[0]),
        (f"cholesky, float64 {n}²", lambda xp, a: xp.linalg.cholesky(a), positive),
        ("inv, 20,000 of 8²", lambda xp, a: xp.linalg.inv(a), small),
        (f"histogram, {flat.size:,}", lambda xp, a: xp.histogram(a, 256)[0], flat),
        (f"quantile, {flat.size:,}", lambda xp, a: xp.quantile(a, 0.3), flat),
        (f"add.at, {flat.size:,}", _add_at, positions, flat),
    ]:
        _compare(report, libraries, label, formula, *hosts)
    _images(report, peer, flat.reshape(side, side))

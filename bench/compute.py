"""Fused expressions, reductions, products and sorts."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Contender, Report, optional
from .peers import NDBRIDGE, NUMPY, Formula, Library, contender, gpu_peers, random_floats, to_host


def chain(xp: Any, a: Any, b: Any, c: Any) -> Any:
    return xp.exp(-(a * a + b * b) / 2) * c + 1


def distance(xp: Any, a: Any, b: Any) -> Any:
    return xp.sum((a - b) * (a - b))


def _transposed(xp: Any, a: Any) -> Any:
    return a.T.contiguous() if xp.__name__ == "torch" else a.T.copy()


def _sorted(xp: Any, a: Any) -> Any:
    return xp.sort(a).values if xp.__name__ == "torch" else xp.sort(a)


def _compare(
    report: Report,
    libraries: list[Library],
    label: str,
    formula: Formula,
    *hosts: Any,
    **more: Contender,
) -> None:
    expected = formula(np, *hosts)
    contenders = {library.name: contender(library, formula, hosts) for library in libraries}

    def check(result: Any) -> None:
        assert np.allclose(to_host(result), expected, rtol=1e-4), f"{label}: wrong result"

    report.compare(label, contenders | more, check)


def _on_gpu(report: Report) -> None:
    report.section("Compute on 64M float32")
    peers = gpu_peers()
    jax = peers.pop("JAX", None)
    libraries = [NDBRIDGE, *peers.values()]
    a, b, c = (random_floats(1 << 26, seed=seed) for seed in range(3))

    def jitted(formula: Formula, *hosts: Any) -> dict[str, Contender]:
        if jax is None:
            return {}
        compiled = optional("jax").jit(formula, static_argnums=0)
        return {"jax.jit": contender(jax, compiled, hosts)}

    _compare(report, libraries, "chain", chain, a, b, c, **jitted(chain, a, b, c))
    _compare(report, libraries, "distance", distance, a, b, **jitted(distance, a, b))
    _compare(report, libraries, "a + b", lambda _, a, b: a + b, a, b)
    _compare(report, libraries, "sum", lambda xp, a: xp.sum(a), a)
    square = a.reshape(8192, 8192)
    _compare(report, libraries, "sum of rows, 8192²", lambda _, a: a.sum(1), square)
    _compare(report, libraries, "sum of columns, 8192²", lambda _, a: a.sum(0), square)
    _compare(report, libraries, "transposed copy, 8192²", _transposed, square)
    left, right = (x[: 1 << 24].reshape(4096, 4096) for x in (a, b))
    _compare(report, libraries, "matmul, 4096³", lambda _, a, b: a @ b, left, right)
    _compare(report, libraries, "sort", _sorted, a)

    def add_and_read(library: Library) -> Contender:
        x, download = library.upload(a[:8]), library.download
        return lambda: download(x + x)

    report.compare(
        "8 elements: add and read",
        {library.name: add_and_read(library) for library in libraries},
        lambda result: np.testing.assert_array_equal(result, a[:8] * 2),
    )


def _beside_numpy(report: Report) -> None:
    report.section("Compute on 16M float32")
    libraries = [NDBRIDGE, NUMPY]
    a, b, c = (random_floats(1 << 24, seed=seed) for seed in range(3))
    fused = {}
    if numexpr := optional("numexpr"):
        names = {"a": a, "b": b, "c": c}
        fused["numexpr"] = lambda: numexpr.evaluate("exp(-(a*a + b*b)/2)*c + 1", names)
    _compare(report, libraries, "chain", chain, a, b, c, **fused)
    _compare(report, libraries, "distance", distance, a, b)
    _compare(report, libraries, "a + b", lambda _, a, b: a + b, a, b)
    _compare(report, libraries, "sum", lambda xp, a: xp.sum(a), a)
    _compare(report, libraries, "exp", lambda xp, a: xp.exp(a), a)

    host, small = a[:8].copy(), nd.asarray(a[:8])

    def evaluated() -> Any:
        result = small + small
        nd.evaluate(result)
        return result

    report.compare(
        "8 elements: a + b",
        {OURS: evaluated, "NumPy": lambda: host + host},
        lambda result: np.testing.assert_array_equal(to_host(result), host * 2),
    )


def run(report: Report) -> None:
    (_on_gpu if nd.get_default_device().is_gpu else _beside_numpy)(report)

"""scikit-learn on 1,000,000 x 100 float32, with the data already on the device."""

from __future__ import annotations

import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Report, in_turn
from .peers import NDBRIDGE, NUMPY, Library, gpu_peers, random_floats, to_host

_SHAPE = (1_000_000, 100)
_ROUNDS = 3


def _scale(x: Any) -> Any:
    from sklearn.preprocessing import StandardScaler

    return StandardScaler().fit_transform(x)


def _project(x: Any) -> Any:
    from sklearn.decomposition import PCA

    return PCA(10, svd_solver="covariance_eigh").fit_transform(x)


def _seconds(library: Library, work: Callable[[Any], Any], x: Any) -> tuple[float, Any]:
    """Return the time that the work takes, and a sample of its result."""
    import sklearn

    with sklearn.config_context(array_api_dispatch=library is not NUMPY):
        start = time.perf_counter()
        result = library.finished(work(x))
        seconds = time.perf_counter() - start
    return seconds, result[:: _SHAPE[0] // 100]


def _compare(report: Report, label: str, work: Any, data: dict[Library, Any]) -> None:
    contenders = {lib.name: partial(_seconds, lib, work, x) for lib, x in data.items()}
    expected = contenders[NUMPY.name]()[1].copy()
    for name in [name for name in contenders if name != NUMPY.name]:
        try:
            np.testing.assert_allclose(to_host(contenders[name]()[1]), expected, atol=0.02)
        except Exception as error:
            if name == OURS:
                raise
            report.note(f"{name} is left out of {label}: {error!r}")
            del contenders[name]
    before = nd.stats()
    rounds = [
        {name: contenders[name]()[0] for name in in_turn(contenders, turn)}
        for turn in range(_ROUNDS)
    ]
    used = type(before)(*((b - a) // _ROUNDS for a, b in zip(before, nd.stats(), strict=True)))
    report.add(label, {name: float(np.median([r[name] for r in rounds])) for name in contenders})
    report.note(
        f"{OURS}: {used.uploads} uploads of {used.bytes_uploaded:,} bytes in all, "
        f"{used.downloads} downloads of {used.bytes_downloaded:,}, {used.kernels_launched} kernels"
    )


def _measure(report: Report) -> Report:
    libraries = [NDBRIDGE, NUMPY]
    if nd.get_default_device().is_gpu:
        libraries += [peer for name, peer in gpu_peers().items() if name != "JAX"]
    host = random_floats(*_SHAPE)
    host -= 0.5
    host *= 4 * 0.9 ** np.arange(_SHAPE[1], dtype=np.float32) + 0.1  # distinct components
    data = {lib: host if lib is NUMPY else lib.upload(host) for lib in libraries}
    _compare(report, "StandardScaler.fit_transform", _scale, data)
    _compare(report, "PCA(10).fit_transform", _project, data)
    return report


def run(report: Report) -> None:
    report.section("scikit-learn on 1,000,000 x 100 float32")
    if find_spec("sklearn") is None:
        report.note("skipped: scikit-learn is not installed")
        return
    # SciPy reads this as it loads, which in this process it may have done.
    os.environ["SCIPY_ARRAY_API"] = "1"
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        report.rows = executor.submit(_measure, report).result().rows

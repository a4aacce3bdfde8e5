"""The cost of the import, and of a first call with a cold and a warm kernel cache."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import tempfile

import ndbridge as nd

from .harness import OURS, Report, optional

_IMPORT = """
import time, numpy
start = time.perf_counter()
import ndbridge
print(time.perf_counter() - start)
"""

_FIRST_CALL = """
import time, numpy as np, {module} as xp
host = np.linspace(0, 1, 1 << 20, dtype=np.float32)
a, b, c = (xp.asarray(host) for _ in range(3))
xp.asnumpy(a)
start = time.perf_counter()
result = xp.asnumpy({formula})
print(time.perf_counter() - start)
xp, a, b, c = np, host, host, host
assert np.allclose(result, {formula}, rtol=1e-5)
"""

_FORMULAS = {"a + b": "a + b", "chain": "xp.exp(-(a * a + b * b) / 2) * c + 1"}
_CACHES = ("NDBRIDGE_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR")


def _seconds(program: str, **settings: str) -> float:
    command = [sys.executable, "-c", program]
    return float(subprocess.check_output(command, env=os.environ | settings))


def run(report: Report) -> None:
    report.section("Start-up, in new processes")
    report.add(
        "import, after NumPy's", {OURS: statistics.median(_seconds(_IMPORT) for _ in range(5))}
    )
    device, modules = nd.get_default_device(), {OURS: "ndbridge"}
    if device.is_gpu and optional("cupy"):
        modules["CuPy"] = "cupy"
    for label, formula in _FORMULAS.items():
        with tempfile.TemporaryDirectory() as folder:
            settings = {name: os.path.join(folder, name) for name in _CACHES}
            settings["NDBRIDGE_DEVICE"] = device.id
            programs = {
                n: _FIRST_CALL.format(module=m, formula=formula) for n, m in modules.items()
            }
            for cache in ("cold", "warm"):
                seconds = {name: _seconds(code, **settings) for name, code in programs.items()}
                report.add(f"first {label}, {cache} cache", seconds)

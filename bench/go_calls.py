"""Calls of Go functions, beside ctypes on the same function.

On a machine without Go, set NDBRIDGE_BENCH_LIBRARY to the output of
``python -m ndbridge build bench/_go_calls``.
"""

from __future__ import annotations

import ctypes
import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Report

_TIME_A_LOAD = """
import sys, time, ndbridge as nd
start = time.perf_counter()
nd.go.load(sys.argv[1])
print(time.perf_counter() - start)
"""


def _is_one(result: Any) -> None:
    assert result == 1, "wrong result"


def _host_calls(report: Report, m: Any, label: str, size: int) -> None:
    vector = np.ctypeslib.ndpointer(np.float64, flags="C_CONTIGUOUS")
    bare = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_void_p, ctypes.c_long)(m.AddressForCtypes())
    checked = ctypes.CFUNCTYPE(ctypes.c_double, vector, ctypes.c_long)(m.AddressForCtypes())
    h, a = np.empty(size // 8), nd.empty(size // 8, dtype="f8", device="cpu")
    h[0] = a[0] = 1
    contenders = {
        OURS: lambda: m.First(h),
        "ctypes": lambda: checked(h, h.size),
        "ctypes, unchecked": lambda: bare(h.ctypes.data, h.size),
    }
    report.compare(f"NumPy as []T, {label}", contenders, _is_one)
    report.compare(f"cpu array as []T, {label}", {OURS: lambda: m.First(a)}, _is_one)
    report.compare(f"NumPy as *Array, {label}", {OURS: lambda: m.Rank(h)}, _is_one)
    report.compare(f"cpu array as *Array, {label}", {OURS: lambda: m.Rank(a)}, _is_one)


def _device_calls(report: Report, m: Any) -> None:
    x = nd.ones(1 << 24, dtype="f4")
    assert float(m.Double(x)[-1]) == 2, "wrong result"
    before = nd.stats()
    report.compare(f"pass 64 MiB on {x.device}", {OURS: lambda: m.Rank(x)}, _is_one)
    doubling = {OURS: lambda: m.Double(x), "x * 2 in Python": lambda: nd.evaluate(x * 2)}
    report.compare(f"double 64 MiB on {x.device}", doubling)
    after = nd.stats()
    moved = after.uploads - before.uploads, after.downloads - before.downloads
    report.note("those calls made {} uploads and {} downloads".format(*moved))
    assert moved == (0, 0)


def _resident_after_calls(m: Any, count: int) -> float:
    h = np.ones(8)
    for _ in range(count // 2):
        m.First(h)
        m.Rank(h)
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20


def run(report: Report) -> None:
    report.section("Calling Go")
    prebuilt = os.environ.get("NDBRIDGE_BENCH_LIBRARY")
    if not prebuilt and not shutil.which("go"):
        report.note("skipped: install Go, or set NDBRIDGE_BENCH_LIBRARY")
        return
    path = prebuilt or Path(__file__).with_name("_go_calls")
    m = nd.go.load(path)
    _host_calls(report, m, "1 KiB", 1 << 10)
    _host_calls(report, m, "1 GiB", 1 << 30)
    _device_calls(report, m)

    command = [sys.executable, "-c", _TIME_A_LOAD, str(path)]
    seconds = statistics.median(float(subprocess.check_output(command)) for _ in range(5))
    report.add(f"{'prebuilt' if prebuilt else 'cached'} load, new process", {OURS: seconds})
    warm, later = _resident_after_calls(m, 200_000), _resident_after_calls(m, 1_000_000)
    report.note(f"resident memory over a million calls: {warm:.1f} MiB, then {later:.1f} MiB")

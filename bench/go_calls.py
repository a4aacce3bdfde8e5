"""Calls of Go functions, beside nanobind and ctypes on the same signatures.

On a machine without Go, set NDBRIDGE_BENCH_LIBRARY to the output of
``python -m ndbridge build bench/_go_calls``. The nanobind column needs it and a C++ compiler.
"""

from __future__ import annotations

import ctypes
import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import ndbridge as nd

from .harness import OURS, Contender, Report, medians, optional

_TIME_A_LOAD = """
import sys, time, ndbridge as nd
start = time.perf_counter()
nd.go.load(sys.argv[1])
print(time.perf_counter() - start)
"""

# Each of our rows, and the row and column that it should stay within 1.5 times of.
_YARDSTICKS = [
    ("one array", "one array|nanobind"),
    ("two ints", "one array|nanobind"),
    ("one array, by keyword", f"one array|{OURS}"),
    ("two ints, by keyword", f"two ints|{OURS}"),
    ("a method", f"two ints|{OURS}"),
    ("reading a field", f"two ints|{OURS}"),
    ("160 MB, read-only", f"one array|{OURS}"),
]


def _is_one(result: Any) -> None:
    assert result == 1, "wrong result"


def _compile_nanobind_calls() -> Any:
    """Return the peer's module, with the flags of its own release build, or None."""
    nanobind, compiler = optional("nanobind"), shutil.which(os.environ.get("CXX", "c++"))
    if not (nanobind and compiler):
        return None
    source = Path(nanobind.source_dir())
    headers = nanobind.include_dir(), source.parent / "ext/robin_map/include"
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "nanobind_calls.so")
        subprocess.run(
            [
                *(compiler, "-std=c++17", "-O3", "-shared", "-fPIC", "-fvisibility=hidden"),
                *("-DNDEBUG", "-DNB_COMPACT_ASSERTIONS", "-fno-strict-aliasing"),
                *("-fno-stack-protector", "-o", library),
                *(f"-I{path}" for path in (*headers, sysconfig.get_path("include"))),
                source / "nb_combined.cpp",
                Path(__file__).with_name("_nanobind_calls") / "calls.cpp",
            ],
            check=True,
        )
        spec = importlib.util.spec_from_file_location(library.stem, library)
        assert spec is not None
        assert spec.loader is not None
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


def _calls_of(m: Any, small: Any, read_only: Any) -> dict[str, Contender]:
    counter = m.NewCounter(1)
    return {
        "one array": lambda: m.First(small),
        "one array, by keyword": lambda: m.First(x=small),
        "two ints": lambda: m.Add(1, 0),
        "two ints, by keyword": lambda: m.Add(b=0, a=1),
        "a method": lambda: counter.Plus(0),
        "reading a field": lambda: counter.Count,
        "160 MB, read-only": lambda: m.Peek(read_only),
        "a new object and its field": lambda: m.NewCounter(1).Count,
    }


def _beside_nanobind(report: Report, m: Any) -> None:
    """Time every row in the same rounds, since the rows are compared with each other too."""
    modules = {OURS: m, "nanobind": _compile_nanobind_calls()}
    small, read_only = np.ones(128), np.ones(20_000_000)
    read_only.flags.writeable = False
    rows: dict[str, dict[str, Contender]] = {}
    for name, module in modules.items():
        for label, call in _calls_of(module, small, read_only).items() if module else ():
            rows.setdefault(label, {})[name] = call
    if peer := modules["nanobind"]:
        rows["two ints"]["nanobind, keeping the GIL"] = lambda: peer.AddKeepingGIL(1, 0)
    else:
        report.note("nanobind is left out: install it and a C++ compiler")
    calls = {f"{label}|{name}": call for label, row in rows.items() for name, call in row.items()}
    seconds = medians(calls, _is_one)
    for label, row in rows.items():
        report.add(label, {name: seconds[f"{label}|{name}"] for name in row})
    for label, yardstick in _YARDSTICKS:
        if yardstick in seconds:
            ratio = seconds[f"{label}|{OURS}"] / seconds[yardstick]
            report.note(f"{label}: {ratio:.2f} times {yardstick.replace('|', ' in ')}")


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


def _note_memory(report: Report, what: str, step: Callable[[], object]) -> None:
    def resident_after(count: int) -> str:
        for _ in range(count):
            step()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return f"{pages * os.sysconf('SC_PAGESIZE') / 2**20:.1f} MiB"

    warm, later = resident_after(200_000), resident_after(1_000_000)
    report.note(f"resident memory over a million {what}: {warm}, then {later}")


def run(report: Report) -> None:
    report.section("Calling Go")
    prebuilt = os.environ.get("NDBRIDGE_BENCH_LIBRARY")
    if not prebuilt and not shutil.which("go"):
        report.note("skipped: install Go, or set NDBRIDGE_BENCH_LIBRARY")
        return
    path = prebuilt or Path(__file__).with_name("_go_calls")
    m = nd.go.load(path)
    _beside_nanobind(report, m)
    _host_calls(report, m, "1 KiB", 1 << 10)
    _host_calls(report, m, "1 GiB", 1 << 30)
    _device_calls(report, m)

    command = [sys.executable, "-c", _TIME_A_LOAD, str(path)]
    seconds = statistics.median(float(subprocess.check_output(command)) for _ in range(5))
    report.add(f"{'prebuilt' if prebuilt else 'cached'} load, new process", {OURS: seconds})
    h = np.ones(8)
    _note_memory(report, "pairs of calls", lambda: (m.First(h), m.Rank(h)))
    _note_memory(report, "objects made and dropped", lambda: m.NewCounter(1))

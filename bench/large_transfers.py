"""Transfers of 2.5 GiB, past the reach of 32-bit sizes."""

from __future__ import annotations

import ndbridge as nd

from .harness import Report
from .peers import gpu_peers, random_floats
from .transfers import compare_on_gpu


def run(report: Report) -> None:
    if nd.get_default_device().is_gpu:
        report.section("Large transfers of float32")
        cupy = {name: peer for name, peer in gpu_peers().items() if name == "CuPy"}
        compare_on_gpu(report, "2.5 GiB", random_floats(10 << 26), cupy, rounds=3)

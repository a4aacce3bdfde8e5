"""Runs benchmarks on the default device."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import pkgutil
import platform
import sys
from pathlib import Path

import numpy as np

import ndbridge as nd

from .chart import draw
from .harness import Report

_SUPPORT = {"__main__", "chart", "harness", "npbench", "peers"}


def main() -> None:
    found = pkgutil.iter_modules([str(Path(__file__).parent)])
    available = sorted({module.name for module in found} - _SUPPORT)
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(available)}")
    parser.add_argument("--json", type=Path, help="also write the medians here")
    parser.add_argument("--chart", type=Path, help="also draw the headline rows here")
    options = parser.parse_args()
    if unknown := set(options.names) - set(available):
        parser.error(f"no benchmark {', '.join(unknown)}: choose from {', '.join(available)}")

    device, report = nd.get_default_device(), Report()
    print(f"{device} ({device.name}), {os.cpu_count()} cores, Python {platform.python_version()}")
    print("Medians. In brackets: a peer's time over ours, so above 1x ndbridge is faster.")
    for name in options.names or available:
        importlib.import_module(f".{name}", __package__).run(report)

    peers = [sys.modules.get(name) for name in ("cupy", "torch", "jax", "numexpr", "sklearn")]
    print("\n" + ", ".join(f"{m.__name__} {m.__version__}" for m in [nd, np, *peers] if m))
    if options.json:
        options.json.write_text(json.dumps({"device": device.name, "rows": report.rows}, indent=1))
    if options.chart:
        draw(report, device.name, options.chart)


if __name__ == "__main__":
    main()

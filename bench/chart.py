"""Draws the README's chart from a GPU run: ``python -m bench transfers compute --chart FILE``."""

from __future__ import annotations

import importlib
import statistics
from pathlib import Path

from .harness import OURS, Report

_ROWS = {
    "upload, 256 MiB": "Upload 256 MiB",
    "download, 256 MiB": "Download 256 MiB",
    "pickle round trip, 256 MiB": "Pickle round trip, 256 MiB",
    "chain": "Elementwise chain, 64M",
    "matmul, 4096³": "Matrix product, 4096³",
    "sort": "Sort, 64M",
}
_COLORS = {OURS: "#1f6feb"}
_PEER_COLOR, _TEXT_COLOR = "#b6bec8", "#24292f"


def draw(report: Report, device: str, path: Path) -> None:
    """Draw one panel of milliseconds for each headline row that was measured."""
    compared = [row for row in report.rows if "Scaling" not in row["section"]]
    rows = [row for label in _ROWS for row in compared if row["label"] == label]
    if not rows:
        raise SystemExit("nothing to draw: run the transfers or compute benchmark")
    importlib.import_module("matplotlib").rcParams.update({"svg.fonttype": "none", "font.size": 9})
    figure = importlib.import_module("matplotlib.figure").Figure((9, 3.6), layout="constrained")
    figure.suptitle(f"Milliseconds on {device}, float32; shorter is better", color=_TEXT_COLOR)
    for position, row in enumerate(rows, 1):
        times = {name: 1e3 * seconds for name, seconds in row["seconds"].items() if name != "bus"}
        panel = figure.add_subplot(2, 3, position)
        colors = [_COLORS.get(name, _PEER_COLOR) for name in times]
        bars = panel.barh(list(times), list(times.values()), color=colors)
        panel.bar_label(
            bars, [f"{t:.3g}" if t < 100 else f"{t:.0f}" for t in times.values()], padding=3
        )
        panel.set_title(_ROWS[row["label"]], loc="left", fontsize=10, color=_TEXT_COLOR)
        panel.set(xticks=[], xlim=(0, 1.2 * max(times.values())))
        panel.invert_yaxis()
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def draw_ratios(ratios: dict[str, dict[str, float]], title: str, path: Path) -> None:
    """Draw one panel for each peer, of its time over ours for each program."""
    ratios = {peer: programs for peer, programs in ratios.items() if programs}
    importlib.import_module("matplotlib").rcParams.update({"svg.fonttype": "none", "font.size": 7})
    size = (9, 0.3 + 2.8 * len(ratios))
    figure = importlib.import_module("matplotlib.figure").Figure(size, layout="constrained")
    figure.suptitle(f"{title}; above 1, ndbridge is faster", color=_TEXT_COLOR, fontsize=10)
    for position, (peer, programs) in enumerate(ratios.items(), 1):
        names = sorted(programs, key=programs.__getitem__)
        colors = [_COLORS[OURS] if programs[name] >= 1 else _PEER_COLOR for name in names]
        panel = figure.add_subplot(len(ratios), 1, position)
        panel.bar(names, [programs[name] - 1 for name in names], bottom=1, color=colors)
        mean = statistics.geometric_mean(programs.values())
        panel.set_title(f"Against {peer}: geometric mean {mean:.2f}", loc="left", fontsize=9)
        panel.set(yscale="log", xmargin=0.01)
        panel.yaxis.set_major_formatter("{x:g}")
        panel.tick_params("x", rotation=90, length=0)
        panel.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)

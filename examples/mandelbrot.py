"""Draws the Mandelbrot set with a Go loop on all cores, straight into a NumPy array."""

# needs: go
import time
from pathlib import Path

import numpy as np

import ndbridge as nd

LIMIT = 1000

mandelbrot = nd.go.load(Path(__file__).with_suffix(""))

points = np.linspace(-2, 0.6, 780) + 1j * np.linspace(1.2, -1.2, 600)[:, None]
steps = np.empty(points.shape, np.int32)
start = time.perf_counter()
mandelbrot.Escape(steps, points, LIMIT)
seconds = time.perf_counter() - start

shades = np.array(list(" .:-=+*#%@"))
for row in shades[(9 * np.log1p(steps[10::20, 5::10]) / np.log1p(LIMIT) + 0.5).astype(int)]:
    print("".join(row))
area = np.mean(steps == LIMIT) * 2.6 * 2.4
print(f"{steps.sum():,} steps in {seconds:.2f} s; the set's area is about {area:.2f}")
assert 1.45 < area < 1.55

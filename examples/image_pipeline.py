"""Counts and measures the cells in two noisy exposures, with one upload.

    python examples/image_pipeline.py [--size PIXELS] [--picture PICTURE.png]

One function denoises, registers, warps, thresholds, labels and measures. It runs on
the default device, and then unchanged on SciPy, and on CuPy if that is installed.
"""

# needs: scipy, matplotlib

import argparse
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.ndimage
from matplotlib.figure import Figure

import ndbridge as nd
import ndbridge.numpy

DRIFT = (7.3, -11.6)  # of the second exposure, in rows and columns
PITCH = 64  # Each square of this side holds one cell.


class Analysis(NamedTuple):
    stages: dict[str, Any]  # images, which stay where they were computed
    drift: tuple[float, float]
    cells: np.ndarray  # a row for each: its centre's row and column, and its area


def analyse(xp: Any, ndimage: Any, to_host: Callable[[Any], Any], exposures: Any) -> Analysis:
    raw = xp.asarray(exposures).astype(xp.float32)  # the one upload
    # The median takes out hot pixels, and the Gaussian the grain.
    fixed, moving = (ndimage.gaussian_filter(ndimage.median_filter(x, size=3), 1.5) for x in raw)

    spectrum = xp.fft.rfft2(moving - moving.mean()) * xp.conj(xp.fft.rfft2(fixed - fixed.mean()))
    correlation = xp.fft.fftshift(xp.fft.irfft2(spectrum, s=fixed.shape))
    drift = find_peak(to_host, correlation)
    warped = ndimage.shift(moving, (-drift[0], -drift[1]), order=1, mode="nearest")
    merged = (fixed + warped) / 2

    mask = ndimage.binary_opening(merged > otsu_threshold(xp, merged))
    labels, _ = ndimage.label(mask)

    inside = xp.nonzero(labels)
    owners = labels[inside]
    areas = xp.bincount(owners)[1:]
    centres = [xp.bincount(owners, weights=along)[1:] / areas for along in inside]
    cells = to_host(xp.stack([*centres, areas], axis=1))
    stages = {
        "raw": raw[0],
        "denoised": fixed,
        "cross-correlation": correlation,
        "warped and merged": merged,
        "thresholded": mask,
        "labelled": labels,
    }
    return Analysis(stages, drift, cells)


def find_peak(to_host: Callable[[Any], Any], surface: Any) -> tuple[float, float]:
    """Say how far the peak is from the centre, by a parabola through it along each axis."""
    rows, columns = surface.shape
    row, column = divmod(int(surface.argmax()), columns)
    near = to_host(surface[row - 1 : row + 2, column - 1 : column + 2]).astype(float)
    down, across = ((a - c) / (2 * (a - 2 * b + c)) for a, b, c in (near[:, 1], near[1]))
    return float(row - rows // 2 + down), float(column - columns // 2 + across)


def otsu_threshold(xp: Any, image: Any) -> Any:
    """Split the grey levels where the variance between the two classes is greatest."""
    low, width = image.min(), (image.max() - image.min()) / 255
    counts = xp.bincount(((image - low) / width).astype(xp.int32).ravel())
    shares = counts.astype(xp.float32) / image.size
    weight, moment = xp.cumsum(shares), xp.cumsum(shares * xp.arange(len(shares), dtype=xp.float32))
    between = (moment[-1] * weight - moment)[:-1] ** 2 / (weight * (1 - weight))[:-1]
    return low + (between.argmax() + 1).astype(xp.float32) * width


def photograph(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Make two exposures of round cells, and the table that a perfect analysis would give."""
    rng = np.random.default_rng(0)
    count = size // PITCH - 1  # which leaves a margin for the drift
    corners = PITCH * np.mgrid[:count, :count].reshape(2, -1).T + PITCH // 2
    centres = corners + rng.uniform(18, PITCH - 18, corners.shape)
    radii = rng.uniform(7, 14, len(centres))
    light = np.full((2, size, size), 400, np.float32)
    for exposure, drift in zip(light, ((0, 0), DRIFT), strict=True):
        for (y, x), radius in zip(centres + drift, radii, strict=True):
            rows, columns = np.ogrid[int(y) - 16 : int(y) + 17, int(x) - 16 : int(x) + 17]
            exposure[rows, columns] += 120 * np.clip(
                radius + 0.5 - np.hypot(rows - y, columns - x), 0, 1
            )
    light += 60 * rng.standard_normal(light.shape, np.float32)
    light[rng.random(light.shape, np.float32) < 0.003] = 4095
    return light.astype(np.uint16), np.column_stack([centres, np.pi * radii**2])


def check(name: str, found: Analysis, truth: np.ndarray) -> None:
    def by_square(cells: np.ndarray) -> np.ndarray:
        return cells[np.lexsort(((cells[:, 1::-1] - PITCH // 2) // PITCH).T)]

    if len(found.cells) != len(truth):
        sys.exit(f"{name} found {len(found.cells)} cells, and there are {len(truth)}")
    errors = np.abs(by_square(found.cells) - truth)
    drift, place = np.abs(np.subtract(found.drift, DRIFT)).max(), errors[:, :2].max()
    area = np.mean(errors[:, 2] / truth[:, 2])
    print(
        f"{name}: {len(truth)} cells; the drift is within {drift:.2f} pixels, "
        f"each centre within {place:.2f}, and the areas within {area:.1%} on average"
    )
    if not (drift < 0.25 and place < 1.5 and area < 0.1):
        sys.exit("the analysis is wrong")


def draw(found: Analysis, path: str) -> None:
    """Show the middle of each stage."""
    figure = Figure(figsize=(12, 8.4), layout="constrained")
    for axes, (title, stage) in zip(figure.subplots(2, 3).flat, found.stages.items(), strict=True):
        start = max(len(stage) // 2 - 192, 0)
        picture = stage[start : start + 384, start : start + 384].numpy()
        if title == "labelled":
            axes.imshow(np.ma.masked_equal(picture, 0) % 10, cmap="tab10", interpolation="nearest")
            for row, column, area in found.cells - (start, start, 0):
                if 0 < min(row, column) <= max(row, column) < len(picture):
                    axes.text(column, row, f"{area:.0f}", ha="center", va="center", size=8)
            title += ", with areas"
        else:
            low, high = np.percentile(picture.astype(float), (0.5, 99.5))
            axes.imshow(picture, cmap="gray", vmin=low, vmax=high)
        if title == "cross-correlation":
            title += f": drift ({found.drift[0]:.2f}, {found.drift[1]:.2f})"
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(path)
    print(f"saved {path}")


def median_seconds(run: Callable[[], object]) -> float:
    samples: list[float] = []
    while len(samples) < 15 and sum(samples) < 0.5:
        start = time.perf_counter()
        run()  # which ends with a download, and so has finished
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def main(size: int = 1024, picture: str = "image_pipeline.png") -> None:
    exposures, truth = photograph(size)
    device = nd.get_default_device()
    ours = f"ndbridge on {device} ({device.name})"
    libraries = {
        ours: (ndbridge.numpy, nd.ndimage, nd.asnumpy),
        "SciPy": (np, scipy.ndimage, np.asarray),
    }
    if importlib.util.find_spec("cupy"):
        cupy = importlib.import_module("cupy")
        libraries["CuPy"] = (cupy, importlib.import_module("cupyx.scipy.ndimage"), cupy.asnumpy)

    before = nd.stats()
    with nd.transfer_guard("raise"):
        found = analyse(*libraries[ours], exposures)
    moved = nd.stats() - before
    print(
        f"{moved.uploads} upload of {moved.bytes_uploaded} bytes, "
        f"and {moved.downloads} downloads of {moved.bytes_downloaded} in all"
    )
    if moved.uploads != 1:
        sys.exit("there should be one upload")
    draw(found, picture)

    for name, library in libraries.items():
        check(name, analyse(*library, exposures), truth)
        seconds = median_seconds(lambda library=library: analyse(*library, exposures))
        print(f"  {seconds * 1e3:.1f} ms for two exposures of {size} by {size}, transfers included")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=1024, help="of each side, at least 256")
    parser.add_argument("--picture", default="image_pipeline.png")
    options = parser.parse_args()
    if options.size < 256:
        parser.error("the size must be at least 256")
    main(options.size, options.picture)

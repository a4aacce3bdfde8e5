"""Text for arrays, from only the elements that it shows."""

from __future__ import annotations

import numpy as np

from .._runtime.core import baseclass
from .base import ArrayBase
from .transfer import download


def _elements(array: ArrayBase, separator: str, prefix: str = "", suffix: str = "") -> str:
    options = np.get_printoptions()
    if array.size <= options["threshold"] or array.ndim == 0:
        return np.array2string(download(array), separator=separator, prefix=prefix, suffix=suffix)

    # Each long axis becomes two: its first and last window, and their elements.
    edge = max(options["edgeitems"], 1)
    ends = baseclass.squeeze(array, None)
    for axis in reversed(range(ends.ndim)):
        extent = ends.shape[axis]
        if extent > 2 * edge:
            windows = baseclass.moveaxis(baseclass.windows(ends, edge, axis), -1, axis + 1)
            ends = windows[(slice(None),) * axis + (slice(None, None, extent - edge),)]
    kept = [min(extent, 2 * edge) for extent in array.shape]
    shown = download(ends, "C").reshape(kept)
    # NumPy leaves out the middle of an axis only if it has one.
    for axis, extent in enumerate(array.shape):
        if extent > 2 * edge:
            shown = shown.take([*range(edge + 1), *range(edge, 2 * edge)], axis)
    return np.array2string(
        shown, separator=separator, prefix=prefix, suffix=suffix, threshold=0, edgeitems=edge
    )


def to_str(array: ArrayBase) -> str:
    return str(download(array)[()]) if array.ndim == 0 else _elements(array, " ")


def to_repr(array: ArrayBase) -> str:
    prefix = f"{type(array).__name__}("
    device = array.device
    details = [
        f"dtype={array.dtype}",
        f"device={repr(device) if device._single else repr(device.id)}",
    ]
    if array.size > np.get_printoptions()["threshold"] or (array.size == 0 and array.ndim != 1):
        details.insert(0, f"shape={array.shape}")
    text, tail = prefix + _elements(array, ", ", prefix, ",") + ",", ", ".join(details) + ")"
    fits = len(text.rpartition("\n")[2]) + 1 + len(tail) <= np.get_printoptions()["linewidth"]
    return text + (" " if fits else "\n" + " " * len(prefix)) + tail

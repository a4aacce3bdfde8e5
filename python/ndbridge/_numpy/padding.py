"""NumPy's ``pad``, in the modes that copy elements or write a constant."""

from __future__ import annotations

from typing import Any

import numpy as np

import ndbridge as nd

from .._core import Array
from .table import implements, require

_KEYWORDS: dict[str, set[str]] = {
    "constant": {"constant_values"},
    "edge": set(),
    "empty": set(),
    "reflect": {"reflect_type"},
    "symmetric": {"reflect_type"},
    "wrap": set(),
}


@implements
def pad(array: Array, pad_width: Any, mode: Any = "constant", **options: Any) -> Array:
    require(mode in _KEYWORDS and options.keys() <= _KEYWORDS[mode], f"mode={mode!r} as given")
    require(options.get("reflect_type", "even") == "even", "odd reflection")
    given = nd.asnumpy(pad_width)
    require(given.dtype.kind == "i" and array.ndim, "these widths")
    if (given < 0).any():
        raise ValueError("pad: a width must not be negative")
    widths = np.broadcast_to(given, (array.ndim, 2)).tolist()
    values = np.broadcast_to(options.get("constant_values", 0), (array.ndim, 2))
    require(values.dtype.kind in "biuf" + array.dtype.kind, "these constant_values")

    axes = list(zip(array.shape, widths, strict=True))
    fortran = array.flags.f_contiguous and not array.flags.c_contiguous
    padded = nd.empty([n + sum(pair) for n, pair in axes], array.dtype, "F" if fortran else "C")
    padded[tuple(slice(before, before + n) for n, (before, _) in axes)] = array
    for axis, (extent, pair) in enumerate(axes if mode != "empty" else ()):
        # A corner gets rubbish at first, and its value along the last axis that pads it.
        lines = nd.moveaxis(padded, axis, 0)
        for side, width in enumerate(pair):
            if width == 0:
                continue
            facing = lines[::-1] if side else lines
            if mode == "constant":
                facing[:width] = values[axis, side]
            elif extent == 0:
                raise ValueError(f"pad: mode {mode!r} cannot extend the empty axis {axis}")
            else:
                _extend(facing, width, extent, mode)
    return padded


def _extend(lines: Array, width: int, extent: int, mode: str) -> None:
    """Fill the first lines from the extent that follows them."""
    if mode == "edge" or extent == 1:
        lines[:width] = lines[width : width + 1]
        return
    skip = int(mode == "reflect")  # which does not repeat the edge
    reach = extent - skip
    while width:
        count = min(width, reach)
        if mode == "wrap":
            source = lines[width + reach - count : width + reach]
        else:
            source = lines[width + skip : width + skip + count][::-1]
        lines[width - count : width] = source
        width, reach = width - count, 2 * reach

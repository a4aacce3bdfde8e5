"""NumPy's ``pad``, in the modes that copy elements or write a constant."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._array import Array, baseclass
from .._array.operands import operand
from .._array.transfer import asnumpy
from ._table import implements, require

# In the order of array.PadMode.
_REPEATING = ("edge", "reflect", "symmetric", "wrap")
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
    known = isinstance(mode, str) and mode in _KEYWORDS
    require(known and options.keys() <= _KEYWORDS[mode], f"mode={mode!r} as given")
    require(options.get("reflect_type", "even") == "even", "odd reflection")
    given = asnumpy(pad_width)
    require(given.dtype.kind == "i" and array.ndim, "these widths")
    widths = np.broadcast_to(given, (array.ndim, 2)).tolist()
    if mode in _REPEATING:
        return baseclass.pad(array, widths, _REPEATING.index(mode))
    values = np.broadcast_to(options.get("constant_values", 0), (array.ndim, 2))
    require(values.dtype.kind in "biuf" + array.dtype.kind, "these constant_values")
    return baseclass.pad_with(
        array, widths, [[operand(value) for value in pair] for pair in values]
    )

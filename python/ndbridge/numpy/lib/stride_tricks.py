"""``numpy.lib.stride_tricks``. NumPy's ``as_strided`` does not dispatch, and would view a copy."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy.lib.stride_tricks as _theirs
from numpy.lib.stride_tricks import sliding_window_view

from ..._array import Array, core
from ..._array.shapes import as_shape

__all__ = ["as_strided", "sliding_window_view"]


def as_strided(
    x: Any,
    shape: Iterable[int] | None = None,
    strides: Iterable[int] | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Any:
    """View an array's memory with another shape, and strides in bytes.

    The view of a device array is read-only, and must lie between that array's own ends.

    >>> x = np.arange(5)
    >>> np.lib.stride_tricks.as_strided(x[1:], (2, 3), x.strides * 2).tolist()
    [[1, 2, 3], [2, 3, 4]]
    """
    if not isinstance(x, Array):
        return _theirs.as_strided(x, shape, strides, subok, writeable)
    extents = x.shape if shape is None else as_shape(tuple(shape))
    if strides is None:  # as NumPy reads an interface that has none
        strides = () if x.flags.c_contiguous else x.strides
    return core.strided(x if subok else x.view(Array), extents, as_shape(tuple(strides)))

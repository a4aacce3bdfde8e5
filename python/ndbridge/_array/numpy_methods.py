"""NumPy's rarer methods. Those that compute are its functions, which dispatch to the device."""

from __future__ import annotations

import math
import os
import pickle
from collections.abc import Callable
from types import GenericAlias
from typing import Any, Self

import numpy as np

from .._runtime import shim
from .._runtime.core import ArrayLike, Order, baseclass, runtime
from .._runtime.dtypes import DTypeLike
from .base import AnyArray, ArrayBase
from .shapes import as_shape
from .transfer import check_order, download


def by_numpy(function: Callable[..., Any], x: AnyArray, /, *args: Any, **options: Any) -> AnyArray:
    result: AnyArray = function(x, *args, **options)
    return result


class NumPyMethods(ArrayBase):
    __slots__ = ()

    def __class_getitem__(cls, item: Any, /) -> GenericAlias:
        return GenericAlias(cls, item)

    def argpartition(
        self, kth: ArrayLike, axis: int | None = -1, kind: str = "introselect", order: None = None
    ) -> Self:
        """Return the positions that would partition the array."""
        return by_numpy(np.argpartition, self, kth, axis, kind, order)

    def partition(
        self, kth: ArrayLike, axis: int = -1, kind: str = "introselect", order: None = None
    ) -> None:
        """Put the kth elements where a sort would, with no greater one before them, in place."""
        if axis is None:
            raise TypeError("partition: the axis must be an integer, not None")
        runtime.assign(self, by_numpy(np.partition, self, kth, axis, kind, order))

    def searchsorted(self, v: ArrayLike, side: str = "left", sorter: ArrayLike = None) -> Self:
        """Find where values belong in this ascending vector."""
        return by_numpy(np.searchsorted, self, v, side, sorter)

    def choose(self, *choices: ArrayLike, out: Any = None, mode: str = "raise") -> Self:
        """Take each element from the choice that this array numbers."""
        return by_numpy(np.choose, self, choices[0] if len(choices) == 1 else choices, out, mode)

    def compress(self, condition: ArrayLike, axis: int | None = None, out: Any = None) -> Self:
        """Select the slices along an axis for which a condition holds."""
        return by_numpy(lambda x: np.compress(condition, x, axis, out), self)

    def trace(
        self,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        dtype: DTypeLike | None = None,
        out: Any = None,
    ) -> Self:
        """Add up a diagonal of two axes."""
        return by_numpy(np.trace, self, offset, axis1, axis2, dtype, out)

    def put(self, indices: ArrayLike, values: ArrayLike, mode: str = "raise") -> None:
        """Write values at flat positions."""
        by_numpy(np.put, self, indices, values, mode)

    def byteswap(self, inplace: bool = False) -> Self:
        """Reverse the bytes of each number, or of each part of a complex one."""
        width = self.itemsize // 2 if self.dtype.kind == "c" else self.itemsize
        octets = baseclass.copy(self, "C").reshape(-1).view(np.uint8).reshape(-1, width)
        swapped = octets[:, ::-1].flatten().view(self.dtype).reshape(self.shape)
        target: Self = self if inplace else self.copy("A")  # type: ignore[attr-defined]
        runtime.assign(target, swapped)
        return target

    def setflags(self, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Set ``flags.writeable``. An array is always aligned, and never a copy to write back."""
        if uic or not (align is None or align):
            raise ValueError("setflags: only write= can change")
        if write is not None:
            self.flags.writeable = bool(write)

    # The shape, in place

    def _assign_shape(self, shape: Any) -> None:
        """Answer ``a.shape = shape``."""
        if self._is_scalar:
            raise AttributeError("the shape of a scalar cannot change")
        extents = as_shape(shape)
        try:
            view = baseclass.reshape_view(self, extents)
        except ValueError:
            baseclass.reshape(self, extents)  # The error of a wrong size comes first.
            raise AttributeError(
                f"shape {extents} would take a copy of this array: use reshape"
            ) from None
        shim.rebind(self, view)

    def resize(self, *new_shape: Any, refcheck: bool = True) -> None:
        """Change the shape and size in place, keeping the order in memory. New elements are zero.

        If the size changes, views keep the old memory. So ``refcheck`` has nothing to protect.
        """
        if not new_shape or new_shape[0] is None:
            return
        shape = as_shape(new_shape[0]) if len(new_shape) == 1 else new_shape
        flags = self.flags
        if self._is_scalar or not (flags.c_contiguous or flags.f_contiguous):
            raise ValueError("resize: takes a contiguous array")
        if min(shape, default=0) < 0:
            raise ValueError(f"resize: negative dimensions in {shape}")
        order = "C" if flags.c_contiguous else "F"
        elements, size = baseclass.view(self).ravel(order), math.prod(shape)
        if size != self.size:
            if not flags.writeable:
                raise ValueError("resize: the array is read-only")
            kept, kind = elements[:size], runtime.memory_kind(self)
            elements = baseclass.empty(self._device_number, self.dtype, (size,), None, kind)
            elements[: kept.size], elements[kept.size :] = kept, 0
        shim.rebind(self, elements.reshape(shape, order=order))

    # To the host

    def tobytes(self, order: Order = "C") -> bytes:
        """Copy the elements to a bytes object."""
        checked: Any = check_order(order, "C")
        return download(self).tobytes(checked if checked != "A" else self._order_if_any())

    def _order_if_any(self) -> Any:
        return "F" if self.flags.f_contiguous else "C"

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Write the elements in C order, with no header: as bytes, or as text if sep is given."""
        download(self, "C").tofile(fid, sep, format)

    def dumps(self) -> bytes:
        """Return the array's pickle."""
        return pickle.dumps(self)

    def dump(self, file: Any) -> None:
        """Write the array's pickle to a path or a binary file object."""
        if hasattr(file, "write"):
            pickle.dump(self, file)
            return
        data = self.dumps()  # before the file is emptied, since the array may be mapped from it
        with open(os.fspath(file), "wb") as opened:
            opened.write(data)

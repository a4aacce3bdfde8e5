"""The array type, and the protocols that make it an ordinary Python object."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, cast

import numpy as np

from .._runtime.core import ArrayLike, Order, as_scalar, baseclass, configure, core, runtime
from .._runtime.device import Device, DeviceLike
from .._runtime.dtypes import DTypeLike, supported
from .._runtime.errors import warn_of_cast
from . import cuda, dlpack, printing, transfer
from .convert import NATIVE, as_class, to_array
from .copying import duplicate
from .hashing import HashesScalars
from .hooks import CorrectingXarray, hooks
from .methods import Methods
from .operators import keep_signatures
from .transfer import HostArray, check_order

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Array(HashesScalars, Methods):
    """An n-dimensional array on a device.

    Make one with ``asarray`` or another creation function. ``Array(data)`` copies
    data as ``asarray`` does, so that a subclass can have an ``__init__`` that
    takes the data and arguments of its own; ``a.view(Subclass)`` skips it.
    """

    __module__ = "ndbridge"
    __slots__ = ("__weakref__",)
    # Above NumPy's arrays, and below those that wrap ours, such as Dask's.
    __array_priority__ = 5.0

    def __new__(cls, data: ArrayLike, *args: Any, **kwargs: Any) -> Self:
        if (args or kwargs) and cls.__init__ is object.__init__:
            raise TypeError(f"{cls.__name__}() takes only the data: use asarray for more")
        return as_class(to_array(data, copy=True), cls, None)

    # Copies and views

    def copy(self, order: Order = "C") -> Self:
        """Return a copy of the same class on the same device."""
        return core.copy(self, check_order(order, "C"))

    def __copy__(self) -> Self:
        return duplicate(self, None)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return core.copy(self, "K") if type(self) is Array else duplicate(self, memo)

    def __reduce__(self) -> Any:
        return hooks.reduce_array(self, 2)

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        if type(self).__reduce__ is not Array.__reduce__:
            return self.__reduce__()
        return hooks.reduce_array(self, operator.index(protocol))

    def astype(
        self,
        dtype: DTypeLike,
        order: Order = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: bool = True,
        *,
        device: DeviceLike | None = None,
    ) -> Self:
        """Convert the elements. With ``copy=False``, return the array if nothing would change."""
        if not subok and type(self) is not Array:
            plain: Self = as_scalar(baseclass.view(self), self._is_scalar)
            return plain.astype(dtype, order, casting, copy=copy, device=device)
        wanted, layout = supported(dtype), check_order(order)
        if casting != "unsafe" and not np.can_cast(self.dtype, wanted, casting):
            raise TypeError(f"cannot cast from {self.dtype} to {wanted} under the rule {casting!r}")
        warn_of_cast(self.dtype, wanted)
        number = self._device_number if device is None else Device(device)._number
        if number == self._device_number:
            if not copy and wanted is self.dtype and self._is_in_order(layout):
                return self
            # A pending result would not put broadcast axes last, as NumPy's copy does.
            if layout == "K" and (self.ndim < 2 or not runtime.is_broadcast(self)):
                return core.astype(self, wanted)
        return core.copy_as(self, number, wanted, layout, runtime.memory_kind(self))

    def _is_in_order(self, order: str) -> bool:
        return order == "K" or any(self.flags[one] for one in ("CF" if order == "A" else order))

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Self:
        """Return the array on a device: itself if it is there already, or else a copy."""
        if stream is not None:
            raise ValueError(f"stream must be None, not {stream!r}")
        target = Device(device)
        # Order "K" puts broadcast axes last, which would give repeated rows Fortran order.
        repeats = target._number != self._device_number and runtime.is_broadcast(self)
        return self.astype(self.dtype, "C" if repeats else "K", copy=False, device=target)

    def view(self, dtype: Any = None, type: type[Array] | None = None) -> Any:
        """View the same memory as another subclass of Array, or another dtype.

        No array has the other byte order, so such a dtype gives its values in a read-only copy.
        """
        if isinstance(dtype, builtins.type) and issubclass(dtype, Array | np.ndarray):
            dtype, type = None, cast("Any", dtype)
        fresh = baseclass.reinterpret(self, self.dtype if dtype is None else supported(dtype))
        if dtype is not None and not np.dtype(dtype).isnative:
            fresh = fresh.byteswap()
            fresh.flags.writeable = False
        return as_class(as_scalar(fresh, self._is_scalar), type or self.__class__, self)

    # Elements

    def __iter__(self) -> Iterator[Self]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(self.shape[0]))

    def __contains__(self, value: object) -> bool:
        equal = self == value
        return isinstance(equal, Array) and bool(equal.any())

    # To the host

    def numpy(self, order: Order = "K", out: HostArray | None = None) -> HostArray:
        """Copy the array to a new, writable NumPy array, or into ``out``."""
        return transfer.asnumpy(self, order, out)

    def to_numpy(self, dtype: DTypeLike | None = None, copy: bool = True) -> HostArray:
        """Copy the array to NumPy, under the name that matplotlib looks for. It always copies."""
        return np.asarray(self.numpy(), dtype)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return transfer.for_numpy(self, dtype, copy)

    def tolist(self) -> Any:
        """Return the elements as nested lists of Python scalars."""
        return transfer.download(self).tolist()

    def item(self, *index: Any) -> Any:
        """Return the only element, or that at a flat position or an index, as a Python scalar."""
        if len(index) == 1:
            return (self[index[0]] if type(index[0]) is tuple else self.flat[index[0]]).item()
        if index:
            return self[index].item()
        if self.size != 1:
            raise ValueError(f"can only convert an array of size 1 to a scalar, not {self.size}")
        if (value := self._element) is not None:
            return value
        value = runtime.item(self)
        return value % 2**64 if self.dtype.kind == "u" else value

    def __trunc__(self) -> int:
        return int(self)

    def __bytes__(self) -> bytes:
        # Without this, bytes() would take each element for one byte.
        return bytes(self.numpy())

    def __repr__(self) -> str:
        return printing.to_repr(self)

    def __str__(self) -> str:
        return printing.to_str(self)

    def __format__(self, spec: str) -> str:
        return format(self.numpy()[()], spec) if self.ndim == 0 else super().__format__(spec)

    # Other libraries

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"version {api_version!r} of the Array API standard is not supported")
        return hooks.namespace

    if not TYPE_CHECKING:
        __array_namespace__ = CorrectingXarray(__array_namespace__)

    def __array_function__(
        self, function: Any, types: Any, args: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        return hooks.call_function(function, types, args, options, self)

    def __dask_tokenize__(self) -> object:
        return hooks.tokenize(self)

    def __dlpack__(
        self,
        /,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return dlpack.device_of(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return cuda.interface_of(self)


NATIVE.add(Array)
keep_signatures(Array)
configure(Array)

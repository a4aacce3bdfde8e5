"""NumPy's functions, giving shared arrays."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np

from .._array import Array
from .._array.convert import check_unchanged, refusal
from .._array.transfer import check_order, download
from .._runtime.core import Order, Shape
from .._runtime.device import DeviceLike
from .._runtime.dtypes import DTypeLike
from . import _exchange
from ._array import (
    as_ndarray,
    call_on_device,
    device_has,
    import_masked_arrays,
    ndarray,
    open_device,
)
from ._memory import device_of

_SUBMODULES = ("emath", "fft", "linalg", "random")
_INDEXED = ("c_", "mgrid", "ogrid", "r_")
# For these, copy=False forbids a copy. For astype and others it only spares one.
_NEVER_COPY = (np.array, np.asanyarray, np.asarray, np.from_dlpack, np.reshape)


def _device_among(values: Iterable[object], depth: int = 1) -> int | None:
    for value in values:
        number = value._device_number if isinstance(value, Array) else device_of(value)
        if number is None and depth and isinstance(value, list | tuple):
            number = _device_among(value[:2], depth - 1)
        if number is not None:
            return number
    return None


def _call(function: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """Call a NumPy function for ``device``, or else an argument's, or else the default."""
    device = options.pop("device", None)
    number = _device_among(args) if device is None else open_device(device)
    if number is None:
        number = open_device()
    if device is not None:
        # Viewed plainly, an array of another device has no say in where results go.
        args = tuple(x if device_of(x) in (None, number) else as_ndarray(x) for x in args)
    result = call_on_device(function, args, options, number, None, copies=True)
    if isinstance(result, ndarray) and result is not options.get("out"):
        if device is not None and device_of(result) != number:
            result = call_on_device(np.array, (result,), {}, number, result, copies=True)
        if function in _NEVER_COPY and options.get("copy") is False and result.size:
            source = args[0] if args else options.get("a", options.get("object"))
            if device_of(source) != device_of(result):
                raise refusal("the data is not in the device's memory")
    return result


class Delegate:
    """A NumPy function, ufunc, index trick or submodule, giving shared arrays."""

    def __init__(self, wrapped: Any, path: str) -> None:
        self.__wrapped__ = wrapped
        self.__doc__ = wrapped.__doc__
        self._path = path

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        import_masked_arrays()
        return _call(self.__wrapped__, *args, **options)

    def __getitem__(self, key: object) -> Any:
        return _call(self.__wrapped__.__getitem__, key)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name not in ("__name__", "__qualname__"):
            raise AttributeError(f"{self!r} has no attribute {name!r}")
        return _delegate(getattr(self.__wrapped__, name), f"{self._path}.{name}")

    def __dir__(self) -> list[str]:
        return [name for name in dir(self.__wrapped__) if not name.startswith("_")]

    def __repr__(self) -> str:
        return f"<ndbridge.shared.{self._path}>"

    def __reduce__(self) -> str:
        return self._path


# Pickle looks for an object by name in its class's module.
Delegate.__module__ = "ndbridge.shared"

_delegates: dict[str, Delegate] = {}


def _delegate(value: Any, path: str) -> Any:
    if (callable(value) and not isinstance(value, type)) or path in (*_SUBMODULES, *_INDEXED):
        return _delegates.get(path) or _delegates.setdefault(path, Delegate(value, path))
    return value


def numpy_names() -> list[str]:
    """List what NumPy offers, but for the submodules that make no arrays of ours."""
    loaded = vars(np)
    names = {n for n in np.__all__ if n in loaded and not isinstance(loaded[n], types.ModuleType)}
    return sorted({n for n in names if not n.startswith("_") and n != "test"} | set(_SUBMODULES))


def look_up(name: str) -> Any:
    if name not in numpy_names():
        raise AttributeError(f"module 'ndbridge.shared' has no attribute {name!r}")
    return _delegate(getattr(np, name), name)


def asarray(
    a: Any,
    dtype: DTypeLike | None = None,
    order: Order | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> ndarray:
    """Return any array or nested list as a shared array.

    Memory that is already a device's is kept, and any other is copied. An ``ndbridge.Array``
    is copied too, unless ``copy=False`` asks to share its memory.
    """
    if isinstance(a, Array):
        if copy is not None and not copy:
            if device is not None and open_device(device) != a._device_number:
                raise refusal(f"the array is on {a.device}, not {device}")
            wanted = None if dtype is None else np.dtype(dtype)
            check_unchanged(a, wanted, check_order(order))
            return _exchange.host_view(a).view(ndarray)
        return cast("ndarray", _call(_download, a, dtype, check_order(order), device=device))
    result: ndarray = _call(np.asarray, a, dtype, order, device=device, copy=copy)
    if type(a) is ndarray and result.__array_interface__ == a.__array_interface__:
        return a
    return result


def _download(array: Array, dtype: DTypeLike | None, order: str) -> Any:
    return np.asarray(download(array, order), dtype)


def _create(function: Any, first: Any, dtype: Any, *args: Any, **options: Any) -> ndarray:
    if dtype is not None and not device_has(np.dtype(dtype).base):
        del options["device"]
        return cast("ndarray", function(as_ndarray(first), dtype, *args, **options))
    return cast("ndarray", _call(function, first, dtype, *args, **options))


def _constructor(function: Any) -> Callable[..., ndarray]:
    def construct(
        shape: Shape,
        dtype: DTypeLike | None = None,
        order: Order = "C",
        *,
        device: DeviceLike | None = None,
    ) -> ndarray:
        return _create(function, shape, dtype, order, device=device)

    return _named(construct, function)


def _like_constructor(function: Any) -> Callable[..., ndarray]:
    def construct(
        a: Any,
        dtype: DTypeLike | None = None,
        order: Order = "K",
        subok: bool = True,
        shape: Shape | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> ndarray:
        if isinstance(a, Array):
            # NumPy would ask the array, which may answer with one of its own kind.
            device = a.device if device is None else device
            order = (
                "F"
                if order in ("K", "A") and not a.flags.c_contiguous and a.flags.f_contiguous
                else order
            )
            a = np.broadcast_to(np.empty((), a.dtype), a.shape)
        return _create(
            function, a if subok else as_ndarray(a), dtype, order, subok, shape, device=device
        )

    return _named(construct, function)


def _named(construct: Callable[..., ndarray], function: Any) -> Callable[..., ndarray]:
    construct.__name__ = construct.__qualname__ = function.__name__
    construct.__module__ = "ndbridge.shared"
    construct.__doc__ = f"As ``numpy.{function.__name__}``, in memory that ``device`` can use."
    return construct


# Plain functions, not delegates, since Numba compiles calls of these itself.
empty = _constructor(np.empty)
zeros = _constructor(np.zeros)
ones = _constructor(np.ones)
empty_like = _like_constructor(np.empty_like)
zeros_like = _like_constructor(np.zeros_like)
ones_like = _like_constructor(np.ones_like)

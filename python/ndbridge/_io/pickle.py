"""Pickling. docs/pickling.md describes the format."""

from __future__ import annotations

from pickle import PickleBuffer
from typing import Any

import numpy as np

from .._array import Array, baseclass, upload
from .._array.base import kind_number
from .._array.convert import as_class
from .._runtime import shim
from .._runtime.core import as_scalar, runtime
from .._runtime.device import get_default_device
from .header import decode_header


def reduce_array(array: Array, protocol: int) -> tuple[Any, ...]:
    header, axes = runtime.encode_header(array)
    data: bytes | PickleBuffer
    if protocol >= 5:
        # Unlike a bytearray, this memory is not zeroed first.
        target = np.empty(array.nbytes, np.uint8).data
        data = PickleBuffer(target)
    else:
        data, target = shim.blank_bytes(array.nbytes)
    runtime.read(array, axes, target)
    rebuild = _rebuild_scalar_v1 if array._is_scalar else _rebuild_v1
    return rebuild, (type(array), array.memory_kind, header, data), array.__getstate__()


def _rebuild_v1(cls: type[Array], memory_kind: str, header: bytes, data: Any) -> Array:
    """Make a pickled array. Its name, module and arguments are pickle format 1."""
    if not (isinstance(cls, type) and issubclass(cls, Array)):
        raise ValueError(f"damaged pickle: {cls!r} is not a subclass of ndbridge.Array")
    if type(header) is not bytes or type(memory_kind) is not str:
        raise ValueError("damaged pickle: the header must be bytes, and the memory kind a str")
    try:
        described, kind, view = decode_header(header), kind_number(memory_kind), memoryview(data)
    except (TypeError, ValueError) as error:
        raise ValueError(f"damaged pickle: {error}") from None
    if "O" in view.format:
        raise ValueError("damaged pickle: the data is a buffer of objects")
    if view.nbytes != described.nbytes:
        raise ValueError(f"damaged pickle: {described.mismatch(view.nbytes)}")
    if not view.c_contiguous:
        view = memoryview(view.tobytes())
    if described.big_endian:
        order: Any = "F" if described.fortran else "C"
        host = np.frombuffer(view, described.dtype.newbyteorder(">"))
        host = host.reshape(described.shape, order=order)
        array = upload(host, described.dtype, get_default_device(), order, kind)
    else:
        number = get_default_device()._number
        array = baseclass.from_bytes(
            number, described.dtype, described.shape, described.axes, kind, view
        )
    return as_class(array, cls, None)


def _rebuild_scalar_v1(cls: type[Array], memory_kind: str, header: bytes, data: Any) -> Array:
    """Make a pickled scalar. Its name, module and arguments are pickle format 1."""
    return as_scalar(_rebuild_v1(cls, memory_kind, header, data))


_rebuild_v1.__module__ = _rebuild_scalar_v1.__module__ = "ndbridge._pickle"

"""Lends the state of NumPy's PCG64 to the core for one draw."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np

from .._array import Array, core
from .._runtime.device import Device
from .._runtime.dtypes import DType

_TAG = b"pcg64:"
_LAYOUT = struct.Struct(">6s16s16s?I")  # as bridge.Generator marshals itself


def draw(
    source: np.random.PCG64,
    device: Device,
    method: str,
    dtype: DType,
    shape: tuple[int, ...] | None,
    parameters: tuple[Any, ...],
) -> Array:
    with source.lock:
        state = source.state
        stream = state["state"]
        place, increment = stream["state"].to_bytes(16), stream["inc"].to_bytes(16)
        lent = bytearray(
            _LAYOUT.pack(_TAG, place, increment, state["has_uint32"], state["uinteger"])
        )
        result = core.draw(device._number, memoryview(lent), method, dtype, shape, parameters)
        _, place, _, state["has_uint32"], state["uinteger"] = _LAYOUT.unpack(lent)
        stream["state"] = int.from_bytes(place)
        source.state = state
    return result

"""One array as a .npy stream, a chunk at a time."""

from __future__ import annotations

import mmap
from collections import deque
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from .._array import Array
from .._array.dlpack import host_view
from .._array.transfer import CHUNK_BYTES, HostArray, download_slabs
from .._runtime.core import runtime
from .._runtime.device import Device
from .header import Header, decode_header
from .streams import Sink, Source

MAGIC = b"\x93NUMPY"
_LENGTH_BYTES = {MAGIC + b"\1\0": 2, MAGIC + b"\2\0": 4, MAGIC + b"\3\0": 4}
_MAX_HEADER_BYTES = 64 << 10

#: Gives the memory into which to read a chunk, from its offset and size.
_Rooms: TypeAlias = Callable[[int, int], memoryview]


def write_array(sink: Sink, array: Array | HostArray) -> None:
    if isinstance(array, np.ndarray):
        np.lib.format.write_array(sink, array, allow_pickle=False)
        return
    header, axes = runtime.encode_header(array)
    sink.write(header)
    for _, slab in download_slabs(array, axes):
        sink.write(slab.reshape(-1).view(np.uint8).data)


def read_header(source: Source, start: bytes = b"") -> Header:
    """Read the rest of a header. Whatever is wrong with it, the core says what."""
    encoded = start + source.read(len(MAGIC) + 2 - len(start))
    length = source.read(_LENGTH_BYTES.get(encoded, 2))
    size = int.from_bytes(length, "little")
    plausible = encoded in _LENGTH_BYTES and size <= _MAX_HEADER_BYTES
    return decode_header(encoded + length + source.read(size if plausible else 0))


def read_data(source: Source, header: Header, device: Device, present: int | None) -> Array:
    """Read the elements, from a source that is known to hold so many bytes, or None."""
    chunks: Iterator[memoryview]
    if present is None:
        # The size is only a claim until the data has come. Each chunk then goes
        # back to the system as the array's own pages are touched.
        arrived = deque(_read_chunks(source, header, _returnable_room))
        array = header.empty(device)
        chunks = (arrived.popleft() for _ in range(len(arrived)))
    elif present < header.nbytes:
        raise _truncated(header, present)
    else:
        array = header.empty(device)
        chunks = _read_chunks(source, header, _room_for(array))
    at = 0
    for chunk in chunks:
        if header.big_endian:
            np.frombuffer(chunk, header.dtype).byteswap(inplace=True)
        runtime.upload(array, header.axes, at, chunk)
        at += len(chunk)
    return array


def _read_chunks(source: Source, header: Header, room_at: _Rooms) -> Iterator[memoryview]:
    for at in range(0, max(header.nbytes, 1), CHUNK_BYTES):
        size = min(CHUNK_BYTES, header.nbytes - at)
        room = room_at(at, size)
        filled = source.fill(room)
        if filled < size:
            raise _truncated(header, at + filled)
        yield room


def _room_for(array: Array) -> _Rooms:
    """Read into a cpu array's own memory, where an upload only counts, or else reuse one chunk."""
    if array.device.id == "cpu":
        own = host_view(array).ravel("K").view(np.uint8).data
        return lambda at, size: own[at : at + size]
    chunk = np.empty(min(array.nbytes, CHUNK_BYTES), np.uint8).data
    return lambda at, size: chunk[:size]


def _returnable_room(at: int, size: int) -> memoryview:
    """Take a whole chunk straight from the system: malloc would keep it once it is freed."""
    whole = size == CHUNK_BYTES
    return memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE) if whole else bytearray(size))


def _truncated(header: Header, present: int) -> ValueError:
    return ValueError(f"truncated .npy data: {header.mismatch(present)}")

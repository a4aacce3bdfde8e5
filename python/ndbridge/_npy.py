"""One array as a .npy stream, a chunk at a time."""

from __future__ import annotations

import mmap
from collections import deque
from collections.abc import Iterator

import numpy as np

from ._core import Array, ask
from ._device import Device
from ._header import Header, decode_header
from ._streams import Sink, Source
from ._transfer import CHUNK_BYTES, HostArray, download_slabs

MAGIC = b"\x93NUMPY"
_LENGTH_BYTES = {MAGIC + b"\1\0": 2, MAGIC + b"\2\0": 4, MAGIC + b"\3\0": 4}
_MAX_HEADER_BYTES = 64 << 10


def write_array(sink: Sink, array: Array | HostArray) -> None:
    if isinstance(array, np.ndarray):
        np.lib.format.write_array(sink, array, allow_pickle=False)
        return
    header, axes = ask.encode_header(array)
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
    if present is not None and present < header.nbytes:
        raise _truncated(header, present)
    chunks = _read_chunks(source, header, reuse=present is not None)
    if present is None:
        # The size is only a claim until the data has come. Each chunk then goes
        # back to the system as the array's own pages are touched.
        arrived = deque(chunks)
        chunks = (arrived.popleft() for _ in range(len(arrived)))
    array, at = header.empty(device), 0
    for chunk in chunks:
        if header.big_endian:
            np.frombuffer(chunk, header.dtype).byteswap(inplace=True)
        ask.upload(array, header.axes, at, chunk)
        at += len(chunk)
    return array


def _read_chunks(source: Source, header: Header, *, reuse: bool) -> Iterator[memoryview]:
    room = None
    for at in range(0, max(header.nbytes, 1), CHUNK_BYTES):
        size = min(CHUNK_BYTES, header.nbytes - at)
        if room is None or not reuse:
            room = np.empty(size, np.uint8).data if reuse else _returnable_room(size)
        filled = source.fill(room[:size])
        if filled < size:
            raise _truncated(header, at + filled)
        yield room[:size]


def _returnable_room(size: int) -> memoryview:
    """Take a whole chunk straight from the system: malloc would keep it once it is freed."""
    whole = size == CHUNK_BYTES
    return memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE) if whole else bytearray(size))


def _truncated(header: Header, present: int) -> ValueError:
    return ValueError(f"truncated .npy data: {header.mismatch(present)}")

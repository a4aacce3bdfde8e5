"""An open .npz file."""

from __future__ import annotations

import io
import math
import os
import threading
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from typing import Any, Self

import numpy as np

from .._array.transfer import HostArray
from .._runtime import shim
from .._runtime.core import runtime
from .._runtime.device import Device
from .streams import Stream

_MAX_HEADER_BYTES = 64 << 10


class NpzFile(Mapping[str, Any]):
    """The arrays of a .npz file by name. Each look-up reads one afresh.

    A member that no device can hold, such as a string, gives a NumPy array.
    Close the archive, or use it in a ``with`` statement.
    """

    def __init__(self, source: Stream, device: Device, owned: ExitStack) -> None:
        self._reading = threading.Lock()
        self._source, self._device, self._size = source, device, source.file.seek(0, os.SEEK_END)
        self._names = dict.fromkeys(source.run(runtime.list_members, self._size))
        self._close = weakref.finalize(self, owned.pop_all().close)

    @property
    def files(self) -> list[str]:
        """The names of the arrays."""
        return list(self._names)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"{name!r} is not an array in the archive")
        member = self._size, name if name in self._names else name.removesuffix(".npy")
        with self._reading:
            if not self._close.alive:
                raise ValueError("the archive is closed")
            try:
                loaded = self._source.run(runtime.load_member, *member, self._device._number)
                if not isinstance(loaded, int):
                    return loaded
                contents, room = shim.blank_bytes(loaded)
                self._source.run(runtime.read_member, *member, room)
                return _host_array(contents)
            except ValueError as error:
                error.args = (f"array {name!r}: {error}",)
                raise

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and (
            name in self._names or name.removesuffix(".npy") in self._names
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"NpzFile(files={self.files}, device={self._device!r})"

    def close(self) -> None:
        """Close the archive, and its file if ``load`` opened that."""
        with self._reading:
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _host_array(contents: bytes) -> HostArray:
    """Have NumPy read a member, once its header is known to tell the truth."""
    file, npy = io.BytesIO(contents), np.lib.format
    read = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    try:
        shape, _, dtype = read(file, _MAX_HEADER_BYTES)
    except Exception as error:  # NumPy parses it as Python, which fails in many ways.
        raise ValueError(f"malformed .npy header: {error}") from None
    if dtype.hasobject:
        raise ValueError("object data is refused: nothing is ever unpickled")
    present = len(contents) - file.tell()
    if not all(0 <= n < 2**63 for n in shape) or math.prod(shape) * dtype.itemsize > present:
        raise ValueError(f"truncated .npy data: shape {shape} of {dtype} in {present} bytes")
    file.seek(0)
    return npy.read_array(file, max_header_size=_MAX_HEADER_BYTES)

"""NumPy's .npy and .npz files, to and from devices."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol, TypeAlias

from .._api.creation import asarray
from .._array import Array
from .._array.convert import to_host
from .._array.lists import is_nesting, scan_lists
from .._array.transfer import HostArray
from .._runtime.core import ArrayLike
from .._runtime.device import DeviceLike, resolve
from .._runtime.dtypes import supported
from . import npy, npz
from .atomic import is_special, replacing
from .streams import PIECE_BYTES, Sink, Source


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class _Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


_Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def save(file: _Path | _Writable, arr: ArrayLike) -> None:
    """Write an array in .npy format, to a binary file object or a path.

    A path gets the suffix ".npy" if it lacks it, and is replaced atomically.
    """
    array = _savable(arr)
    with _writing(file, ".npy") as sink:
        npy.write_array(sink, array)


def savez(file: _Path | _Writable, /, *args: ArrayLike, **arrays: ArrayLike) -> None:
    """Write arrays in .npz format, by their keywords or as arr_0, arr_1 and so on.

    A path gets the suffix ".npz" if it lacks it, and is replaced atomically.
    """
    _save_archive(file, args, arrays, compress=False)


def savez_compressed(file: _Path | _Writable, /, *args: ArrayLike, **arrays: ArrayLike) -> None:
    """Write arrays as ``savez`` does, but deflated."""
    _save_archive(file, args, arrays, compress=True)


def load(file: _Path | _Readable, device: DeviceLike | None = None) -> Any:
    """Read a .npy file as an array, or a .npz file as a lazy mapping of arrays.

    A file object is left just past a .npy array, so the next call reads the next
    one, and raises EOFError after the last. Damage is a ValueError. Nothing is
    ever unpickled.
    """
    target = resolve(device)
    with ExitStack() as owned:
        is_open = hasattr(file, "read")
        source = Source(file if is_open else owned.enter_context(open(_path(file), "rb")))
        start = source.read(len(npy.MAGIC))
        if not start:
            raise EOFError("no data left in the file")
        if not start.startswith(npz.MAGICS):
            header = npy.read_header(source, start)
            return npy.read_data(source, header, target, source.remaining())
        if not source.seekable():  # An archive's directory is at its end.
            spool = owned.enter_context(tempfile.TemporaryFile())
            spool.write(start)
            while chunk := source.read(PIECE_BYTES):
                spool.write(chunk)
            source = Source(spool)
        return npz.NpzFile(source, target, owned)


def _path(file: Any) -> str:
    return os.fsdecode(file)


@contextmanager
def _writing(file: _Path | _Writable, suffix: str) -> Iterator[Sink]:
    if hasattr(file, "write"):
        yield Sink(file)
        return
    path = _path(file)
    with replacing(path if path.endswith(suffix) or is_special(path) else path + suffix) as opened:
        yield Sink(opened)


def _savable(obj: ArrayLike) -> Array | HostArray:
    """Check an argument before anything is written. Host data stays on the host."""
    if isinstance(obj, Array):
        return obj
    if is_nesting(obj) and scan_lists(obj).device_array is not None:
        return asarray(obj)
    host = to_host(obj)
    supported(host.dtype)
    return host


def _save_archive(
    file: _Path | _Writable, args: tuple[Any, ...], named: dict[str, Any], *, compress: bool
) -> None:
    if isinstance(named.get("allow_pickle"), bool):  # NumPy's option would be saved as an array.
        raise TypeError("allow_pickle is not an option: nothing is ever pickled")
    for position, array in enumerate(args):
        name = f"arr_{position}"
        if name in named:
            raise ValueError(f"{name} names both a positional array and a keyword")
        named[name] = array
    for name in named:
        npz.check_name(name)
    arrays = {name: _savable(array) for name, array in named.items()}
    with _writing(file, ".npz") as sink:
        npz.write_archive(sink, arrays, compress=compress)

"""NumPy's .npy and .npz files, to and from devices. The core reads and writes them."""

from __future__ import annotations

import io
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np

from .._api.creation import asarray
from .._array import Array, baseclass
from .._array.convert import to_host
from .._array.lists import is_nesting, scan_lists
from .._array.transfer import HostArray
from .._runtime.core import ArrayLike, runtime
from .._runtime.device import DeviceLike, resolve
from .._runtime.dtypes import SUPPORTED, supported
from .._runtime.errors import HostOnlyError
from .npz import NpzFile
from .streams import PIECE_BYTES, Stream, new_key

#: How an archive starts, with members and without.
_ZIP_MAGICS = (b"PK\3\4", b"PK\5\6")
#: No .npy header is shorter.
_PREFIX_BYTES = 10
#: In the order of the core's MapMode.
_MAP_MODES = ("r", "r+", "c")


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes | None: ...


class _Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


_Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def save(file: _Path | _Writable, arr: ArrayLike) -> None:
    """Write an array in .npy format, to a binary file object or a path.

    A path gets the suffix ".npy" if it lacks it, and is replaced atomically.
    """
    array = _savable(memoryview(arr) if isinstance(arr, bytes) else arr, file)
    supported(array.dtype)
    with writing(file, ".npy") as sink:
        _write_array(sink, array, sink)


def savez(file: _Path | _Writable, /, *args: ArrayLike, **arrays: ArrayLike) -> None:
    """Write arrays in .npz format, by their keywords or as arr_0, arr_1 and so on.

    A path gets the suffix ".npz" if it lacks it, and is replaced atomically.
    Strings, dates and records are stored as NumPy stores them. Objects are refused.
    """
    _save_archive(file, args, arrays, compress=False)


def savez_compressed(file: _Path | _Writable, /, *args: ArrayLike, **arrays: ArrayLike) -> None:
    """Write arrays as ``savez`` does, but deflated."""
    _save_archive(file, args, arrays, compress=True)


def load(
    file: _Path | _Readable,
    device: DeviceLike | None = None,
    *,
    mmap_mode: Literal["r", "r+", "c"] | None = None,
) -> Any:
    """Read a .npy file as an array, or a .npz file as a lazy mapping of arrays.

    A file object is left just past a .npy array, so the next call reads the next
    one, and raises EOFError after the last. Damage is a ValueError. Nothing is
    ever unpickled.

    With ``mmap_mode``, a .npy file becomes a ``cpu`` array with no copy: read-only
    ("r"), writing to the file ("r+"), or copy-on-write ("c"). As in NumPy, the
    arrays of a .npz file are read all the same.
    """
    if mmap_mode is not None:
        return _load_mapped(file, device, mmap_mode)
    target = resolve(device)
    with ExitStack() as owned:
        key = new_key()
        owned.callback(runtime.close_stream, key)
        if not hasattr(file, "read"):
            file = owned.enter_context(open(os.fsdecode(file), "rb"))
        source, prefix = Stream(file, key), memoryview(bytearray(_PREFIX_BYTES))
        size = source.remaining() if source.seekable else -1
        start = bytes(prefix[: source.readinto(prefix)])
        if not start:
            raise EOFError("no data left in the file")
        if not start.startswith(_ZIP_MAGICS):
            return source.run(runtime.load, start, size, target._number)
        if not source.seekable:  # An archive's directory is at its end.
            spool = owned.enter_context(tempfile.TemporaryFile())
            spool.write(start)
            piece = memoryview(bytearray(PIECE_BYTES))
            while count := source.readinto(piece):
                spool.write(piece[:count])
            source = Stream(spool, key)
        return NpzFile(source, target, owned)


def _load_mapped(file: Any, device: DeviceLike | None, mode: str) -> Any:
    if mode not in _MAP_MODES:
        raise ValueError(f"mmap_mode must be 'r', 'r+', 'c' or None, not {mode!r}")
    if hasattr(file, "read"):
        raise ValueError("mmap_mode needs a path, not a file object")
    if device is not None and resolve(device) is not resolve("cpu"):
        raise ValueError(f"a mapped array is on 'cpu', not {device!r}: map it, then use to_device")
    with open(os.fsdecode(file), "r+b" if mode == "r+" else "rb") as opened:
        start = opened.read(_PREFIX_BYTES)
    if not start or start.startswith(_ZIP_MAGICS):
        return load(file, "cpu")
    try:
        return baseclass.map_file(os.fsencode(file), _MAP_MODES.index(mode))
    except BufferError as error:
        raise ValueError(str(error)) from None


@contextmanager
def writing(file: Any, suffix: str) -> Iterator[Stream]:
    key = new_key()
    try:
        if hasattr(file, "write"):
            yield Stream(file, key)
            return
        path = os.fsdecode(file)
        # Opening a FIFO may wait for ever, and only here can Ctrl-C end that.
        if _is_special(path) or _is_special(path := path.removesuffix(suffix) + suffix):
            with open(path, "wb") as opened:
                yield Stream(opened, key)
            return
        if "\0" in path:
            raise ValueError("embedded null byte")
        descriptor = _checked(runtime.create_draft(key, os.fsencode(path)), path)
        with open(descriptor, "wb", closefd=False) as opened:
            yield Stream(opened, key)
        _checked(runtime.commit_draft(key), path)
    finally:
        runtime.close_stream(key)


def _is_special(path: str) -> bool:
    """Say whether a path leads to a device, a FIFO or a socket, which is written in place."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _checked(status: int, path: str) -> int:
    if status < 0:
        raise OSError(-status, os.strerror(-status), path)
    return status


def _is_mapped_from(array: Array, file: Any) -> bool:
    raw = getattr(file, "raw", file)
    return isinstance(raw, io.FileIO) and runtime.is_mapped_from(array, raw.fileno())


def _savable(obj: ArrayLike, file: Any) -> Array | HostArray:
    """Check an argument before anything is written. Host data stays on the host."""
    if isinstance(obj, Array):
        return obj.copy("K") if _is_mapped_from(obj, file) else obj
    try:
        if is_nesting(obj) and scan_lists(obj).device_array is not None:
            return asarray(obj)
        host = np.asarray(obj) if isinstance(obj, bytes) else to_host(obj)
    except HostOnlyError:  # as for a list of strings
        if (host := np.asarray(obj)).dtype in SUPPORTED or not is_nesting(obj):
            raise
    if host.dtype.hasobject:
        raise TypeError(f"object data ({host.dtype}) is refused: nothing is ever pickled")
    return host


def _write_array(sink: Stream, array: Array | HostArray, for_numpy: Any) -> None:
    if isinstance(array, np.ndarray):
        np.lib.format.write_array(for_numpy, array, allow_pickle=False)
    else:
        runtime.evaluate(array)  # Ctrl-C can end this wait, and none within the coroutine.
        sink.run(runtime.save, array)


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
        runtime.check_member_name(name)
    arrays = {name: _savable(array, file) for name, array in named.items()}
    with writing(file, ".npz") as sink:
        runtime.begin_archive(sink.key, sink.seekable, compress)
        member = SimpleNamespace(write=lambda data: sink.run(runtime.write_member, data))
        for name, array in arrays.items():
            sink.run(runtime.add_member, name)
            _write_array(sink, array, member)
        sink.run(runtime.end_archive)
        if hasattr(sink.file, "flush"):
            sink.file.flush()

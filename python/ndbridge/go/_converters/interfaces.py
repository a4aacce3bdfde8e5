"""Go's interfaces: any, error, files, and those that Go objects implement."""

from __future__ import annotations

import datetime
import io
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._array import Array
from .base import BOXED, Converter, Crossing, Refusal

# The Go types of Python's own, and of NumPy's arrays of one axis.
_SLICES = {np.dtype(t): f"[]{np.dtype(t)}" for t in "?bhiqBHIQfdFD"}
_TYPES: dict[type, str] = {datetime.datetime: "time.Time", datetime.timedelta: "time.Duration"}
_FILE_METHODS = {"Read": "read", "ReadAt": "seek", "Write": "write", "Seek": "seek"}
_MOST_SUGGESTIONS = 6


class Interface(Converter):
    nilable = True

    def _convert(self, value: Any, crossing: Crossing) -> Any:
        if hasattr(value, "_sentinel"):  # a class, or an instance that Python made
            return value._sentinel()._go_error
        if getattr(type(value), "_library", None) is self.context and hasattr(value, "_type"):
            return self._as(value._type["id"], value, crossing)  # a named number or string
        if self.type["id"] == "error" and isinstance(value, BaseException):
            return repr(value)
        if "source" in self.type and self._is_file(value):
            return self.context.converter(self.type["source"]).convert(_File(value), crossing)
        if self.type.get("methods") or self.type.get("implementers"):
            for kind, name in _TYPES.items():
                if isinstance(value, kind):
                    return self._as(name, value, crossing)
            raise self.refuse(value)
        return self._convert_any(value, crossing)

    def _as(self, type_id: str, value: Any, crossing: Crossing) -> tuple[int, Any]:
        number = self.context.numbers[type_id]
        return number, self.context.converter(number).convert(value, crossing)

    def _convert_any(self, value: Any, crossing: Crossing) -> Any:
        typed = isinstance(value, Array | np.ndarray | np.generic) and value.dtype in _SLICES
        if typed and value.ndim == 0:
            return self._as(value.dtype.name, value, crossing)
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise Refusal("is out of range for int and uint64", OverflowError)
        if isinstance(value, int | float | complex | str):
            return value
        if isinstance(value, bytes | bytearray | memoryview):
            return self._as("[]uint8", value, crossing)
        if typed and isinstance(value, np.ndarray) and value.ndim == 1:
            return self._as(_SLICES[value.dtype], value, crossing)
        if isinstance(value, Array | np.ndarray):
            return self._as("*ndbridge/bridge.Array", value, crossing)
        if isinstance(value, list | tuple):
            return self._as("[]any", value, crossing)
        if isinstance(value, Mapping):
            key = "string" if all(isinstance(key, str) for key in value) else "any"
            return self._as(f"map[{key}]any", value, crossing)
        for kind, name in _TYPES.items():
            if isinstance(value, kind):
                return self._as(name, value, crossing)
        kinds = "a number, str, bytes, list, dict, array, datetime or Go object"
        raise Refusal(f"takes {kinds}, not {type(value).__name__}")

    def _is_file(self, value: object) -> bool:
        if isinstance(value, io.TextIOBase):
            raise Refusal('cannot take a text file: open it in binary mode, as with "rb" or "wb"')
        methods = [method["name"] for method in self.type["methods"]]
        return all(hasattr(value, _FILE_METHODS.get(name, "close")) for name in methods)

    def refuse(self, value: object) -> Refusal:
        wanted = "a Go object that implements it"
        if self.type["id"] == "error":
            wanted = "an exception"
        elif "source" in self.type:
            wanted = f"a binary file, such as io.BytesIO, or {wanted}"
        elif known := self.type.get("implementers"):
            exported = [t for n in known if (t := self.context.types[n])["name"][0].isupper()]
            names = [t["go"] for t in exported if t["kind"] != "interface"]
            wanted += f", such as {', '.join(names[:_MOST_SUGGESTIONS])}" * bool(names)
        return Refusal(f"takes {wanted}, not {type(value).__name__}")

    def misfit(self, value: Any) -> int:
        return BOXED


class _File:
    """A binary file as the one function that fileCallback in pyext/goload describes."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._positioning = threading.Lock()  # since Go may call ReadAt in parallel

    def __call__(self, method: str, data: bytes, a: int, b: int) -> tuple[bytes, int]:
        if method == "write":
            return b"", self._write(data)
        if method == "read":
            return self._read(a), 0
        if method == "read_at":
            return self._read_at(a, b), 0
        if method == "seek":
            return b"", self._file.seek(a, b)
        self._file.close()
        return b"", 0

    def _read(self, size: int) -> bytes:
        data = self._file.read(size)
        if data is None:
            raise BlockingIOError("Go needs a file that blocks until there is data")
        if len(data) > size:
            raise ValueError(f"read({size}) returned {len(data)} bytes")
        return data  # type: ignore[no-any-return]

    def _read_at(self, size: int, offset: int) -> bytes:
        with self._positioning:
            position, data = self._file.tell(), b""
            self._file.seek(offset)
            while len(data) < size and (more := self._read(size - len(data))):
                data += more
            self._file.seek(position)
        return data

    def _write(self, data: bytes) -> int:
        done = 0
        while done < len(data):
            written = self._file.write(data[done:])
            if written is None and not isinstance(self._file, io.RawIOBase):
                break  # as from many a hand-written write method, which takes it all
            if written is not None and written < 0:
                raise ValueError(f"write returned {written}, which is no count of bytes")
            if not written:
                raise BlockingIOError("Go needs a file that blocks until it can be written")
            done += written
        return len(data)

"""Several arrays as a .npz file, which is a zip archive of .npy files."""

from __future__ import annotations

import os
import struct
import threading
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, Self, cast

from .._array import Array
from .._array.transfer import HostArray
from .._runtime.device import Device
from .npy import read_data, read_header, write_array
from .streams import PIECE_BYTES, Sink, Source

#: How an archive starts, with members and without.
MAGICS = (b"PK\3\4", b"PK\5\6")
_SUFFIX = ".npy"
_MAX_NAME_BYTES = 0xFFFF - len(_SUFFIX)
_ENCRYPTED = 1


def check_name(name: str) -> None:
    """Refuse a name that a zip archive would not give back as it is."""
    if "\0" in name:
        raise ValueError(f"the array name {name!r} holds a NUL character")
    if len(name.encode()) > _MAX_NAME_BYTES:
        raise ValueError(f"an array name exceeds the limit of {_MAX_NAME_BYTES} bytes")


def write_archive(sink: Sink, arrays: Mapping[str, Array | HostArray], *, compress: bool) -> None:
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(cast("Any", sink), "w", method) as archive:
        for name, array in arrays.items():
            with archive.open(name + _SUFFIX, "w", force_zip64=True) as member:
                write_array(Sink(member), array)


@contextmanager
def _naming_damage(what: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise ValueError(f"truncated {what}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        struct.error,
        NotImplementedError,
        OverflowError,
        UnicodeError,
    ) as error:
        raise ValueError(f"damaged {what}: {error}") from None
    except ValueError as error:
        error.args = (f"{what}: {error}",)
        raise


class NpzFile(Mapping[str, Array]):
    """The arrays of a .npz file by name. Each look-up reads one afresh.

    Close it, or use it in a ``with`` statement.
    """

    def __init__(self, source: Source, device: Device, owned: ExitStack) -> None:
        # In Python 3.12, zipfile loses its place when threads open members at once.
        self._reading = threading.Lock()
        self._device, self._size = device, source.seek(0, os.SEEK_END)
        with _naming_damage(".npz archive"):
            self._archive = zipfile.ZipFile(cast("Any", source))
        owned.enter_context(self._archive)
        self._close = weakref.finalize(self, owned.pop_all().close)
        self._members = {
            member.filename.removesuffix(_SUFFIX): member
            for member in self._archive.infolist()
            if not member.filename.endswith("/")
        }

    @property
    def files(self) -> list[str]:
        """The names of the arrays."""
        return list(self._members)

    def _find(self, name: object) -> zipfile.ZipInfo | None:
        if not isinstance(name, str):
            return None
        return self._members.get(name) or self._members.get(name.removesuffix(_SUFFIX))

    def __getitem__(self, name: str) -> Array:
        member = self._find(name)
        if member is None:
            raise KeyError(f"{name!r} is not an array in the archive")
        with self._reading, _naming_damage(f".npz member {name!r}"):
            self._check(member)
            with self._archive.open(member) as file:
                source = Source(file)
                header = read_header(source)
                stored = member.compress_type == zipfile.ZIP_STORED
                present = member.file_size - file.tell() if stored else None
                array = read_data(source, header, self._device, present)
                while file.read(PIECE_BYTES):  # The checksum is verified at the end.
                    pass
        return array

    def _check(self, member: zipfile.ZipInfo) -> None:
        if member.flag_bits & _ENCRYPTED:
            raise ValueError("it is encrypted")
        # zipfile expands the other methods without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"compression method {member.compress_type} is not store or deflate")
        stored = member.compress_type == zipfile.ZIP_STORED
        size = max(member.compress_size, member.file_size if stored else 0)
        if not 0 <= member.header_offset <= self._size - size:
            raise zipfile.BadZipFile(
                f"it claims {size} bytes at {member.header_offset}, in an archive of {self._size}"
            )

    def __contains__(self, name: object) -> bool:
        return self._find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __repr__(self) -> str:
        return f"NpzFile(files={self.files}, device={self._device!r})"

    def close(self) -> None:
        """Close the archive, and its file if ``load`` opened that."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

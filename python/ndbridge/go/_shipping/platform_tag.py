"""The platform tag that ELF libraries meet, judged by what they need of the system."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Sequence

_HEADER = struct.Struct("<18xH20xQ10xHH")  # machine; the sections' start, size and count
_SECTION = struct.Struct("<4xI16xQQII")  # type, offset, size, link, info
_DYNAMIC = struct.Struct("<qQ")  # tag, value
_NEED = struct.Struct("<2xH4xII")  # count of versions, the first, the next library
_VERSION = struct.Struct("<8xII")  # name, the next version
_SHT_DYNAMIC, _SHT_GNU_VERNEED = 6, 0x6FFFFFFE
_DT_NEEDED, _DT_RPATH, _DT_RUNPATH, _DT_RELR = 1, 15, 29, 36

# Each with the first glibc that manylinux knows for it.
_MACHINES = {62: ("x86_64", 17), 183: ("aarch64", 17), 21: ("ppc64le", 17), 243: ("riscv64", 31)}
_GLIBC_PARTS = re.compile(r"(lib(c|dl|m|pthread|resolv|rt|util)|ld-linux[\w-]*|ld64)\.so\.\d")
_NAMED_VERSIONS = {"GLIBC_ABI_DT_RELR": "GLIBC_2.36"}


def _names(image: bytes) -> Iterator[tuple[int, str]]:
    """Yield the dynamic tags that name something. Symbols' versions count as needed too."""
    _, start, size, count = _HEADER.unpack_from(image)
    sections = [_SECTION.unpack_from(image, start + i * size) for i in range(count)]
    if not any(section[0] == _SHT_DYNAMIC for section in sections):
        raise ValueError("the library has lost its section headers, which say what it needs")

    def text(table: int, offset: int) -> str:
        first = sections[table][1] + offset
        return image[first : image.index(0, first)].decode(errors="replace")

    for kind, offset, length, table, entries in sections:
        if kind == _SHT_DYNAMIC:
            for tag, value in _DYNAMIC.iter_unpack(image[offset : offset + length]):
                if tag in (_DT_NEEDED, _DT_RPATH, _DT_RUNPATH):
                    yield tag, text(table, value)
                elif tag == _DT_RELR:  # Some linkers pack relocations and ask for no version.
                    yield _DT_NEEDED, "GLIBC_ABI_DT_RELR"
        elif kind == _SHT_GNU_VERNEED:
            for _ in range(entries):
                versions, place, to_next_library = _NEED.unpack_from(image, offset)
                for _ in range(versions):
                    name, to_next = _VERSION.unpack_from(image, offset + place)
                    yield _DT_NEEDED, text(table, name)
                    place += to_next
                offset += to_next_library


def search_paths(image: bytes) -> list[str]:
    """List where it has the loader look for libraries, on whatever machine it is copied to."""
    return [name for tag, name in _names(image) if tag != _DT_NEEDED]


def platform_tag(images: Sequence[bytes], obstacles: list[str]) -> str:
    """Return manylinux if there are no obstacles, to which it adds what is not glibc's."""
    machine = _HEADER.unpack_from(images[0])[0]
    if machine not in _MACHINES:
        raise ValueError(f"wheels have no tag for ELF machine {machine}")
    architecture, glibc = _MACHINES[machine]
    for need in (name for image in images for tag, name in _names(image) if tag == _DT_NEEDED):
        if version := re.fullmatch(r"GLIBC_2\.(\d+)[.\d]*", _NAMED_VERSIONS.get(need, need)):
            glibc = max(glibc, int(version[1]))
        elif not _GLIBC_PARTS.fullmatch(need):
            obstacles.append(need)
    return f"linux_{architecture}" if obstacles else f"manylinux_2_{glibc}_{architecture}"

"""Packs a library, its stubs and its licence notices as a wheel."""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import re
import sys
import zipfile
from pathlib import Path
from typing import NamedTuple

from .._inputs import Request, nearest
from .._library import Library
from .names import can_spell, package_name, submodule_names
from .notices import BuildRecord
from .platform_tag import platform_tag, search_paths
from .portable import GLIBC, processor_flags
from .stubs import stub_files

_LIBRARY = "library.go.so"  # dotted, so that nothing takes it for an extension module
_DISTRIBUTION = re.compile(r"[A-Za-z]([\w-]*[A-Za-z0-9])?", re.ASCII)
_NUMBER = "(0|[1-9][0-9]*)"
# The normal form of PEP 440, without an epoch.
_VERSION = re.compile(
    rf"{_NUMBER}(\.{_NUMBER})*((a|b|rc){_NUMBER})?(\.post{_NUMBER})?(\.dev{_NUMBER})?"
    r"(\+[a-z0-9]+(\.[a-z0-9]+)*)?"
)
_INIT = '''\
"""Opens the Go library beside this file. Written by python -m ndbridge wheel."""

from pathlib import Path as _Path

from ndbridge.go._library import _install_v1

_install_v1(_Path(__file__).with_name({library!a}), {modules!a})
'''


class Wheel(NamedTuple):
    filename: str
    content: bytes
    remarks: list[str]  # for whoever publishes it


def import_name(distribution: str) -> str:
    """Refuse a name under which pip would not install, or Python not find, the package."""
    name = distribution.replace("-", "_")
    if not _DISTRIBUTION.fullmatch(distribution):
        reason = "a name has ASCII letters, digits, - and _, and starts with a letter"
    elif not can_spell(name):
        reason = "that is a keyword of Python's"
    elif name in sys.stdlib_module_names or name.lower() in ("ndbridge", "numpy"):
        reason = f"import {name} means another module"
    else:
        return name
    raise ValueError(f"a wheel cannot be named {distribution!r}, since {reason}: choose a --name")


def check_version(version: str) -> None:
    if not _VERSION.fullmatch(version):
        raise ValueError(f"{version!r} is not a wheel's version, such as 1.2.0 or 1.2.0rc1")


def _version_of(request: Request) -> str:
    pinned = re.fullmatch(r"[^/][^@]*@v([0-9.]+)", request.sources[0])
    return pinned[1] if pinned and _VERSION.fullmatch(pinned[1]) else "0.0.0"


def _main_module(request: Request) -> Path | None:
    if not request.paths:
        return Path(request.module) if request.module else None
    first = request.paths[0]
    folder = first if first.is_dir() else first.parent
    return manifest.parent if (manifest := nearest(folder, "go.mod")) else folder


def _package_files(library: Library, name: str) -> dict[str, str]:
    parts = submodule_names(library.description["packages"])
    modules = [f"{name}.{part}" for part in parts] if len(parts) > 1 else [name]
    init = _INIT.format(library=_LIBRARY, modules=modules)
    if len(parts) > 1:
        init += f"\nfrom . import {', '.join(parts)}\n"
    return {"__init__.py": init, "py.typed": "", **stub_files(library)}


def _headers(*fields: tuple[str, str]) -> bytes:
    return "".join(f"{key}: {' '.join(value.split())}\n" for key, value in fields).encode()


def _archive(files: dict[str, bytes], record: str) -> bytes:
    """Give every file one date, so that the same input makes the same wheel."""
    rows = io.StringIO()
    table = csv.writer(rows, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        table.writerow([name, f"sha256={digest.decode()}", len(content)])
    table.writerow([record, "", ""])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {**files, record: rows.getvalue().encode()}.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _remarks(image: bytes, platform: str, obstacles: list[str]) -> list[str]:
    remarks = [f"it has its builder's search path, {path}" for path in search_paths(image)]
    if obstacles:
        remarks.append(f"PyPI will not take it, since it needs {', '.join(obstacles)}")
    elif (glibc := int(platform.split("_")[2])) > GLIBC:
        remarks.append(
            f"it needs glibc 2.{glibc}: for 2.{GLIBC}, pip install ziglang and leave CC unset"
        )
    return remarks


def make_wheel(
    request: Request, library: Library, distribution: str | None, version: str | None, ndbridge: str
) -> Wheel:
    """ndbridge is the version of the one that built the library."""
    packages = library.description["packages"]
    distribution = distribution or package_name(packages[0], request.sources[0])
    name, version = import_name(distribution), version or _version_of(request)
    path = Path(library.origin.library)
    image, record = path.read_bytes(), BuildRecord(path)

    obstacles = record.raised_baselines() + processor_flags()
    platform = platform_tag([image], obstacles)
    tag, remarks = f"py3-none-{platform}", _remarks(image, platform, obstacles)
    notices = record.notices(_main_module(request), remarks)

    description = packages[0]["doc"].strip() or f"The Go package {packages[0]['name']}."
    summary = re.split(r"(?<=\.)\s|\n\n", description)[0][:512]
    metadata = _headers(
        ("Metadata-Version", "2.4"),
        ("Name", distribution),
        ("Version", version),
        ("Summary", "".join(c if c.isprintable() else " " for c in summary)),
        ("Description-Content-Type", "text/plain; charset=UTF-8"),
        ("Classifier", "Typing :: Typed"),
        ("Requires-Python", ">=3.11"),
        ("Requires-Dist", f"ndbridge>={ndbridge}"),
        *(("License-File", file) for file in notices),
    )
    metadata += f"\n{description}\n".encode()
    layout = _headers(
        ("Wheel-Version", "1.0"),
        ("Generator", f"ndbridge ({ndbridge})"),
        ("Root-Is-Purelib", "false"),
        ("Tag", tag),
    )
    stem = f"{re.sub('_+', '_', name).lower()}-{version}"
    files = {
        f"{name}/{file}": text.encode() for file, text in _package_files(library, name).items()
    }
    files[f"{name}/{_LIBRARY}"] = image
    files |= {f"{stem}.dist-info/licenses/{file}": content for file, content in notices.items()}
    files |= {f"{stem}.dist-info/METADATA": metadata, f"{stem}.dist-info/WHEEL": layout}
    return Wheel(f"{stem}-{tag}.whl", _archive(files, f"{stem}.dist-info/RECORD"), remarks)

"""Keeps built libraries by the digest of their inputs.

Each function imports what only it needs, to keep a load short.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import json
import os
from collections.abc import Collection
from pathlib import Path

from .._runtime.device import cache_folder
from . import _binary
from ._errors import GoError
from ._inputs import Digests, Inputs, Request, module_folder

MOST_LIBRARIES = 64
_MOST_FILES_KEPT = 256


def check_room(loaded: Collection[str]) -> None:
    if len(loaded) >= MOST_LIBRARIES:
        raise GoError(
            f"this process has reached the limit of {MOST_LIBRARIES} Go libraries, "
            "which cannot be unloaded: restart Python"
        )


@functools.cache
def _temporary_folder() -> Path:
    import shutil
    import tempfile

    folder, owner = tempfile.mkdtemp(prefix="ndbridge-go-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # and not a forked child
            shutil.rmtree(folder, ignore_errors=True)

    return Path(folder)


def _folder() -> Path:
    if base := cache_folder():
        folder = Path(base, "go").absolute()
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return _temporary_folder()


def write_whole(path: Path, content: bytes) -> None:
    from .._io.files import writing

    with writing(path, suffix="") as sink:
        sink.write(memoryview(content))


def _is_sound(library: Path) -> bool:
    try:
        _binary.check(library)
        os.utime(library)
    except (OSError, GoError):
        return False
    return True


def _prune(folder: Path) -> None:
    with contextlib.suppress(OSError):  # another process may be pruning too
        kept = sorted([*folder.glob("*.so"), *folder.glob("*.json")], key=os.path.getmtime)
        for path in kept[:-_MOST_FILES_KEPT]:
            path.unlink()


def library_for(request: Request, known: Collection[str] = ()) -> tuple[Digests, Path]:
    """Return the digests of some source, and its library, which is built unless it is known."""
    import hashlib

    folder = _folder()
    place = hashlib.sha256(ascii((tuple(request), str(module_folder()))).encode()).hexdigest()
    note = folder / f"{place}.json"  # the inputs of the last build from this place
    with contextlib.suppress(OSError, ValueError, TypeError):
        digests = Inputs(*json.loads(note.read_bytes())).digests(request)
        library = folder / f"{digests.library}.so"
        if digests.library in known or _is_sound(library):
            return digests, library

    import tempfile

    from ._toolchain import Build

    with tempfile.TemporaryDirectory(prefix="ndbridge-build-") as scratch:
        build = Build(request, Path(scratch))
        inputs = build.inputs()
        digests = inputs.digests(request)
        library = folder / f"{digests.library}.so"
        if digests.library not in known and not _is_sound(library):
            check_room(known)
            image = build.compile().read_bytes()
            if inputs.digests(request) != digests:  # edited meanwhile
                return library_for(request, known)
            write_whole(library, image)
    write_whole(note, json.dumps(inputs).encode())
    _prune(folder)
    return digests, library

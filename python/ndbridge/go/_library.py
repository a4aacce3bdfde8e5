"""Opens libraries, each once, and finds them again in other processes."""

from __future__ import annotations

import gc
import hashlib
import json
import os
import threading
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from .._array import baseclass
from .._runtime import device as _device, shim
from . import _cache, _image
from ._errors import GoError
from ._function import Function


class _Origin(NamedTuple):
    digest: str
    library: str
    source: str


class _Module(ModuleType):
    _origin: _Origin

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen_v1, tuple(self._origin)


_loaded: dict[str, _Module] = {}  # by digest


class _Opening:
    lock = threading.RLock()


def load(path: str | os.PathLike[str], /) -> ModuleType:
    """Return the exported functions of a Go package, as a module.

    The path is a package's folder, a single ``.go`` file, or a library made by
    ``python -m ndbridge build``. Source is compiled on first use and after each
    edit, and the first build downloads ndbridge's own Go dependencies.
    """
    source = Path(path).resolve(strict=True)
    if source.is_dir() or source.suffix == ".go":
        digest, library = _cache.library_for(source, _loaded)
        image = None
    else:
        image, library = _image.read(source), source
        digest = hashlib.sha256(image).hexdigest()
    return _open(_Origin(digest, str(library), str(source)), image)


def _open(origin: _Origin, image: bytes | None) -> _Module:
    with _Opening.lock:
        if origin.digest not in _loaded:
            _cache.check_room(_loaded)
            _loaded[origin.digest] = _start(origin, image or _image.read(Path(origin.library)))
    module = _loaded[origin.digest]
    module._origin, module.__file__ = origin, origin.source
    return module


def _start(origin: _Origin, image: bytes) -> _Module:
    try:
        cache = os.fsencode(_device.cache_folder())
        guest, description = shim.open_guest(image, cache, _default_device())
    except ImportError as error:
        raise GoError(f"cannot load {origin.library}: {error}") from None
    package = json.loads(description)
    module = _Module(package["name"], package["doc"])
    functions = package["functions"]
    for number, described in enumerate(functions):
        setattr(module, described["name"], Function(module, guest, number, described))
    vars(module)["__all__"] = [described["name"] for described in functions]
    return module


def _reopen_v1(digest: str, library: str, source: str) -> ModuleType:
    """Find a pickled module's very code. Its name and module are part of the pickle's format."""
    if digest in _loaded:
        return _loaded[digest]
    if library != source and os.path.exists(library):  # in the cache, under its digest
        return _open(_Origin(digest, library, source), None)
    module = load(source)
    if module is not _loaded.get(digest):
        raise GoError(f"{source} has changed since its function was pickled: load it again")
    return module


def _default_device() -> int:
    """Return the default device's number, or -1 where choosing could start OpenCL."""
    device = _device._chosen.get() or _device._Process.default
    if _device._Process.opencl_lost:
        return _device.Device("cpu", fp64=not (device and device._single))._guest_number
    return device._guest_number if device else -1


def _after_collection(phase: str, info: dict[str, int]) -> None:
    """Make a full collection free the arrays that Go code has dropped, too."""
    if phase == "stop" and info["generation"] == 2:
        shim.collect_guests()


shim.configure_guests(np.ndarray, GoError, _default_device, baseclass.adopt_tensor)
gc.callbacks.append(_after_collection)
os.register_at_fork(after_in_child=lambda: setattr(_Opening, "lock", threading.RLock()))

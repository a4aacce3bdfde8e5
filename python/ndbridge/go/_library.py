"""Opens libraries, each once, and finds them again in other processes."""

from __future__ import annotations

import gc
import importlib
import os
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from types import MethodType, ModuleType
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np

from .._array import baseclass
from .._runtime import device as _device, shim
from .._runtime.errors import warn_user
from . import _binary, _cache
from ._errors import GoError
from ._guest import Guest
from ._inputs import Request

_Name: TypeAlias = str | os.PathLike[str]


class _Origin(NamedTuple):
    """Where a library came from. Pickles hold these fields."""

    digest: str
    sources_digest: str
    library: str
    sources: tuple[str, ...]
    module: str


class Library(Guest):
    origin: _Origin

    def __reduce__(self) -> tuple[Any, ...]:
        """Serve objects and classes, which like Python's own may meet newer code."""
        if self.import_names:
            return _library_of_v1, (self.modules[0].__name__,)
        return _reopen_v2, (tuple(self.origin), False)

    def locate_module(self, module: ModuleType) -> tuple[Any, ...]:
        if self.import_names:
            return importlib.import_module, (module.__name__,)
        return _reopen_module_v2, (tuple(self.origin), self.modules.index(module))  # type: ignore[arg-type]


_loaded: dict[str, Library] = {}  # by digest


class _Opening:
    lock = threading.RLock()


@overload
def load(path: _Name, /) -> Any: ...
@overload
def load(path: Sequence[_Name], /) -> tuple[Any, ...]: ...
def load(path: _Name | Sequence[_Name], /) -> Any:
    """Return a Go package as a module, or a list of packages as a tuple of modules.

    A name that exists on disk is a package's folder, a single ``.go`` file, or a
    library made by ``python -m ndbridge build``. Any other is an import path, with
    an optional ``@version``. The packages of a list share one library, and so their
    types. Source is compiled on first use and after each edit, and the first build
    downloads ndbridge's own Go dependencies.
    """
    single = isinstance(path, str | os.PathLike)
    modules = _load(Request.of([path] if single else path)).modules  # type: ignore[list-item, arg-type]
    return modules[0] if single and len(modules) == 1 else tuple(modules)


def _is_prebuilt(request: Request) -> bool:
    paths = request.paths
    return len(paths) == len(request.sources) == 1 and not (
        paths[0].is_dir() or paths[0].suffix == ".go"
    )


def _load(request: Request) -> Library:
    if _is_prebuilt(request):
        with _binary.private_copy(request.paths[0]) as (file, digest):
            return _open(_Origin(digest, digest, request.sources[0], *request), file)
    digests, library = _cache.library_for(request, _loaded)
    return _open(_Origin(*digests, str(library), *request))


def _start(path: str, file: int | None, names: Sequence[str]) -> Library:
    if file is None:
        with _binary.private_copy(Path(path)) as (copy, _):
            return _start(path, copy, names)
    try:
        return Library(file, names)
    except ImportError as error:
        raise GoError(f"cannot load {path}: {error}") from None


def _open(origin: _Origin, file: int | None = None, names: Sequence[str] = ()) -> Library:
    with _Opening.lock:
        if origin.digest not in _loaded:
            _cache.check_room(_loaded)
            _loaded[origin.digest] = _start(origin.library, file, names)
        library = _loaded[origin.digest]
        library.origin = origin
    for position, module in enumerate(library.modules):
        source = origin.sources[min(position, len(origin.sources) - 1)]
        module.__file__ = source if os.path.isabs(source) else origin.library
    return library


# The names and module of the functions below are part of the formats of wheels and pickles.


def _install_v1(path: _Name, names: Sequence[str]) -> None:
    """Open a prebuilt library, and put its packages in ``sys.modules`` under import names.

    Its functions, classes and objects then pickle by those names. A module that is
    being imported may call this to have itself replaced.
    """
    place = os.fspath(path)
    with _binary.private_copy(Path(path)) as (file, digest):
        digest = " ".join([digest, *names])
        library = _open(_Origin(digest, digest, place, (place,), ""), file, names)
    for name, module in zip(names, library.modules, strict=True):
        for key in ("__file__", "__loader__", "__package__", "__path__", "__spec__"):
            if hasattr(sys.modules.get(name), key):
                setattr(module, key, getattr(sys.modules[name], key))
        sys.modules[name] = module


def _library_of_v1(name: str) -> Any:
    return importlib.import_module(name)._library


def _reopen_v2(fields: tuple[Any, ...], same_code: bool) -> Library:
    origin = _Origin(*fields)
    if origin.digest in _loaded:
        return _loaded[origin.digest]
    request = Request(origin.sources, origin.module)
    for library in reversed(_loaded.copy().values()):
        same = library.origin.sources_digest == origin.sources_digest
        if (library.origin.sources, library.origin.module) == request and (same or not same_code):
            return library
    if not _is_prebuilt(request) and os.path.exists(origin.library):  # cached under its digest
        return _open(origin)
    library = _load(request)
    if same_code and library.origin.sources_digest != origin.sources_digest:
        raise GoError(f"{request} has changed since its function was pickled: load it again")
    return library


def _reopen_module_v2(fields: tuple[Any, ...], position: int) -> ModuleType:
    """Find a pickled module's very code."""
    return _reopen_v2(fields, same_code=True).modules[position]


def _reopen_v1(digest: str, library: str, source: str) -> ModuleType:
    """Its digest takes in the source of the ndbridge that made it, so none can be compared."""
    fields = (digest, digest, library, (source,), "")
    if library == source or digest in _loaded or os.path.exists(library):
        return _reopen_module_v2(fields, 0)
    warn_user(
        f"a pickled Go function's library has left the cache, so {source} is used as it is now",
        UserWarning,
    )
    return _load(Request.of([Path(source)])).modules[0]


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


shim.configure_guests(
    np.ndarray, baseclass.adopt_tensor, MethodType, _device._chosen.get, _default_device
)
gc.callbacks.append(_after_collection)
os.register_at_fork(after_in_child=lambda: setattr(_Opening, "lock", threading.RLock()))

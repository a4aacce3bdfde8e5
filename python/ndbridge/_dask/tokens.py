"""Names an array by its contents, downloading it once between writes."""

from __future__ import annotations

import functools
import hashlib
import os
import weakref
from typing import NamedTuple

from .._array import Array
from .._array.transfer import download_slabs
from .._runtime.core import runtime


class _Digest(NamedTuple):
    version: int
    value: str
    #: Drops the entry when the array dies, before its id can be reused.
    watcher: weakref.ref[Array]


# Arrays are unhashable, so both of these hold ids.
_digests: dict[int, _Digest] = {}
_visiting: set[int] = set()  # guarded by the lock that Dask holds while it tokenizes

# A child counts the writes to inherited arrays afresh.
os.register_at_fork(after_in_child=_digests.clear)


def tokenize(array: Array) -> object:
    """Return a value that is equal for arrays that may stand in for each other."""
    cls = type(array)
    return (
        f"{cls.__module__}.{cls.__qualname__}",
        str(array.device),
        array.memory_kind,
        array.dtype.name,
        array.shape,
        _digest(array) if array.size else None,
        _state(array),
    )


def _digest(array: Array) -> str:
    key, version = id(array), runtime.version(array)
    known = _digests.get(key)
    if known is not None and known.version == version:
        return known.value
    digest = hashlib.sha256()
    for _, slab in download_slabs(array, None):
        digest.update(slab.data)
    value = digest.hexdigest()
    if version >= 0:  # Otherwise outside code shares the memory, and writes unseen.
        watcher = weakref.ref(array, functools.partial(_digests.pop, key))
        _digests[key] = _Digest(version, value, watcher)
    return value


def _state(array: Array) -> object:
    """Tokenize a subclass's attributes, which may refer back to the array."""
    from dask.tokenize import normalize_token

    state = array.__getstate__()
    if state is None or id(array) in _visiting:
        return None
    _visiting.add(id(array))
    try:
        return normalize_token(state)
    finally:
        _visiting.remove(id(array))

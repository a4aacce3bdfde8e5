"""Adapts a worker of Dask distributed to device chunks.

Dask has no hook for a worker's start that needs no set-up, but a worker measures each chunk
before it stores or sends it. So workers that never see a device chunk are left as they are.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._array import Array
from .._runtime.core import runtime
from .._runtime.patching import find_private, patch

#: The part of a worker's memory limit that freed blocks may take.
_CACHE_SHARE = 0.05

_NO_RECHUNK = "rechunking may fail unless array.rechunk.method is 'tasks'"
_NOT_ADAPTED = f"a worker that spills may outgrow its memory limit, and {_NO_RECHUNK}"


def adapt() -> None:
    """Adapt the workers of this process, if it has any."""
    if "distributed" not in sys.modules:
        return
    workers = find_private("distributed.Worker._instances", _NOT_ADAPTED)
    for worker in list(workers or ()):
        patch("distributed.shuffle._core._mean_shard_size", _NO_RECHUNK, _mean_shard_size)
        # Spilling must shrink the process, or the worker's nanny kills it.
        if limit := worker.memory_manager.memory_limit:
            runtime.limit_host_cache(int(limit * _CACHE_SHARE))


def _mean_shard_size(original: Any, shards: Iterable[object]) -> Any:
    """Let a peer-to-peer rechunk estimate the size of shards that have no buffer protocol."""
    from dask.core import flatten

    return original(
        np.broadcast_to(np.uint8(0), shard.nbytes) if isinstance(shard, Array) else shard
        for shard in flatten(shards, container=(tuple, list))
    )

"""Adapts a worker of Dask distributed to device chunks.

Dask has no hook for a worker's start that needs no set-up, but a worker measures each chunk
before it stores or sends it. So workers that never see a device chunk are left as they are.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._array import Array
from .._core import ask

#: The part of a worker's memory limit that freed blocks may take.
_CACHE_SHARE = 0.05


def adapt() -> None:
    """Adapt the workers of this process, if it has any."""
    module = sys.modules.get("distributed.worker")
    for worker in list(module.Worker._instances) if module else ():
        _allow_device_shards()
        # Spilling must shrink the process, or the worker's nanny kills it.
        if limit := worker.memory_manager.memory_limit:
            ask.limit_host_cache(int(limit * _CACHE_SHARE))


@functools.cache
def _allow_device_shards() -> None:
    """Let a peer-to-peer rechunk estimate the size of shards that have no buffer protocol."""
    from dask.core import flatten

    shuffle: Any = sys.modules.get("distributed.shuffle._core")
    theirs = getattr(shuffle, "_mean_shard_size", None)
    if theirs is None:
        return

    def mean_shard_size(shards: Iterable[object]) -> Any:
        return theirs(
            np.broadcast_to(np.uint8(0), shard.nbytes) if isinstance(shard, Array) else shard
            for shard in flatten(shards, container=(tuple, list))
        )

    shuffle._mean_shard_size = mean_shard_size

"""Tells dask.array what NumPy's protocols do not say about ndbridge chunks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._api.creation import full
from .._api.manipulation import broadcast_to
from .._api.searching import where
from .._array import Array
from .._array.transfer import asnumpy
from .._runtime.patching import find_private, patch


def register() -> None:
    # Without this, a Dask array leaves ``dask_array + a`` to a, which leaves it to Dask.
    if add_type := find_private("dask.array.register_chunk_type", "the two may not mix"):
        add_type(Array)
    for name, function, use in (
        ("to_numpy_dispatch", asnumpy, "to_backend('numpy')"),
        ("numel_lookup", count_elements, "a mean"),
        ("percentile_lookup", percentile, "a percentile"),
    ):
        if table := find_private(f"dask.array.dispatch.{name}", f"{use} of device chunks may fail"):
            table.register(Array, function)
    patch("dask.array.slicing.setitem", "assigning through an index on a device may fail", _assign)
    patch("dask.array.slicing.posify_index", "a negative device index may be ignored", _from_start)


def _from_start(original: Any, extent: Any, index: Any) -> Any:
    """Count positions from the start. Dask does so only for integers and NumPy's arrays."""
    if not isinstance(index, Array):
        return original(extent, index)
    if index.ndim == 0:
        return original(extent, index.item())
    if math.isnan(extent):
        return index
    positions = index.astype(np.int64, copy=False)
    return where(positions < 0, positions + extent, positions)


def _assign(original: Any, chunk: Any, value: Any, indices: Sequence[Any]) -> Any:
    """Drop the indices that belong to other chunks.

    Dask marks those with the chunk's extent, and drops them only from NumPy's arrays.
    """
    kept = list(indices)
    for axis, (index, extent) in enumerate(zip(indices, chunk.shape, strict=False)):
        if isinstance(index, Array) and index.dtype != bool:
            kept[axis] = index[index < extent]
    return original(chunk, value, kept)


def count_elements(chunk: Array, **options: Any) -> Array:
    """Count what a mean divides by, on the chunk's device."""
    from dask.array.dispatch import numel_lookup

    counts = np.asarray(numel_lookup.dispatch(np.ndarray)(chunk, **options))
    count = counts.flat[0] if counts.size else 0
    return broadcast_to(full((), count, dtype=counts.dtype, device=chunk.device), counts.shape)


def percentile(chunk: Array, *args: Any) -> Any:
    """Summarize a chunk on the host, where Dask merges the summaries."""
    from dask.array.dispatch import percentile_lookup

    return percentile_lookup(np.asarray(chunk), *args)

"""Tells dask.array what NumPy's protocols do not say about ndbridge chunks."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._array import Array
from .._creation import full
from .._manipulation import broadcast_to
from .._transfer import asnumpy


def register() -> None:
    from dask.array import dispatch
    from dask.array.chunk_types import register_chunk_type

    # Without this, a Dask array leaves ``dask_array + a`` to a, which leaves it to Dask.
    register_chunk_type(Array)
    dispatch.to_numpy_dispatch.register(Array, asnumpy)
    dispatch.numel_lookup.register(Array, count_elements)
    dispatch.percentile_lookup.register(Array, percentile)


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

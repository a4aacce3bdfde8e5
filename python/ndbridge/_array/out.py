"""NumPy's ``out=``."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from ._core import Array, ask
from ._errors import HostOnlyError
from ._guard import implicit_transfer
from ._transfer import download, refuse_masked


def deliver(result: Array, out: Any, *, broadcasts: bool = False) -> Array:
    """Write a result into a device or host array and return that; or, given None, the result."""
    if out is None:
        return result
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if result.ndim > out.ndim or (not broadcasts and out.shape != result.shape):
        raise ValueError(f"the output has shape {out.shape}, and the result {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise HostOnlyError(
            f"cannot cast the result from {result.dtype} to {out.dtype} "
            "with casting rule 'same_kind'"
        )
    if isinstance(out, Array):
        ask.assign(out, result)
    else:
        refuse_masked(out)
        implicit_transfer("the output is a host array", result.nbytes, "call .numpy() to allow it")
        out[...] = download(result)
    return cast("Array", out)

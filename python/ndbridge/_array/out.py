"""NumPy's ``out=``."""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from .._runtime.core import runtime
from .._runtime.errors import HostOnlyError
from .._runtime.guard import implicit_transfer
from .base import AnyArray, ArrayBase
from .transfer import download, refuse_masked


def write_out(result: AnyArray, out: Any, *, broadcasts: bool = False) -> AnyArray:
    """Write a result into a device or host array and return that; or, given None, the result."""
    if out is None:
        return result
    if not isinstance(out, ArrayBase | np.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    if result.ndim > out.ndim or (not broadcasts and out.shape != result.shape):
        raise ValueError(f"the output has shape {out.shape}, and the result {result.shape}")
    if not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise HostOnlyError(
            f"cannot cast the result from {result.dtype} to {out.dtype} "
            "with casting rule 'same_kind'"
        )
    if isinstance(out, ArrayBase):
        runtime.assign(out, result)
    else:
        refuse_masked(out)
        implicit_transfer(
            "the output is a host array",
            result.size * result.dtype.itemsize,
            "call .numpy() to allow it",
        )
        out[...] = download(result)
    return cast("AnyArray", out)

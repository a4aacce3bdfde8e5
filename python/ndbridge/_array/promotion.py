"""The dtype of a result, and casts to it."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._runtime.core import core, runtime
from .._runtime.dtypes import DType, DTypeLike, supported
from .._runtime.errors import warn_of_cast
from .base import AnyArray, ArrayBase


def dtype_of(x: Any) -> DType:
    return supported(x.dtype if isinstance(x, ArrayBase | np.ndarray | np.generic) else x)


def result_type(*arrays_and_dtypes: Any) -> DType:
    """Return the dtype that arrays, dtypes and Python scalars promote to."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    numbers = (x._device_number for x in arrays_and_dtypes if isinstance(x, ArrayBase))
    weak = (bool, int, float, complex)
    operands = [x if type(x) in weak else dtype_of(x) for x in arrays_and_dtypes]
    return supported(runtime.result_type(next(numbers, 0), operands))


def cast_to(array: AnyArray, dtype: DTypeLike | None) -> AnyArray:
    """Return the array in a dtype: itself if it has that, or given None."""
    wanted = array.dtype if dtype is None else supported(dtype)
    warn_of_cast(array.dtype, wanted)
    return array if wanted is array.dtype else core.astype(array, wanted)

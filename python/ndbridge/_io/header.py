"""The .npy header of a pickle. The core parses it."""

from __future__ import annotations

import functools
from typing import NamedTuple

from .._runtime.core import runtime
from .._runtime.dtypes import DType


class Header(NamedTuple):
    """What a .npy header says."""

    dtype: DType
    shape: tuple[int, ...]
    fortran: bool
    big_endian: bool
    nbytes: int

    @property
    def axes(self) -> tuple[int, ...] | None:
        """The axes from the slowest in the data to the fastest; None is C order."""
        return tuple(reversed(range(len(self.shape)))) if self.fortran else None

    def mismatch(self, present: int) -> str:
        return (
            f"shape {self.shape} of {self.dtype} takes {self.nbytes} bytes of data, "
            f"but there are {present}"
        )


@functools.lru_cache(maxsize=64)
def decode_header(encoded: bytes) -> Header:
    return Header._make(runtime.decode_header(encoded))

"""The namespace of the Array API standard, in a module for each of its chapters.

Every function that a chapter defines is public for good, unless its name starts with an underscore.
"""
# ruff: noqa: F403

import types as _types
import typing as _typing
from math import e as e, inf as inf, nan as nan, pi as pi

from .._array.promotion import result_type as result_type
from .._runtime import dtypes as _dtypes
from .._runtime.dtypes import (
    complex64 as complex64,
    complex128 as complex128,
    float16 as float16,
    float32 as float32,
    float64 as float64,
    int8 as int8,
    int16 as int16,
    int32 as int32,
    int64 as int64,
    uint8 as uint8,
    uint16 as uint16,
    uint32 as uint32,
    uint64 as uint64,
)
from .creation import *
from .data_types import *
from .data_types import __array_namespace_info__ as __array_namespace_info__
from .elementwise import *
from .indexing import *
from .manipulation import *
from .products import *
from .searching import *
from .statistics import *

bool = _dtypes.bool_
newaxis = None

if not _typing.TYPE_CHECKING:
    __all__ = ["e", "inf", "nan", "newaxis", "pi", "result_type"]
    __all__ += [dtype.name for dtype in _dtypes.BY_NUMBER[1:]]
    __all__ += [
        name
        for name, value in globals().items()
        if isinstance(value, _types.FunctionType) and value.__module__.startswith(__name__)
    ]

"""The namespace of the Array API standard, in a module for each of its chapters."""

import types as _types
import typing as _typing
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from .._array.promotion import result_type as result_type
from .._runtime.dtypes import bool_ as _bool
from .._runtime.dtypes import complex64 as complex64
from .._runtime.dtypes import complex128 as complex128
from .._runtime.dtypes import float16 as float16
from .._runtime.dtypes import float32 as float32
from .._runtime.dtypes import float64 as float64
from .._runtime.dtypes import int8 as int8
from .._runtime.dtypes import int16 as int16
from .._runtime.dtypes import int32 as int32
from .._runtime.dtypes import int64 as int64
from .._runtime.dtypes import uint8 as uint8
from .._runtime.dtypes import uint16 as uint16
from .._runtime.dtypes import uint32 as uint32
from .._runtime.dtypes import uint64 as uint64
from .creation import arange as arange
from .creation import asarray as asarray
from .creation import empty as empty
from .creation import empty_like as empty_like
from .creation import eye as eye
from .creation import from_dlpack as from_dlpack
from .creation import full as full
from .creation import full_like as full_like
from .creation import linspace as linspace
from .creation import meshgrid as meshgrid
from .creation import ones as ones
from .creation import ones_like as ones_like
from .creation import tril as tril
from .creation import triu as triu
from .creation import zeros as zeros
from .creation import zeros_like as zeros_like
from .data_types import __array_namespace_info__ as __array_namespace_info__
from .data_types import astype as astype
from .data_types import can_cast as can_cast
from .data_types import finfo as finfo
from .data_types import iinfo as iinfo
from .data_types import isdtype as isdtype
from .elementwise import *  # noqa: F403
from .indexing import take as take
from .indexing import take_along_axis as take_along_axis
from .manipulation import broadcast_arrays as broadcast_arrays
from .manipulation import broadcast_shapes as broadcast_shapes
from .manipulation import broadcast_to as broadcast_to
from .manipulation import concat as concat
from .manipulation import expand_dims as expand_dims
from .manipulation import flip as flip
from .manipulation import moveaxis as moveaxis
from .manipulation import permute_dims as permute_dims
from .manipulation import repeat as repeat
from .manipulation import reshape as reshape
from .manipulation import roll as roll
from .manipulation import squeeze as squeeze
from .manipulation import stack as stack
from .manipulation import tile as tile
from .manipulation import unstack as unstack
from .products import matmul as matmul
from .products import matrix_transpose as matrix_transpose
from .products import tensordot as tensordot
from .products import vecdot as vecdot
from .searching import argmax as argmax
from .searching import argmin as argmin
from .searching import argsort as argsort
from .searching import clip as clip
from .searching import count_nonzero as count_nonzero
from .searching import isin as isin
from .searching import nonzero as nonzero
from .searching import searchsorted as searchsorted
from .searching import sort as sort
from .searching import unique_all as unique_all
from .searching import unique_counts as unique_counts
from .searching import unique_inverse as unique_inverse
from .searching import unique_values as unique_values
from .searching import where as where
from .statistics import all as all
from .statistics import any as any
from .statistics import cumulative_prod as cumulative_prod
from .statistics import cumulative_sum as cumulative_sum
from .statistics import diff as diff
from .statistics import max as max
from .statistics import mean as mean
from .statistics import min as min
from .statistics import prod as prod
from .statistics import std as std
from .statistics import sum as sum
from .statistics import var as var

bool = _bool
newaxis = None

if not _typing.TYPE_CHECKING:
    __all__ = ["__array_namespace_info__"] + [
        name
        for name, value in globals().items()
        if name[0] != "_" and not isinstance(value, _types.ModuleType)
    ]

"""The private names that every stub defines. No exported Go name starts with an underscore."""

import re

IMPORTS = """\
import collections.abc as _abc
import datetime as _datetime
import enum as _enum
import typing as _t

import ndbridge as _nd
import numpy as _np
from ndbridge.go import GoError as _GoError
from typing_extensions import Buffer as _Buffer
"""

HELPERS = '''\
_K = _t.TypeVar("_K", covariant=True)
_V = _t.TypeVar("_V", covariant=True)
_P = _t.ParamSpec("_P")

# A result that may be nil. As in typeshed, it can be used with or without a test for None.
_MaybeNone: _t.TypeAlias = _t.Any
_Bool: _t.TypeAlias = bool | _np.bool_ | _nd.Array
_Int: _t.TypeAlias = _t.SupportsIndex
_Float: _t.TypeAlias = _t.SupportsFloat
_Complex: _t.TypeAlias = complex | _t.SupportsFloat | _t.SupportsComplex
_Memory: _t.TypeAlias = _Buffer | _HasDLPack
_Slice: _t.TypeAlias = _Memory | _HasArray | _abc.Sequence[_V | _abc.Sequence[_V]] | None
_Fields: _t.TypeAlias = _abc.Mapping[str, _t.Any]

class _GoClass(type): ...
class _Object(metaclass=_GoClass): ...

class _HasDLPack(_t.Protocol):
    def __dlpack__(self) -> object: ...

class _HasArray(_t.Protocol):
    def __array__(self) -> object: ...

class _List(_t.Protocol[_V]):
    """Any collection but a str, whose __contains__ takes less."""
    def __len__(self) -> int: ...
    def __iter__(self) -> _abc.Iterator[_V]: ...
    def __contains__(self, value: object, /) -> bool: ...

class _Map(_t.Protocol[_K, _V]):
    def items(self) -> _abc.Iterable[tuple[_K, _V]]: ...

class _Readable(_t.Protocol):
    def read(self, size: int, /) -> bytes | None: ...

class _Writable(_t.Protocol):
    def write(self, data: bytes, /) -> object: ...

class _Closable(_t.Protocol):
    def close(self) -> object: ...

class _Iterator(_t.Protocol[_V]):
    def __iter__(self) -> _t.Self: ...
    def __next__(self) -> _V: ...
    def close(self) -> None: ...

class _Generic(_t.Protocol[_P, _V]):
    """The arguments choose an instance, and so does a subscript."""
    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _V: ...
    def __getitem__(self, types: object, /) -> _abc.Callable[_P, _V]: ...

def _generic(function: _abc.Callable[_P, _V]) -> _Generic[_P, _V]: ...
'''

RESERVED = frozenset(re.findall(r"\b_\w+", IMPORTS + HELPERS)) | {"_library"}

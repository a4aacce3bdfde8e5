"""The C module that opens the Go core. Its source is pyext/shim."""

from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

import numpy as np

_T = TypeVar("_T")

class Handle:
    _is_scalar: bool
    @property
    def _hash(self) -> int | None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @shape.setter
    def shape(self, shape: Any) -> None: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def size(self) -> int: ...
    @property
    def ndim(self) -> int: ...
    @property
    def _device_number(self) -> int: ...

class HashSlot: ...

def hide_hash(cls: type[HashSlot], /) -> None: ...
def configure(
    core_path: str,
    array_class: type[Handle],
    dtypes: tuple[np.dtype[Any] | None, ...],
    make_error: Callable[[str, str], BaseException],
    main_thread: int | None,
    /,
) -> None: ...
def bind(
    name: str,
    keeps_class: bool = False,
    gives_scalars: bool = False,
    after_scalar: Callable[[Any], Any] = ...,
    /,
) -> Callable[..., Any]: ...
def freeze(scalar: Handle, copy: Handle, hash: int, /) -> None: ...
def rebind(array: Handle, fresh: Handle, /) -> None: ...
def retype(fresh: Handle, cls: type[_T], /) -> _T: ...
def keep(owner: object, /) -> int: ...
def blank_bytes(size: int, /) -> tuple[bytes, memoryview]: ...
def memory_at(address: int, size: int, /) -> memoryview: ...
def expect_fork() -> None: ...
def wrap_dlpack(
    loan: tuple[Any, ...],
    shape: tuple[int, ...],
    device: tuple[int, int],
    dtype: tuple[int, int],
    flags: int,
    versioned: bool,
    /,
) -> object: ...
def unwrap_dlpack(capsule: object, /) -> tuple[Any, ...]: ...

GUEST_ABI: int
GUEST_MOST_LEVELS: int
GUEST_MOST_VALUES: int

class GuestFunction:
    _binding: Any
    def __new__(
        cls,
        guest: object,
        binding: object,
        number: int,
        parameters: int,
        names: tuple[str, ...] | None,
        slots: bytes,
        /,
    ) -> Self: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

# At run time a sibling, which binds to an instance.
class GuestMethod(GuestFunction): ...

class GuestObject:
    @property
    def _inherited(self) -> bool: ...

def configure_guests(
    ndarray: type,
    adopt_tensor: Callable[[int], Handle],
    bind_method: Callable[[Any, Any], object],
    context_device: Callable[[], object],
    number_default: Callable[[], int],
    /,
) -> None: ...
def note_default_device(by_context: bool, /) -> None: ...
def open_guest(
    image: bytes,
    cache: bytes,
    classes: Mapping[int, type[GuestObject]],
    makers: Mapping[int, Callable[[Any], object]],
    make_error: Callable[[int, Any, tuple[Any, ...]], BaseException],
    /,
) -> tuple[object, bytes]: ...
def call_guest(function: GuestFunction, converted: list[Any], /) -> Any: ...
def retype_object(fresh: object, cls: type[_T], /) -> _T: ...
def collect_guests() -> None: ...

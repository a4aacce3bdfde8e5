"""The C module that opens the Go core. Its source is pyext/shim."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

_T = TypeVar("_T")

class Handle:
    _is_scalar: bool
    @property
    def _hash(self) -> int | None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def size(self) -> int: ...
    @property
    def ndim(self) -> int: ...
    @property
    def _device_number(self) -> int: ...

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
def retype(fresh: Handle, cls: type[_T], /) -> _T: ...
def keep(owner: object, /) -> int: ...
def blank_bytes(size: int, /) -> tuple[bytes, memoryview]: ...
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

class GuestFunction:
    def __init__(self, guest: object, number: int, parameters: int, slots: bytes, /) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def _call_adapted(self, *args: Any) -> Any: ...

def configure_guests(
    ndarray: type,
    go_error: type[Exception],
    default_device: Callable[[], int],
    adopt_tensor: Callable[[int], Handle],
    /,
) -> None: ...
def open_guest(image: bytes, cache: bytes, default_device: int, /) -> tuple[object, bytes]: ...
def collect_guests() -> None: ...

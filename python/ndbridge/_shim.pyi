"""The C module that opens the Go core. Its source is pyext/shim."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

_T = TypeVar("_T")

class Handle:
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
def bind(name: str, keeps_class: bool, /) -> Callable[..., Any]: ...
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

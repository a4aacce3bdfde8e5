"""Exceptions, and the mapping of the core's errors to them."""

from __future__ import annotations

import os
import sys
import warnings
from types import FrameType
from typing import Any

import numpy as np

from . import shim


class TransferError(RuntimeError):
    """An implicit transfer under ``transfer_guard("raise")``."""

    __module__ = "ndbridge"


class TransferWarning(UserWarning):
    """An implicit transfer under ``transfer_guard("warn")``."""

    __module__ = "ndbridge"


class HostOnlyError(TypeError):
    """NumPy may be able to do this, and a device cannot.

    It is the one signal on which a call that NumPy dispatches moves to the host.
    """


class WideIntegerError(OverflowError, HostOnlyError):
    """An integer needs more than 64 bits, so NumPy would hold it as an object."""


class UnsupportedError(ValueError, HostOnlyError):
    """The device lacks a dtype or a feature."""

    __module__ = "ndbridge"


class BuildError(RuntimeError, ValueError):
    """OpenCL C did not compile. The message holds the compiler's log."""

    __module__ = "ndbridge"


# The kinds are those of pyext/core/reply.go. Any other is a RuntimeError.
_EXCEPTIONS: dict[str, type[Exception]] = {
    "axis": np.exceptions.AxisError,
    "build": BuildError,
    "index": IndexError,
    "memory": MemoryError,
    "overflow": OverflowError,
    "sharing": BufferError,
    "singular": np.linalg.LinAlgError,
    "type": TypeError,
    "unsupported": UnsupportedError,
    "value": ValueError,
}


def make_error(kind: str, message: str) -> Exception:
    return _EXCEPTIONS.get(kind, RuntimeError)(message)


LIBRARY_FOLDERS = tuple(os.path.dirname(module.__file__ or "") + os.sep for module in (shim, np))


def warn_user(message: str, category: type[Warning]) -> None:
    """Warn, pointing at the innermost line that is neither ours nor NumPy's."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(LIBRARY_FOLDERS):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_cast(source: np.dtype[Any], target: np.dtype[Any]) -> None:
    """Give NumPy's warning if a cast discards imaginary parts."""
    if source.kind == "c" and target.kind in "iuf":
        message = "Casting complex values to real discards the imaginary part"
        warn_user(message, np.exceptions.ComplexWarning)

"""Runs any NumPy function on host copies of its device arguments."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from .._api.creation import asarray
from .._array import Array
from .._array.transfer import HostArray, download
from .._runtime.core import as_scalar, runtime
from .._runtime.device import Device, narrow
from .._runtime.dtypes import SUPPORTED
from .._runtime.guard import implicit_transfer
from .._runtime.profiling import host_work


def map_leaves(change: Callable[[Any], Any], value: Any) -> Any:
    """Rebuild nested lists, tuples and keywords with each other item changed."""
    if type(value) is dict:
        return {key: map_leaves(change, item) for key, item in value.items()}
    if not isinstance(value, list | tuple | deque):
        return change(value)
    items = [map_leaves(change, item) for item in value]
    return getattr(value, "_make", tuple)(items) if isinstance(value, tuple) else items


def arrays_in(value: Any) -> list[Array]:
    """List the distinct device arrays in nested arguments."""
    found: dict[int, Array] = {}
    map_leaves(lambda x: isinstance(x, Array) and found.setdefault(id(x), x), value)
    return list(found.values())


def check_devices(name: str, arrays: list[Array]) -> None:
    for array in arrays[1:]:
        if array.device is not arrays[0].device:
            raise ValueError(
                f"{name}: arrays on devices {arrays[0].device} and {array.device} do not mix: "
                "move one with to_device"
            )


def check_fallback(name: str, arrays: list[Array], reason: object = None) -> None:
    """Check that work on some arrays may move to the host."""
    check_devices(name, arrays)
    cause = f"{name} runs on the host" + (f" ({reason})" if reason else "")
    implicit_transfer(cause, sum(x.nbytes for x in arrays), "pass it .numpy() copies to allow it")


class _Copy:
    """A device array's stand-in on the host, which can tell whether it was written."""

    def __init__(self, array: Array) -> None:
        self.array = array
        self.host = download(array)
        self.host.flags.writeable = array.flags.writeable
        self._before = self.host.copy("K")

    def changes(self) -> HostArray:
        """Mark the elements whose bits differ, so that NaN and -0.0 are not misjudged."""
        now, before = self.host, self._before
        if now.dtype.kind == "c":
            return _differ(now.real, before.real) | _differ(now.imag, before.imag)
        return _differ(now, before)


def _differ(a: HostArray, b: HostArray) -> HostArray:
    bits = f"u{a.itemsize}"
    return np.asarray(a.view(bits) != b.view(bits))


def _write_back(copies: list[_Copy]) -> None:
    written = [copy for copy in copies if copy.changes().any()]
    for copy in written:
        array = copy.array
        values = asarray(copy.host, device=array.device)
        if len(written) == 1:
            runtime.assign(array, values)
        else:
            # Outputs may overlap, and one's stale elements must not undo another's new ones.
            changed = asarray(copy.changes(), device=array.device)
            array[changed] = values[changed]


def run_on_host(
    name: str,
    function: Callable[..., Any],
    args: tuple[Any, ...],
    options: dict[str, Any],
    device: Device,
    reason: object = None,
) -> Any:
    """Call a function on host copies, and bring back its writes and its results."""
    arrays = arrays_in((args, options))
    if arrays:
        check_fallback(name, arrays, reason)
    copies = {id(array): _Copy(array) for array in arrays}
    originals: dict[int, Any] = {}

    def to_host(x: Any) -> Any:
        host = copies[id(x)].host if isinstance(x, Array) else x
        if isinstance(host, np.ndarray):
            originals[id(host)] = x
        return host

    def to_device(x: Any) -> Any:
        if id(x) in originals:
            return originals[id(x)]
        if not (type(x) is np.ndarray or isinstance(x, np.generic)) or not _holds(device, x.dtype):
            return x
        array = as_scalar(asarray(x, device=device), isinstance(x, np.generic))
        if isinstance(x, np.ndarray) and any(
            np.may_share_memory(x, copy.host) for copy in copies.values()
        ):
            # NumPy gave a view. A write to this copy of it would be lost, so it raises.
            array.flags.writeable = False
        return array

    with host_work(name, sum(x.nbytes for x in arrays)):
        result = function(*map_leaves(to_host, args), **map_leaves(to_host, options))
    _write_back(list(copies.values()))
    result = map_leaves(to_device, result)
    if not arrays and (uploaded := arrays_in(result)):
        check_fallback(name, uploaded, reason)
    return result


def _holds(device: Device, dtype: np.dtype[Any]) -> bool:
    native = SUPPORTED.get(dtype)
    return native is not None and dtype.names is None and narrow(native, device) is native

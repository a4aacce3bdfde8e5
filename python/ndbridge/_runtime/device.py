"""Devices, and the choice of the default one."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, NoReturn, TypeAlias, final

from .._shim import note_default_device
from . import dtypes
from .core import runtime
from .errors import warn_user

# In the order in which the core describes a device.
_DESCRIBED = ("id", "platform", "name", "uuid", "is_gpu", "fp64", "memory_bytes")
_FACTS = (*_DESCRIBED, "_single", "_twin", "_guest_number", "_number")


@final
class Device:
    """Where arrays live and work runs.

    ``Device("cpu")``, ``Device("opencl:0")``, ``Device("gpu")`` or ``Device("cuda:0")``.
    With ``fp64=False`` it is a distinct device on the same hardware, held to
    single precision. Each device has one object, which pickles by identity.
    """

    __module__ = "ndbridge"
    __slots__ = _FACTS

    _number: int  # The core's token for it, which means nothing here.
    _single: bool  # Held to single precision, on hardware that has fp64.
    _twin: int  # The token of the same hardware at the other precision.
    _guest_number: int  # How a loaded Go library knows it.
    id: str
    name: str
    platform: str
    uuid: str | None
    is_gpu: bool
    fp64: bool
    memory_bytes: int

    def __new__(cls, device: DeviceLike, /, *, fp64: bool | None = None) -> Device:
        if isinstance(device, str):
            device = _by_name.get(device) or _find(device)
        elif not isinstance(device, Device):
            raise TypeError(f"a device is a Device or a name such as 'cpu', not {device!r}")
        if fp64 is None or bool(fp64) == device.fp64:
            return device
        variant = by_number(device._twin)
        if variant.fp64 != bool(fp64):
            raise ValueError(f"device {device} ({device.name}) has no fp64")
        return variant

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Device cannot be changed")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Device cannot be changed")

    @property
    def _is_cuda(self) -> bool:
        return self.id.startswith("cuda")

    def __str__(self) -> str:
        return f"{self.id} (fp64=False)" if self._single else self.id

    def __repr__(self) -> str:
        return f"Device({self.id!r}, fp64=False)" if self._single else f"Device({self.id!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_device_v1, (self.platform, self.name, self.uuid, self._single)

    def __copy__(self) -> Device:
        return self

    def __deepcopy__(self, memo: object) -> Device:
        return self


DeviceLike: TypeAlias = Device | str

_by_number: dict[int, Device] = {}
_by_name: dict[str, Device] = {}


class _Process:
    default: Device | None = None
    opencl_started = False  # or CUDA: on NVIDIA's cards they are one driver
    opencl_lost = False  # to a fork
    warned_of_loss = False


_chosen: ContextVar[Device | None] = ContextVar("ndbridge.default_device", default=None)


def by_number(number: int) -> Device:
    """Return the device that the core knows by a number."""
    device = _by_number.get(number)
    if device is None:
        device = object.__new__(Device)
        for slot, value in zip(_FACTS, (*runtime.describe_device(number), number), strict=True):
            object.__setattr__(device, slot, value or None if slot == "uuid" else value)
        device = _by_number.setdefault(number, device)
    return device


def cache_folder() -> str:
    """Return where compiled code is kept, or "" if that is turned off."""
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.environ.get("NDBRIDGE_CACHE_DIR", os.path.join(base, "ndbridge"))


def _start_opencl() -> None:
    if not _Process.opencl_started:
        runtime.set_cache_dir(os.fsencode(cache_folder()))
        _Process.opencl_started = True


def locate_cuda_libraries() -> None:
    """Tell the core where NVIDIA's wheels are, which is nvidia/*/lib on the module path."""
    folders: list[str] = []
    for place in (os.path.abspath(os.path.join(p, "nvidia")) for p in sys.path):
        with suppress(OSError):  # glob would add a millisecond to every nd.go.load
            folders += (os.path.join(place, name, "lib") for name in sorted(os.listdir(place)))
    runtime.set_cuda_folders(os.fsencode(os.pathsep.join(filter(os.path.isdir, folders))))


def _find(name: str) -> Device:
    if name.startswith("cuda"):
        locate_cuda_libraries()
    if name != "cpu":
        _start_opencl()
    device = _by_name[name] = by_number(runtime.find_device(name))
    return device


def devices(api: str | None = None, /) -> list[Device]:
    """Return the cpu device, then every usable OpenCL device of every platform.

    Given "cpu", "opencl" or "cuda", return the devices of that name. If there are
    none, ``Device(api)`` raises an error that says why.
    """
    if api == "cuda":
        return [Device(f"cuda:{index}") for index in range(runtime.count_cuda())]
    if api == "cpu":
        return [Device("cpu")]
    if api not in (None, "opencl"):
        raise ValueError(f"devices takes 'cpu', 'opencl' or 'cuda', not {api!r}")
    _start_opencl()
    return [by_number(number) for number in runtime.list_devices()][api is not None :]


def _rebuild_device_v1(platform: str, name: str, uuid: str | None, single: bool) -> Device:
    """Find a pickled device. Its name and module are part of pickle format 1."""
    present = devices({"ndbridge": "cpu", "CUDA": "cuda"}.get(platform))
    matches = [d for d in present if (d.platform, d.name, d.uuid) == (platform, name, uuid)]
    if len(matches) != 1:
        listing = ", ".join(f"{d.id} ({d.name})" for d in present)
        raise ValueError(
            f"the pickled device {name!r} of platform {platform!r} with UUID {uuid} "
            f"matches {'several devices' if matches else 'no device'} here; present: {listing}"
        )
    return Device(matches[0], fp64=False if single else None)


_rebuild_device_v1.__module__ = "ndbridge._device"


def _initial_default() -> Device:
    name = os.environ.get("NDBRIDGE_DEVICE")
    if _Process.opencl_lost and name != "cpu":
        known_gpu = any(device.is_gpu for device in _by_number.values())
        return _fall_back_to_cpu() if name or known_gpu else Device("cpu")
    if not name:
        return Device("gpu" if any(device.is_gpu for device in devices()) else "cpu")
    try:
        return Device(name)
    except ValueError as error:
        raise ValueError(f"NDBRIDGE_DEVICE: {error}") from None


def _fall_back_to_cpu(fp64: bool = True, api: str = "OpenCL") -> Device:
    if not _Process.warned_of_loss:
        _Process.warned_of_loss = True
        warn_user(
            f"{api} does not work in a process forked after it started, so the default device "
            "is now cpu: use multiprocessing's 'spawn' start method to keep it",
            RuntimeWarning,
        )
    return Device("cpu", fp64=fp64)


def get_default_device() -> Device:
    """Return the device for new and unpickled arrays.

    Unless one was set, it is the one that ``NDBRIDGE_DEVICE`` names, or else
    ``"gpu"``, which prefers a discrete GPU, or else ``cpu``.
    """
    device = _chosen.get() or _Process.default
    if device is None:
        device = _Process.default = _initial_default()
        note_default_device(False)
    if _Process.opencl_lost and device.id != "cpu":
        return _fall_back_to_cpu(not device._single, "CUDA" if device._is_cuda else "OpenCL")
    return device


def set_default_device(device: DeviceLike | None, /) -> None:
    """Set the default device for every thread. None chooses it afresh."""
    _Process.default = None if device is None else Device(device)
    note_default_device(False)


@contextmanager
def default_device(device: DeviceLike, /) -> Iterator[Device]:
    """Set the default device within a block, for this thread or task alone."""
    chosen = Device(device)
    note_default_device(True)
    token = _chosen.set(chosen)
    try:
        yield chosen
    finally:
        _chosen.reset(token)


def resolve(device: DeviceLike | None) -> Device:
    return get_default_device() if device is None else Device(device)


def narrow(dtype: dtypes.DType, device: Device) -> dtypes.DType:
    """Return the dtype that a device uses where NumPy's default is the given one."""
    if device.fp64:
        return dtype
    singles = {dtypes.float64: dtypes.float32, dtypes.complex128: dtypes.complex64}
    return singles.get(dtype, dtype)


def _after_fork() -> None:
    _Process.opencl_lost, _Process.warned_of_loss = _Process.opencl_started, False


os.register_at_fork(after_in_child=_after_fork)

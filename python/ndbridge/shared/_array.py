"""The array type, and what keeps every instance in a device's memory.

Whether memory is a device's is decided by its address. Three things put results there:

1. Protocols and methods run under a NumPy allocation handler, which costs no copy.
2. ``__array_finalize__`` moves the instances that NumPy makes anywhere else.
3. It refuses views of ordinary memory, which a move would cut off from their base.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .._array import Array
from .._array.hashing import HashesScalars
from .._runtime.core import runtime
from .._runtime.device import Device, DeviceLike, by_number, resolve
from .._runtime.dtypes import BY_NUMBER
from . import _exchange, _memory
from ._memory import device_of

if TYPE_CHECKING:
    _Base = np.ndarray[Any, np.dtype[Any]]
else:
    _Base = np.ndarray

_DEVICE_DTYPES = frozenset(BY_NUMBER[1:])
_CPU = 0
# With a __dict__ here, subclasses have the same layout, and so can become _Ordinary.
_SLOTS = ("__dict__", "_lease")


def device_has(dtype: np.dtype[Any]) -> bool:
    return dtype in _DEVICE_DTYPES and dtype.names is None


def open_device(device: DeviceLike | None = None) -> int:
    """Return a device's number, or raise what an allocator could only call MemoryError."""
    number = resolve(device)._number
    runtime.open_device(number)
    return number


@functools.cache
def import_masked_arrays() -> None:
    """Some functions import numpy.ma, whose constants must not stay in a device's memory."""
    importlib.import_module("numpy.ma")


_memory.configure(lambda: runtime.shared_allocator(), open_device)
os.register_at_fork(before=_memory.expect_fork)


class _Ordinary(_Base):
    """What a new instance turns into if no device has its dtype.

    Python lets an object change only to a class like its own, which numpy.ndarray is not.
    """

    __slots__ = _SLOTS

    def __repr__(self) -> str:
        return repr(as_ndarray(self))

    def __reduce_ex__(self, protocol: Any, /) -> Any:
        return as_ndarray(self).__reduce_ex__(protocol)


class ndarray(HashesScalars, _Base):
    """A NumPy array in memory that a device can use.

    It takes ``numpy.ndarray``'s arguments, and a ``device``. A ``buffer`` is shared if it
    is already such memory, and copied otherwise.
    """

    __module__ = "ndbridge.shared"
    __slots__ = _SLOTS
    __numba_array_subtype_dispatch__: ClassVar[object]
    # numpy.ma views its data, which it allocates itself, as this class.
    _baseclass = np.ndarray
    # True for a ufunc's 0-d result, which stands for NumPy's scalar.
    _is_scalar = False

    def __new__(
        cls,
        shape: Any,
        dtype: Any = float,
        buffer: Any = None,
        offset: int = 0,
        strides: Any = None,
        order: Any = None,
        *,
        device: DeviceLike | None = None,
    ) -> Self:
        new: Any = np.ndarray.__new__
        args = (shape, dtype, buffer, offset, strides, order)
        array: Self
        if not device_has(np.dtype(dtype).base):
            array = new(np.ndarray, *args)
        elif buffer is None:
            array = _memory.call(open_device(device), new, (cls, *args))
        else:
            given = new(np.ndarray, *args)
            number = device_of(given)
            if number is not None and (device is None or number == open_device(device)):
                array = new(cls, *args)
            else:
                order = "F" if given.flags.fnc else "C"
                array = ndarray.__new__(cls, given.shape, given.dtype, order=order, device=device)
                np.copyto(as_ndarray(array), given)
        return array

    def __init_subclass__(cls, **options: Any) -> None:
        """Settle the memory before a subclass sees it, whether or not that calls its parent."""
        super().__init_subclass__(**options)
        theirs: Any = cls.__array_finalize__
        if theirs is ndarray.__array_finalize__ or hasattr(theirs, "_moves_memory"):
            return

        @functools.wraps(theirs)
        def finalize(self: ndarray, parent: object, /) -> None:
            ndarray.__array_finalize__(self, parent)
            if isinstance(self, cls):
                theirs(self, parent)

        vars(finalize)["_moves_memory"] = True
        cls.__array_finalize__ = finalize  # type: ignore[method-assign]

    def __array_finalize__(self, parent: object, /) -> None:
        if isinstance(parent, ndarray):
            if not device_has(self.dtype):
                with contextlib.suppress(TypeError):  # A subclass with slots cannot change.
                    self.__class__ = _Ordinary  # type: ignore[assignment]
                    return
            if device_of(self) is None:
                _move(self, number_of(parent))
        elif block := _memory.block_of(self):
            self._lease = block[-1]
        elif self.flags.owndata:
            _move(self, open_device())
        else:
            raise ValueError(
                "an ordinary array cannot be viewed as ndbridge.shared.ndarray, since that "
                "needs a copy: use ndbridge.shared.asarray"
            )

    @property
    def shared_with(self) -> Device:
        """The ndbridge device that can use this memory."""
        return by_number(number_of(self))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        operands = tuple([as_ndarray(x) for x in inputs])
        outs = options.get("out", ())
        if outs:
            options["out"] = tuple([as_ndarray(x) for x in outs])
        if "where" in options:
            options["where"] = as_ndarray(options["where"])
        if options.get("subok", True):
            result = call_on_device(
                function, operands, options, number_of(self), self, copies=False
            )
        else:
            result = function(*operands, **options)
        if not outs:
            # NumPy does not pass on out=..., by which its own code asks for a 0-d array.
            if isinstance(result, np.generic) and self.ndim == 0 and method == "__call__":
                result = self.__array_wrap__(np.asarray(result))
                if isinstance(result, ndarray):
                    result._is_scalar = True
            return result
        if len(outs) == 1:
            return result if outs[0] is None else outs[0]
        return tuple(new if out is None else out for new, out in zip(result, outs, strict=True))

    def __array_function__(
        self, function: Callable[..., Any], types: Any, args: Any, options: Any, /
    ) -> Any:
        default = np.ndarray.__array_function__
        if not all(issubclass(t, ndarray) or t.__array_function__ is default for t in types):
            return NotImplemented
        # Functions that are given like= come without this attribute.
        work = getattr(function, "_implementation", function)
        if not options.get("subok", True):
            return work(*args, **options)
        import_masked_arrays()
        return call_on_device(work, args, options, number_of(self), self, copies=work is function)

    def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False, /) -> Any:
        if scalar and array.ndim == 0:
            return array[()]
        return call_on_device(np.asarray, (array,), {}, number_of(self), self, copies=True)

    def __getitem__(self, key: Any, /) -> Any:
        if type(key) is int or type(key) is slice:
            return _get_item(self, key)
        result = _memory.call(number_of(self), _get_item, (self, key))
        _memory.take_over(result)
        return result

    def _scalar_hash(self) -> int:
        if not self._is_scalar:
            raise TypeError(f"unhashable type: {type(self).__name__!r}")
        if "_former" not in vars(self):
            # Views may share the memory, so the scalar leaves it to them, and keeps it alive.
            owner = _memory.call(number_of(self), np.empty, (self.nbytes, np.uint8))
            home = owner[:]
            if vars(self).setdefault("_former", home) is home:
                _memory.move(self, home)
                self.flags.writeable = owner.flags.writeable = False
        number = self.item()
        return hash(number) if number == number else object.__hash__(self)

    def __setstate__(self, state: Any, /) -> None:
        number = number_of(self)
        _memory.call(number, np.ndarray.__setstate__, (self, state))
        if device_of(self) is None:  # NumPy keeps a large pickle's bytes as the memory.
            _move(self, number)

    def view(self, /, *args: Any, **options: Any) -> Any:
        view = super().view(*args, **options)
        return view if device_has(view.dtype) else as_ndarray(view)

    def astype(
        self,
        dtype: Any,
        order: Any = "K",
        casting: Any = "unsafe",
        subok: bool = True,
        copy: Any = True,
    ) -> Any:
        args = (dtype, order, casting, subok, copy)
        if subok and device_has(np.dtype(dtype).base):
            return _memory.call(number_of(self), np.ndarray.astype, (self, *args))
        return as_ndarray(self).astype(*args)

    def _to_device_array(self, *options: Any) -> Array:
        return _exchange.to_device(as_ndarray(self), *options)


_get_item: Any = np.ndarray.__getitem__
_view: Any = np.ndarray.view
_wrap: Any = np.ndarray.__array_wrap__


def _allocating(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def allocating(self: ndarray, /, *args: Any, **options: Any) -> Any:
        return call_on_device(method, (self, *args), options, number_of(self), self, copies=False)

    return allocating


for _name in (
    *("__copy__", "__deepcopy__", "argmax", "argmin", "argpartition", "argsort", "byteswap"),
    *("choose", "compress", "copy", "dot", "flatten", "nonzero", "ravel", "repeat", "reshape"),
    *("round", "searchsorted", "take"),
):
    setattr(ndarray, _name, _allocating(getattr(np.ndarray, _name)))


def _rebinding(method: Callable[..., Any]) -> Callable[..., Any]:
    """Have an in-place operator leave a scalar alone, and update a copy."""

    @functools.wraps(method)
    def in_place(self: ndarray, other: Any, /) -> Any:
        if self._is_scalar:
            self = self.copy()
            self._is_scalar = True
        return method(self, other)

    return in_place


for _name in (
    *("__iadd__", "__iand__", "__ifloordiv__", "__ilshift__", "__imod__", "__imul__", "__ior__"),
    *("__ipow__", "__irshift__", "__isub__", "__itruediv__", "__ixor__"),
):
    setattr(ndarray, _name, _rebinding(getattr(np.ndarray, _name)))


def as_ndarray(x: Any) -> Any:
    """View a shared array as an ordinary one, and leave anything else."""
    return _view(x, np.ndarray) if isinstance(x, (ndarray, _Ordinary)) else x


def number_of(array: ndarray) -> int:
    # An empty view that has outlived a loan has none.
    return device_of(array) or _CPU


def _move(array: ndarray, device: int) -> None:
    home = _memory.call(device, np.empty, (array.nbytes, np.uint8))
    if not _memory.move(array, home):
        raise ValueError("this view is not in a device's memory, and cannot be moved there")


def call_on_device(
    function: Callable[..., Any],
    args: tuple[Any, ...],
    options: dict[str, Any],
    device: int,
    parent: ndarray | None,
    *,
    copies: bool,
) -> Any:
    """Call a NumPy function, and return the arrays that it makes as shared ones.

    They take the class of any parent. A result in ordinary memory, such as a view of an
    ordinary argument, is left as it is unless ``copies``. An output is always left.
    """
    result = _memory.call(device, function, args, options)
    if isinstance(result, np.ndarray):
        # A later argument that comes back is an output, given by position.
        given = (*(args[1:] if copies else args), options.get("out"))
        result = _as_shared(result, given, device, parent, copies)
        _memory.take_over(result)
    elif isinstance(result, tuple | list):
        out = options.get("out")
        given = (*(() if copies else args), *(out if isinstance(out, tuple) else ()))
        result = _as_shared(result, given, device, parent, copies)
        for item in result:
            _memory.take_over(item)
    return result


def _as_shared(
    result: Any, given: Collection[object], device: int, parent: ndarray | None, copies: bool
) -> Any:
    kind = type(result)
    if kind is not np.ndarray:
        if kind in (tuple, list) or (isinstance(result, tuple) and hasattr(kind, "_make")):
            items = [_as_shared(item, given, device, parent, copies) for item in result]
            return getattr(kind, "_make", kind)(items)
        if not isinstance(result, (ndarray, _Ordinary)) or device_has(result.dtype):
            return result
    for argument in given:
        if result is argument:
            return result
    ours = device_of(result) is not None
    if not device_has(result.dtype):
        return as_ndarray(result).copy("K") if ours and result.flags.owndata else as_ndarray(result)
    if not ours:
        if not copies:
            return result
        result = _memory.call(device, result.copy, ("K",))
    return _view(result, ndarray) if parent is None else _wrap(parent, result, None, False)

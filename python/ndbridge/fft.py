"""The standard's Fourier transforms.

They run on the device at any length, and keep precision. On cpu, that is NumPy's pocketfft on the
array's own memory.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ._api.creation import arange
from ._api.manipulation import roll
from ._api.searching import where
from ._array import Array, baseclass, coerce
from ._host.routines import on_host
from ._runtime import dtypes
from ._runtime.core import ArrayLike
from ._runtime.device import DeviceLike, narrow
from ._runtime.dtypes import DTypeLike, supported

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

_Norm: TypeAlias = Literal["backward", "ortho", "forward"]
_Ints: TypeAlias = Sequence[int] | None
_NORMS = {None: 0, "backward": 0, "ortho": 1, "forward": 2}  # as bridge numbers them
_HERMITIAN = {"hfft": "irfft", "ihfft": "rfft"}


def _on_device(
    name: str,
    x: Array,
    *,
    n: int | None = None,
    axis: int = -1,
    s: _Ints = None,
    axes: _Ints = None,
    norm: _Norm | None = None,
) -> Array:
    if norm not in _NORMS:
        raise ValueError(f'the norm must be "backward", "ortho" or "forward", not {norm!r}')
    if not name.endswith("n"):
        s, axes = None if n is None else (n,), (axis,)
    axes = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim, None, True)
    if not axes and name in ("fftn", "ifftn"):
        return baseclass.copy(x, "K")
    lengths = None if s is None else tuple(map(operator.index, s))
    if lengths and name.endswith("n") and len(lengths) == len(axes):
        lengths = tuple(x.shape[a] if m == -1 else m for m, a in zip(lengths, axes, strict=True))
    # A Hermitian transform is the opposite real one, conjugated and scaled the other way.
    scaling = 2 - _NORMS[norm] if name in _HERMITIAN else _NORMS[norm]
    transform = getattr(baseclass, _HERMITIAN.get(name, name.removesuffix("n")))
    result: Array = transform(x.conj() if name == "hfft" else x, axes, lengths, scaling)
    result = result.conj() if name == "ihfft" else result
    return result.astype(x.dtype, copy=False) if x.dtype.kind == result.dtype.kind else result


def _usual_shape(name: str, x: Array, options: dict[str, Any]) -> tuple[int, ...] | None:
    """Return the shape of a transform of whole axes, which NumPy can then write in place."""
    axes = options.get("axes", (options.get("axis"),))
    axes = range(x.ndim) if axes is None else axes
    if name in _HERMITIAN or any(options.get(key) is not None for key in ("n", "s")):
        return None
    if not x.size or not np.size(axes) or not x.ndim:
        return None
    if "rfft" not in name:
        return x.shape
    last, shape = np.ravel(axes).tolist()[-1], list(x.shape)
    inverse = name.startswith("i")
    if type(last) is not int or not -x.ndim <= last < x.ndim or inverse != (x.dtype.kind == "c"):
        return None
    shape[last] = 2 * (shape[last] - 1) if inverse else shape[last] // 2 + 1
    return tuple(shape) if len(set(np.ravel(axes) % x.ndim)) == np.size(axes) else None


def _transform(name: str, x: ArrayLike, **options: Any) -> Array:
    if options.get("s") is not None and options["axes"] is None:
        options["axes"] = tuple(range(-len(options["s"]), 0))
    array = coerce(x)
    if array.device.id != "cpu":
        return _on_device(name, array, **options)
    result: Array = on_host(
        f"fft.{name}",
        getattr(np.fft, name),
        array,
        native_to_cpu=True,
        result_shape=_usual_shape(name, array, options),
        real_result=name.startswith("irfft"),
        **options,
    )
    return result


def fft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Compute the discrete Fourier transform along an axis.

    >>> nd.fft.fft(nd.asarray([1, 1])).real.tolist()
    [2.0, 0.0]
    """
    return _transform("fft", x, n=n, axis=axis, norm=norm)


def ifft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Compute the inverse of ``fft``.

    >>> nd.fft.ifft(nd.asarray([2, 0])).real.tolist()
    [1.0, 1.0]
    """
    return _transform("ifft", x, n=n, axis=axis, norm=norm)


def rfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Compute the transform of real input, without the negative frequencies.

    >>> nd.fft.rfft(nd.ones(8)).shape
    (5,)
    """
    return _transform("rfft", x, n=n, axis=axis, norm=norm)


def irfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Compute the inverse of ``rfft``.

    >>> nd.fft.irfft(nd.asarray([2, 0])).tolist()
    [1.0, 1.0]
    """
    return _transform("irfft", x, n=n, axis=axis, norm=norm)


def hfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Compute the real transform of input with Hermitian symmetry.

    >>> nd.fft.hfft(nd.asarray([2, 0])).tolist()
    [2.0, 2.0]
    """
    return _transform("hfft", x, n=n, axis=axis, norm=norm)


def ihfft(x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """Compute the inverse of ``hfft``.

    >>> nd.fft.ihfft(nd.ones(8)).shape
    (5,)
    """
    return _transform("ihfft", x, n=n, axis=axis, norm=norm)


def fftn(x: ArrayLike, /, s: _Ints = None, axes: _Ints = None, norm: _Norm = "backward") -> Array:
    """Compute the discrete Fourier transform over axes.

    >>> float(nd.fft.fftn(nd.ones((2, 2)))[0, 0].real)
    4.0
    """
    return _transform("fftn", x, s=s, axes=axes, norm=norm)


def ifftn(x: ArrayLike, /, s: _Ints = None, axes: _Ints = None, norm: _Norm = "backward") -> Array:
    """Compute the inverse of ``fftn``.

    >>> float(nd.fft.ifftn(nd.ones((2, 2)))[0, 0].real)
    1.0
    """
    return _transform("ifftn", x, s=s, axes=axes, norm=norm)


def rfftn(x: ArrayLike, /, s: _Ints = None, axes: _Ints = None, norm: _Norm = "backward") -> Array:
    """Compute the transform of real input over axes, halving the last.

    >>> nd.fft.rfftn(nd.ones((2, 8))).shape
    (2, 5)
    """
    return _transform("rfftn", x, s=s, axes=axes, norm=norm)


def irfftn(x: ArrayLike, /, s: _Ints = None, axes: _Ints = None, norm: _Norm = "backward") -> Array:
    """Compute the inverse of ``rfftn``.

    >>> nd.fft.irfftn(nd.ones((2, 2))).tolist()
    [[1.0, 0.0], [0.0, 0.0]]
    """
    return _transform("irfftn", x, s=s, axes=axes, norm=norm)


def _frequencies(cycles: Array, n: int, d: float, dtype: DTypeLike | None) -> Array:
    widest = narrow(dtypes.float64, cycles.device)
    wanted = widest if dtype is None else supported(dtype)
    if wanted.kind != "f":
        raise TypeError(f"frequencies are real floating-point numbers, not {wanted}")
    if operator.index(n) < 1:
        raise ValueError(f"the length must be positive, not {n}")
    return (cycles.astype(widest) * float(1 / (n * d))).astype(wanted, copy=False)


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """Return the frequency of each element of ``fft``, for n samples that lie d apart."""
    cycles = arange(n, device=device)
    return _frequencies(where(cycles < (n + 1) // 2, cycles, cycles - n), n, d, dtype)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: DeviceLike | None = None
) -> Array:
    """Return the frequency of each element of ``rfft``, for n samples that lie d apart."""
    return _frequencies(arange(n // 2 + 1, device=device), n, d, dtype)


def _shift(x: Array, axes: int | _Ints, direction: int) -> Array:
    chosen = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim, None, True)
    return roll(x, tuple(direction * (x.shape[axis] // 2) for axis in chosen), chosen)


def fftshift(x: ArrayLike, /, axes: int | _Ints = None) -> Array:
    """Move the zero frequency to the middle of some axes, or of all."""
    return _shift(coerce(x), axes, 1)


def ifftshift(x: ArrayLike, /, axes: int | _Ints = None) -> Array:
    """Undo ``fftshift``."""
    return _shift(coerce(x), axes, -1)

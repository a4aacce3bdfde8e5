"""NumPy's Generator, drawing on a device."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np

from .._api import full
from .._array import Array, coerce, write_out
from .._host.fallback import map_leaves, run_on_host
from .._runtime import dtypes, shim
from .._runtime.core import ArrayLike, as_scalar
from .._runtime.device import Device, DeviceLike, default_device, narrow, resolve
from .._runtime.dtypes import DType, DTypeLike
from ._state import draw

Size: TypeAlias = int | Iterable[int] | None

_REORDERING = ("choice", "permutation", "permuted")  # These keep their argument's dtype.
#: NumPy makes a single draw of these on the host, far sooner than kernels could.
_SINGLY = ("beta", "binomial", "exponential", "gamma", "normal", "poisson", "standard_normal")
#: And of these, where rounding would not make it differ from a draw of many.
_SINGLY_IN_FLOAT64 = ("random", "uniform")


def _shape(size: Any) -> tuple[int, ...] | None:
    if size is None:
        return None
    try:
        return (operator.index(size),)
    except TypeError:
        return tuple(map(operator.index, size))


def _scalar(number: Any, device: Device) -> Array:
    """Put one of NumPy's scalars on a device as a constant, which is no transfer."""
    if device.id == "cpu" and device.fp64:
        made: Array = shim.scalar(number)
        return made
    return as_scalar(full((), number, device=device))


def _on_host(name: str) -> Callable[..., Array]:
    def method(self: Generator, /, *args: Any, **options: Any) -> Any:
        device, function = self.device, getattr(self._numpys, name)

        def draw_narrowed(*args: Any, **options: Any) -> Any:
            drawn = function(*args, **options)
            if not isinstance(drawn, np.ndarray) or name in _REORDERING:
                return drawn
            return drawn.astype(narrow(drawn.dtype, device), copy=False)

        return run_on_host(f"random.{name}", draw_narrowed, args, options, device)

    method.__name__, method.__qualname__ = name, f"Generator.{name}"
    method.__doc__ = f"Run ``numpy.random.Generator.{name}`` on the host, under the guard."
    return method


class Generator:
    """A source of random arrays, with the methods of ``numpy.random.Generator``.

    ``random`` and ``uniform`` give NumPy's own numbers. The other methods follow NumPy's laws.
    Make one with ``default_rng``.
    """

    __module__ = "ndbridge.random"

    def __init__(self, bit_generator: np.random.PCG64, device: DeviceLike | None = None) -> None:
        if not isinstance(bit_generator, np.random.PCG64):
            raise TypeError(
                f"a device draws only from numpy.random.PCG64, not {type(bit_generator).__name__}"
            )
        self._source, self._numpys = bit_generator, np.random.Generator(bit_generator)
        self._device = None if device is None else Device(device)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._source, self._device)

    def __repr__(self) -> str:
        return f"Generator(PCG64, device={self._device or 'default'})"

    @property
    def bit_generator(self) -> np.random.PCG64:
        """NumPy's bit generator, whose state every draw moves on."""
        return self._source

    @property
    def device(self) -> Device:
        """The device that was given, or else the default at the time of asking."""
        return resolve(self._device)

    def spawn(self, n_children: int) -> list[Generator]:
        """Return independent generators, with the seeds that NumPy's would have.

        >>> first, second = nd.random.default_rng(0).spawn(2)
        >>> float(first.random()) == np.random.default_rng(0).spawn(2)[0].random()
        True
        """
        return [type(self)(child, self._device) for child in self._source.spawn(n_children)]

    def _array(self, x: ArrayLike) -> Array:
        with default_device(self.device):
            return coerce(x)

    def _parameter(self, x: ArrayLike) -> Any:
        if isinstance(x, np.generic) or (type(x) is np.ndarray and x.ndim == 0):
            x = x.item()
        return x if isinstance(x, int | float) else self._array(x)

    def _draw(
        self, method: str, size: Size, *parameters: ArrayLike, dtype: DType = dtypes.float64
    ) -> Array:
        given = tuple(map(self._parameter, parameters))
        device = self.device
        if size is None and not any(isinstance(x, Array) for x in given):
            exact = method in _SINGLY_IN_FLOAT64 and device.fp64 and dtype == dtypes.float64
            if exact or method in _SINGLY:
                number = getattr(self._numpys, method)(*given)
                kind = dtypes.int64 if isinstance(number, int) else narrow(dtype, device)
                return _scalar(kind.type(number), device)
        result = draw(self._source, device, method, dtype, _shape(size), given)
        return as_scalar(result, size is None)

    def _draw_floats(
        self, method: str, size: Size, dtype: DTypeLike | None, out: Any, *parameters: ArrayLike
    ) -> Array:
        wanted = narrow(dtypes.float64, self.device) if dtype is None else np.dtype(dtype)
        if wanted not in (dtypes.float32, dtypes.float64):
            raise TypeError(f"{method}: the dtype must be float32 or float64, not {wanted}")
        if out is not None:
            if out.dtype != wanted:
                raise TypeError(f"{method}: out has dtype {out.dtype}, and dtype= is {wanted}")
            if _shape(size) not in (None, out.shape):
                raise ValueError(f"{method}: size must match out.shape, which is {out.shape}")
            if not out.flags.writeable:
                raise ValueError(f"{method}: out is read-only")
            size = out.shape
        # NumPy fills an output in the order of its memory.
        if out is not None and out.flags.f_contiguous and out.ndim > 1 and not parameters:
            return write_out(self._draw(method, out.shape[::-1], dtype=wanted).T, out)
        if method == "random" and dtype is None and wanted == dtypes.float32:
            method, parameters = "uniform", (0.0, 1.0)  # NumPy's float64 numbers, shortened
        result = self._draw(method, size, *parameters, dtype=wanted)
        return write_out(result.astype(wanted, copy=False), out)

    def random(self, size: Size = None, dtype: DTypeLike | None = None, out: Any = None) -> Array:
        """Draw evenly from [0, 1), with NumPy's bits. The dtype is float64 where there is one.

        >>> nd.random.default_rng(42).random(2, "float32").numpy()
        array([0.08925092, 0.773956  ], dtype=float32)
        """
        return self._draw_floats("random", size, dtype, out)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Array:
        """Draw evenly from [low, high), with NumPy's bits.

        >>> round(float(nd.random.default_rng(42).uniform(-1, 1)), 4)
        0.5479
        """
        return self._draw("uniform", size, low, high)

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """Draw from the normal distribution with mean 0 and variance 1.

        >>> round(float(nd.random.default_rng(0).standard_normal(100_000).std()), 1)
        1.0
        """
        return self._draw_floats("standard_normal", size, dtype, out)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Draw from a normal distribution.

        >>> nd.random.default_rng(0).normal([0, 100], 0.01).round().tolist()[1]
        100.0
        """
        return self._draw("normal", size, loc, scale)

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Draw from the exponential distribution whose mean is scale.

        >>> round(float(nd.random.default_rng(0).exponential(3, 100_000).mean()))
        3
        """
        return self._draw("exponential", size, scale)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Any = None,
    ) -> Array:
        """Draw from the exponential distribution of mean 1. Both methods are inversion here.

        >>> round(float(nd.random.default_rng(0).standard_exponential(100_000).mean()))
        1
        """
        if method not in ("zig", "inv"):
            raise ValueError(f"the method must be 'zig' or 'inv', not {method!r}")
        return self._draw_floats("exponential", size, dtype, out, 1.0)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Draw from the gamma distribution whose mean is shape times scale.

        >>> round(float(nd.random.default_rng(0).gamma(2, 3, 100_000).mean()))
        6
        """
        return self._draw("gamma", size, shape, scale)

    def standard_gamma(
        self, shape: ArrayLike, size: Size = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Array:
        """Draw from the gamma distribution of scale 1.

        >>> round(float(nd.random.default_rng(0).standard_gamma(2, 100_000).mean()))
        2
        """
        return self._draw_floats("gamma", size, dtype, out, shape, 1.0)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> Array:
        """Draw from the beta distribution whose mean is a / (a + b).

        >>> round(float(nd.random.default_rng(0).beta(1, 3, 100_000).mean()), 2)
        0.25
        """
        return self._draw("beta", size, a, b)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> Array:
        """Draw int64 counts whose mean is lam.

        >>> round(float(nd.random.default_rng(0).poisson(4, 100_000).mean()))
        4
        """
        return self._draw("poisson", size, lam)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Array:
        """Draw the successes in n trials that each succeed with probability p.

        >>> nd.random.default_rng(0).binomial(10, [0.0, 1.0]).tolist()
        [0, 10]
        """
        return self._draw("binomial", size, int(n) if isinstance(n, float) else n, p)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = dtypes.int64,
        endpoint: bool = False,
    ) -> Array:
        """Draw evenly from [low, high), or from [0, low).

        >>> nd.unique_values(nd.random.default_rng(0).integers(1, 4, 1000)).tolist()
        [1, 2, 3]
        """
        wanted = np.dtype(dtype)
        if wanted.kind not in "biu" or not wanted.isnative:
            raise TypeError(f"integers: the dtype must be bool or a native integer, not {wanted}")
        low, high = (0, low) if high is None else (low, high)
        low, high = (self._whole(bound) for bound in (low, high))
        if size is None and isinstance(low, int) and isinstance(high, int):
            return _scalar(self._numpys.integers(low, high, None, wanted, endpoint), self.device)
        limits = np.iinfo(wanted.name) if wanted.kind != "b" else None
        least, greatest = (limits.min, limits.max) if limits else (0, 1)
        shape = _shape(size)
        if shape is not None and 0 in shape:
            low, high, endpoint = 0, 0, True  # NumPy does not look at the bounds.
        for wrong, message in (
            (low < least, f"low is out of bounds for {wanted}"),
            (high > greatest + (not endpoint), f"high is out of bounds for {wanted}"),
            (low > high if endpoint else low >= high, "low > high" if endpoint else "low >= high"),
        ):
            if wrong if isinstance(wrong, bool) else wrong.any():
                raise ValueError(message)
        low, high = (_as_word(bound) for bound in (low, high))
        last = high - low - (not endpoint)
        if isinstance(last, int):
            last = (last + 2**63) % 2**64 - 2**63  # its bits, as the core takes an integer
        words: Array = self._draw("up_to", size, last) + low
        return words.astype(wanted)

    def _whole(self, bound: ArrayLike) -> Any:
        bound = self._parameter(bound)
        if not isinstance(bound, Array):
            return int(bound)
        return bound if bound.dtype.kind in "iu" else bound.astype(dtypes.int64)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """Draw from ``arange(a)``, or from an array along an axis. The order is always random.

        >>> sorted(nd.random.default_rng(0).choice(3, 3, replace=False).tolist())
        [0, 1, 2]
        """
        if _is_host_only(a):
            return _on_host("choice")(self, a, size, replace, p, axis, shuffle)
        population = None if np.ndim(a) == 0 else self._array(a)
        if population is not None:
            count = population.shape[np.lib.array_utils.normalize_axis_index(axis, population.ndim)]
        else:
            try:
                count = operator.index(a)
            except TypeError:
                raise ValueError(f"a must be a sequence or an integer, not {a!r}") from None
        if p is not None:
            method = "choice" if replace else "distinct_choice"
            positions = self._draw(method, size, self._probabilities(p, count))
        elif replace:
            positions = self.integers(count, size=size)
        else:
            positions = self._draw("distinct_integers", size, dtypes.int64.type(count))
        if population is None:
            return positions
        return population[(slice(None),) * (axis % population.ndim) + (positions,)]

    def _probabilities(self, given: ArrayLike, count: int) -> Array:
        p = self._array(given)
        if p.shape != (count,):
            raise ValueError(f"p must have one probability for each of {count}, not {p.shape}")
        precision = np.finfo(p.dtype if p.dtype.kind == "f" else dtypes.float64).eps
        if not abs(float(p.sum()) - 1) <= math.sqrt(precision):
            raise ValueError("the probabilities do not sum to 1")
        return p

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """Return ``arange(x)``, or a copy of an array, in a random order along an axis.

        >>> sorted(nd.random.default_rng(0).permutation(4).tolist())
        [0, 1, 2, 3]
        """
        if _is_host_only(x):
            return _on_host("permutation")(self, x, axis)
        if np.ndim(x) == 0 and np.issubdtype(np.result_type(x), np.integer):
            return self._draw("permutation", max(operator.index(x), 0))
        array = self._array(x)
        length = array.shape[np.lib.array_utils.normalize_axis_index(axis, array.ndim)]
        return array.take(self._draw("permutation", length), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorder an array along an axis, in place. NumPy shuffles a list or a host array.

        >>> a = nd.arange(4)
        >>> nd.random.default_rng(0).shuffle(a)
        >>> sorted(a.tolist())
        [0, 1, 2, 3]
        """
        if not isinstance(x, Array):
            self._numpys.shuffle(x, axis)
        elif x.ndim == 0:
            raise TypeError("shuffle: the array has no axes")
        else:
            x[...] = Generator(self._source, x.device).permutation(x, axis)

    def bytes(self, length: int) -> bytes:
        """Return random bytes, as NumPy does."""
        return self._numpys.bytes(length)

    chisquare = _on_host("chisquare")
    dirichlet = _on_host("dirichlet")
    f = _on_host("f")
    geometric = _on_host("geometric")
    gumbel = _on_host("gumbel")
    hypergeometric = _on_host("hypergeometric")
    laplace = _on_host("laplace")
    logistic = _on_host("logistic")
    lognormal = _on_host("lognormal")
    logseries = _on_host("logseries")
    multinomial = _on_host("multinomial")
    multivariate_hypergeometric = _on_host("multivariate_hypergeometric")
    multivariate_normal = _on_host("multivariate_normal")
    negative_binomial = _on_host("negative_binomial")
    noncentral_chisquare = _on_host("noncentral_chisquare")
    noncentral_f = _on_host("noncentral_f")
    pareto = _on_host("pareto")
    permuted = _on_host("permuted")
    power = _on_host("power")
    rayleigh = _on_host("rayleigh")
    standard_cauchy = _on_host("standard_cauchy")
    standard_t = _on_host("standard_t")
    triangular = _on_host("triangular")
    vonmises = _on_host("vonmises")
    wald = _on_host("wald")
    weibull = _on_host("weibull")
    zipf = _on_host("zipf")


def _as_word(bound: int | Array) -> Any:
    return bound % 2**64 if isinstance(bound, int) else bound.astype(dtypes.uint64)


def _is_host_only(x: object) -> bool:
    """Say whether a population is of strings or objects, which no device holds."""
    if isinstance(x, list | tuple):
        return any(map(_is_host_only, x))
    if isinstance(x, np.ndarray | np.generic):
        return x.dtype.kind not in "biufc"
    return not isinstance(x, Array | int | float | complex | range)


def default_rng(seed: Any = None, *, device: DeviceLike | None = None) -> Generator:
    """Return a generator, for any seed that ``numpy.random.default_rng`` takes.

    It draws on the given device, or else on the default at the time of each draw.

    >>> nd.random.default_rng(42).random(2, "float32").numpy()
    array([0.08925092, 0.773956  ], dtype=float32)
    """
    if isinstance(seed, Generator):
        return seed if device is None else Generator(seed.bit_generator, device)
    seed = map_leaves(lambda x: x.tolist() if isinstance(x, Array) else x, seed)
    source: Any = np.random.default_rng(seed).bit_generator
    return Generator(source, device)

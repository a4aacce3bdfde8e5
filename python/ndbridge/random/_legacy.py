"""NumPy's module functions, over one shared generator."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._array import Array
from .._runtime.core import ArrayLike
from .._runtime.dtypes import DTypeLike
from ._generator import Size, default_rng

_shared = default_rng()

beta = _shared.beta
binomial = _shared.binomial
bytes = _shared.bytes
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
gumbel = _shared.gumbel
hypergeometric = _shared.hypergeometric
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
logseries = _shared.logseries
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
noncentral_chisquare = _shared.noncentral_chisquare
noncentral_f = _shared.noncentral_f
normal = _shared.normal
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
power = _shared.power
random = _shared.random
rayleigh = _shared.rayleigh
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
vonmises = _shared.vonmises
wald = _shared.wald
weibull = _shared.weibull
zipf = _shared.zipf
random_sample = ranf = sample = random


def seed(seed: Any = None) -> None:
    """Restart the module's functions as ``default_rng(seed)``, not as NumPy's older generator.

    >>> nd.random.seed(42)
    >>> round(float(nd.random.rand()), 4)
    0.774
    """
    set_state(default_rng(seed).bit_generator.state)


def get_state(legacy: bool = True) -> Any:
    """Return the state of the module's functions, for ``set_state``.

    As in NumPy, that of a PCG64 is a dict, whatever ``legacy`` says.
    """
    return _shared.bit_generator.state


def set_state(state: Any) -> None:
    """Return the module's functions to a state that ``get_state`` gave."""
    if isinstance(state, tuple):
        raise ValueError(
            "set_state: the functions draw from PCG64, not from a RandomState's MT19937"
        )
    with _shared.bit_generator.lock:
        _shared.bit_generator.state = state


def uniform(low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Array:
    """Draw evenly between low and high. Unlike a generator's, the ends may be in either order.

    >>> bool(-5 < nd.random.uniform(-1, -5) <= -1)
    True
    """
    start, end = _shared._parameter(low), _shared._parameter(high)
    if isinstance(start, Array) or isinstance(end, Array) or start > end:
        width = end * 1.0 - start
        drawn: Array = _shared.uniform(0.0, abs(width), size) * np.sign(width) + start
        return drawn
    return _shared.uniform(start, end, size)


def rand(*shape: int) -> Array:
    """Draw evenly from [0, 1).

    >>> nd.random.rand(2, 3).shape
    (2, 3)
    """
    return random(shape or None)


def randn(*shape: int) -> Array:
    """Draw from the normal distribution with mean 0 and variance 1.

    >>> nd.random.randn(2, 3).shape
    (2, 3)
    """
    return standard_normal(shape or None)


def randint(
    low: ArrayLike, high: ArrayLike | None = None, size: Size = None, dtype: DTypeLike = np.int64
) -> Array:
    """Draw integers evenly from [low, high), or from [0, low).

    >>> nd.random.randint(7, 8, 2).tolist()
    [7, 7]
    """
    return _shared.integers(low, high, size, dtype)

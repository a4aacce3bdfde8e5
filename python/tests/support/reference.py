"""NumPy as the tests' reference: itself, with stand-ins for what an older version lacks."""

import functools

import numpy as np

from ndbridge._array.dlpack import host_view

NUMPY = np.lib.NumpyVersion(np.__version__)
IMPORTS_WRITABLE = np.from_dlpack(np.zeros(1)).flags.writeable

#: Lends a cpu array's memory to NumPy, for writing too.
export = np.from_dlpack if IMPORTS_WRITABLE else host_view


def _keeping_integers(ufunc, x):
    return np.copy(x)[()] if np.asarray(x).dtype.kind in "biu" else ufunc(x)


def _cumulative(ufunc, x, axis=None, include_initial=False):
    x = np.atleast_1d(x)
    if axis is None and x.ndim > 1:
        raise ValueError("an axis is required")
    result = ufunc.accumulate(x, axis or 0)
    return np.insert(result, 0, ufunc.identity, axis or 0) if include_initial else result


def _clip(x, min=None, max=None):
    return np.clip(x, min, max)


def _nonzero(x):
    if np.ndim(x) == 0:
        raise ValueError("the array has no dimensions")
    return np.nonzero(x)


def _reshape(x, shape, order="C", copy=None):
    assert copy is not False, "NumPy 2.0 cannot refuse a copy"
    return np.reshape(np.copy(x) if copy else x, shape, order)


def _unstack(x, axis=0):
    if x.ndim == 0:
        raise ValueError("the array has no dimensions")
    return tuple(np.moveaxis(x, axis, 0))


class _Completed:
    """NumPy 2.0, with the functions that follow the Array API standard from 2.1."""

    ceil = staticmethod(functools.partial(_keeping_integers, np.ceil))
    floor = staticmethod(functools.partial(_keeping_integers, np.floor))
    trunc = staticmethod(functools.partial(_keeping_integers, np.trunc))
    cumulative_prod = staticmethod(functools.partial(_cumulative, np.multiply))
    cumulative_sum = staticmethod(functools.partial(_cumulative, np.add))
    clip = staticmethod(_clip)
    nonzero = staticmethod(_nonzero)
    reshape = staticmethod(_reshape)
    unstack = staticmethod(_unstack)

    def __getattr__(self, name):
        return getattr(np, name)


reference = np if NUMPY >= "2.1.0" else _Completed()

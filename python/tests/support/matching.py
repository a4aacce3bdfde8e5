"""Sample data, and comparisons of device arrays with what NumPy gives."""

import warnings

import numpy as np
import pytest
from reference import reference

import ndbridge as nd

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype(name) for name in ("float16", "float32", "float64")]
COMPLEXES = [np.dtype(name) for name in ("complex64", "complex128")]
REALS = [np.dtype(bool), *INTEGERS, *FLOATS]
DTYPES = [*REALS, *COMPLEXES]

_ERRORS = (np.exceptions.AxisError, IndexError, OverflowError, TypeError, ValueError)


def held_by(device, dtypes=DTYPES):
    """Return those of the dtypes that a device has."""
    return [dtype for dtype in dtypes if device.fp64 or dtype.char not in "dD"]


def small_values(shape, dtype, seed=0):
    """Return small whole numbers, with repeats, which add and multiply exactly in any order."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    real, imaginary = rng.integers(0 if dtype.kind in "bu" else -3, 4, (2, *shape))
    if dtype.kind == "b":
        real = real % 2
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def same_elements(actual, expected):
    """Mark the elements that have the same bits, counting every NaN as one."""
    if actual.dtype.kind == "c":
        real = same_elements(actual.real, expected.real)
        return real & same_elements(actual.imag, expected.imag)
    if actual.dtype.kind != "f":
        return actual == expected
    equal = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    return equal | (np.isnan(actual) & np.isnan(expected))


def assert_same(actual, expected, note=""):
    """Check a device array's dtype, shape and bits."""
    actual, expected = _comparable(actual, expected, note)
    wrong = ~same_elements(actual, expected)
    assert not wrong.any(), (
        f"{note}\nat {np.argwhere(wrong)[:4].tolist()}: {actual[wrong][:4]}, "
        f"not {expected[wrong][:4]}"
    )


def assert_close(actual, expected, note=""):
    """Check a device array's dtype, shape and values, to a few roundings."""
    actual, expected = _comparable(actual, expected, note)
    if actual.dtype.kind in "fc":
        slack = 8 * float(np.finfo(actual.dtype).eps)
        np.testing.assert_allclose(actual, expected, rtol=slack, atol=slack, err_msg=note)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=note)


def _comparable(actual, expected, note):
    assert isinstance(actual, nd.Array), f"{note}: gave a {type(actual).__name__}"
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), note
    return actual.numpy(), expected


def outcome(call, *args):
    """Return what NumPy gives, or the built-in class of the error that it raises."""
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # Before NumPy 2.3, a bad index only warns where nothing is selected.
        warnings.filterwarnings("error", "Out of bound index found", DeprecationWarning)
        try:
            return call(*args)
        except DeprecationWarning:
            return IndexError
        except _ERRORS as error:
            return next(kind for kind in _ERRORS if isinstance(error, kind))


def assert_gives(expected, call, *args, check=assert_same, note=""):
    """Check that a call has an outcome: an array, a tuple of them, or a class of error."""
    if isinstance(expected, type):
        with pytest.raises(expected):
            result = call(*args)
            pytest.fail(f"{note}: gave {result!r}, not {expected.__name__}")
        return
    try:
        actual = call(*args)
    except Exception as error:
        error.add_note(note)
        raise
    if not isinstance(expected, tuple):
        actual, expected = (actual,), (expected,)
    for got, wanted in zip(actual, expected, strict=True):
        check(got, wanted, note)


def assert_like_numpy(source, check=assert_same, **hosts):
    """Evaluate an expression over ``xp`` and some arrays with NumPy and with ndbridge."""
    copies = {name: np.array(host) for name, host in hosts.items()}
    arrays = {name: nd.asarray(host) for name, host in hosts.items()}
    note = source + "".join(f", {name}: {x.dtype}{list(x.shape)}" for name, x in copies.items())
    expected = outcome(eval, source, {"xp": reference, "np": reference, **copies})
    assert_gives(expected, eval, source, {"xp": nd, "np": np, **arrays}, check=check, note=note)
    for name, array in arrays.items():
        check(array, copies[name], f"{note}: {name} afterwards")
    return expected

"""Says whether the result of an elementwise function is as exact as the op table promises."""

import numpy as np
from drivers import is_llvmpipe
from matching import same_elements
from reference import reference
from ulp_bounds import ULP_BOUNDS

import ndbridge as nd

#: Without a type wider than float64, the reference for float64 has an error of its own.
_REFERENCE_ULPS = 0 if np.finfo(np.longdouble).nmant > 52 else 2

#: OpenCL lets a device that reports no subnormals flush them, and llvmpipe does in these.
_FLUSHING = ("exp", "pow", "floor_divide", "remainder", "nextafter")


def assert_accurate(name, operands, actual):
    """Check a host copy of the result of ``nd.<name>`` on host arrays of one dtype."""
    with np.errstate(all="ignore"):
        expected = np.asarray(_by_the_standard(name, operands))
        note = f"{name} of {operands[0].dtype}"
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), note
        operands = np.broadcast_arrays(*operands)
        right = same_elements(actual, expected)
        if name in ("maximum", "minimum"):  # NumPy's choice between two zeros varies by processor
            right |= actual == expected
        bound = ULP_BOUNDS[name][operands[0].dtype.kind == "c"]
        if bound and actual.dtype.kind in "fc":
            right |= _within(bound + _REFERENCE_ULPS, name, operands, actual)
        if name in _FLUSHING and is_llvmpipe(nd.get_default_device()):
            for x in (*operands, expected):
                right |= _is_subnormal(x)
    cases = zip(*(x[~right][:4].tolist() for x in (*operands, actual, expected)), strict=True)
    assert right.all(), f"{note}: {np.sum(~right)} wrong; operands, result, NumPy's: {list(cases)}"


def _is_subnormal(x):
    return x.dtype.char in "fF" and (x != 0) & (abs(x) < np.finfo("f4").smallest_normal)


def _by_the_standard(name, operands):
    """Return NumPy's result, but for the cases that docs/differences.md lists."""
    result, x, y = getattr(reference, name)(*operands), operands[0], operands[-1]
    if name == "floor_divide" and x.dtype.kind == "f":
        return np.where(np.isinf(x) | np.isinf(y), x / y, result)
    if name == "round" and x.dtype.kind == "b":
        return x
    if name == "nextafter":
        return np.where(x == y, y, result)
    if name == "reciprocal" and x.dtype.kind in "biu":
        return np.where(x == 0, 0, result)
    return result


def _reference(name, operands):
    result, z = getattr(np, name)(*operands), operands[0]
    if name == "log1p" and z.dtype.kind == "c":  # NumPy's loses the real part near zero
        near_zero = np.log1p(z.real * (2 + z.real) + z.imag**2) / 2 + 1j * result.imag
        return np.where(abs(z) < 0.5, near_zero, result)
    return result


def _within(bound, name, operands, actual):
    """Mark the results within a bound, in ULPs of the exact result's magnitude."""
    wide = [x.astype(np.result_type(x, np.longdouble)) for x in operands]
    exact, info = _reference(name, wide), np.finfo(actual.dtype)
    magnitude = abs(exact)
    if name == "logaddexp":  # which cancels near zero
        magnitude = np.maximum(magnitude, abs(np.maximum(*wide)))
    if name == "pow" and actual.dtype.kind == "c":  # which is exp(b * log(a))
        bound = bound * (1 + abs(wide[1]) + abs(wide[1] * np.log(wide[0])))
    _, exponent = np.frexp(np.clip(magnitude, info.smallest_normal, info.max))
    slack = bound * np.ldexp(np.longdouble(info.eps), exponent - 1)
    close = abs(actual - exact) <= slack
    if actual.dtype.kind == "c":
        return close | (~np.isfinite(actual) & ~(magnitude + slack < info.max))
    # A result within its bound of overflow may overflow. A zero has the sign of the exact result.
    close |= np.isinf(actual) & (np.sign(actual) * exact + slack >= info.max)
    return close & ((exact != 0) | (np.signbit(actual) == np.signbit(exact)))

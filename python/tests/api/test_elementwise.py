"""Every elementwise function and cast against NumPy, over the whole range of each dtype."""

import inspect
import itertools
import operator

import numpy as np
import pytest
from accuracy import assert_accurate
from conftest import STRESS
from matching import (
    COMPLEXES,
    DTYPES,
    FLOATS,
    assert_like_numpy,
    assert_same,
    held_by,
    outcome,
    small_values,
)
from reference import reference
from ulp_bounds import ULP_BOUNDS

import ndbridge as nd

COUNT = 200_000 if STRESS else 1500
FUNCTIONS = sorted(ULP_BOUNDS.keys() & {*dir(np)} - {"where"})  # test_special.py has SciPy's.
OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"}
OPERATORS |= {"**": "pow", "&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift"}
QUICK_ON_OPENCL = {
    "divide": "float32",
    "exp": "float32",
    "floor_divide": "int32",
    "log": "complex64",
    "sqrt": "float16",
}


def edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        near = [info.min, info.min + 1, -2, -1, 0, 1, 2, 3, info.bits - 1, info.bits, info.max]
        return np.array([n for n in near if n >= info.min], dtype)
    info = np.finfo(dtype)
    tiny = [0, info.smallest_subnormal, info.smallest_normal, info.eps]
    sizes = [*tiny, 0.5, 1 - info.epsneg, 1, 1 + info.eps, 1.5, 2, 2.5, 3, np.pi, info.max]
    if dtype.kind == "f":
        sizes += [np.log(info.max), np.inf, np.nan]
    parts = np.array([*sizes, *(-float(size) for size in sizes)], info.dtype)
    return parts if dtype.kind == "f" else join(*np.meshgrid(parts, parts), dtype)


def join(real, imaginary, dtype):
    return np.stack([real, imaginary], axis=-1).view(dtype).ravel()


def spread(dtype, rng):
    """Return random bit patterns, which reach every exponent, and values of everyday size."""
    if dtype.kind == "b":
        return rng.random(2 * COUNT) < 0.5
    if dtype.kind == "c":
        parts = (spread(np.finfo(dtype).dtype, rng) for _ in range(2))
        return join(*map(np.nan_to_num, parts), dtype)
    patterns = np.frombuffer(rng.bytes(COUNT * dtype.itemsize), dtype)
    if dtype.kind == "f":  # libm treats signalling NaNs apart
        patterns = np.where(np.isnan(patterns), np.nan, patterns)
        everyday = rng.normal(size=COUNT) * 10 ** rng.uniform(-2, 2.5, COUNT)
    else:
        everyday = rng.integers(-70, 70, COUNT)
    return rng.permutation(np.concatenate([patterns, everyday.astype(dtype)]))


def operands_for(name, dtype):
    rng, arity = np.random.default_rng(1), len(inspect.signature(getattr(nd, name)).parameters)
    special = edges(dtype)
    if arity == 2 and dtype.kind == "c":
        special = rng.choice(special, 60)
    grids = np.meshgrid(*[special] * arity)
    operands = [np.concatenate([grid.ravel(), spread(dtype, rng)]) for grid in grids]
    if name == "pow" and dtype.kind == "i":
        operands[1] &= np.iinfo(dtype).max
    return operands


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function_over_its_whole_range(device, name):
    dtypes = held_by(device)
    if device.id != "cpu" and not STRESS:
        dtypes = [np.dtype(QUICK_ON_OPENCL[name])] if name in QUICK_ON_OPENCL else []
    if not dtypes:
        pytest.skip("a long run: use make stress")
    for dtype in dtypes:
        operands = operands_for(name, dtype)
        arrays = [nd.asarray(x) for x in operands]
        expected = outcome(getattr(reference, name), *(x[:1] for x in operands))
        if expected is TypeError:
            with pytest.raises(TypeError, match=f"{name}: not defined for {dtype}"):
                getattr(nd, name)(*arrays)
        elif expected.dtype in held_by(device):
            if dtype.kind in "biu" and expected.dtype.kind == "f" and name != "round":
                operands = [x.astype(expected.dtype) for x in operands]
            assert_accurate(name, operands, getattr(nd, name)(*arrays).numpy())


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize(
    "name", ["abs", "acos", "acosh", "asinh", "atanh", "cosh", "exp", "log", "sinh", "sqrt"]
)
def test_complex_infinities_and_nans(cpu, name, dtype):
    parts = np.array([0, -0.0, 2, -2, np.inf, -np.inf, np.nan], np.finfo(dtype).dtype)
    z = join(*np.meshgrid(parts, parts), dtype)
    z = z[~np.isfinite(z)]
    actual, expected = getattr(nd, name)(nd.asarray(z)).numpy(), outcome(getattr(np, name), z)
    if name == "acosh":  # The standard's value, where NumPy 2.0 gives NaN.
        expected.imag[(z.real == 0) & np.isnan(z.imag)] = np.pi / 2
    # C leaves the sign of a part open where the other part is NaN.
    signed = ~np.isnan(expected)
    for part in (np.real, np.imag):
        np.testing.assert_allclose(abs(part(actual)), abs(part(expected)), rtol=1e-6)
        np.testing.assert_allclose(part(actual)[signed], part(expected)[signed], rtol=1e-6)


def test_where_the_standard_overrules_numpy(cpu):
    inf, nan = np.inf, np.nan
    assert_same(nd.asarray([inf, 1]) // nd.asarray([2, -inf]), [inf, -0.0])
    assert_same(nd.expm1(nd.asarray([complex(inf, 0)])), [complex(inf, 0)])
    assert_same(nd.sign(nd.asarray([complex(inf, nan)])), [complex(nan, nan)])
    assert_same(nd.tanh(nd.asarray([complex(inf, 2)])), [complex(1, 0)])
    assert_same(nd.nextafter(nd.zeros(1, nd.float16), -0.0), np.float16([-0.0]))


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts_in_range_are_exact(device, source):
    targets = held_by(device)
    if device.id != "cpu" and not STRESS:
        targets = [np.dtype("int32"), np.dtype("float16")] if source == np.float32 else []
    if source not in held_by(device) or not targets:
        pytest.skip("a long run: use make stress")
    values = np.concatenate([edges(source), spread(source, np.random.default_rng(2))])
    for target in targets:
        host = values
        if source.kind in "fc" and target.kind in "iu":
            whole, info = np.trunc(values.real.astype(np.float64)), np.iinfo(target)
            host = values[(whole >= info.min) & (whole < float(info.max + 1))]
        assert_same(nd.asarray(host).astype(target), outcome(host.astype, target), str(target))


def test_casts_out_of_range_are_the_same_on_every_device(device):
    x = nd.asarray([np.nan, np.inf, -np.inf, 1e20], nd.float32)
    assert x.astype(nd.int32).tolist() == [-(2**31)] * 4


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_where(cpu, dtype):
    x, y = (spread(dtype, np.random.default_rng(seed)) for seed in (3, 4))
    assert_like_numpy("xp.where(c, x, y)", c=small_values(x.shape, dtype), x=x, y=y)


@pytest.mark.parametrize("symbol", OPERATORS)
@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_operators_forward_reflected_and_in_place(cpu, symbol, dtype):
    x, y = np.array([[1, 2, 4], [8, 4, 2]], dtype), np.array([2, 1, 2], dtype)
    # NumPy 2.0 takes ** 2 for square, which ignores the exponent's dtype.
    squares = symbol == "**" and (x ** np.int16(2)).dtype != np.result_type(x, np.int16)
    scalar = "np.int16(3)" if squares else "np.int16(2)"
    for other in ("y", "2", scalar, "np.array([2, 1, 2], 'uint8')", "[2, 1, 2]"):
        assert_like_numpy(f"x {symbol} {other}", x=x, y=y)
        assert_like_numpy(f"{other} {symbol} x", x=x, y=y)
        assert_like_numpy(f"x.__i{OPERATORS[symbol]}__({other})", x=x, y=y)


def test_comparison_and_unary_operators(cpu):
    x, y = small_values((4, 5), "int16"), small_values((5,), "float32", seed=1)
    for symbol, other in itertools.product(["<", "<=", "==", "!=", ">=", ">"], ["y", "1"]):
        assert_like_numpy(f"x {symbol} {other}, {other} {symbol} x", x=x, y=y)
    assert_like_numpy("(-x, +x, ~x, abs(x), *divmod(x, 3), *divmod(7, x))", x=x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_value_does_not_depend_on_layout_or_position(cpu, dtype):
    x = nd.asarray(spread(dtype, np.random.default_rng(5))[:1001])
    for function in (nd.exp, nd.log, nd.sin, nd.tanh):
        whole = function(x).numpy()
        assert_same(function(x[::-3]), whole[::-3])
        assert_same(function(x[7:10]), whole[7:10])


def test_operands_that_do_not_fit_are_refused_at_the_call(cpu):
    a = nd.ones((2, 3), nd.int32)
    with pytest.raises(ValueError, match=r"add: shapes \(2, ?3\) and \(4,\) do not broadcast"):
        a + nd.ones(4)
    with pytest.raises(ValueError, match="broadcast"):
        operator.iadd(a[0], a)
    with pytest.raises(ValueError, match="negative integer powers"):
        a**-a
    with pytest.raises(ValueError, match="different devices"):
        a + nd.ones(3, device=nd.Device("cpu", fp64=False))
    for other in ("text", None, object()):
        with pytest.raises(TypeError):
            a + other

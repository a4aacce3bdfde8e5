"""Result dtypes follow NumPy 2 (NEP 50), and narrow on a device without float64."""

import itertools
import operator

import numpy as np
import pytest
from matching import DTYPES, INTEGERS, assert_gives, assert_like_numpy, assert_same, outcome
from ulp_bounds import ULP_BOUNDS

import ndbridge as nd

pytestmark = pytest.mark.usefixtures("cpu")

BINARY = [name for name in ULP_BOUNDS if getattr(getattr(np, name, None), "nin", 0) == 2]
PYTHON_SCALARS = [True, 1, 1.0, 1 + 0j]
HUGE = [-(2**200), -(2**63) - 1, -(2**63), -129, -1, 128, 256, 2**63 - 1, 2**63, 2**64, 2**2000]
COMPARISONS = ["<", "<=", "==", "!=", ">=", ">"]


def same_dtype(actual, expected, note):
    assert actual.dtype == expected.dtype, note


@pytest.mark.parametrize("name", BINARY)
def test_every_pair_of_operands(name):
    arrays = {dtype: nd.ones(1, dtype) for dtype in DTYPES}
    for first, second in itertools.product(DTYPES, DTYPES):
        x, y = np.ones(1, first), np.ones(1, second)
        pairs = [(y, arrays[second]), (y[0], y[0]), (y[0], arrays[second][0])]
        if first == second:
            pairs += zip(PYTHON_SCALARS, PYTHON_SCALARS, strict=True)
        for (host, given), order in itertools.product(pairs, (1, -1)):
            expected = outcome(getattr(np, name), *(x, host)[::order])
            operands = (arrays[first], given)[::order]
            note = f"{name}{(x, host)[::order]}"
            assert_gives(expected, getattr(nd, name), *operands, check=same_dtype, note=note)


def test_result_type_of_any_three():
    for types in itertools.combinations_with_replacement([*DTYPES, *PYTHON_SCALARS], 3):
        expected = np.result_type(*types)
        assert nd.result_type(*types) == nd.result_type(*types[::-1]) == expected, types


def test_can_cast():
    for source, target in itertools.product(DTYPES, DTYPES):
        assert nd.can_cast(nd.ones(1, source), target) == np.can_cast(source, target)


@pytest.mark.parametrize(
    "source",
    [
        "xp.where(x != y, x, y)",
        "xp.concat([x, y])",
        "xp.stack([x, y])",
        "x @ y",
        "xp.vecdot(x, y)",
        "xp.tensordot(x, y, axes=0)",
        "x.clip(y, y)",
        "xp.isin(x, y)",
        "x.__iadd__(y)",
        "x.__setitem__(..., y) or x",
        "x.__setitem__([1, 0], y) or x",
    ],
)
def test_functions_of_two_arrays(source):
    for first, second in itertools.product(DTYPES, DTYPES):
        assert_like_numpy(source, x=np.ones(2, first), y=np.array([0, 1], second))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_python_integers_of_any_size(dtype):
    x = np.array([0, 1], dtype)
    for n, source in itertools.product(HUGE, ["x + {}", "{} * x", "x / {}", "x.fill({}) or x"]):
        if not (dtype.kind == "c" and "/" in source):  # whose last bits may differ
            assert_like_numpy(source.format(f"({n})"), x=x)


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_compare_exactly_with_python_integers(dtype):
    x = np.array([np.iinfo(dtype).min, 0, np.iinfo(dtype).max], dtype)
    for n, symbol in itertools.product(HUGE, COMPARISONS):
        assert_like_numpy(f"x {symbol} {n}, {n} {symbol} x", x=x)


@pytest.mark.parametrize("symbol", COMPARISONS)
def test_int64_and_uint64_compare_exactly(symbol):
    x = np.array([[-(2**63)], [-1], [2**53 + 1], [2**63 - 1]])
    y = np.array([0, 2**53, 2**63 - 1, 2**63, 2**64 - 1], np.uint64)
    for left, right in [("x", "y"), ("x", "np.uint64(2**63)"), ("np.int64(-1)", "y")]:
        assert_like_numpy(f"{left} {symbol} {right}, {right} {symbol} {left}", x=x, y=y)


def test_a_python_float_rounds_once_to_the_arrays_dtype():
    for dtype, number in itertools.product(["float16", "float32"], [0.1, 1e-50, 1e50, 2**24 + 1]):
        assert_like_numpy(f"x * {number}, x == {number}", x=np.array([3, 0.1, 0], dtype))


@pytest.mark.parametrize(
    ("source", "dtype"),
    [
        ("nd.zeros(2)", "float32"),
        ("nd.asarray([1.5])", "float32"),
        ("nd.asarray([1j])", "complex64"),
        ("nd.full(2, 0.5)", "float32"),
        ("nd.linspace(0, 1, 3)", "float32"),
        ("nd.arange(0.0, 2.0)", "float32"),
        ("nd.eye(2)", "float32"),
        ("nd.arange(5)", "int64"),
        ("nd.arange(5) / 2", "float32"),
        ("nd.arange(5) * 1j", "complex64"),
        ("nd.sqrt(nd.arange(5))", "float32"),
        ("nd.arange(5) + nd.ones(5, nd.uint64)", "float32"),
        ("nd.arange(5) + nd.ones(5, nd.float32)", "float32"),
        ("nd.arange(5).mean()", "float32"),
        ("nd.arange(5).std()", "float32"),
        ("nd.arange(25).round(-1)", "int64"),
        ("nd.arange(5).sum(out=nd.zeros(()))", "float32"),
        ("nd.arange(5) @ nd.ones(5)", "float32"),
        ("nd.concat([nd.arange(5), nd.ones(5)])", "float32"),
        ("nd.searchsorted(nd.arange(5), 2.5)", "int64"),
    ],
)
def test_without_fp64_promotion_stops_at_float32(source, dtype):
    expected = eval(source).numpy().astype(dtype)
    with nd.default_device(nd.Device("cpu", fp64=False)):
        actual = eval(source)
    assert actual.dtype == dtype
    np.testing.assert_allclose(actual.numpy(), expected, rtol=1e-6)


@pytest.mark.parametrize(
    "source",
    [
        "nd.zeros(2, nd.float64)",
        "nd.asarray(np.ones(2))",
        "nd.ones(2).astype(nd.complex128)",
        "nd.ones(2) + np.ones(2)",
        "nd.sum(nd.ones(2), dtype=nd.float64)",
    ],
)
def test_without_fp64_float64_is_refused(source):
    narrow = nd.default_device(nd.Device("cpu", fp64=False))
    with narrow, pytest.raises(ValueError, match=r"float64|complex128"):
        eval(source)


def test_an_in_place_operator_keeps_its_dtype_or_refuses():
    a = nd.ones(2, nd.int32)
    with pytest.raises(TypeError, match="float64 to int32"):
        operator.iadd(a, 0.5)
    assert_same(a, np.ones(2, np.int32))

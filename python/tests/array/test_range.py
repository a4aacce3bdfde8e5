"""Products and sums stay in range where NumPy's running ones do, however a device groups them."""

import numpy as np
import pytest
from matching import COMPLEXES, FLOATS, assert_same, held_by

import ndbridge as nd

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(params=FLOATS + COMPLEXES, ids=str)
def dtype(request, device):
    if not held_by(device, [request.param]):
        pytest.skip("the device has no fp64")
    return request.param


def huge(dtype):
    """Return a power of two whose square overflows, and whose reciprocal's square is zero."""
    return 2.0 ** (np.finfo(dtype).maxexp - 2)


def assert_equal(actual, expected):
    """Like assert_same, but for the signs of a complex number's zeros."""
    if expected.dtype.kind == "c":
        assert actual.dtype == expected.dtype
        np.testing.assert_array_equal(actual.numpy(), expected)
    else:
        assert_same(actual, expected)


def test_large_and_small_factors_in_turn(device):
    x = np.tile(np.float32([1e3, 1e-3]), 16)
    assert float(nd.asarray(x).prod()) == pytest.approx(1, rel=1e-5)


@pytest.mark.parametrize("count", [100, 1000, 60_000])
def test_a_first_zero_holds(dtype, count):
    x = np.arange(count).astype(dtype)
    assert_equal(nd.asarray(x).prod(), x.prod())
    assert_equal(nd.asarray(x).cumprod(), np.zeros(count, dtype))


def test_every_spelling_and_axis(dtype):
    checks = np.indices((38, 5, 42)).sum(0) % 2
    x = np.where(checks, huge(dtype), -1 / huge(dtype)).astype(dtype)
    for host in (x, x.T, x[::-1]):
        a = nd.asarray(host)
        for axis in (None, 0, 1, 2, (0, 2)):
            for function in (np.prod, np.multiply.reduce):
                assert_equal(function(a, axis=axis), function(host, axis=axis))
        for axis in range(3):
            for function in (np.cumprod, np.multiply.accumulate):
                assert_equal(function(a, axis=axis), function(host, axis=axis))


def test_nan_is_left_out(device):
    x = np.tile(np.float32([2.0**100, np.nan, 2.0**-100]), 500)
    assert_same(np.nanprod(nd.asarray(x)), np.nanprod(x))
    assert_same(np.nancumprod(nd.asarray(x)), np.nancumprod(x))


def test_a_fused_product_keeps_the_order_of_its_result(device):
    row, ones = np.tile(np.float32([2.0**100, 2.0**-100]), 200), np.ones((300, 400), "f4")
    assert float((nd.asarray(row) * nd.asarray(ones)).prod()) == 1
    assert float((nd.asarray(row) * nd.asarray(ones)).T.prod()) == 1
    assert float(nd.broadcast_to(nd.asarray(row), ones.shape).prod()) == 1


def test_an_underflow_lasts(device):
    x = np.arange(1, 100_000, dtype="f4") / -1000  # the exact product is beyond any float
    assert_same(nd.asarray(x).prod(), np.float32(-0.0))
    assert_same(nd.asarray(x).cumprod()[100:], x.cumprod()[100:])


@pytest.mark.parametrize(
    "factors",
    [
        [-0.0, 3e38, 3e38, -3e38],
        [np.inf, 1e-30, 1e-30, -1e-30],
        [0, 3e38, 3e38, np.inf],
        [1e-30, 1e-30, np.inf],
        [2, np.nan, 0],
        [3e38, 3e38, 2],
        [np.finfo("f4").max, 0.5, 2],
        [2.0**-149, 2.0**127, 2.0**22],
        [2.0**-100, 2.0**-49, 2.0**127],
    ],
    ids=str,
)
def test_special_factors(device, factors):
    x = np.float32(factors)
    assert_same(nd.asarray(x).prod(), x.prod())
    assert_same(nd.asarray(x).cumprod(), x.cumprod())


@pytest.mark.parametrize("initial", [0, 2.0**-120])
@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2), ()])
def test_the_initial_factor_comes_first(device, initial, axis):
    x = np.full((2, 1, 2), 2.0**60, "f4")
    for options in ({}, {"keepdims": True}, {"where": np.array([True, False])}):
        expected = np.prod(x, axis, initial=initial, **options)
        assert_same(np.prod(nd.asarray(x), axis, initial=initial, **options), expected)


@pytest.mark.parametrize("name", ["float32", "float64", "complex64"])
def test_large_terms_that_cancel(cpu, name):
    top = np.finfo(name).max * 0.75 * (1 - 1j if name == "complex64" else 1)
    for shape in [(4, 1), (8, 3), (5000, 2), (64, 70)]:
        x = np.empty(shape, name)
        x[::2], x[1::2] = top, -top
        for a in (nd.asarray(x), nd.asarray(np.asfortranarray(x))):
            assert_equal(a.sum(0), x.cumsum(0)[-1])
        x[-1] = np.nan
        assert np.isnan(nd.asarray(x).sum(0).numpy().real).all()


def test_running_sums_of_large_terms_that_cancel(device):
    x = np.tile(np.float32([3e38, -3e38]), 20_000)
    assert_same(nd.asarray(x).cumsum(), x.cumsum())

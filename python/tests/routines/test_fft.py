"""The device's Fourier transforms, against pocketfft.

From Python the cpu device uses pocketfft itself, so here it is made to take Go's way too.
"""

import doctest

import numpy as np
import pytest
from hypothesis import given, strategies as st

import ndbridge as nd

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
SEVERAL_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]


def in_go(name, x, **options):
    return nd.fft._on_device(name, x, **options)


def signal(name, shape, dtype):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape).astype(dtype)
    return x if name in ("rfft", "ihfft", "rfftn") else x + 1j * x[..., ::-1] ** 2


def check(name, x, **options):
    """The error, against a float64 transform, is a few roundings of the result's norm."""
    got = in_go(name, nd.asarray(x), **options).numpy()
    transform = getattr(np.fft, name)
    exact = transform(x.astype(np.promote_types(x.dtype, "f8")), **options)
    assert (got.shape, got.dtype) == (exact.shape, transform(x, **options).dtype)
    assert np.linalg.norm(got - exact) <= 8 * np.finfo(x.dtype).eps * np.linalg.norm(exact)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_along_one_axis(device, name):
    x = signal(name, (3, 48, 34), "f4")
    for options in ({}, {"axis": 1, "norm": "ortho"}, {"n": 9, "norm": "forward"}, {"n": 1}):
        check(name, x, **options)


@pytest.mark.parametrize("name", SEVERAL_AXES)
def test_over_several_axes(device, name):
    x = signal(name, (3, 48, 34), "f4")
    check(name, x)
    check(name, x, s=(64, 6), axes=(2, 1), norm="ortho")
    check(name, x, s=(-1, 12), axes=(0, -1))
    check(name, x, s=(6, 12), axes=(1, 1))


@pytest.mark.parametrize("length", [2**17, 7 * 11 * 13 * 25, 100_003])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_long_lines_are_accurate(device, length, dtype):
    if dtype == "f8" and not device.fp64:
        pytest.skip("the device has no float64")
    check("fft", signal("fft", length, dtype))
    check("rfft", signal("rfft", 2 * length, dtype))


@given(st.data())
def test_any_shape_and_layout(data):
    name = data.draw(st.sampled_from(ONE_AXIS))
    shape = data.draw(st.lists(st.integers(2, 40), min_size=1, max_size=3))
    axis, n = data.draw(st.integers(-len(shape), len(shape) - 1)), data.draw(st.integers(1, 50))
    x, key = signal(name, shape, "f8"), data.draw(st.sampled_from([np.s_[1:], np.s_[::-2], ...]))
    got = in_go(name, nd.asarray(x, device="cpu")[key].T, n=n, axis=axis)
    np.testing.assert_allclose(got.numpy(), getattr(np.fft, name)(x[key].T, n, axis), atol=1e-12)


def test_empty_batches_nan_and_other_dtypes(device):
    assert in_go("rfft", nd.zeros((0, 8))).shape == (0, 5)
    assert in_go("ifft", nd.zeros((2, 0)), n=3).tolist() == [[0, 0, 0]] * 2
    assert nd.isnan(in_go("fft", nd.asarray([1, np.nan, 2, 3], "f4"))).all()
    assert in_go("fft", nd.asarray([True, False])).tolist() == [1, 1]
    assert in_go("irfft", nd.ones(3, "f2")).dtype == nd.float16


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fft", {"n": 0}),
        ("fft", {"n": 2.0}),
        ("fft", {"axis": 2}),
        ("fft", {"norm": "unit"}),
        ("irfft", {"axis": 1}),
        ("fftn", {"s": (2,), "axes": (0, 1)}),
        ("rfftn", {"axes": ()}),
    ],
)
def test_bad_arguments_raise_as_in_numpy(cpu, name, options):
    with pytest.raises((TypeError, ValueError, IndexError)) as expected:
        getattr(np.fft, name)(np.ones((4, 1)), **options)
    with pytest.raises(expected.type):
        in_go(name, nd.ones((4, 1)), **options)


def test_transforms_stay_on_the_device(opencl, counted):
    x = nd.ones((16, 34), "f4")
    with nd.transfer_guard("raise"):
        nd.evaluate(nd.fft.irfftn(nd.fft.rfftn(x)))
    change = counted()
    assert change.uploads == change.downloads == 0


def test_the_docstrings_examples(device):
    failures, tries = doctest.testmod(nd.fft, extraglobs={"nd": nd})
    assert tries and not failures

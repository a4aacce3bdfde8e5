"""Getting elements back to the host."""

import math
import operator
import warnings

import numpy as np
import pytest
from samples import SHAPES, VIEWS, assert_same, sample, unaligned

import ndbridge as nd

SEVERAL_CHUNKS = (2, 3, 1_500_001)


@pytest.mark.parametrize("convert", [np.asarray, np.array, nd.asnumpy, nd.Array.numpy])
@pytest.mark.parametrize("view", VIEWS)
def test_one_download_gives_a_writable_copy(device, counted, convert, view):
    expected = VIEWS[view](sample((2, 3, 4)))
    a = VIEWS[view](nd.asarray(sample((2, 3, 4))))
    with warnings.catch_warnings(action="error"):
        host = convert(a)
    change = counted()
    assert (change.downloads, change.bytes_downloaded) == (1, expected.nbytes)
    assert type(host) is np.ndarray
    np.testing.assert_array_equal(host, expected, strict=True)
    host[...] = 0
    assert_same(a, expected)


@pytest.mark.parametrize("order", "KACF")
@pytest.mark.parametrize("view", VIEWS)
def test_order_is_that_of_a_numpy_copy(cpu, view, order):
    a, host = VIEWS[view](nd.asarray(sample((3, 3, 4)))), VIEWS[view](sample((3, 3, 4)))
    assert a.strides == host.strides
    assert a.numpy(order).strides == a.copy(order).strides == host.copy(order).strides


@pytest.mark.parametrize("dtype", ["f4", ">f8", "i1", object])
def test_numpy_may_ask_for_a_dtype(device, dtype):
    with warnings.catch_warnings(action="error"):
        host = np.asarray(nd.asarray([1, 2]), dtype=dtype)
    np.testing.assert_array_equal(host, np.array([1, 2], dtype), strict=True)


def test_sharing_is_never_implicit(device):
    a = nd.asarray([1, 2])
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(a, copy=False)
    with pytest.raises(TypeError):
        memoryview(a)


@pytest.mark.parametrize("shape", SHAPES, ids=len)
def test_out_of_any_shape(device, shape):
    host = sample(shape)
    out = np.empty_like(host)
    assert nd.asarray(host).numpy(out=out) is out
    assert np.array_equal(out, host)


@pytest.mark.parametrize("shape", [(2, 3, 4), SEVERAL_CHUNKS])
@pytest.mark.parametrize(
    "arrange",
    [np.asfortranarray, np.flip, unaligned, lambda h: h.astype(">i4")],
    ids=["fortran", "reversed", "unaligned", "big-endian"],
)
def test_out_of_any_layout(cpu, counted, arrange, shape):
    host, out = sample(shape, "i4"), arrange(np.zeros(shape, "i4"))
    assert nd.asnumpy(nd.asarray(host), out=out) is out
    change = counted()
    assert (change.downloads, change.bytes_downloaded) == (1, host.nbytes)
    assert np.array_equal(out, host)


def test_a_large_view_is_converted_on_the_way(device, counted):
    host = sample(SEVERAL_CHUNKS)
    got = np.asarray(nd.asarray(host)[::-1, :, ::-1], "f8")
    assert counted().downloads == 1
    assert got.dtype == "f8"
    assert np.array_equal(got, host[::-1, :, ::-1])


def test_out_may_be_the_memory_that_is_read(cpu):
    host = sample((300, 300))
    nd.asarray(host, copy=False).T.numpy(out=host)
    assert np.array_equal(host, sample((300, 300)).T)


@pytest.mark.parametrize(
    ("out", "error", "cause"),
    [
        ([0, 0], TypeError, "ndarray"),
        (np.empty(3, "f4"), ValueError, "shape"),
        (np.empty(2, "i4"), TypeError, "dtype"),
        (np.frombuffer(bytes(8), "f4"), ValueError, "read-only"),
        (np.ma.zeros(2, "f4"), TypeError, "masked"),
    ],
)
def test_a_wrong_out_is_refused(cpu, out, error, cause):
    with pytest.raises(error, match=cause):
        nd.ones(2, "f4").numpy(out=out)


def test_asnumpy_passes_host_data_through():
    host = sample((2,))
    assert nd.asnumpy(host) is host
    assert nd.asnumpy([1, 2]).tolist() == [1, 2]


@pytest.mark.parametrize("value", [True, -(2**63), 2**64 - 1, np.float16(0.1), np.complex64(1j)])
def test_python_scalars(device, value):
    a, expected = nd.asarray([[value]]), np.asarray(value).item()
    assert (type(a.item()), a.item(), a.tolist()) == (type(expected), expected, [[expected]])
    assert complex(a[0, 0]) == complex(expected)


def test_host_operands_give_device_results(device):
    host = sample((3,))
    a = nd.asarray(host)
    with nd.default_device(nd.Device("cpu", fp64=False)):
        results = [host + a, a + host, (np.float64(2) if device.fp64 else np.float32(2)) * a]
    for result in results:
        assert (type(result), result.device, result.tolist()) == (nd.Array, device, [2, 4, 6])


def test_updates_in_place_keep_the_object(device):
    host = same = sample((3,))
    b = c = nd.asarray(host)
    host += b
    assert host is same
    assert host.tolist() == [2, 4, 6]
    b -= b.mean()
    assert c.tolist() == [-1, 0, 1]


def test_an_element_serves_python_as_a_scalar_does(cpu):
    counts = nd.asarray([1, 2], "i2")
    assert [0] * counts.max() == [0, 0]
    assert counts[1] * (3,) == (3, 3)
    assert (counts * [3]).tolist() == [3, 6]
    assert (counts[1, ...] * [3]).tolist() == [6]
    assert math.trunc(nd.asarray(-2.5)) == -2


def test_bytes_are_those_of_the_elements(cpu):
    assert bytes(nd.asarray([[1, 2], [3, 4]], "i2").T) == np.array([1, 3, 2, 4], "i2").tobytes()


def test_a_host_subclass_keeps_its_own_meaning(cpu):
    class Metres(np.ndarray):
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            return f"{ufunc.__name__} in metres"

    a = nd.ones((2, 2))
    assert a * np.ones(2).view(Metres) == "multiply in metres"
    matrix = np.ones((2, 2)).view(np.matrix)
    for operands in ((a, matrix), (matrix, a)):
        with pytest.raises(TypeError, match=r"numpy\.matrix"):
            operator.mul(*operands)

"""Arguments, results and errors of Go functions."""

import array as stdlib_array
import gc
import inspect
import pickle
import pydoc
import threading
import time
import weakref
from fractions import Fraction

import numpy as np
import pytest
from go_support import SAMPLE, needs_go
from numpy.testing import assert_array_equal

import ndbridge as nd

pytestmark = needs_go

SLICE_TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16", "i8"]
SCALARS = {"b": True, "i": -128, "u": 2**64 - 1, "f": 0.5, "c": 1 - 2j, "s": "é\0z", "lambda_": 2.5}


@pytest.fixture(scope="module")
def m():
    return nd.go.load(SAMPLE)


class Producer:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def frozen(array):
    array.flags.writeable = False
    return array


def test_functions_describe_themselves(m):
    assert (m.__name__, m.__doc__) == (
        "sample",
        "Package sample is what the tests of nd.go call.\n",
    )
    assert m.Sum.__doc__ == 'func Sum(x []float64) (total float64)\n\nSum adds up "x", in `order`.'
    assert list(inspect.signature(m.Scale).parameters) == ["x", "k"]
    assert "Sum adds up" in pydoc.render_doc(m)
    assert not {"unexported", "Method"} & set(dir(m))
    assert pickle.loads(pickle.dumps(m.Sum)) is m.Sum


def test_scalars_cross(m):
    assert m.Scalars(*SCALARS.values()) == m.Scalars(**SCALARS) == tuple(SCALARS.values())
    given = (np.False_, np.int64(3), nd.asarray(4, device="cpu"), np.float32(1), 2, "", 7)
    assert m.Scalars(*given) == (False, 3, 4, 1.0, 2 + 0j, "", 7.0)
    assert m.Scalars(**SCALARS | {"f": np.float32("inf"), "i": np.array(5)})[1:4:2] == (5, np.inf)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        ("b", 1, TypeError),
        ("i", 128, OverflowError),
        ("i", 1.0, TypeError),
        ("u", -1, OverflowError),
        ("u", 2**64, OverflowError),
        ("f", 1e300, OverflowError),
        ("f", 1j, TypeError),
        ("f", "1", TypeError),
        ("f", np.ma.masked, TypeError),
        ("f", np.array(3, "m8[ns]"), TypeError),
        ("i", np.timedelta64(3, "s"), TypeError),
        ("f", Fraction(10**400), OverflowError),
        ("c", np.longdouble("1e4000"), OverflowError),
        ("s", b"x", TypeError),
    ],
)
def test_a_scalar_is_never_misread(m, name, value, error):
    with pytest.raises(error, match=f"argument {name} "):
        m.Scalars(*(SCALARS | {name: value}).values())


def test_the_number_of_arguments_is_checked(m):
    with pytest.raises(TypeError, match="Sum: missing"):
        m.Sum()
    with pytest.raises(TypeError, match="Sum: too many"):
        m.Sum(np.ones(1), 2)


@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("wrap", [np.asarray, nd.asarray, Producer, frozen])
def test_slices_of_every_dtype_cross(m, cpu, no_leaks, wrap, size):
    given = [np.arange(size).astype(dtype) for dtype in SLICE_TYPES]
    for result, expected in zip(m.Slices(*map(wrap, given)), given, strict=True):
        assert type(result) is nd.Array
        assert_array_equal(result.numpy(), expected, strict=True)


def test_none_is_nil(m):
    assert m.AreNil(None, None) == m.AreNil(w=None, x=None) == (True, True)
    assert m.AreNil(np.ones(1), np.ones(1)) == (False, False)


def test_host_memory_is_lent(m, cpu, counted):
    h = np.arange(12.0).reshape(4, 3)[1:]
    for x in (h, Producer(h), memoryview(h), nd.asarray(h, copy=False), h.view(np.recarray)):
        assert m.Address(x) == h.ctypes.data
    buffer = stdlib_array.array("d", [1, 2])
    assert m.Address(buffer) == buffer.buffer_info()[0]
    change = counted()
    assert (change.uploads, change.downloads, change.live_bytes) == (0, 0, 0)


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda: np.ones(4, "f4"), r'astype\("float64"\)'),
        (lambda: np.ones(4, "i8"), r'astype\("float64"\)'),
        (lambda: np.ones(4, ">f8"), "byte order: pass x.astype"),
        (lambda: np.ones(4)[::2], "C-contiguous: pass x.copy"),
        (lambda: np.ones((2, 3), order="F"), "C-contiguous"),
        (lambda: np.zeros(17, "u1")[1:].view("f8"), "aligned: pass x.copy"),
        (lambda: nd.ones(4)[::-1], "C-contiguous"),
        (lambda: nd.ones(4, dtype="f4"), "astype"),
        (lambda: np.ma.masked_array([1.0]), "mask"),
        (lambda: np.datetime64(1, "s"), r"scalar: pass np.array\(x\)"),
        (lambda: {1.0}, r"np.array\(x\)"),
        (lambda: ["1"], "a real number"),
    ],
)
def test_a_slice_refuses_other_memory(m, cpu, make, remedy):
    with pytest.raises(TypeError, match=f"Sum: argument x .*{remedy}"):
        m.Sum(make())


def test_a_slice_refuses_device_memory(m, opencl):
    with pytest.raises(TypeError, match="to_device"):
        m.Scale(nd.asarray(np.ones(2, "f4")), 2)


@pytest.mark.parametrize("dtype", ["?", "f2", "u4", "c16"])
@pytest.mark.parametrize("index", [np.s_[::-1, ::2], np.s_[1:, None], np.s_[:0], np.s_[1, 2, ...]])
def test_an_array_takes_any_layout(m, cpu, no_leaks, dtype, index):
    for wrap in (np.asarray, nd.asarray):
        expected = np.arange(12).reshape(3, 4).astype(dtype)
        x = wrap(expected.copy())
        assert_array_equal(m.Same(x[index]).numpy(), expected[index], strict=True)
        m.Fill(x[index], 0)
        expected[index] = 0
        assert_array_equal(np.asarray(x), expected)


def test_arrays_stay_on_their_device(m, device, no_leaks, counted):
    x = nd.asarray(np.float32([1, 2, 6]))
    counted()
    y = m.Centre(x)
    change = counted()
    assert (change.uploads, change.downloads) == (0, 0)
    assert change.kernels_launched > 0
    assert (y.device, y.tolist()) == (device, [-2, -1, 3])


def test_a_download_in_go_is_counted(m, device, counted):
    x = nd.asarray(np.float32([1, 2, 6]))
    counted()
    y = m.Download(x)
    change = counted()
    assert (change.downloads, change.bytes_downloaded) == (1, 12)
    assert y.tolist() == [1, 2, 6]


def test_go_has_pythons_default_device(m, device):
    for default in (device, nd.Device(device, fp64=False)):
        with nd.default_device(default):
            assert m.Make().device is default


def test_a_result_is_freed_by_its_reference_count(m, device, counted):
    y = m.Make()
    assert counted().live_bytes == 8
    assert y.flags.owndata
    del y
    assert counted().live_bytes == -8
    assert m.Nothing() is None


def test_an_array_returned_twice_is_known_to_be_shared(m, cpu, no_leaks):
    for reader in (0, 2):
        results = m.Twins(np.zeros(300_000))
        pending = results[reader] + 1
        results[2 - reader][...] = 7
        assert (pending[0].item(), results[reader][0].item()) == (1, 7)


def test_pending_work_is_settled_and_writes_are_seen(m, device):
    x = nd.asarray(np.float32([1, 2])) + 1
    before = x + 1
    m.Fill(x, 7)
    assert (before.tolist(), (x + 1).tolist()) == ([3, 4], [8, 8])


def test_a_read_only_array_is_protected(m, device, no_leaks):
    x = frozen(nd.asarray(np.float32([np.nan, 2])))
    assert m.Download(x).size == 2
    with pytest.raises(ValueError, match="Fill changed argument x, which is read-only"):
        m.Fill(x, 0)
    assert x.tolist()[1] == 2


def test_a_read_only_slice_is_protected(m, cpu):
    x = np.frombuffer(np.float32([0, 0]).tobytes(), "f4")
    with pytest.raises(ValueError, match="read-only"):
        m.Scale(x, -1)  # changes only the sign bits
    assert not np.signbit(x).any()
    with pytest.raises(ValueError, match="read-only"):
        m.Fill(np.broadcast_to(np.complex128(1j), (2, 2)), 0)
    h = np.arange(4.0)
    m.CopyInto(h[1:], frozen(h[:3]))
    assert h.tolist() == [0, 0, 1, 2]


def test_a_kept_array_fails_cleanly_and_a_kept_view_lives(m):
    h = np.arange(3.0)
    alive = weakref.ref(h)
    m.Keep(h)
    del h
    gc.collect()
    with pytest.raises(nd.go.GoError, match="released"):
        m.Kept()
    assert m.KeptView().tolist() == [0, 1, 2]
    assert alive() is None


def test_forgotten_views_do_not_pile_up_arguments(m):
    arguments = []
    for _ in range(12):
        h = np.empty(1 << 22)
        arguments.append(weakref.ref(h))
        m.Keep(h)
    assert sum(ref() is not None for ref in arguments) <= 5
    m.KeptView()


def test_errors_and_panics_are_raised(m, cpu, no_leaks):
    with pytest.raises(nd.go.GoError, match=r"^it went wrong$"):
        m.Fail()
    with pytest.raises(nd.go.GoError, match=r"^before\\x00after$"):
        m.FailWith("before\0after")
    with pytest.raises(nd.go.GoError, match=r"(?s)index out of range.*sample\.go:\d+"):
        m.At(np.ones(2), 2)
    with pytest.raises(nd.go.GoError, match="reshape"):
        m.Misshape(nd.ones(3))
    assert m.At(np.ones(2), 1) == 1


def test_the_gil_is_released(m):
    flag = np.zeros(2, "i4")
    waiter = threading.Thread(target=m.Await, args=(flag,))
    waiter.start()
    while not flag[1]:
        time.sleep(0.001)
    assert waiter.is_alive()
    flag[0] = 1
    waiter.join()

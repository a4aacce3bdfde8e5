"""Making arrays from host data."""

import array
import collections
import ctypes
import fractions
import gc
import weakref

import numpy as np
import pytest
from samples import MEMORY_KINDS, SHAPES, VIEWS, assert_same, dtypes_of, sample, unaligned

import ndbridge as nd

HOST_LAYOUTS = VIEWS | {
    "broadcast": lambda h: np.broadcast_to(h[:1, :, :1], h.shape),
    "unaligned": unaligned,
    "big-endian": lambda h: h.astype(h.dtype.newbyteorder(">")),
    "overlapping": lambda h: np.lib.stride_tricks.sliding_window_view(h, 2, axis=2),
    "field": lambda h: np.rec.fromarrays([np.zeros(h.shape, "u1"), h])["f1"],
}


def test_every_dtype_and_shape(device, no_leaks):
    for dtype in dtypes_of(device):
        for shape in SHAPES:
            host = sample(shape, dtype)
            a = nd.asarray(host)
            assert_same(a, host)
            assert a.dtype is dtype
            assert (a.device, a.nbytes, a.itemsize) == (device, host.nbytes, host.itemsize)


@pytest.mark.parametrize("layout", HOST_LAYOUTS)
def test_host_layouts_take_one_upload(device, counted, layout):
    for dtype in dtypes_of(device):
        host = HOST_LAYOUTS[layout](sample((2, 3, 4), dtype))
        counted()
        a = nd.asarray(host)
        change = counted()
        assert (change.uploads, change.bytes_uploaded) == (1, host.nbytes)
        assert_same(a, host)


@pytest.mark.parametrize("layout", ["strided", "reversed", "broadcast", "big-endian"])
def test_host_layouts_of_several_chunks(cpu, counted, layout):
    host = HOST_LAYOUTS[layout](sample((2, 3, 1_500_001), "i8"))
    a = nd.asarray(host, "i4")
    assert counted().uploads == 1
    assert np.array_equal(a.numpy(), host)


@pytest.mark.parametrize("order", "KACF")
@pytest.mark.parametrize("view", VIEWS)
def test_order_is_that_of_a_numpy_copy(cpu, view, order):
    host = VIEWS[view](sample((3, 3, 4)))
    assert nd.asarray(host, order=order).strides == host.copy(order).strides


@pytest.mark.parametrize("strides", [(0,), (8,)])
def test_strides_of_an_empty_array_do_not_matter(device, strides):
    host = np.lib.stride_tricks.as_strided(np.empty(1, "i8"), (0,), strides)
    a = nd.asarray(host)
    assert_same(a, host)
    assert a.numpy(out=host) is host


@pytest.mark.parametrize("size", [8, 100_000_000])
def test_host_data_is_copied_before_the_call_returns(device, size):
    host = np.ones(size, np.uint8)
    a = nd.asarray(host)
    host[:] = 9
    assert a.numpy(out=host).max() == 1


def test_operands_of_different_orders_meet_by_index(device):
    host = sample((3, 3))
    assert_same(nd.asarray(host) + nd.asarray(host * 10, order="F"), host * 11)


@pytest.mark.parametrize(
    "value",
    [
        *(True, 3, 2**63, 2.5, 1j, np.float16(2), np.int8(-3), np.bool_(True)),
        *([], [[], []], [[[]]], (1, 2), [(1, 2), [3, 4]], range(4), [range(2), range(2)]),
        *([True, 2], [1, 2.5], [1, 2j], [2**63, 1], [np.float32(1), 2], [np.int8(1), np.uint8(2)]),
        *(
            [np.ones(2, "f4"), [3, 4]],
            [[3, 4], np.ones(2, "f4")],
            [np.empty((0, 2)), np.empty((0, 2))],
        ),
        *(collections.deque([1, 2]), array.array("h", [1, 2]), bytearray(b"ab")),
        *(memoryview(b"abcd")[::2], (ctypes.c_float * 2)(1, 2), np.eye(2).view(np.recarray)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_data_is_read_as_numpy_reads_it(cpu, value):
    assert_same(nd.asarray(value), np.asarray(value))


def test_bytes_are_a_buffer(cpu):
    assert_same(nd.asarray(b"\1\xff"), np.array([1, 255], "u1"))


def test_dtype_converts(cpu):
    assert_same(nd.asarray([2**64 - 1, 1], "u8"), np.array([2**64 - 1, 1], "u8"))
    assert_same(nd.asarray([10**30, fractions.Fraction(1, 2)], float), [1e30, 0.5])
    assert_same(nd.asarray(np.array([1.9, -1.9], np.longdouble), ">i2"), np.array([1, -1], "i2"))


@pytest.mark.parametrize("value", [2**64, -(2**63) - 1, [[1, 10**400]], [0.5, 2**64]])
def test_huge_integers(cpu, value):
    with pytest.raises(OverflowError, match="64 bits"):
        nd.asarray(value)
    with pytest.raises(OverflowError):
        nd.asarray(value, "i8")


MASKED = np.ma.array([1, 2], mask=[0, 1])


class MaskedVariable:
    def __array__(self, dtype=None, copy=None):
        return MASKED


@pytest.mark.parametrize("dtype", [None, "f4"])
@pytest.mark.parametrize(
    ("value", "name"),
    [
        (np.array([1], object), "object"),
        (None, "object"),
        ([1.0, None], "object"),
        ({1, 2}, "object"),
        ("12", "string"),
        ([[1], ["2"]], "string"),
        (np.array([b"1"]), "string"),
        (np.array(["1"], "T"), "string"),
        (np.array([1], "M8[s]"), "datetime"),
        ([1, np.timedelta64(1, "s")], "timedelta"),
        (np.zeros(1, "f4,i4"), "structured"),
        (np.zeros(1, ("i4", [("low", "i2"), ("high", "i2")])), "structured"),
        (MASKED, "masked"),
        ([[1, 2], MASKED], "masked"),
        ([[1, 2], [3, np.ma.masked]], "masked"),
        (collections.deque([MASKED]), "masked"),
        ([collections.UserList([1, np.ma.masked])], "masked"),
        (MaskedVariable(), "masked"),
    ],
)
def test_what_is_not_numbers_is_named(cpu, value, name, dtype):
    with pytest.raises(TypeError, match=name):
        nd.asarray(value, dtype)


def test_lists_without_a_shape(cpu):
    for ragged in ([[1], [1, 2]], [1, [2]], [[1], 2], [[], [1]], [nd.ones(2), nd.ones(3)]):
        with pytest.raises(ValueError, match=r"ragged|shape"):
            nd.asarray(ragged)
    for start in ([], [1], [nd.ones(())], [[1, 2, 3]]):
        endless = [*start]
        endless += [endless, endless]
        with pytest.raises(ValueError, match=r"contain themselves|ragged"):
            nd.asarray(endless)
    doubling = 0
    for _ in range(60):
        doubling = [doubling, doubling]
    with pytest.raises(MemoryError, match="limit"):
        nd.asarray(doubling)


def test_lists_with_device_arrays_are_joined_where_they_are(device, counted):
    a = nd.asarray([1, 2], "i8")
    counted()
    with nd.default_device("cpu"), nd.transfer_guard("raise"):
        joined = nd.asarray([[[5, 6], a], [a, np.array([7, 8])]])
    assert joined.device is device
    assert counted().downloads == 0
    assert_same(joined, [[[5, 6], [1, 2]], [[1, 2], [7, 8]]])


def test_lists_with_device_arrays_take_dtype_and_device(cpu):
    single = nd.Device("cpu", fp64=False)
    parts = [nd.asarray(2**62 + 1, "u8"), nd.asarray(-1, "i8", single)]
    assert_same(nd.asarray(parts, "i8", cpu), [2**62 + 1, -1])
    with pytest.raises(ValueError, match="device"):
        nd.asarray(parts)


def test_a_device_array_is_shared_unless_it_must_change(device):
    a = nd.asarray(sample((2, 3)))
    with nd.default_device(nd.Device("cpu", fp64=False)):
        assert nd.asarray(a) is nd.asarray(a, "f4", device, False, "C", "device") is a
        twin = nd.asarray(a, copy=True)
    a[...] = 0
    assert twin.device is device
    assert_same(twin, sample((2, 3)))
    for change in ({"dtype": "i4"}, {"order": "F"}, {"memory_kind": "host"}):
        with pytest.raises(ValueError, match="copy=False"):
            nd.asarray(a, copy=False, **change)


@pytest.mark.parametrize("view", VIEWS)
def test_copy_false_shares_host_memory(cpu, counted, view):
    host = VIEWS[view](sample((2, 3, 4)))
    a = nd.asarray(host, copy=False)
    assert counted().uploads == 0
    before, pending = host.copy(), a + 1
    host *= 2
    assert_same(a, before * 2)
    assert_same(pending, before + 1)
    a[...] = 7
    assert (host == 7).all()


def test_arrays_that_borrow_the_same_memory_overlap_safely(cpu):
    host, expected = sample((100_000,)), sample((100_000,))
    left, right = nd.asarray(host[1:], copy=False), nd.asarray(host[:-1], copy=False)
    left += right
    expected[1:] += expected[:-1]
    assert np.array_equal(host, expected)


def test_borrowed_memory_lives_as_long_as_the_array(cpu):
    host = np.ones(4)
    alive, view = weakref.ref(host), nd.asarray(host, copy=False)[1:]
    del host
    gc.collect()
    assert alive() is not None
    del view
    assert alive() is None
    growing = bytearray(4)
    a = nd.asarray(growing, copy=False)
    with pytest.raises(BufferError):
        growing.extend(bytes(1000))
    assert a.shape == (4,)


@pytest.mark.parametrize("source", [b"abcd", np.broadcast_to(np.uint8(1), 4)], ids=type)
def test_read_only_memory_stays_so(cpu, source):
    a = nd.asarray(source, copy=False)
    with pytest.raises(ValueError, match="read-only"):
        a[0] = 1
    with pytest.raises(ValueError, match="writeable"):
        a.flags.writeable = True
    assert nd.asarray(source).flags.writeable


@pytest.mark.parametrize(
    ("value", "options", "cause"),
    [
        ([1], {}, "no memory"),
        (np.float32(1), {}, "no memory"),
        (sample((2,), ">f4"), {}, "byte order"),
        (sample((2,)), {"dtype": "f8"}, "not float64"),
        (sample((2, 2)), {"order": "F"}, "F order"),
        (sample((2,)), {"memory_kind": "host"}, "memory kind"),
        (unaligned(sample((2,))), {}, "aligned"),
        (np.zeros(2, "f4,u1")["f0"], {}, "stride"),
    ],
)
def test_copy_false_says_why_not(cpu, value, options, cause):
    with pytest.raises(ValueError, match=f"copy=False.*{cause}"):
        nd.asarray(value, copy=False, **options)


def test_opencl_cannot_share_ordinary_memory(opencl):
    with pytest.raises(ValueError, match="copy=False"):
        nd.asarray(sample((2,)), copy=False)


@pytest.mark.parametrize("kind", MEMORY_KINDS)
def test_memory_kind_is_kept(device, no_leaks, kind):
    a = nd.asarray(sample((2, 3)), memory_kind=kind)
    derived = [a, a[1:], a.copy(), a.to_device("cpu"), nd.asarray(a, copy=True), nd.empty_like(a)]
    assert [b.memory_kind for b in derived] == [kind] * len(derived)
    a += 1
    assert_same(a, sample((2, 3)) + 1)
    assert nd.zeros(0, memory_kind=kind).memory_kind == kind
    assert nd.asarray(a, memory_kind="host").memory_kind == "host"
    assert nd.asarray([1]).memory_kind == "device"


@pytest.mark.parametrize("name", ["order", "memory_kind", "copy", "device", "dtype"])
def test_a_bad_option_is_quoted(cpu, name):
    with pytest.raises((TypeError, ValueError), match="nonsense"):
        nd.asarray([1], **{name: "nonsense"})


def test_sizes_past_the_limits_are_refused_at_once(device, no_leaks):
    with pytest.raises(ValueError, match="too big"):
        nd.empty((2**32, 2**32))
    with pytest.raises(ValueError, match="64"):
        nd.empty((1,) * 65)
    with pytest.raises(ValueError, match="negative"):
        nd.empty((2, -1))
    with pytest.raises(MemoryError):
        nd.asarray(np.broadcast_to(np.float32(1), 2**50))

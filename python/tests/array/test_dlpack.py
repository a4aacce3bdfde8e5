"""Sharing memory with other libraries through DLPack."""

import gc
import weakref

import numpy as np
import pytest
from reference import IMPORTS_WRITABLE, NUMPY
from samples import DTYPES, MEMORY_KINDS, SHAPES, VIEWS, assert_same, sample, unaligned

import ndbridge as nd

needs_versions = pytest.mark.skipif(NUMPY < "2.1.0", reason="NumPy speaks DLPack 1.0 from 2.1")
needs_writing = pytest.mark.skipif(not IMPORTS_WRITABLE, reason="this NumPy imports read-only")


class Foreign:
    """Hides an array behind the protocol."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class Legacy(Foreign):
    """A producer from before DLPack 1.0."""

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("producer", [Foreign, Legacy])
def test_every_dtype_and_shape_both_ways(cpu, no_leaks, producer):
    for dtype in DTYPES:
        for shape in SHAPES:
            host = sample(shape, dtype)
            assert_same(nd.from_dlpack(producer(host)), host)
            back = np.from_dlpack(producer(nd.asarray(host)))
            assert (back.dtype, back.shape, back.tobytes()) == (dtype, shape, host.tobytes())


@pytest.mark.parametrize("view", VIEWS)
def test_numpy_and_the_cpu_share_memory(cpu, counted, view):
    host = VIEWS[view](sample((2, 3, 4)))
    a = nd.from_dlpack(host, copy=False)
    back = np.from_dlpack(a)
    assert (back.ctypes.data, back.strides) == (host.ctypes.data, host.strides)
    a += 1
    assert np.array_equal(host, VIEWS[view](sample((2, 3, 4))) + 1)
    assert counted()[:4] == (0, 0, 0, 0)


@needs_writing
def test_an_export_counts_as_a_write(cpu):
    a = nd.asarray([1, 2])
    before = a + 1
    host = np.from_dlpack(a)
    during = a + 2
    host[:] = 0
    assert (before.tolist(), during.tolist(), a.tolist()) == ([2, 3], [3, 4], [0, 0])


def test_memory_lives_until_both_sides_are_done(cpu, no_leaks):
    exported = np.from_dlpack(nd.arange(1000)[500:] + 1)
    host = np.arange(3)
    alive, imported = weakref.ref(host), nd.from_dlpack(host)
    del host
    gc.collect()
    nd.evaluate(nd.full(500, -1))
    assert (exported[0], imported.tolist()) == (501, [0, 1, 2])
    del imported
    assert alive() is None


@pytest.mark.parametrize(("version", "name"), [(None, ""), ((0, 8), ""), ((2, 0), "_versioned")])
def test_an_unused_capsule_frees_its_array(device, no_leaks, version, name):
    assert f'"dltensor{name}"' in repr(nd.ones(9).__dlpack__(max_version=version))


@needs_versions
def test_read_only_is_honoured_both_ways(cpu):
    a, host = nd.ones(2), np.ones(2)
    a.flags.writeable = host.flags.writeable = False
    assert not np.from_dlpack(a).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        a.__dlpack__()
    imported = nd.from_dlpack(host)
    with pytest.raises(ValueError, match="read-only"):
        imported[0] = 0
    with pytest.raises(ValueError, match="writeable"):
        imported.flags.writeable = True
    assert nd.from_dlpack(host, copy=True).flags.writeable


def test_shares_memory_compares_read_only_views(cpu):
    a = nd.arange(6)
    evens = nd.broadcast_to(a[::2], (2, 3))
    assert np.shares_memory(evens, a[2:3])
    assert not np.shares_memory(evens, a[1::2])


@pytest.mark.parametrize("producer", [lambda a: a, Foreign, Legacy])
@pytest.mark.parametrize("kind", MEMORY_KINDS)
def test_our_own_come_back_without_a_copy(device, counted, no_leaks, producer, kind):
    for view in VIEWS.values():
        host = sample((2, 3, 4))
        a = nd.asarray(host, memory_kind=kind)
        counted()
        pinned = a.__dlpack_device__()[0] == 3  # which is the host's, unless a device is named
        b = nd.from_dlpack(producer(view(a)), device=device if pinned else None, copy=False)
        assert counted()[:4] == (0, 0, 0, 0)
        assert (b.device, b.strides) == (device, view(a).strides)
        assert_same(b, view(host))
        b[...] = view(host)[...] = 0
        assert_same(a, host)
    assert nd.from_dlpack(producer(nd.empty((3, 0), memory_kind=kind))).shape == (3, 0)


def test_a_write_may_overlap_its_own_memory_that_came_back(device):
    a, host = nd.asarray(sample((100_000,))), sample((100_000,))
    a[1:] += nd.from_dlpack(Foreign(a[:-1]))
    host[1:] += host[:-1]
    assert_same(a, host)


@pytest.mark.parametrize("producer", [lambda a: a, Foreign])
def test_copy_true_never_shares(device, producer):
    a = nd.asarray(sample((2,)))
    b = nd.from_dlpack(producer(a), copy=True)
    a[...] = 0
    assert_same(b, sample((2,)))


@needs_versions
def test_a_host_copy_on_request(device):
    a = nd.asarray(sample((2, 3))).T
    host = np.from_dlpack(a, device="cpu", copy=True)
    a[...] = 0
    assert np.array_equal(host, sample((2, 3)).T)


@pytest.mark.not_on_cuda
def test_opencl_reaches_the_host_only_by_a_copy(opencl):
    a, host = nd.asarray(sample((2,))), sample((2,))
    assert a.__dlpack_device__() == (4, int(opencl.id.removeprefix("opencl:")))
    assert nd.from_dlpack(host).device.id == "cpu"
    for source, target in ((host, opencl), (a, nd.Device("cpu")), (Foreign(a), nd.Device("cpu"))):
        moved = nd.from_dlpack(source, device=target)
        assert moved.device is target
        assert_same(moved, host)
        with pytest.raises(BufferError, match="only by a copy"):
            nd.from_dlpack(source, device=target, copy=False)
    with pytest.raises(BufferError, match="only by a copy"):
        a.__dlpack__(dl_device=(1, 0), copy=False)


@pytest.mark.parametrize("host", [unaligned(sample((2,))), sample((2,), ">f4")])
def test_numpy_memory_that_cannot_be_shared_is_copied(cpu, host):
    assert_same(nd.from_dlpack(host), host)
    with pytest.raises(BufferError):
        nd.from_dlpack(host, copy=False)


@pytest.mark.not_on_cuda
def test_requests_that_cannot_be_met(device):
    with pytest.raises(BufferError, match=r"\(2, 0\)"):
        nd.ones(1).__dlpack__(dl_device=(2, 0))
    with pytest.raises(ValueError, match="stream"):
        nd.ones(1).__dlpack__(stream=1)
    with pytest.raises(AttributeError, match="DLPack"):
        nd.from_dlpack([1])
    with pytest.raises(TypeError, match="masked"):
        nd.from_dlpack(np.ma.ones(2))


def test_an_export_that_is_cut_short_ends_its_loan(device, no_leaks, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("ndbridge._runtime.shim.wrap_dlpack", interrupted)
    with pytest.raises(KeyboardInterrupt):
        nd.asarray([1, 2]).__dlpack__()

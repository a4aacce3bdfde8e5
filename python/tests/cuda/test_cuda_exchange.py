"""Exchange with PyTorch, CuPy, JAX and Numba, on an NVIDIA GPU."""

import gc
import os
import shutil
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import ndbridge as nd

if not nd.devices("cuda"):
    pytest.skip("no cuda device", allow_module_level=True)
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
torch, cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
CUDA = nd.Device("cuda:0")
EXAMPLES = Path(__file__).parents[3] / "examples"
SLOW = 200_000_000  # clock cycles
LATE_FILL = """
__global__ void fill(float *out, float value, long cycles) {
    for (long start = clock64(); clock64() - start < cycles;) {}
    out[threadIdx.x] = value;
}"""
VIEWS = [np.s_[...], np.s_[1:], np.s_[1::2, 3:], np.s_[2, 1:], np.s_[:0], np.s_[:, 5:5]]


def by_interface(x):
    return SimpleNamespace(__cuda_array_interface__=x.__cuda_array_interface__, owner=x)


def address(a):
    return a.__cuda_array_interface__["data"][0]


@pytest.mark.parametrize("view", VIEWS, ids=str)
@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]
)
def test_every_route_shares_memory(dtype, view, counted):
    host = (np.arange(48).reshape(6, 8) % 5).astype(dtype)
    t, c, a = torch.from_numpy(host).cuda(), cupy.asarray(host), nd.asarray(host, device=CUDA)
    counted()
    imported = [
        (nd.from_dlpack(t[view]), t[view]),
        (nd.asarray(c[view], copy=False), c[view]),
        (nd.asarray(by_interface(c[view]), copy=False), c[view]),
    ]
    exported = [torch.from_dlpack(a[view]), cupy.from_dlpack(a[view]), cupy.asarray(a[view])]
    assert counted()[:4] == (0, 0, 0, 0)
    for ours, theirs in imported:
        assert ours.device is CUDA
        np.testing.assert_array_equal(ours.numpy(), host[view], strict=True)
        assert ours.size == 0 or address(ours) == address(theirs)
    for theirs in exported:
        assert theirs.tolist() == host[view].tolist()
        assert a[view].size == 0 or address(theirs) == address(a[view])


def test_negative_strides_and_scalars():
    c = cupy.arange(6.0)
    assert nd.asarray(by_interface(c[::-2]), copy=False).tolist() == [5, 3, 1]
    assert float(nd.from_dlpack(c[4])) == 4
    a = nd.arange(6.0, device=CUDA)
    assert cupy.from_dlpack(a[::-2]).tolist() == [5, 3, 1]
    assert torch.from_dlpack(a.sum()).item() == 15
    with pytest.raises(BufferError, match="negative strides"):
        torch.from_dlpack(a[::-1])
    with pytest.raises(BufferError, match="negative strides"):
        torch.as_tensor(a[::-1])


def test_writes_are_seen_both_ways_and_never_by_a_pending_value():
    t = torch.ones(1 << 20, device="cuda")
    a = nd.from_dlpack(t)
    doubled = a * 2
    t += 1
    a += 1
    assert (float(doubled.max()), t.min().item(), float(a.min())) == (2, 3, 3)
    own = nd.ones(1 << 20, device=CUDA) + 0
    tripled = own * 3
    cupy.asarray(own).fill(5)
    assert (float(tripled.max()), float(own.min())) == (3, 5)


def test_a_leased_tensor_may_be_written_on_any_stream_afterwards():
    for _ in range(2):  # The first round compiles, which would hide a race.
        t = torch.full((1 << 20,), 2.0, device="cuda")
        with nd.lease(a := nd.from_dlpack(t)):
            torch.cuda._sleep(SLOW)
            exported, pending = torch.from_dlpack(a * a + a), a * a * a
        with torch.cuda.stream(torch.cuda.Stream()):
            t.zero_()
        torch.cuda.synchronize()
        assert (exported.min().item(), float(pending.min()), float(a.max())) == (6, 8, 0)


def test_two_imports_of_one_tensor_overlap_safely():
    t = torch.arange(1 << 22, device="cuda")
    nd.from_dlpack(t[1:])[...] = nd.from_dlpack(t[:-1])
    assert torch.equal(t[1:], torch.arange((1 << 22) - 1, device="cuda"))


def test_read_only_flags_cross():
    a = nd.arange(4, device=CUDA)
    a.flags.writeable = False
    assert a.__cuda_array_interface__["data"][1]
    assert not nd.asarray(by_interface(a), copy=False).flags.writeable
    with pytest.warns(UserWarning, match="no read-only tensors"):
        torch.from_dlpack(a)


def test_memory_lives_while_either_side_holds_it(no_leaks):
    gc.collect()
    before = torch.cuda.memory_allocated()
    a = nd.from_dlpack(torch.full((1 << 20,), 7.0, device="cuda"))
    assert torch.cuda.memory_allocated() == before + (4 << 20)
    t, c = torch.from_dlpack(a + 1), cupy.asarray(a + 2)
    del a
    nd.evaluate([nd.arange(1 << 20, dtype="f4", device=CUDA) for _ in range(4)])
    assert torch.cuda.memory_allocated() == before
    assert (t.min().item(), t.max().item(), c.min(), c.max()) == (8, 8, 9, 9)
    source = weakref.ref(owner := nd.ones(5, device=CUDA))
    shared = nd.asarray(by_interface(owner), copy=False)
    del owner
    assert source() is not None
    del shared
    nd.stats()
    assert source() is None


def test_a_producer_on_a_side_stream_is_waited_for():
    t = torch.zeros(1 << 20, device="cuda")
    assert float(nd.from_dlpack(t).min()) == 0  # compiles, which would hide a race
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(SLOW)
        t.fill_(1)
        assert float(nd.from_dlpack(t).min()) == 1
    c = cupy.zeros(32, "f4")
    fill = cupy.RawKernel('extern "C"' + LATE_FILL, "fill")
    assert float(nd.from_dlpack(c).min()) == 0
    with cupy.cuda.Stream(non_blocking=True):
        fill((1,), (32,), (c, np.float32(2), SLOW))
        assert float(nd.asarray(by_interface(c), copy=False).min()) == 2


@pytest.mark.parametrize("take", [torch.from_dlpack, lambda a: torch.as_tensor(by_interface(a))])
def test_a_consumer_on_a_side_stream_waits(take):
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in (1, 2):  # The first round loads kernels, which waits.
            a = nd.zeros(32, dtype="f4", device=CUDA)
            nd.Kernel(LATE_FILL, "fill")(32, a, value, SLOW)
            assert take(a).min().item() == value


def test_an_export_does_not_make_the_host_wait():
    a = nd.zeros(32, dtype="f4", device=CUDA)
    nd.Kernel(LATE_FILL, "fill")(32, a, 1, 5 * SLOW)
    t = torch.from_dlpack(a)
    assert not torch.cuda.default_stream().query()
    assert t.min().item() == 1


def test_memory_is_not_reused_under_a_consumer():
    for value in (1, 2):
        with torch.cuda.stream(side := torch.cuda.Stream()):
            t = torch.from_dlpack(nd.full(12345, value, device=CUDA))
            torch.cuda._sleep(SLOW)
            copied, was_at = t.clone(), t.data_ptr()
            del t
        reuse = nd.full(12345, 9, device=CUDA)
        assert address(reuse) == was_at
        side.synchronize()
        assert copied.max().item() == value
        del reuse


@pytest.mark.parametrize("stream", [0, 3, -2, 1 << 64, "1", True])
def test_a_bad_stream_is_refused(stream):
    with pytest.raises((TypeError, ValueError), match="stream"):
        nd.ones(3, device=CUDA).__dlpack__(stream=stream)


def test_device_memory_reaches_other_devices_only_by_a_copy():
    a = nd.ones(3, device=CUDA)
    assert a.__dlpack_device__() == (2, 0)
    with pytest.raises(BufferError, match="only by a copy"):
        a.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(BufferError, match=r"\(2, 1\)"):
        a.__dlpack__(dl_device=(2, 1))


def test_a_false_pointer_is_refused():
    c, host = cupy.zeros(4, "f4"), np.zeros(4, "f4")
    for changes, cause in [
        ({"data": (host.ctypes.data, False)}, "neither GPU memory nor pinned"),
        ({"data": (c.data.ptr + 1, False)}, "not aligned"),
        ({"shape": (1 << 45,)}, "outside its buffer"),
    ]:
        false = SimpleNamespace(__cuda_array_interface__=c.__cuda_array_interface__ | changes)
        with pytest.raises(BufferError, match=cause):
            nd.asarray(false)


def test_asarray_copies_on_the_gpu_and_other_devices_get_a_copy(counted):
    t = torch.arange(5.0, device="cuda")
    a, half = nd.asarray(t), nd.asarray(cupy.from_dlpack(t), dtype="f2")
    assert counted()[:4] == (0, 0, 0, 0)
    t += 1
    assert (a.device, a.tolist(), half.tolist()) == (CUDA, [0, 1, 2, 3, 4], [0, 1, 2, 3, 4])
    for other in nd.devices():
        for moved in (nd.asarray(t, device=other), nd.from_dlpack(t, device=other)):
            assert (moved.device, moved.to_device(CUDA).tolist()) == (other, t.tolist())
        assert a.to_device(other).tolist() == a.tolist()
    assert np.from_dlpack(a, device="cpu").tolist() == a.tolist()


@pytest.mark.parametrize("kind", ["shared", "host"])
def test_pinned_memory_is_the_hosts_and_the_gpus(kind):
    a = nd.asarray(np.arange(4.0), device=CUDA, memory_kind=kind)
    assert a.__dlpack_device__() == (3, 0)
    np.from_dlpack(a)[0] = 7
    torch.from_dlpack(a)[1] = 8
    cupy.asarray(a)[2:3] = 9
    assert a.tolist() == [7, 8, 9, 3]


def test_pytorchs_pinned_memory_is_shared_with_either_device():
    t = torch.arange(4.0).pin_memory()
    assert nd.from_dlpack(t).device.id == "cpu"
    nd.from_dlpack(t, device=CUDA, copy=False)[1:] += 1
    assert t.tolist() == [0, 2, 3, 4]


def test_jax():
    jax = pytest.importorskip("jax")
    j = jax.numpy.arange(1 << 20, dtype="f4") + 1
    a = nd.from_dlpack(j)
    assert (a.device, address(a)) == (CUDA, j.unsafe_buffer_pointer())
    y = a * 2
    back = jax.dlpack.from_dlpack(y)
    assert (back.unsafe_buffer_pointer(), float(back[-1])) == (address(y), 2 << 20)
    assert nd.asarray(j).device is nd.get_default_device()
    assert nd.asarray(j, device=CUDA)[:2].tolist() == [1, 2]


def test_numba():
    cuda = pytest.importorskip("numba.cuda")
    theirs = cuda.to_device(np.arange(4.0))
    a = nd.asarray(theirs, copy=False)
    a += 1
    assert theirs.copy_to_host().tolist() == [1, 2, 3, 4]
    assert cuda.as_cuda_array(a * 2).copy_to_host().tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize("allocator", ["expandable_segments:True", "backend:cudaMallocAsync"])
def test_pytorchs_other_allocators(allocator, run_python):
    program = """
        import torch
        import ndbridge as nd

        small, t = torch.ones(3, device="cuda"), torch.arange(1 << 25, device="cuda")
        nd.from_dlpack(t[1 << 22 :])[...] = nd.from_dlpack(t[: -(1 << 22)])
        assert torch.equal(t[1 << 22 :], torch.arange(7 << 22, device="cuda"))
        assert nd.from_dlpack(small).tolist() == [1, 1, 1]
    """
    run_python(program, PYTORCH_CUDA_ALLOC_CONF=allocator)


def test_a_go_function_takes_and_gives_cuda_memory(counted):
    library = os.environ.get("NDBRIDGE_TEST_NORMALIZE", EXAMPLES / "normalize")  # may be prebuilt
    if Path(library).is_dir() and not shutil.which("go"):
        pytest.skip("no Go: name a prebuilt library in NDBRIDGE_TEST_NORMALIZE")
    normalize = nd.go.load(library).Normalize
    t = torch.rand(512, 300, device="cuda")
    expected = torch.nn.functional.layer_norm(t, (300,))
    counted()
    for given in (t, cupy.from_dlpack(t), by_interface(t), nd.from_dlpack(t)):
        y = normalize(given)
        assert (y.device, torch.from_dlpack(y).data_ptr()) == (CUDA, address(y))
        torch.testing.assert_close(torch.from_dlpack(y), expected)
    assert counted()[:4] == (0, 0, 0, 0)

"""ndbridge.shared, outside Numba."""

import copy
import gc
import pickle
import threading

import numpy as np
import pytest
from drivers import is_pinned
from numpy.testing import assert_array_equal
from reference import NUMPY

import ndbridge as nd
from ndbridge import shared
from ndbridge._runtime.core import runtime
from ndbridge.shared import _memory

HOST = np.arange(600.0).reshape(20, 30)


class Tagged(shared.ndarray):
    def __array_finalize__(self, parent):
        super().__array_finalize__(parent)
        self.tag = getattr(parent, "tag", None)


def assert_shared(array, expected, device, cls=shared.ndarray):
    assert type(array) is cls
    assert _memory.device_of(array) is not None
    assert array.shared_with is device
    assert_array_equal(np.asarray(array), expected, strict=True)


@pytest.fixture
def sharing(device):
    """Each device whose kernels can use the host's memory."""
    if is_pinned(shared.empty(1)):
        pytest.skip(f"{device} has no fine-grained SVM")
    return device


@pytest.fixture
def pinning(opencl):
    """Each OpenCL device, treated as one without fine-grained SVM."""
    runtime.force_pinned(True)
    yield opencl
    runtime.force_pinned(False)


def test_is_a_numpy_array_in_counted_memory(device, counted):
    gc.collect()
    counted()
    s = shared.empty(1000, np.float32)
    assert isinstance(s, np.ndarray)
    assert (s.device, s.shared_with, s.base, s.flags.owndata) == ("cpu", device, None, True)
    assert counted()[-2:] == (1, 4000)
    view = np.asarray(s[10:])
    del s
    assert counted().live_bytes == 0
    del view
    assert counted()[-2:] == (-1, -4000)


FUNCTIONS = {
    "zeros": lambda xp: xp.zeros((3, 4), "i2", "F"),
    "ones": lambda xp: xp.ones(5),
    "no elements": lambda xp: xp.empty((3, 0)),
    "no axes": lambda xp: xp.full((), 7),
    "ones_like": lambda xp: xp.ones_like(HOST, shape=4),
    "zeros_like": lambda xp: xp.zeros_like([1, 2]),
    "arange": lambda xp: xp.arange(2, 20, 3),
    "array": lambda xp: xp.array([[1, 2], [3, 4]], ndmin=3),
    "asarray": lambda xp: xp.asarray(HOST[::-1, ::2]),
    "view of an argument": lambda xp: xp.reshape(HOST, -1),
    "argument itself": lambda xp: xp.atleast_1d(HOST),
    "frombuffer": lambda xp: xp.frombuffer(bytes(16)),
    "fromiter": lambda xp: xp.fromiter((i for i in range(5000)), "i4"),
    "concatenate": lambda xp: xp.concatenate([HOST, HOST]),
    "list": lambda xp: xp.split(HOST, 2)[1],
    "tuple": lambda xp: xp.meshgrid([1, 2], [3, 4, 5])[1],
    "named tuple": lambda xp: xp.unique_counts([1, 1, 2]).counts,
    "ufunc": lambda xp: xp.sin(HOST),
    "ufunc method": lambda xp: xp.add.outer([1, 2], [3, 4]),
    "index trick": lambda xp: xp.r_[1:4, 9],
    "linalg": lambda xp: xp.linalg.inv(np.eye(2)),
    "fft": lambda xp: xp.fft.fft([1, 2, 3, 4]),
}


@pytest.mark.parametrize("make", FUNCTIONS.values(), ids=FUNCTIONS)
def test_functions_give_shared_arrays(device, make):
    result = make(shared)
    assert_shared(result, make(np), device)
    assert not np.shares_memory(result, HOST)


def test_namespace(cpu):
    assert (shared.float32, shared.pi, shared.dtype) == (np.float32, np.pi, np.dtype)
    assert (shared.add.nin, shared.sum.__name__, shared.sum.__doc__) == (2, "sum", np.sum.__doc__)
    assert type(shared.sum(HOST)) is np.float64
    assert type(shared.random.rand(3)) is shared.ndarray
    assert {"ndarray", "arange", "linalg"} <= set(dir(shared))
    assert all(hasattr(shared, name) for name in shared.__all__)
    assert not hasattr(shared, "no_such_function")
    for function in (shared.zeros, shared.arange, shared.linalg.inv):
        assert pickle.loads(pickle.dumps(function)) is function


def test_zeros_are_zero_in_reused_memory(device):
    shared.ones(5000)
    assert not shared.zeros(5000).any()


def test_device_argument_then_operand_then_default(opencl, cpu):
    s = shared.ones(3, device=opencl)
    for result in (s, s + 1, s.copy(), shared.sin(s), shared.zeros_like(s), shared.stack([s, s])):
        assert result.shared_with is opencl
    assert shared.zeros_like(nd.empty(3, device=opencl)).shared_with is opencl
    for result in (shared.asarray(s, device=cpu), shared.add(s, 0, device="cpu"), shared.ones(3)):
        assert_shared(result, np.ones(3), cpu)
    with pytest.raises(ValueError, match="copy=False"):
        shared.asarray(s, device=cpu, copy=False)
    with pytest.raises(ValueError, match="nowhere"):
        shared.arange(3, device="nowhere")


@pytest.mark.parametrize("dtype", [object, "U3", "M8[s]", ">f8", np.longdouble, [("x", "f8")]])
def test_other_dtypes_give_plain_arrays(cpu, dtype):
    s = shared.arange(3)
    made = (shared.zeros(3, dtype), shared.array(s, dtype), shared.zeros_like(s, dtype))
    for result in (*made, s.astype(dtype), np.zeros_like(s, dtype), shared.ndarray(3, dtype)):
        assert (type(result), result.dtype) == (np.ndarray, np.dtype(dtype))
        assert _memory.device_of(result) is None
    assert type(s.view("S8")) is np.ndarray


@pytest.mark.parametrize("cls", [shared.ndarray, Tagged])
@pytest.mark.parametrize("dtype", [object, "U3", ">f8"])
def test_conversions_that_keep_subclasses_drop_this_one_for_other_dtypes(cpu, cls, dtype):
    s, expected = shared.arange(3).view(cls), np.arange(3).astype(dtype)
    for result in (np.asanyarray(s, dtype), np.array(s, dtype, subok=True), np.require(s, dtype)):
        assert not isinstance(result, shared.ndarray) and _memory.device_of(result) is None
        assert repr(result) == repr(expected)
        assert type(pickle.loads(pickle.dumps(result))) is np.ndarray
    assert type(shared.asanyarray(s, dtype)) is np.ndarray


class Forgetful:
    """Like most subclasses of ndarray, it does not call its parent."""

    def __array_finalize__(self, parent):
        self.address = self.ctypes.data


class Mixed(Forgetful, shared.ndarray):
    pass


class Direct(shared.ndarray):
    __array_finalize__ = Forgetful.__array_finalize__


@pytest.mark.parametrize("cls", [Mixed, Direct])
def test_a_subclass_sees_only_settled_memory(cpu, cls):
    s = shared.arange(3.0).view(cls)
    for derive in (lambda x: np.asanyarray(x, "f4"), lambda x: x.imag, lambda x: x.flat[1:]):
        result = derive(s)
        assert_shared(result, derive(np.arange(3.0)), cpu, cls)
        assert result.address == result.ctypes.data
    with pytest.raises(ValueError, match="needs a copy"):
        HOST.view(cls)


def test_copy_false_means_what_it_does_in_numpy(cpu):
    with pytest.raises(ValueError, match="copy=False"):
        shared.array(object=HOST, copy=False)
    # In NumPy 2.0, these two have no such keyword.
    error, message = (ValueError, "copy=False") if NUMPY >= "2.1.0" else (TypeError, "keyword")
    for strict in (
        lambda: shared.asanyarray(a=HOST, copy=False),
        lambda: shared.from_dlpack(HOST, copy=False),
    ):
        with pytest.raises(error, match=message):
            strict()
    assert_shared(shared.astype(HOST, "f4", copy=False), HOST.astype("f4"), cpu)
    assert_shared(shared.nan_to_num(np.full(2, np.nan), copy=False), np.zeros(2), cpu)


def resized(x):
    x = x.copy()
    x.resize(900, refcheck=False)
    return x


COPIES = {
    "operator": lambda x: 2 * x + HOST,
    "reflected": lambda x: HOST - x,
    "comparison": lambda x: x > 5,
    "two results": lambda x: np.divmod(x, 7)[1],
    "where=": lambda x: np.add.reduce(x, where=x > 5),
    "matmul": lambda x: x @ x.T,
    "mean": lambda x: x.mean(0),
    "cumsum": lambda x: x.cumsum(),
    "argmax": lambda x: x.argmax(1),
    "argsort": lambda x: x.argsort(),
    "nonzero": lambda x: x.nonzero()[1],
    "round": lambda x: x.round(-1),
    "copy": lambda x: x.copy("F"),
    "copy.copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "astype": lambda x: x.astype("f2"),
    "flatten": lambda x: x.flatten(),
    "reshape": lambda x: x.T.reshape(-1),
    "resize": resized,
    "integers": lambda x: x[[3, 1]],
    "inner integers": lambda x: x[:, [[3], [1]]],
    "mask": lambda x: x[x > 100],
    "empty mask": lambda x: x[x < 0],
    "base class's indexing": lambda x: np.ndarray.__getitem__(x, (slice(None), [3, 1])),
    "imag": lambda x: x.imag,
    "flat slice": lambda x: x.flat[3:50:2],
    "flat integers": lambda x: x.flat[[3, 5]],
    "flat": lambda x: x.flat[...],
    "asanyarray": lambda x: np.asanyarray(x, dtype="f4"),
    "array": lambda x: np.array(x, subok=True),
    "require": lambda x: np.require(x, "i4", "FOW"),
    "concatenate": lambda x: np.concatenate([HOST, x]),
    "where": lambda x: np.where(x > 5, x, 0),
    "delete": lambda x: np.delete(x, 1, 0),
    "median": lambda x: np.median(x, 0),
    "zeros_like": np.zeros_like,
    "like=": lambda x: np.asarray(HOST, like=x),
    "linalg": lambda x: np.linalg.qr(x).R,
    "small pickle": lambda x: pickle.loads(pickle.dumps(x[0, :3])),
    **{f"pickle {n}": lambda x, n=n: pickle.loads(pickle.dumps(x.T, n)) for n in (2, 4, 5)},
}


@pytest.mark.parametrize("cls", [shared.ndarray, Tagged])
@pytest.mark.parametrize("derive", COPIES.values(), ids=COPIES)
def test_results_are_in_fresh_shared_memory(device, derive, cls):
    s = shared.asarray(HOST).view(cls)
    result = derive(s)
    assert_shared(result, derive(HOST), device, cls)
    assert not np.shares_memory(result, s)


VIEWS = {
    "slice": lambda x: x[::-2, 3:],
    "row": lambda x: x[2],
    "no axes": lambda x: x[2, 3, ...],
    "reshape": lambda x: x.reshape(30, 20),
    "transpose": np.transpose,
    "reversed transpose": np.rot90,
    "broadcast transpose": lambda x: np.broadcast_to(x, (2, 20, 30)).T,
    "dtype": lambda x: x.view("u1"),
    "broadcast": lambda x: np.broadcast_to(x, (2, 20, 30)),
    "windows": lambda x: np.lib.stride_tricks.sliding_window_view(x, 3, 1, subok=True),
}


@pytest.mark.parametrize("derive", VIEWS.values(), ids=VIEWS)
def test_views_share_and_outlive_their_base(device, derive):
    s = shared.asarray(HOST)
    view = derive(s)
    assert np.shares_memory(view, s)
    del s
    shared.ones_like(HOST)
    assert_shared(view, derive(HOST), device)


def test_nothing_leaks(device, no_leaks):
    for make in FUNCTIONS.values():
        make(shared)
    for derive in (*COPIES.values(), *VIEWS.values()):
        derive(shared.asarray(HOST))


def test_no_axes(cpu):
    s = shared.array(2.0)
    assert_shared(s + 1, np.array(3.0), cpu)
    assert (s.var(), s.sum(), type(s[()])) == (0, 2, np.float64)


def test_subclass_attributes_pass_on(cpu):
    t = Tagged(4)
    t.tag, t[:] = "kept", 1
    assert [x.tag for x in (t + 1, t[1:], t[[0]], t.copy(), t.astype("i1"))] == ["kept"] * 5
    assert type(shared.ones(4) + t) is Tagged
    assert type(shared.asarray(t)) is shared.ndarray


def test_outputs_and_subok_are_respected(cpu):
    s, out = shared.ones(3), np.zeros(3)
    assert np.add(s, 1, out=out) is out
    assert shared.add(s, out, out) is out
    assert shared.cumsum(out, out=out) is out
    assert np.clip(s, 0, 0.5, out=s) is s
    quotient, rest = np.divmod(out, s, out=(None, out))
    assert (type(quotient), rest is out) == (shared.ndarray, True)
    assert_array_equal(quotient, [6, 12, 18])
    for result in (np.add(s, 1, subok=False), np.ones_like(s, subok=False), np.array(s)):
        assert (type(result), _memory.device_of(result)) == (np.ndarray, None)
    assert np.shares_memory(np.broadcast_arrays(s, out[:1])[1], out)
    assert type(s.sum()) is np.float64


def test_ordinary_arrays_cannot_be_viewed(cpu):
    for host in (HOST, HOST[1:], np.empty(0)):
        with pytest.raises(ValueError, match="needs a copy"):
            host.view(shared.ndarray)
    with pytest.raises(ValueError, match="copy=False"):
        shared.asarray(HOST, copy=False)
    s = shared.asarray(HOST)
    assert shared.asarray(s) is s
    assert np.shares_memory(np.asarray(s).view(shared.ndarray), s)
    assert np.shares_memory(shared.asarray(np.from_dlpack(s), copy=False), s)
    assert not np.shares_memory(shared.asarray(s, copy=True), s)


def test_buffers_are_shared_only_if_they_are_ours(device, no_leaks):
    s = shared.arange(6.0)
    over = shared.ndarray((2, 2), "f8", memoryview(s), offset=16)
    copied = shared.ndarray(3, "f8", HOST, strides=16)
    s[2] = -1
    assert_shared(over, np.array([[-1.0, 3], [4, 5]]), device)
    assert_shared(copied, HOST[0, :6:2], device)
    assert not np.shares_memory(copied, HOST)


def test_other_array_types_keep_their_say(cpu):
    s = shared.arange(3.0)
    assert isinstance(s + nd.ones(3), nd.Array)
    assert isinstance(np.concatenate([s, nd.ones(3)]), nd.Array)
    masked = np.ma.masked_less(s, 1)
    assert (s + masked).tolist() == [None, 2, 4]
    assert masked.copy().data.tolist() == [0, 1, 2]


def test_failure_leaves_numpy_allocating_as_before(device, no_leaks):
    with pytest.raises(MemoryError):
        shared.empty(2**50)
    with pytest.raises(ValueError, match="broadcast"):
        shared.ones(2) + shared.ones(3)
    assert _memory.device_of(np.empty(3)) is None


def test_threads(device, no_leaks):
    def work(n):
        totals[n] = sum((shared.full(1000 + i, n) * 2)[:1000].sum() for i in range(200))

    totals = [None] * 4
    threads = [threading.Thread(target=work, args=(n,)) for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals == [400_000 * n for n in range(4)]


def test_device_array_over_a_shared_one(sharing, no_leaks, counted):
    s = shared.arange(8, dtype="f4")
    a = nd.asarray(s[2:], copy=False)
    before = a + 1
    s[2] = 100
    a += 1
    nd.evaluate(a)
    assert s.tolist() == [0, 1, 101, 4, 5, 6, 7, 8]
    assert (a.device, a.memory_kind, counted()[:2]) == (sharing, "shared", (0, 0))
    assert before.tolist() == [3, 4, 5, 6, 7, 8]
    assert np.shares_memory(shared.asarray(a, copy=False), s)
    del s
    shared.zeros(8, "f4")
    assert a.tolist() == [101, 4, 5, 6, 7, 8]


def test_shared_array_over_a_device_one(sharing, no_leaks, counted):
    a = nd.asarray(np.arange(8, dtype="f4"), memory_kind="shared")
    pending = a + 1
    counted()
    s, backwards = shared.asarray(a, copy=False), shared.asarray(a[::-2], copy=False)
    s[7] = 100
    a += 1
    nd.evaluate(a)
    assert counted()[:2] == (0, 0)
    assert pending.tolist() == [1, 2, 3, 4, 5, 6, 7, 8]
    again = nd.asarray(s, copy=False)
    again += 1
    del a, s, again
    shared.zeros(8, "f4")
    assert_shared(backwards[:], np.array([102, 7, 5, 3], "f4"), sharing)


def test_sharing_keeps_shape_and_writeability(sharing):
    for shape in ((), (3, 0), (2, 3)):
        s = shared.ones(shape, "f4", "F")
        s.flags.writeable = False
        a = nd.asarray(s, copy=False)
        back = shared.asarray(a, copy=False)
        assert (a.flags.writeable, back.flags.writeable) == (False, False)
        assert_shared(back, np.ones(shape, "f4"), sharing)


def test_lent_memory_stays_shared_while_any_instance_lives(cpu, no_leaks):
    host = np.arange(4)
    s = shared.asarray(nd.asarray(host, copy=False), copy=False)
    other = host.view(shared.ndarray)
    del s
    assert np.shares_memory(other[1:], host)
    del other
    gc.collect()
    with pytest.raises(ValueError, match="needs a copy"):
        host.view(shared.ndarray)


def test_without_copy_false_both_ways_copy(device, cpu):
    s = shared.asarray(HOST.T, "f4", device=device)
    with nd.transfer_guard("raise"):
        a = nd.asarray(s)
        s[...] = 0
        back = shared.asarray(a)
    assert (a.device, a.memory_kind, back.flags.f_contiguous) == (device, "device", True)
    assert_shared(back, HOST.T.astype("f4"), device)
    back[...] = 0
    assert_array_equal(a.numpy(), HOST.T)


@pytest.mark.parametrize("change", [{"dtype": "i4"}, {"order": "F"}, {"memory_kind": "host"}])
def test_a_change_cannot_be_shared(device, change):
    with pytest.raises(ValueError, match="copy=False"):
        nd.asarray(shared.ones((2, 2), "f4"), copy=False, **change)


def test_memory_out_of_reach_cannot_be_shared(opencl):
    with pytest.raises(ValueError, match="memory_kind='shared'"):
        shared.asarray(nd.empty(3, dtype="f4"), copy=False)
    with pytest.raises(ValueError, match="shared with cpu"):
        nd.asarray(shared.ones(3, "f4", device="cpu"), device=opencl, copy=False)
    with pytest.raises(ValueError, match="not int32"):
        shared.asarray(nd.empty(3, dtype="f4", device="cpu"), "i4", copy=False)


@pytest.mark.parametrize("size", [5, 3 << 20])
def test_pinned_memory_goes_by_one_transfer_each_way(pinning, size, no_leaks, counted):
    s = shared.arange(size, dtype="i4")
    with pytest.raises(ValueError, match="fine-grained SVM"):
        nd.asarray(s, copy=False)
    back = shared.asarray(nd.asarray(s))
    assert counted()[:4] == (1, 1, s.nbytes, s.nbytes)
    assert is_pinned(s) and is_pinned(back) and is_pinned(s + 1)
    assert_shared(back, np.arange(size, dtype="i4"), pinning)
    assert np.shares_memory(np.from_dlpack(nd.asarray(s, device="cpu", copy=False)), s)


FORK = """
    import ctypes, mmap, os, signal, sys, warnings
    import numpy as np
    import ndbridge as nd
    from ndbridge._runtime.core import runtime

    warnings.simplefilter("ignore")
    nd.set_default_device(sys.argv[1])
    runtime.force_pinned(sys.argv[2] == "pinned")
    small, large, spare = (nd.shared.ones(n, "i4") for n in (10, 10 << 20, 1000))
    if sys.argv[2] == "pinned" and not large.shared_with.is_gpu:
        # As a GPU's driver may, keep some pages from a child, and share others with it.
        libc, mib = ctypes.CDLL(None), 1 << 20
        kept, common = (ctypes.c_void_p((large.ctypes.data & -mib) + n * mib) for n in (1, 3))
        assert libc.madvise(kept, mib, mmap.MADV_DONTFORK) == 0
        fixed = 0x10 | mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
        assert libc.mmap(common, mib, mmap.PROT_READ | mmap.PROT_WRITE, fixed, -1, None) != -1
        large[:] = 1

    def descend(depth):
        global spare
        child = os.fork()
        if child:
            large[:] = -1
            assert os.waitpid(child, 0)[1] == 0
            assert (small == 1).all() and (large == -1).all()
            return
        signal.alarm(60)
        spare = None
        assert large.sum() == large.size
        assert type(small + 1) is nd.shared.ndarray
        assert (small + 1).shared_with.id == "cpu"
        assert nd.asarray(small).tolist() == [1] * 10
        if depth:
            descend(depth - 1)
        small.resize(5000, refcheck=False)
        small[:], large[:] = 7, 7
        os._exit(0)

    descend(1)
"""


def test_forked_children_have_their_own_copy(device, run_python):
    run_python(FORK, device.id, "as it comes")


def test_forked_children_have_their_own_copy_of_pinned_memory(opencl, run_python):
    run_python(FORK, opencl.id, "pinned")


def test_numpys_own_imports_keep_no_memory(run_python):
    program = """
        import numpy as np
        import ndbridge as nd
        np.median(nd.shared.ones((2, 2)), 0)
        assert nd.stats().live_bytes == 0
    """
    run_python(program, NDBRIDGE_DEVICE="cpu")


def test_import_is_light_and_exit_is_clean(device, run_python):
    program = """
        import inspect, sys
        import ndbridge as nd
        inspect.getmembers(nd.shared.ndarray)
        assert "numba" not in sys.modules
        assert "libndbridge" not in open("/proc/self/maps").read()
        sys.kept = nd.shared.ones(1000)[3:]
    """
    assert run_python(program, NDBRIDGE_DEVICE=device.id).stderr == ""

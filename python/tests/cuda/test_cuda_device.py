"""What is particular to a cuda device: its kernels, its libraries and its manners."""

import contextlib
import ctypes
import os
import pickle
import signal
import threading

import numpy as np
import pytest

import ndbridge as nd

if not nd.devices("cuda"):
    pytest.skip("no cuda device", allow_module_level=True)
CUDA = nd.Device("cuda")
NOT_READY, CAPABILITY_MAJOR = 600, 75


@contextlib.contextmanager
def primary_context(driver):
    context = ctypes.c_void_p()
    assert driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    assert driver.cuCtxPushCurrent_v2(context) == 0
    yield
    driver.cuCtxPopCurrent_v2(None)


@pytest.fixture(autouse=True)
def _on_cuda():
    with nd.default_device(CUDA):
        yield


def test_it_is_only_reached_by_name(run_python):
    assert pickle.loads(pickle.dumps(CUDA)) is CUDA
    assert CUDA not in nd.devices()
    run_python("""
        import ndbridge as nd

        nd.ones(3, device="cuda").tolist()
        assert not nd.get_default_device().id.startswith("cuda")
    """)


def test_a_kernel_is_cuda_c():
    source = """
    template <class T> __global__ void axpy(T a, const T *x, T *y, int columns) {
        int i = (blockIdx.y * blockDim.y + threadIdx.y) * columns;
        i += blockIdx.x * blockDim.x + threadIdx.x;
        y[i] += a * x[i];
    }"""
    axpy = nd.Kernel(source, "axpy<float>")
    x, y = nd.arange(7000, dtype="f4"), nd.ones(14000, dtype="f4")
    axpy((1000, 7), 2, x, y[::2], 1000)
    axpy((1000, 7), 1, x, y[::2], 1000, local_size=(100, 1))
    np.testing.assert_array_equal(y[::2].numpy(), 1 + 3 * np.arange(7000))
    assert float(y[1::2].max()) == 1
    with pytest.raises(TypeError, match=r"argument 1 \(float\*\): expected an array of float32"):
        axpy(7, 2, x.astype("f8"), y, 7)
    with pytest.raises(ValueError, match="does not divide"):
        axpy(7, 2, x, y, 7, local_size=2)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16"])
def test_products_of_every_layout(dtype):
    rng = np.random.default_rng(0)
    host = rng.integers(-2, 3, (3, 70, 70)).astype(dtype)
    if host.dtype.kind == "c":
        host += 1j * rng.integers(-2, 3, host.shape)
    a = nd.asarray(host)
    views = [
        lambda x: x[0],
        lambda x: x.mT,
        lambda x: x[::-1],
        lambda x: x[1, ::-1],
        lambda x: x[2, 5],
        lambda x: x[2, :, 5],
    ]
    for left in views:
        for right in views:
            got = (left(a) @ right(a)).numpy()
            np.testing.assert_array_equal(got, left(host) @ right(host), strict=True)
    np.testing.assert_array_equal(
        (a[:, 1:, 3:] @ a[0, 3:, ::2]).numpy(), host[:, 1:, 3:] @ host[0, 3:, ::2]
    )


def test_products_keep_their_precision():
    x = nd.full((256, 256), 1 + 2**-20, dtype="f4")
    assert float((x @ nd.eye(256, dtype="f4")).min()) == 1 + 2**-20  # which TF32 would round
    ones = nd.ones((16, 40_000), dtype="f2")
    assert float((ones @ ones.T).min()) == 40_000  # where a float16 sum would stop at 2048


def test_tf32_is_used_when_asked_for(run_python):
    program = """
        import ndbridge as nd

        nd.set_default_device("cuda")
        for dtype, expected in ("f4", 1), ("c8", 1), ("f8", 1 + 2**-20):
            x = nd.full((1024, 1024), 1 + 2**-20, dtype=dtype)
            assert float((x @ nd.eye(1024, dtype=dtype)).real.max()) == expected, dtype
    """
    driver, major = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
    assert driver.cuDeviceGetAttribute(ctypes.byref(major), CAPABILITY_MAJOR, 0) == 0
    if major.value < 8:
        pytest.skip("the card has no TF32")
    run_python(program, NDBRIDGE_TF32=1)


def test_the_threads_context_is_left_alone():
    driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
    before = context.value
    assert driver.cuCtxSetCurrent(None) == 0
    try:
        assert float((nd.ones((9, 9)) @ nd.ones((9, 9))).sum()) == 729
        assert driver.cuCtxGetCurrent(ctypes.byref(context)) == 0
        assert context.value is None
    finally:
        driver.cuCtxSetCurrent(ctypes.c_void_p(before))


@pytest.mark.stress  # For a moment it leaves the card's other users nothing.
def test_running_out_of_memory_is_survived():
    with pytest.raises(MemoryError, match="cannot allocate"):
        nd.evaluate(nd.empty(CUDA.memory_bytes - (1 << 20), dtype="u1"))
    assert float(nd.ones(5).sum()) == 5


def test_ctrl_c_stops_a_wait():
    source = """__global__ void spin(int *out) {
        for (long start = clock64(); clock64() - start < 4'000'000'000;) {}
        *out = 1;
    }"""
    a = nd.zeros(1, dtype="i4")
    nd.Kernel(source, "spin")(1, a)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        nd.evaluate(a)
    driver = ctypes.CDLL("libcuda.so.1")
    with primary_context(driver):
        assert driver.cuStreamQuery(None) == NOT_READY
    assert a.tolist() == [1]


def test_a_forked_child_has_its_own_copy_of_shared_memory(run_python):
    run_python("""
        import os
        import warnings
        import ndbridge as nd

        warnings.simplefilter("ignore")
        a = nd.ones(1 << 20, device="cuda", memory_kind="shared")
        view = nd.shared.asarray(a, copy=False)
        if os.fork() == 0:
            view += 1
            os._exit(bool(view.min() != 2))
        assert os.wait()[1] == 0
        assert float(a.max()) == 1
    """)


def test_a_forked_child_is_told_to_spawn(run_python):
    run_python("""
        import os
        import warnings
        import ndbridge as nd

        warnings.simplefilter("ignore")
        nd.set_default_device("cuda")
        a = nd.ones(3)
        if os.fork() == 0:
            for use in (a.tolist, lambda: nd.ones(3, device="cuda")):
                try:
                    use()
                except RuntimeError as error:
                    assert "spawn" in str(error)
                else:
                    os._exit(1)
            os._exit(nd.ones(3).device.id != "cpu")
        assert os.wait()[1] == 0
        assert a.tolist() == [1, 1, 1]
    """)

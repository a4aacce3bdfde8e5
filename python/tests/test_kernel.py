"""nd.Kernel: the user's own OpenCL C."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndbridge as nd

SOURCE = """
__kernel void axpy(float a, __global const float* x, __global float* y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
__kernel void negate(__global float* out, __global float* in) {
    out[get_global_id(0)] = -in[get_global_id(0)];
}
__kernel void scalars(__global long* out, char a, ushort b, int c, ulong d, float e, float2 z) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d >> 1; out[4] = e * 4; out[5] = z.x * z.y;
}
__kernel void pointers(__global float2* z, __constant float4* v,
                       __global uchar* flag, __global void* raw) {
    z[0] = v[0].wx; flag[1] = 1; *(__global short*)raw = 7;
}
__kernel void places(__global int* out) {
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    out[(x * 3 + y) * 4 + z] = 100 * x + 10 * y + z;
}
__kernel void mirror(__global int* x, __local int* block) {
    block[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[get_global_id(0)] = block[get_local_size(0) - 1 - get_local_id(0)];
}
typedef struct { int a, b; } pair;
__kernel void by_struct(pair p) {}
__kernel void by_vector(int4 v) {}
"""
axpy, negate, scalars, pointers, places, mirror = (
    nd.Kernel(SOURCE, name)
    for name in ("axpy", "negate", "scalars", "pointers", "places", "mirror")
)

pytestmark = [pytest.mark.usefixtures("no_leaks"), pytest.mark.not_on_cuda]


def floats(*values, **options):
    return nd.asarray(values, dtype=nd.float32, **options)


@pytest.mark.parametrize("kind", ["device", "shared", "host"])
def test_a_call_is_one_launch_and_no_transfer(opencl, counted, kind):
    x, y = floats(1, 2, memory_kind=kind), floats(10, 20, memory_kind=kind)
    axpy(2, 1, x, y)
    counted()
    nd.Kernel(SOURCE, "axpy")(2, np.float64(0.5), x, y)
    cost = counted()
    assert cost.kernels_launched == 1
    assert cost.kernels_compiled == cost.uploads == cost.downloads == 0
    assert y.tolist() == [11.5, 23]


def test_pending_work_is_ordered_around_the_kernel(opencl):
    y = floats(1, 2)
    before = y + 1
    axpy(2, 1, y + 10, y)
    assert (y.tolist(), before.tolist()) == ([12, 14], [2, 3])


def test_a_pending_array_can_be_written(opencl):
    x = floats(1, 2)
    y, twin = x + 1, x.copy()
    axpy(2, 1, x, y)
    axpy(2, 1, x, twin)
    assert (x.tolist(), y.tolist(), twin.tolist()) == ([1, 2], [3, 5], [2, 4])


VIEWS = {
    "start": lambda a: a[:2],
    "offset": lambda a: a[1:],
    "strided": lambda a: a[::-1, ::2],
    "transposed": lambda a: a.T,
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_are_read_and_written_in_c_order(opencl, view):
    h = np.arange(12, dtype="f4").reshape(3, 4)
    a = nd.asarray(h)
    steps = np.arange(view(h).size, dtype="f4")
    total = nd.asarray(steps)
    axpy(steps.size, 100, view(a), total)
    assert_array_equal(total.numpy(), steps + 100 * view(h).ravel())
    axpy(steps.size, 100, nd.asarray(steps), view(a))
    view(h)[...] += 100 * steps.reshape(view(h).shape)
    assert_array_equal(a.numpy(), h)


def test_views_of_one_array(opencl):
    a = floats(1, 2, 3, 4)
    negate(2, a[::2], a[::2])
    assert a.tolist() == [-1, 2, -3, 4]
    negate(2, a[1::2], a[::2])
    assert a.tolist() == [-1, 1, -3, 3]


def test_read_only_arrays_need_a_const_pointer(opencl):
    frozen, y = floats(1, 2), floats(0, 0)
    frozen.flags.writeable = False
    axpy(2, 1, frozen, y)
    axpy(2, 1, nd.broadcast_to(floats(5), (2,)), y)
    assert y.tolist() == [6, 7]
    with pytest.raises(ValueError, match=r"argument 2 .*read-only"):
        axpy(2, 1, y, frozen)


def test_empty_arrays(opencl):
    empty = floats()
    axpy(empty.size, 1, empty, empty)
    assert empty.tolist() == []


def test_numbers_take_the_types_of_their_parameters(opencl):
    out = nd.empty(6, dtype=nd.int64)
    scalars(1, out, -128, np.int64(65535), True, 2**64 - 1, np.float16(0.75), 2 - 3j)
    assert out.tolist() == [-128, 65535, 1, 2**63 - 1, 3, -6]


@pytest.mark.parametrize(
    ("position", "value", "error", "cause"),
    [
        (1, 128, OverflowError, r"argument 1 \(char a\): 128"),
        (2, -1, OverflowError, "-1 is out of bounds for uint16"),
        (3, 1.0, TypeError, "expected an integer"),
        (4, 2**64, OverflowError, "uint64"),
        (5, 1j, TypeError, "complex"),
        (5, "1", TypeError, "not str"),
        (0, 1, TypeError, "expected an array"),
        (0, np.zeros(6, "i8"), TypeError, "not ndarray"),
    ],
)
def test_a_wrong_argument_is_named(opencl, position, value, error, cause):
    args = [nd.empty(6, dtype=nd.int64), 0, 0, 0, 0, 0, 0]
    args[position] = value
    with pytest.raises(error, match=cause):
        scalars(1, *args)


def test_pointers_to_vectors_bytes_and_void(opencl):
    z, flags = nd.empty(1, dtype=nd.complex64), nd.asarray([False, False])
    raw = nd.empty(1, dtype=nd.int16)
    pointers(1, z, floats(1, 2, 3, 4), flags, raw)
    assert (z.tolist(), flags.tolist(), raw.tolist()) == ([4 + 1j], [False, True], [7])


def test_arrays_are_checked(opencl):
    y = floats(1)
    with pytest.raises(TypeError, match="takes 3 arguments, not 2"):
        axpy(1, y, y)
    with pytest.raises(TypeError, match="expected a number"):
        axpy(1, y, y, y)
    with pytest.raises(TypeError, match="float32, not int32"):
        axpy(1, 1, nd.empty(1, dtype=nd.int32), y)
    with pytest.raises(ValueError, match="cpu"):
        axpy(1, 1, y, floats(1, device="cpu"))
    assert y.tolist() == [1]


@pytest.mark.parametrize("name", ["by_struct", "by_vector"])
def test_parameters_that_cannot_be_passed(opencl, name):
    with pytest.raises(TypeError, match="cannot be passed"):
        nd.Kernel(SOURCE, name)(1, np.int64(1))


def test_three_dimensions(opencl):
    out = nd.empty((2, 3, 4), dtype=nd.int32)
    places(out.shape, out)
    assert_array_equal(out.numpy(), np.tensordot([100, 10, 1], np.indices(out.shape), 1))


def test_local_memory(opencl):
    x = nd.asarray(np.arange(6, dtype="i4"))
    mirror(6, x, 3 * 4, local_size=3)
    assert x.tolist() == [2, 1, 0, 5, 4, 3]


@pytest.mark.parametrize(
    ("global_size", "local_size", "local_bytes", "cause"),
    [
        ((), None, 4, "1 to 3 dimensions"),
        ((1, 1, 1, 1), None, 4, "1 to 3 dimensions"),
        (-1, None, 4, "must be positive"),
        (2**62, None, 4, "over the limit"),
        (4, 3, 4, "does not divide"),
        (4, 0, 4, "does not divide"),
        (4, (2, 2), 4, "differ in dimensions"),
        (2**20, 2**20, 4, "over the limit"),
        (1, 1, 0, "at least one byte"),
        (1, 1, 2**40, "over the limit"),
    ],
)
def test_bad_sizes(opencl, global_size, local_size, local_bytes, cause):
    with pytest.raises(ValueError, match=cause):
        mirror(global_size, nd.empty(4, dtype=nd.int32), local_bytes, local_size=local_size)


@pytest.mark.parametrize("size", [1.5, "1", None])
def test_a_size_must_be_an_integer(opencl, size):
    with pytest.raises(TypeError):
        mirror(size, nd.empty(4, dtype=nd.int32), 4)


@pytest.mark.parametrize(
    ("source", "name", "cause"),
    [
        ("__kernel void f() { misspelt = 1; }", "f", "misspelt"),
        (SOURCE, "saxpy", r"no kernel named \"saxpy\"; it has .*mirror"),
        (SOURCE, "axpy\0", "NUL"),
        ("", "f", "empty"),
    ],
    ids=["log", "name", "nul", "empty"],
)
def test_build_errors(opencl, source, name, cause):
    with pytest.raises(nd.BuildError, match=cause):
        nd.Kernel(source, name)(1)


def test_source_must_be_text():
    with pytest.raises(TypeError, match="must be str"):
        nd.Kernel(SOURCE.encode(), "axpy")


def test_cpu_names_the_remedy(cpu):
    with pytest.raises(nd.UnsupportedError, match="use an OpenCL device"):
        axpy(1, 1, floats(1), floats(1))


def test_the_arrays_choose_the_device_and_a_kernel_pickles(opencl):
    y = floats(1)
    with nd.default_device("cpu"):
        pickle.loads(pickle.dumps(axpy))(1, 2, y, y)
    assert y.tolist() == [3]


def test_threads_share_a_kernel(opencl):
    def accumulate(step):
        one, total = floats(1, device=opencl), floats(0, device=opencl)
        for _ in range(100):
            axpy(1, step, one, total)
        return total.item()

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(accumulate, range(8))) == [100 * step for step in range(8)]

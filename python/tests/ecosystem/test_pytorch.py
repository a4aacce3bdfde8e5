"""PyTorch as a DLPack consumer: itself where it is installed, and a strict stand-in anywhere."""

import ctypes as c
import gc
import sys
import types
import warnings

import numpy as np
import pytest
from capsules import NAME, Tensor, capsule_pointer
from samples import DTYPES, SHAPES, VIEWS, sample

import ndbridge as nd

rename = c.PYFUNCTYPE(c.c_int, c.py_object, c.c_char_p)(("PyCapsule_SetName", c.pythonapi))
USED = b"used_" + NAME
KINDS = {0: "i", 1: "u", 2: "f", 5: "c", 6: "b"}


def consume(capsule):
    """Reads a tensor by the specification alone, and fails as PyTorch 2.11 does."""
    address = capsule_pointer(capsule, NAME)
    tensor = Tensor.from_address(address)
    if tensor.device_type != 1:
        tensor.deleter(address)  # and the capsule keeps its name
        raise RuntimeError("INTERNAL ASSERT FAILED")
    assert (tensor.major, tensor.lanes, tensor.device_id, tensor.offset) == (1, 1, 0, 0)
    dtype = np.dtype(f"{KINDS[tensor.code]}{tensor.bits // 8}")
    shape, strides = tensor.shape[: tensor.ndim], tensor.strides[: tensor.ndim]
    values = np.empty(shape, dtype)
    for index in np.ndindex(*shape):
        step = sum(i * stride for i, stride in zip(index, strides, strict=True))
        assert step >= 0, "PyTorch would abort"
        assert tensor.data % dtype.alignment == 0
        element = c.string_at(tensor.data + step * dtype.itemsize, dtype.itemsize)
        values[index] = np.frombuffer(element, dtype)[0]
    rename(capsule, USED)
    tensor.deleter(address)
    return values


STAND_IN = """
def from_dlpack(x, **options):
    return consume(x.__dlpack__(max_version=(1, 0), **options) if hasattr(x, "__dlpack__") else x)
"""


@pytest.fixture(params=["stand-in", "PyTorch"])
def from_dlpack(request, monkeypatch):
    if request.param != "stand-in":
        return pytest.importorskip("torch").from_dlpack
    module = types.ModuleType("torch.utils.dlpack")
    module.consume = consume
    exec(STAND_IN, vars(module))
    monkeypatch.setitem(sys.modules, "torch", module)
    return module.from_dlpack


def assert_equal(tensor, host):
    got = np.asarray(tensor)
    assert (got.dtype, got.shape, got.tolist()) == (host.dtype, host.shape, host.tolist())


def test_every_dtype_shape_and_layout(cpu, no_leaks, from_dlpack):
    for dtype in DTYPES:
        for shape in SHAPES:
            assert_equal(from_dlpack(nd.asarray(sample(shape, dtype))), sample(shape, dtype))
    views = [view for name, view in VIEWS.items() if name != "reversed"]
    for view in [*views, lambda x: x[:1][::-1], lambda x: x[:, :0, ::-1]]:
        assert_equal(from_dlpack(view(nd.asarray(sample((2, 3, 4))))), view(sample((2, 3, 4))))


@pytest.mark.parametrize("options", [{}, {"copy": True}])
@pytest.mark.not_on_cuda
def test_an_opencl_array_is_refused_with_the_remedy(opencl, no_leaks, from_dlpack, options):
    with pytest.raises(BufferError, match=r"torch.from_numpy\(a.numpy\(\)\)"):
        from_dlpack(nd.ones(3), **options)


@pytest.mark.not_on_cuda
def test_other_consumers_get_the_opencl_capsule(opencl, from_dlpack):
    capsule = nd.ones(3).__dlpack__(max_version=(1, 0))
    assert Tensor.from_address(capsule_pointer(capsule, NAME)).device_type == 4


@pytest.mark.not_on_cuda
def test_a_capsule_that_was_deleted_but_not_renamed_frees_once(opencl, no_leaks, from_dlpack):
    for _ in range(20):
        capsule = nd.ones(3).__dlpack__(max_version=(1, 0))
        with pytest.raises(RuntimeError, match="INTERNAL ASSERT"):
            from_dlpack(capsule)
        successor = nd.asarray([1, 2])  # which takes over the loan's handle
        del capsule
        gc.collect(0)
        assert successor.tolist() == [1, 2]


def test_negative_strides_are_refused_unless_copied(cpu, no_leaks, from_dlpack):
    a = nd.asarray(sample((2, 3)))[:, ::-1]
    with pytest.raises(BufferError, match=r"negative strides.*a.copy\(\)"):
        from_dlpack(a)
    assert_equal(from_dlpack(a, copy=True), sample((2, 3))[:, ::-1])
    assert np.from_dlpack(a).strides == a.strides


def test_read_only_memory_gives_a_warning(cpu, from_dlpack):
    a = nd.broadcast_to(nd.asarray(sample((3,))), (2, 3))
    with pytest.warns(UserWarning, match="no read-only tensors"):
        assert_equal(from_dlpack(a), a.numpy())
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        from_dlpack(a, copy=True)


@pytest.mark.parametrize("name", ["as_tensor", "asarray", "tensor"])
def test_pytorchs_constructors(device, name):
    make = getattr(pytest.importorskip("torch"), name)
    a = nd.asarray(sample((2, 3)))
    with pytest.raises(BufferError, match="PyTorch"):
        make(a[::-1])
    assert_equal(make(a.to_device("cpu")), sample((2, 3)))


def test_pytorch_reads_and_writes_the_same_memory(cpu):
    torch = pytest.importorskip("torch")
    a, tensor = nd.asarray(sample((2, 3))), torch.zeros(2, 3)
    torch.from_dlpack(a[:, 1:].T).add_(10)
    nd.from_dlpack(tensor[:, 1:].T)[0] = 5
    assert a.tolist() == [[1, 12, 13], [4, 15, 16]]
    assert tensor.tolist() == [[0, 5, 0], [0, 5, 0]]
    with pytest.raises(BufferError, match="not supported"):
        nd.from_dlpack(tensor.bfloat16())

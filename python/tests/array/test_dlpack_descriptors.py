"""Tensors that no library here would make, described by hand."""

import ctypes as c
import gc
import random

import numpy as np
import pytest
from capsules import NAME, Deleter, Tensor, capsule_pointer, new_capsule
from samples import FUZZ_ROUNDS, assert_same, sample

import ndbridge as nd

MEMORY = sample((64,))


class Producer:
    """Describes MEMORY as float32 of shape (2, 3), but for the fields given."""

    def __init__(self, shape=(2, 3), strides=None, **changes):
        self.deletions = deletions = []
        fields = {"major": 1, "data": MEMORY.ctypes.data, "device_type": 1, "code": 2, "bits": 32}
        fields |= {"lanes": 1, "ndim": len(shape or ()), "deleter": Deleter(deletions.append)}
        for name, values in (("shape", shape), ("strides", strides)):
            if values is not None:
                fields[name] = (c.c_int64 * len(values))(*values)
        self.tensor = Tensor(**fields | changes)
        self.capsule = new_capsule(c.addressof(self.tensor), NAME, None)

    def __dlpack_device__(self):
        return self.tensor.device_type, self.tensor.device_id

    def __dlpack__(self, **options):
        return self.capsule

    def assert_deleted_once_if_taken(self):
        assert len(self.deletions) == ("used_" in repr(self.capsule))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, MEMORY[:6].reshape(2, 3)),
        ({"offset": 8, "minor": 99}, MEMORY[2:8].reshape(2, 3)),
        ({"shape": (3,), "strides": (-2,), "offset": 16}, MEMORY[4::-2]),
        ({"shape": (1, 2), "strides": (2**63 - 1, 1)}, MEMORY[None, :2]),
        ({"shape": (0, 2), "strides": (-(2**63), 2**62), "data": 0}, sample((0, 2))),
        ({"shape": None}, MEMORY[0]),
        ({"device_type": 3}, MEMORY[:6].reshape(2, 3)),
    ],
    ids=str,
)
def test_unusual_but_valid_tensors(fields, expected):
    producer = Producer(**fields)
    a = nd.from_dlpack(producer)
    assert_same(a, expected)
    assert not producer.deletions
    with pytest.raises(BufferError, match="unused"):
        nd.from_dlpack(producer)
    del a
    assert producer.deletions == [c.addressof(producer.tensor)]


def test_a_tensor_needs_no_deleter():
    producer = Producer(deleter=Deleter())
    assert nd.from_dlpack(producer).shape == (2, 3)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"major": 2}, "version 2"),
        ({"ndim": -1}, "dimensions"),
        ({"shape": (1,) * 65}, "limit is 64"),
        ({"shape": None, "ndim": 2}, "no shape"),
        ({"shape": (2, -3)}, "negative"),
        ({"shape": (0, -3)}, "negative"),
        ({"shape": (2**32, 2**32)}, "too big"),
        ({"shape": (2**58,)}, "beyond any memory"),
        ({"strides": (2**62, 1)}, "beyond any memory"),
        ({"shape": (2**30,), "strides": (2**40,)}, "beyond any memory"),
        ({"strides": (-(2**50), 1)}, "no valid address"),
        ({"data": 0}, "no valid address"),
        ({"data": 2**64 - 4}, "beyond any memory"),
        ({"offset": 2**64 - 4}, "beyond any memory"),
        ({"offset": 1}, "aligned"),
        ({"code": 4, "bits": 16}, "not supported"),
        ({"bits": 0}, "not supported"),
        ({"lanes": 4}, "not supported"),
        ({"device_type": 2}, "device type 2|neither GPU memory"),  # with no cuda device, or one
        ({"device_type": 10}, "device type 10"),
        ({"device_type": 4, "device_id": 99}, "foreign"),
    ],
    ids=str,
)
def test_a_bad_tensor_is_named_and_given_back(no_leaks, fields, cause):
    producer = Producer(**fields)
    with pytest.raises(BufferError, match=cause):
        nd.from_dlpack(producer)
    gc.collect()
    producer.assert_deleted_once_if_taken()


def test_a_producer_that_returns_no_capsule_or_an_unwanted_copy():
    producer = Producer(flags=2)
    with pytest.raises(BufferError, match="made a copy"):
        nd.from_dlpack(producer, copy=False)
    producer.capsule = 7
    with pytest.raises(BufferError, match="capsule"):
        nd.from_dlpack(producer)


def test_another_kind_of_device_is_asked_for_a_host_copy(device):
    class Foreign(Producer):
        def __dlpack_device__(self):
            return (10 if device.id.startswith("cuda") else 2), 0  # ROCm or CUDA

        def __dlpack__(self, *, dl_device, max_version):
            assert dl_device == (1, 0)
            return self.capsule

    producer = Foreign()
    a = nd.from_dlpack(producer, device=device)
    assert (a.device, a.tolist()) == (device, [[1, 2, 3], [4, 5, 6]])
    del a
    producer.assert_deleted_once_if_taken()


@pytest.fixture
def exported(opencl):
    """The descriptor of a view of an OpenCL array."""
    capsule = nd.asarray(MEMORY)[4::2].__dlpack__(max_version=(1, 0))
    yield Tensor.from_address(capsule_pointer(capsule, NAME))


@pytest.mark.not_on_cuda
def test_an_opencl_export_is_a_buffer_and_an_offset(exported):
    assert (exported.major, exported.flags, exported.device_type, exported.offset) == (1, 0, 4, 16)
    assert (exported.ndim, exported.shape[0], exported.strides[0]) == (1, 30, 2)


@pytest.mark.parametrize("fields", [{"offset": 2**40}, {"strides": (-3, 1)}, {"shape": (2**30,)}])
@pytest.mark.not_on_cuda
def test_an_opencl_tensor_must_lie_within_its_buffer(exported, fields):
    producer = Producer(device_type=4, device_id=exported.device_id, data=exported.data, **fields)
    with pytest.raises(BufferError, match="outside its buffer"):
        nd.from_dlpack(producer)
    gc.collect()


@pytest.mark.not_on_cuda
def test_a_buffer_of_a_foreign_context_is_refused(exported):
    cl, pointer = c.CDLL("libOpenCL.so.1"), c.c_void_p
    cl.clCreateContext.restype = cl.clCreateBuffer.restype = pointer
    ours, hardware, size = pointer(), pointer(), c.c_size_t(c.sizeof(pointer))
    mem_context, context_devices, read_write = 0x1106, 0x1081, c.c_uint64(1)
    assert (
        cl.clGetMemObjectInfo(pointer(exported.data), mem_context, size, c.byref(ours), None) == 0
    )
    assert cl.clGetContextInfo(ours, context_devices, size, c.byref(hardware), None) == 0
    context = pointer(cl.clCreateContext(None, 1, c.byref(hardware), None, None, None))
    buffer = cl.clCreateBuffer(context, read_write, c.c_size_t(24), None, None)
    producer = Producer(device_type=4, device_id=exported.device_id, data=buffer)
    with pytest.raises(BufferError, match="another context"):
        nd.from_dlpack(producer)
    gc.collect()
    producer.assert_deleted_once_if_taken()
    assert cl.clReleaseMemObject(pointer(buffer)) == cl.clReleaseContext(context) == 0


def test_fuzzed_descriptors_are_read_as_described_or_refused(no_leaks):
    rng, compared = random.Random(1), 0
    extremes = [-(2**63), -(2**40), -1, 2**31, 2**55, 2**61, 2**63 - 1]

    def pick(usual, odd=extremes):
        return rng.choice(usual if rng.random() < 0.93 else odd)

    for _ in range(FUZZ_ROUNDS):
        shape = [pick(range(4)) for _ in range(rng.randrange(4))]
        strides, offset = [pick(range(-3, 4)) for _ in shape], pick([128], [1, 2**56, 2**63])
        odd = {"bits": pick([32], [0, 7, 255]), "device_type": pick([1], [0, -1, 2, 99])}
        producer = Producer(shape, strides, offset=offset, flags=rng.getrandbits(64), **odd)
        try:
            a = nd.from_dlpack(producer)
        except BufferError:
            pass
        else:
            assert a.shape == tuple(shape)
            # Nothing can tell whether a host address is mapped, so only these are read.
            if offset == 128 and max(map(abs, shape + strides), default=0) < 4:
                steps = [4 * stride for stride in strides]
                assert_same(a, np.lib.stride_tricks.as_strided(MEMORY[32:], shape, steps))
                compared += 1
            del a
        producer.assert_deleted_once_if_taken()
    assert compared > FUZZ_ROUNDS // 4

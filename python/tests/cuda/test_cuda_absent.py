"""What holds with no GPU: the errors, and the reading of the protocols."""

from types import SimpleNamespace

import numpy as np
import pytest

import ndbridge as nd
from ndbridge._array.cuda import Described, parse

without_cuda = pytest.mark.skipif(bool(nd.devices("cuda")), reason="there is a cuda device")
INTERFACE = {"version": 3, "shape": (2, 3), "typestr": "<f4", "data": (1 << 40, False)}


@without_cuda
@pytest.mark.parametrize("name", ["cuda", "cuda:0"])
def test_asking_for_cuda_says_why_there_is_none(name):
    with pytest.raises(ValueError, match=r"CUDA is unavailable.*driver"):
        nd.zeros(3, device=name)


@without_cuda
def test_a_cuda_array_is_refused_for_that_reason():
    with pytest.raises(ValueError, match="CUDA is unavailable"):
        nd.asarray(SimpleNamespace(__cuda_array_interface__=INTERFACE))
    producer = SimpleNamespace(__dlpack_device__=lambda: (2, 0), __dlpack__=None)
    with pytest.raises(BufferError, match=r"CUDA is unavailable.*pass device="):
        nd.from_dlpack(producer)


@without_cuda
def test_asking_in_vain_costs_a_forked_child_nothing(run_python):
    run_python("""
        import os
        import ndbridge as nd

        assert nd.devices("cuda") == []
        if os.fork() == 0:
            try:
                nd.Device("opencl:99")
            except ValueError as error:
                os._exit("fork" in str(error))
            os._exit(2)
        assert os.wait()[1] == 0
    """)


def test_devices_are_listed_by_api():
    assert nd.devices() == nd.devices("cpu") + nd.devices("opencl")
    assert all(d.id == f"cuda:{i}" for i, d in enumerate(nd.devices("cuda")))
    with pytest.raises(ValueError, match="'cuda', not 'gpu'"):
        nd.devices("gpu")


def test_only_cuda_arrays_have_the_interface(device):
    assert hasattr(nd.zeros(3), "__cuda_array_interface__") == device.id.startswith("cuda")


def test_an_array_that_numpy_converts_goes_to_the_default_device(cpu):
    class LikeJax:
        __cuda_array_interface__ = INTERFACE

        def __array__(self, dtype=None, copy=None):
            return np.arange(3)

    a = nd.asarray(LikeJax())
    assert (a.device, a.tolist()) == (cpu, [0, 1, 2])


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"version": 0, "descr": [("", "<f4")], "mask": None, "strides": None}, {}),
        ({"shape": [2, np.int64(3)], "strides": [-4, 8]}, {"strides": (-4, 8)}),
        ({"data": (1 << 40, True), "stream": 2}, {"read_only": True, "stream": 2}),
        ({"shape": (0,), "data": (None, False)}, {"shape": (0,), "address": 0}),
        ({"shape": (), "typestr": "|b1"}, {"shape": (), "dtype": nd.bool}),
    ],
)
def test_an_interface_is_read(changes, expected):
    usual = Described(nd.float32, (2, 3), None, 1 << 40, False, None)
    assert parse(INTERFACE | changes) == usual._replace(**expected)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 4}, "version is 4"),
        ({"mask": object()}, "mask"),
        ({"typestr": ">f4"}, ">f4 is not supported"),
        ({"typestr": "<V2"}, "V2 is not supported"),
        ({"typestr": "what"}, "what"),
        ({"strides": (4,)}, "1 strides for 2"),
        ({"strides": (4, 1 << 70)}, "beyond any memory"),
        ({"shape": (2, -3)}, "beyond any memory"),
        ({"shape": (2.0, 3)}, "integer"),
        ({"data": 1 << 40}, "unpack"),
        ({"stream": 0}, "0 is no CUDA stream"),
        ({"stream": -1}, "-1 is no CUDA stream"),
        ({"stream": 7}, "7 is no CUDA stream"),
        ({"stream": "1"}, "not str"),
    ],
)
def test_a_bad_interface_is_refused(changes, cause):
    with pytest.raises(BufferError, match=cause):
        nd.asarray(SimpleNamespace(__cuda_array_interface__=INTERFACE | changes), device="cpu")


def test_a_missing_field_is_named():
    with pytest.raises(BufferError, match="lacks 'typestr'"):
        parse({"version": 3})

"""Pickle format 1."""

import io
import pickle
import random

import numpy as np
import pytest
from samples import (
    FUZZ_ROUNDS,
    GOLDEN,
    MEMORY_KINDS,
    SHAPES,
    VIEWS,
    Tagged,
    assert_same,
    dtypes_of,
    header,
    mutated,
    round_trip,
    sample,
    written,
)

import ndbridge as nd
from ndbridge._io.pickle import _rebuild_v1

PROTOCOLS = [2, 3, 4, 5]


@pytest.mark.parametrize("protocol", [0, 1, *PROTOCOLS])
def test_every_dtype_and_shape(device, no_leaks, protocol):
    for dtype in dtypes_of(device):
        for shape in SHAPES:
            assert_same(
                round_trip(nd.asarray(sample(shape, dtype)), protocol), sample(shape, dtype)
            )


def test_every_bit_is_kept(device):
    host = np.array([0x7FC00001, 0xFF800001, 0x80000000, 1], "u4").view("f4")
    assert_same(round_trip(nd.asarray(host)), host)


@pytest.mark.parametrize("view", VIEWS)
def test_fortran_order_is_kept_and_any_other_becomes_c(device, view):
    b = round_trip(VIEWS[view](nd.asarray(sample((2, 3, 4)))))
    assert_same(b, VIEWS[view](sample((2, 3, 4))))
    assert (b.flags.f_contiguous, b.flags.c_contiguous) == (view == "fortran", view != "fortran")


def test_a_view_takes_only_its_own_elements(device):
    assert len(pickle.dumps(nd.zeros(10**6)[:3])) < 1000


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("view", VIEWS)
def test_header_and_data_are_a_npy_file(cpu, view, protocol):
    a = VIEWS[view](nd.asarray(sample((2, 3, 4)), memory_kind="host"))
    rebuild, (cls, kind, head, data), state = a.__reduce_ex__(protocol)
    assert (rebuild.__module__, rebuild.__name__) == ("ndbridge._pickle", "_rebuild_v1")
    assert (cls, kind, type(head), state) == (nd.Array, "host", bytes, None)
    assert type(data) is (pickle.PickleBuffer if protocol == 5 else bytes)
    assert head + bytes(data) == written(np.save, VIEWS[view](sample((2, 3, 4))))


def test_reduce_works_by_itself(device):
    rebuild, args, _ = nd.asarray([1, 2]).__reduce__()
    assert_same(rebuild(*args), [1, 2])


@pytest.mark.parametrize("carrier", [lambda buffer: buffer, bytes, bytearray, np.array])
def test_out_of_band_data_is_a_snapshot_both_ways(device, counted, carrier):
    a, buffers = nd.asarray(sample((1000,))), []
    counted()
    pickled = pickle.dumps(a, 5, buffer_callback=buffers.append)
    a[...] = 0
    b = pickle.loads(pickled, buffers=[carrier(buffer) for buffer in buffers])
    assert counted()[:4] == (1, 1, 4000, 4000)
    assert len(pickled) < 300
    np.asarray(buffers[0])[:] = 0
    assert_same(b, sample((1000,)))
    assert b.flags.writeable


@pytest.mark.parametrize("kind", MEMORY_KINDS)
def test_memory_kind_is_kept(device, kind):
    assert round_trip(nd.asarray([1], memory_kind=kind)).memory_kind == kind


def test_the_array_lands_writeable_on_the_default_device(device):
    a = nd.broadcast_to(nd.asarray(sample((3,))), (2, 3))
    assert pickle.dumps(a) == pickle.dumps(a.to_device("cpu"))
    with nd.default_device(nd.Device("cpu", fp64=False)) as other:
        b = round_trip(a)
    b[0] = 0
    assert (b.device, b.tolist()) == (other, [[0, 0, 0], [1, 2, 3]])


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_a_dtype_that_the_device_lacks(device, dtype):
    pickled = pickle.dumps(nd.ones(2, dtype, device="cpu"))
    with nd.default_device(nd.Device(device, fp64=False)), pytest.raises(ValueError) as caught:
        pickle.loads(pickled)
    assert dtype in str(caught.value)
    assert device.id in str(caught.value)


def golden_value():
    tagged = Tagged(sample((3,), "c8"), ["a", 1])
    return {
        "c": nd.asarray(sample((2, 3))),
        "fortran": nd.asarray(sample((2, 5), "i2"), order="F", memory_kind="host"),
        "empty": nd.asarray(sample((3, 0), "?")),
        "scalar": nd.asarray(sample((), "u8")),
        "subclass": tagged,
        "devices": [nd.Device("cpu"), nd.Device("cpu", fp64=False)],
    }


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_golden_pickles_load(device, protocol):
    loaded = pickle.loads((GOLDEN / f"format1-protocol{protocol}.pickle").read_bytes())
    expected = golden_value()
    assert loaded.pop("devices") == expected.pop("devices")
    assert loaded["subclass"].tags == ["a", 1]
    for name, b in expected.items():
        a = loaded[name]
        assert_same(a, b.numpy())
        assert (type(a), a.strides, a.memory_kind) == (type(b), b.strides, b.memory_kind)


def test_a_pickle_names_nothing_but_the_frozen_functions_and_the_class(cpu):
    found = set()

    class Recording(pickle.Unpickler):
        def find_class(self, module, name):
            found.add(f"{module}.{name}")
            return super().find_class(module, name)

    Recording(io.BytesIO(pickle.dumps(golden_value()))).load()
    assert found == {
        "ndbridge._pickle._rebuild_v1",
        "ndbridge._device._rebuild_device_v1",
        "ndbridge.Array",
        "samples.Tagged",
    }


@pytest.mark.parametrize("host", [sample((2, 3), ">c8"), sample((2, 3), ">i2").T])
def test_big_endian_payloads(device, host):
    payload = written(np.save, host)
    assert_same(_rebuild_v1(nd.Array, "device", payload[:128], payload[128:]), host)


INTACT = {"cls": nd.Array, "memory_kind": "device", "header": header(), "data": bytes(24)}
DAMAGE = [
    ("cls", dict, "subclass"),
    ("cls", nd.Array.__mro__[1], "subclass"),
    ("cls", nd.Array.__mro__[-2], "subclass"),
    ("cls", None, "subclass"),
    ("memory_kind", "texture", "memory_kind"),
    ("memory_kind", None, "memory kind"),
    ("header", "text", "header"),
    ("header", b"", "empty"),
    ("header", header()[:-5], "truncated"),
    ("header", header() + b"x", "stray"),
    ("header", header("(-2, -3)"), "negative"),
    ("header", header("(1099511627776,)"), "there are 24"),
    ("header", header("(4294967296, 4294967296)"), "too big"),
    ("header", header("(3,)", "'|O'"), "object"),
    ("data", bytes(23), "there are 23"),
    ("data", bytes(25), "there are 25"),
    ("data", None, "bytes-like"),
    ("data", np.array([None] * 3), "object"),
]


@pytest.mark.parametrize(("name", "value", "cause"), DAMAGE, ids=[row[2] for row in DAMAGE])
def test_damage_is_named(device, no_leaks, name, value, cause):
    with pytest.raises(ValueError, match=f"damaged pickle.*{cause}"):
        _rebuild_v1(**INTACT | {name: value})


def test_fuzzed_arguments_give_the_data_or_a_value_error(cpu, no_leaks):
    rng, accepted = random.Random(1), 0
    for _ in range(FUZZ_ROUNDS):
        args = INTACT | {"data": rng.randbytes(rng.choice([24, 24, 24, 0, 12, 48]))}
        if rng.random() < 0.8:
            args["header"] = mutated(rng, args["header"])
        if rng.random() < 0.2:
            args[rng.choice(list(args))] = rng.choice(DAMAGE)[1]
        try:
            a = _rebuild_v1(**args)
        except ValueError as error:
            assert "damaged pickle" in str(error)
        else:
            accepted += 1
            assert a.nbytes == len(args["data"])
            assert b">" in args["header"] or a.numpy().tobytes() == args["data"]
    assert accepted > FUZZ_ROUNDS // 20

""".npy files, against NumPy's reader and writer."""

import gzip
import io
import os
import random
import types

import numpy as np
import pytest
from samples import (
    DTYPES,
    FUZZ_ROUNDS,
    GOLDEN,
    SHAPES,
    VIEWS,
    Tagged,
    Trickle,
    assert_same,
    dtypes_of,
    header,
    mutated,
    sample,
    written,
)

import ndbridge as nd

STREAMS = [io.BytesIO, Trickle]
MATRIX = sample((2, 3))


def test_every_dtype_and_shape_is_byte_for_byte_numpys(device, no_leaks):
    for dtype in dtypes_of(device):
        for shape in SHAPES:
            host = sample(shape, dtype)
            contents = written(np.save, host)
            assert written(nd.save, nd.asarray(host)) == contents
            assert_same(nd.load(io.BytesIO(contents)), host)


@pytest.mark.parametrize("shape", [(2, 3, 4), (3, 3, 2_000_001)], ids=["small", "several chunks"])
@pytest.mark.parametrize("view", VIEWS)
def test_every_layout_takes_one_transfer(device, counted, view, shape):
    host = np.random.default_rng(1).integers(0, 2**31, shape, "i4").view("f4")
    a, host = VIEWS[view](nd.asarray(host)), VIEWS[view](host)
    counted()
    file = io.BytesIO(written(nd.save, a))
    b = nd.load(file)
    assert counted()[:4] == (1, 1, host.nbytes, host.nbytes)
    file.seek(0)
    theirs = np.load(file)
    assert b.strides == theirs.strides
    assert np.array_equal(theirs.view("i4"), host.view("i4"))
    assert np.array_equal(b.numpy().view("i4"), host.view("i4"))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_formats_and_byte_orders(device, version):
    for dtype in dtypes_of(device):
        host = sample((2, 3), dtype.newbyteorder(">")).T
        a = nd.load(Trickle(written(np.lib.format.write_array, host, version)))
        assert_same(a, host)
        assert a.flags.f_contiguous


def test_golden_file(device):
    expected = [MATRIX, sample((2, 5), "i2").T, sample((), "c8"), sample((3, 0), "?")]
    golden = (GOLDEN / "arrays.npy").read_bytes()
    assert b"".join(written(nd.save, nd.asarray(host)) for host in expected) == golden
    stream = io.BytesIO(golden)
    for host in expected:
        assert_same(nd.load(stream), host)


@pytest.mark.filterwarnings("ignore:Reading `.npy` or `.npz` file required additional")
@pytest.mark.parametrize(
    "text",
    [
        "{'shape': (2, 3), 'fortran_order': True, 'descr': '<f4', }\n",
        '{"descr": "<f4", "fortran_order": False, "shape": (2, 3), }\n',
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}\n",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L), }\n",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }".ljust(69) + "\n",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)} # it's by {a tool}\n",
        "{'descr': '<f4',  # type\r\n\f'fortran_order': False, \\\n'shape': (+0b1_0, 0x3)}\n",
        "{r'descr': '\\x3c' 'f4', '''fortran_order''': False, U'shape': (2, 3)}\n",
    ],
)
def test_headers_of_other_writers(device, text):
    contents = header(text=text) + MATRIX.tobytes()
    assert_same(nd.load(io.BytesIO(contents)), np.load(io.BytesIO(contents)))


@pytest.mark.filterwarnings("ignore:.*alias.*deprecated")
def test_every_spelling_of_a_dtype_that_numpy_reads(cpu):
    letters = [order + code for order in ("", "<", ">", "=", "|") for code in np.typecodes["All"]]
    spellings = [*letters, *map(str, np.sctypeDict), "<f08", ">i+2"]
    readable = [name for name in spellings if np.dtype(name).newbyteorder("=") in DTYPES]
    assert {"<l", "float", "uintc", ">P"} < set(readable)
    for name in readable:
        contents = header(descr=repr(name)) + sample((2, 3), name).tobytes()
        assert_same(nd.load(io.BytesIO(contents)), np.load(io.BytesIO(contents)))


@pytest.mark.parametrize("value", [3, [[1.5], [2]], MATRIX.T, MATRIX[:, ::2], sample((2,), ">i2")])
def test_host_data_is_saved_without_a_device(counted, value):
    assert written(nd.save, value) == written(np.save, value)
    assert counted()[:4] == (0, 0, 0, 0)


def test_subclasses_and_lists_of_arrays(cpu):
    a = Tagged(MATRIX, [])
    assert written(nd.save, a) == written(nd.save, list(a)) == written(np.save, MATRIX)


@pytest.mark.filterwarnings("ignore:.*masked element")
@pytest.mark.parametrize("value", [[object()], ["text"], np.ma.ones(2), [1, np.ma.masked]])
def test_what_could_not_be_loaded_is_not_saved(value):
    file = io.BytesIO()
    with pytest.raises(TypeError, match=r"object|string|masked"):
        nd.save(file, value)
    assert file.tell() == 0


@pytest.mark.parametrize("spell", [str, os.fsencode, lambda path: path])
def test_paths_get_a_suffix(cpu, tmp_path, spell):
    for name in ("a", "b.npy", "c.txt"):
        nd.save(spell(tmp_path / name), MATRIX)
    assert sorted(os.listdir(tmp_path)) == ["a.npy", "b.npy", "c.txt.npy"]
    assert_same(nd.load(spell(tmp_path / "a.npy")), MATRIX)
    with pytest.raises(FileNotFoundError):
        nd.load(spell(tmp_path / "a"))


def test_the_device_can_be_chosen(device):
    single = nd.Device(device, fp64=False)
    assert nd.load(io.BytesIO(written(np.save, MATRIX)), device=single).device is single
    with pytest.raises(ValueError, match="float64"):
        nd.load(io.BytesIO(written(np.save, 1.0)), single)


@pytest.mark.parametrize("opener", [open, gzip.open, io.FileIO])
def test_several_arrays_in_one_stream(device, tmp_path, opener):
    hosts = [MATRIX, sample((0,)), sample((), "i1"), MATRIX.T]
    for host in hosts:
        with opener(tmp_path / "stream", "ab") as file:
            nd.save(file, nd.asarray(host))
    with opener(tmp_path / "stream", "rb") as file:
        for host in hosts:
            assert_same(nd.load(file), host)
        with pytest.raises(EOFError):
            nd.load(file)


def test_short_reads_and_writes_of_several_chunks(device, counted):
    host = sample((5_000_001,), ">i4")
    stream = Trickle(step=100_001)
    nd.save(stream, nd.asarray(host))
    nd.save(stream, host)
    stream.inner.seek(0)
    loaded = [nd.load(stream), nd.load(stream)]
    assert counted()[:2] == (3, 1)
    assert all(np.array_equal(a.numpy(), host) for a in loaded)


def test_a_writer_may_keep_what_it_is_given_and_return_nothing(cpu):
    host, kept = sample((5_000_001,)), []
    nd.save(types.SimpleNamespace(write=kept.append), nd.asarray(host))
    assert b"".join(kept) == written(np.save, host)


def test_a_file_object_may_use_arrays_and_files_itself(device, no_leaks):
    host, pieces = sample((3000,)), []

    def write(data):
        pieces.append(nd.load(io.BytesIO(written(nd.save, nd.asarray(data)))).numpy().tobytes())

    nd.save(types.SimpleNamespace(write=write), nd.asarray(host))
    assert len(pieces) > 1 and b"".join(pieces) == written(np.save, host)


@pytest.mark.parametrize("failure", [OSError("bad sector"), KeyboardInterrupt()], ids=repr)
def test_a_file_objects_exception_comes_out_and_frees_the_array(device, no_leaks, failure):
    contents = io.BytesIO(written(np.save, np.zeros(9 << 20, "u1")))

    def read(size):
        if contents.tell() > 5 << 20:
            raise failure
        return contents.read(size)

    with pytest.raises(type(failure)) as caught:
        nd.load(types.SimpleNamespace(read=read))
    assert caught.value is failure


def test_bool_bytes_become_zero_or_one(device):
    a = nd.load(io.BytesIO(header("(3,)", "'|b1'") + bytes([0, 1, 200])))
    assert a.view("u1").tolist() == [0, 1, 1]


def test_files_that_cannot_serve(cpu):
    for use in (nd.load, lambda file: nd.save(file, MATRIX)):
        with pytest.raises(TypeError, match="binary mode"):
            use(io.StringIO("text"))
        with pytest.raises(TypeError, match="not int"):
            use(0)
    ends = os.pipe2(os.O_NONBLOCK)
    with open(ends[0], "rb", buffering=0) as reader, open(ends[1], "wb", buffering=0) as writer:
        with pytest.raises(BlockingIOError):
            nd.load(reader)
        with pytest.raises(BlockingIOError):
            nd.save(writer, nd.zeros(10**6))


DAMAGE = [
    (b"\x80\x04N.", "not a .npy file"),
    (b"\x93NUMPY\4\0" + bytes(100), "version 4.0"),
    (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "limit of 64 KiB"),
    (b"\x93NUMPY\1\0\xff\xff{", "truncated .npy header"),
    (header("(2, -3)"), "negative"),
    (header("(4294967296, 4294967296)"), "too big"),
    (header("(1125899906842624,)") + bytes(24), "truncated .npy data.*there are 24"),
    (header("(100000000,)") + bytes(24), "truncated .npy data"),
    (written(np.save, np.array([print])), "object"),
    (written(np.save, np.array(["text"])), "string"),
    (written(np.save, np.zeros(1, "f4,i4")), "structured"),
]


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize(("contents", "cause"), DAMAGE, ids=[row[1] for row in DAMAGE])
def test_damage_is_named_before_any_allocation(device, counted, stream, contents, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        nd.load(stream(contents))
    assert counted().live_bytes <= 0, f"the traceback of {caught.value!r} holds an array"


@pytest.mark.parametrize("stream", STREAMS)
def test_a_file_cut_at_each_byte(cpu, stream):
    contents = written(np.save, MATRIX)
    for length in range(1, len(contents)):
        with pytest.raises(ValueError, match="truncated"):
            nd.load(stream(contents[:length]))


@pytest.mark.filterwarnings("ignore")
def test_fuzzed_files_give_what_numpy_reads_or_a_value_error(cpu, no_leaks):
    rng, accepted = random.Random(1), 0
    seeds = [written(np.lib.format.write_array, sample((2, 9), ">i4").T, (n, 0)) for n in (1, 2, 3)]
    for _ in range(FUZZ_ROUNDS):
        contents = mutated(rng, rng.choice(seeds)) or b"?"
        try:
            a = nd.load(rng.choice(STREAMS)(contents))
        except ValueError:
            continue
        accepted += 1
        # NumPy parses the header as Python, where a line break in the padding is an error.
        start = 10 if contents[6] == 1 else 12
        end = start + int.from_bytes(contents[8:start], "little")
        text = b" ".join(contents[start:end].split()).ljust(end - start)
        assert_same(a, np.load(io.BytesIO(contents[:start] + text + contents[end:])))
    assert accepted > FUZZ_ROUNDS // 50


def test_a_loaded_array_is_one_upload_and_shares_nothing(device, counted):
    file = io.BytesIO(written(np.save, np.arange(6, dtype="i4").reshape(2, 3).T))
    counted()
    a = nd.load(file)
    assert counted()[:4] == (1, 0, 24, 0)
    assert a.flags.owndata
    assert not np.may_share_memory(a, np.empty(1))
    assert a.tolist() == [[0, 3], [1, 4], [2, 5]]

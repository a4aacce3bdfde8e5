""".npz archives, against NumPy's reader and writer."""

import errno
import gc
import gzip
import io
import os
import random
import struct
import zipfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from isolation import in_fork, isolated
from samples import FUZZ_ROUNDS, GOLDEN, Trickle, assert_same, header, mutated, sample, written

import ndbridge as nd

ARRAYS = {"x": sample((2, 3)), "f": sample((2, 5), "i2").T, "0": sample(()), "e": sample((3, 0))}
SAVERS = ["savez", "savez_compressed"]


def assert_holds(archive, arrays=ARRAYS):
    assert archive.files == list(archive) == list(arrays)
    for name, host in arrays.items():
        assert_same(nd.asarray(archive[name]), host)


def zipped(contents, method=zipfile.ZIP_STORED, **forged):
    """Make an archive of one member, x, whose entry in the directory may lie."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("x.npy", contents)
        for field, value in forged.items():
            setattr(archive.filelist[0], field, value)
    return file.getvalue()


@pytest.mark.parametrize("saver", SAVERS)
def test_both_ways_with_numpy(device, no_leaks, tmp_path, saver):
    getattr(nd, saver)(tmp_path / "ours", **{name: nd.asarray(h) for name, h in ARRAYS.items()})
    getattr(np, saver)(tmp_path / "theirs", **ARRAYS)
    with np.load(tmp_path / "ours.npz") as ours, nd.load(tmp_path / "theirs.npz") as theirs:
        assert_holds(ours)
        assert_holds(theirs)
        assert type(theirs["x"]) is nd.Array


@pytest.mark.parametrize("saver", SAVERS)
def test_golden_archives(device, saver):
    with nd.load(GOLDEN / f"{saver}.npz") as archive:
        assert_holds(archive)


def test_compression_compresses(cpu):
    a = nd.zeros(3_000_000)
    contents = written(nd.savez_compressed, a)
    assert len(contents) * 100 < a.nbytes < len(written(nd.savez, a))
    assert_same(nd.load(io.BytesIO(contents))["arr_0"], np.zeros(3_000_000))


def test_positional_arrays_are_numbered(cpu):
    contents = written(nd.savez, [1], nd.asarray([2]), x=3)
    assert_holds(nd.load(io.BytesIO(contents)), {"x": 3, "arr_0": [1], "arr_1": [2]})
    assert_holds(nd.load(io.BytesIO(written(nd.savez))), {})
    with pytest.raises(ValueError, match="arr_0"):
        written(nd.savez, 1, arr_0=2)


def test_numpys_option_is_not_taken_for_an_array():
    with pytest.raises(TypeError, match="allow_pickle"):
        written(nd.savez, [1], allow_pickle=False)


def test_an_archive_is_a_lazy_mapping(device, counted):
    archive = nd.load(io.BytesIO(written(np.savez, **ARRAYS, text=[None])))
    assert isinstance(archive, Mapping)
    assert (len(archive), "x" in archive, "x.npy" in archive, 0 in archive) == (
        5,
        True,
        True,
        False,
    )
    assert archive.get("missing") is None
    assert "'text'" in repr(archive)
    assert counted().uploads == 0
    with nd.default_device(nd.Device("cpu", fp64=False)):
        assert archive["x"].device is device
    assert counted().uploads == 1
    with pytest.raises(ValueError, match=r"'text'.*object"):
        archive["text"]


HOST_ONLY = {
    "name": "run 1",
    "labels": ["a", "é数"],
    "empty": "",
    "bytes": b"ab",
    "raw": np.array([b"ab", b"c"]),
    "day": np.datetime64("2020-02-29"),
    "spans": np.arange(6).astype(">m8[s]").reshape(2, 3).T,
    "records": np.array([(1.5, [2, 3])], [("x", "f4"), ("数", "i2", 2)]),
    "wide": np.zeros(2, np.longdouble),
    "void": np.zeros(2, "V3"),
}


@pytest.mark.filterwarnings("ignore:Stored array in format 3.0")
@pytest.mark.parametrize("saver", SAVERS)
def test_members_that_only_numpy_holds(device, saver):
    ours = written(getattr(nd, saver), x=nd.asarray([1]), **HOST_ONLY)
    theirs = written(getattr(np, saver), x=[1], **HOST_ONLY)
    for load, contents in [(np.load, ours), (nd.load, ours), (nd.load, theirs)]:
        archive = load(io.BytesIO(contents))
        assert isinstance(archive["x"], nd.Array) == (load is nd.load)
        for name, value in HOST_ONLY.items():
            got, expected = archive[name], np.asarray(value)
            assert (type(got), got.dtype, got.shape) == (np.ndarray, expected.dtype, expected.shape)
            assert np.array_equal(got, expected) and got.flags.writeable


@pytest.mark.parametrize("value", [None, {"a": 1}, np.zeros(1, "f4,O"), np.array(["a"], "T")])
def test_objects_are_refused_before_anything_is_written(value):
    file = io.BytesIO()
    with pytest.raises(TypeError, match="object"):
        nd.savez(file, first=[1], second=value)
    assert file.tell() == 0


@pytest.mark.parametrize("saver", SAVERS)
def test_a_reader_that_ignores_the_directory_finds_each_member(cpu, saver):
    contents = written(getattr(nd, saver), **ARRAYS)
    at = 0
    for member in zipfile.ZipFile(io.BytesIO(contents)).infolist():
        assert at == member.header_offset
        crc, packed, size, name, extra = struct.unpack_from("<3I2H", contents, at + 14)
        assert (crc, packed, size) == (member.CRC, member.compress_size, member.file_size)
        at += 30 + name + extra + packed


@isolated
def test_an_open_archive_is_read_in_a_forked_child():
    archive = nd.load(io.BytesIO(written(nd.savez, **ARRAYS)))
    in_fork(lambda: (assert_holds(archive), archive.close()))
    assert_holds(archive)


def test_threads_may_read_members_at_once(cpu, tmp_path):
    nd.savez(tmp_path / "a", *(np.full(100_000, n) for n in range(32)))
    with nd.load(tmp_path / "a.npz") as archive, ThreadPoolExecutor(4) as pool:
        assert [a.numpy().mean() for a in pool.map(archive.get, archive)] == list(range(32))


@pytest.mark.filterwarnings("error")
def test_an_archive_closes_only_the_file_that_it_opened(cpu, tmp_path):
    path, bad = tmp_path / "a.npz", tmp_path / "bad.npz"
    nd.savez(path, x=1)
    bad.write_bytes(path.read_bytes()[:-30])
    gc.collect()
    before = os.listdir("/proc/self/fd")
    with open(path, "rb") as file:
        nd.load(file).close()
        assert not file.closed
    with nd.load(path) as archive:
        pass
    with pytest.raises(ValueError, match="closed"):
        archive["x"]
    with pytest.raises(ValueError, match="damaged"):
        nd.load(bad)
    assert nd.load(path)["x"].item() == 1
    assert os.listdir("/proc/self/fd") == before


@pytest.mark.parametrize("saver", SAVERS)
def test_streams_that_cannot_seek(cpu, tmp_path, saver):
    stream = Trickle()
    getattr(nd, saver)(stream, **ARRAYS)
    assert_holds(np.load(io.BytesIO(stream.inner.getvalue())))
    assert_holds(nd.load(Trickle(stream.inner.getvalue())))
    for opener in (open, gzip.open):
        with opener(tmp_path / opener.__module__, "ab") as file:
            getattr(nd, saver)(file, **ARRAYS)
        with opener(tmp_path / opener.__module__, "rb") as file:
            assert_holds(nd.load(file))


def test_names_are_plain_text(cpu, tmp_path):
    names = ["../up", "/root", "a/b/", "a\\b", "", " ", "é数", "x", "x.npy", "file", "$(x)", "%s\n"]
    arrays = {name: position for position, name in enumerate(names)}
    nd.savez(tmp_path / "a", **arrays)
    with nd.load(tmp_path / "a.npz") as archive:
        assert_holds(archive, arrays)
    assert os.listdir(tmp_path) == ["a.npz"]
    for name in ("a\0b", "\udc80", "x" * 70_000):
        with pytest.raises(ValueError, match=r"NUL|surrogates|limit"):
            written(nd.savez, **{name: 1})


INTACT = written(np.save, sample((2, 3)))
CLAIM = header("(1099511627776,)")
DAMAGE = [
    (zipped(INTACT)[:-10], "damaged .npz archive"),
    (zipped(INTACT, CRC=1), "CRC"),
    (zipped(INTACT + bytes(100_000), zipfile.ZIP_DEFLATED, CRC=1), "CRC"),
    (zipped(INTACT, flag_bits=1), "encrypted"),
    (zipped(INTACT, zipfile.ZIP_BZIP2), "compression method 12"),
    (zipped(b"\xff" * 9, compress_type=zipfile.ZIP_DEFLATED), "decompressing"),
    (zipped(INTACT, header_offset=2**63), "claims"),
    (zipped(INTACT[:-1]), "truncated .npy data"),
    (zipped(b""), "empty"),
    (zipped(b"some text"), "not a .npy file"),
    (zipped(CLAIM), "truncated .npy data"),
    (zipped(CLAIM, file_size=2**43), "claims"),
    (zipped(CLAIM, file_size=2**43, compress_size=2**43), "claims"),
    (zipped(CLAIM, zipfile.ZIP_DEFLATED, file_size=2**43), "truncated"),
    (zipped(header("(1099511627776,)", "'<U9'")), "truncated .npy data"),
    (zipped(header("(2,)", "[('x', '<f4'")), "malformed"),
    (zipped(written(np.save, ["text"]), CRC=1), "CRC"),
]


@pytest.mark.parametrize(("contents", "cause"), DAMAGE, ids=[row[1] for row in DAMAGE])
def test_damage_is_named(device, no_leaks, contents, cause):
    with pytest.raises(ValueError, match=cause):
        nd.load(io.BytesIO(contents))["x"]


def test_a_failing_disk_is_not_called_damage(cpu):
    class Failing(io.BytesIO):
        def read(self, size):
            if 100 < self.tell() < 5000:
                raise OSError(errno.EIO, "bad sector")
            return super().read(size)

    with pytest.raises(OSError, match="bad sector"):
        nd.load(Failing(written(np.savez, x=np.ones(10_000))))["x"]


def test_fuzzed_archives_give_the_saved_arrays_or_a_value_error(cpu, no_leaks, tmp_path):
    rng, accepted = random.Random(1), 0
    seeds = [written(getattr(np, saver), x=ARRAYS["x"], y=ARRAYS["x"]) for saver in SAVERS]
    with open(tmp_path / "fuzzed", "w+b") as real:
        for _ in range(FUZZ_ROUNDS):
            file = rng.choice([real, io.BytesIO()])
            file.seek(0)
            file.truncate(file.write(mutated(rng, rng.choice(seeds)) or b"?"))
            file.seek(0)
            try:
                arrays = list(nd.load(file).values())
            except ValueError:
                continue
            accepted += len(arrays)
            for a in arrays:
                assert_same(a, ARRAYS["x"])
    assert accepted > FUZZ_ROUNDS // 50

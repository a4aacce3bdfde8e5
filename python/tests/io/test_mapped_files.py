"""nd.load with mmap_mode."""

import copy
import io
import os
import pickle

import numpy as np
import pytest
from go_support import SAMPLE, needs_go
from routine_table import ROUTINES, on_host

import ndbridge as nd

VALUES = np.arange(6000.0).reshape(3, -1)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.npy")
    np.save(path, np.asfortranarray(VALUES))
    return path


def test_modes_are_numpys(path, cpu):
    before = nd.stats().uploads
    reader, writer, private = (nd.load(path, mmap_mode=mode) for mode in ("r", "r+", "c"))
    assert nd.stats().uploads == before
    assert reader.device == cpu
    assert reader.flags.f_contiguous
    with pytest.raises(ValueError, match="read-only"):
        reader[0, 0] = 1
    private[0, 0], writer[0, 1] = -1, -2
    earlier = reader + 0
    np.load(path, mmap_mode="r+")[0, 2] = -3
    assert private[0, :3].tolist() == [-1, 1, 2]
    assert earlier[0, :3].tolist() == [0, -2, 2]
    assert reader[0, :3].tolist() == np.load(path)[0, :3].tolist() == [0, -2, -3]
    assert pickle.loads(pickle.dumps(reader)).flags.writeable


def test_saving_over_a_mapped_file_loses_nothing(path):
    mapped = nd.load(path, mmap_mode="r+")
    nd.save(path, mapped[1, :2])
    assert mapped.tolist() == VALUES.tolist()
    assert np.load(path).tolist() == VALUES[1, :2].tolist()


def into_open_file(save):
    def write(path, array):
        with open(path, "r+b") as file:
            save(file, array)
            file.truncate()

    return write


@pytest.mark.parametrize(
    ("save", "load"),
    [
        (nd.save, np.load),
        (np.save, np.load),
        (into_open_file(nd.save), np.load),
        (into_open_file(nd.savez), lambda path: np.load(path)["arr_0"]),
        (lambda path, a: a.tofile(path), lambda path: np.fromfile(path, "i4")),
        (lambda path, a: a.dump(path), lambda path: pickle.loads(path.read_bytes())),
    ],
)
def test_an_array_is_written_whole_to_its_own_file(tmp_path, cpu, save, load):
    path, values = tmp_path / "a.npy", np.arange(3 << 20, dtype="i4")  # several chunks
    np.save(path, values)
    save(path, nd.load(path, mmap_mode="r")[::-1])
    assert np.array_equal(load(path), values[::-1])


@pytest.mark.parametrize("change", [os.remove, lambda path: nd.save(path, [1])])
def test_the_array_keeps_a_file_that_is_deleted_or_replaced(path, change):
    mapped = nd.load(path, mmap_mode="r+")
    change(path)
    mapped += 1
    assert mapped.tolist() == (VALUES + 1).tolist()


@pytest.mark.parametrize("lost", [1, 40_000])  # Within its last page, nothing would fault.
@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_a_truncated_file_raises(path, device, mode, lost):
    mapped, whole = nd.load(path, mmap_mode=mode), path.read_bytes()
    os.truncate(path, len(whole) - lost)
    uses = [repr, np.array, np.from_dlpack, pickle.dumps, copy.deepcopy, lambda a: a[1, -1] + 1]
    uses += [lambda a: a.to_device(device) + 1, lambda a: nd.save(path, a)]
    with nd.default_device("cpu"):
        for use in [*uses, *ROUTINES.values()]:
            with pytest.raises(ValueError, match="was truncated"):
                on_host(use(mapped))
    path.write_bytes(whole)
    assert mapped.tolist() == VALUES.tolist()


@needs_go
def test_go_code_survives_a_truncated_file(run_python):
    # In a process of its own, since pytest puts faulthandler in front of Go's signal handler.
    program = """
        import os, sys, numpy as np, pytest, ndbridge as nd
        m = nd.go.load(sys.argv[1])
        np.save("a.npy", np.ones(1 << 20))
        ours, numpys = nd.load("a.npy", mmap_mode="r+"), np.load("a.npy", mmap_mode="r+")
        os.truncate("a.npy", 200)
        with pytest.raises(RuntimeError, match="was truncated"):
            m.Sum(ours)
        with pytest.raises(ValueError, match="memory fault"):
            nd.from_dlpack(numpys).sum()
        with pytest.raises(nd.go.GoError, match="invalid memory address"):
            m.Sum(numpys)
        assert m.Sum(np.ones(3)) == 3
    """
    run_python(program, SAMPLE)


def test_an_archive_is_read(tmp_path):
    np.savez(tmp_path / "a.npz", x=[1, 2])
    with nd.load(tmp_path / "a.npz", mmap_mode="r") as archive:
        assert archive["x"].tolist() == [1, 2]


def test_refusals(path):
    with pytest.raises(ValueError, match="mmap_mode must be"):
        nd.load(path, mmap_mode="w+")
    with pytest.raises(ValueError, match="needs a path"):
        nd.load(io.BytesIO(path.read_bytes()), mmap_mode="r")
    with pytest.raises(FileNotFoundError):
        nd.load(path.with_name("missing.npy"), mmap_mode="r")
    np.save(path, VALUES.astype(">f8"))
    with pytest.raises(ValueError, match="big-endian"):
        nd.load(path, mmap_mode="r")


def test_only_cpu_maps(path, opencl):
    with pytest.raises(ValueError, match="to_device"):
        nd.load(path, opencl, mmap_mode="r")
    assert nd.load(path, "cpu", mmap_mode="r").to_device(opencl).tolist() == VALUES.tolist()

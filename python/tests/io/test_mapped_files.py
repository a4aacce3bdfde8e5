"""nd.load with mmap_mode."""

import io
import os
import pickle

import numpy as np
import pytest

import ndbridge as nd

VALUES = np.arange(6000.0).reshape(2, -1)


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


def test_a_truncated_file_raises(run_python, device):
    # In a process of its own, since pytest puts faulthandler in front of Go's signal handler.
    program = """
        import pickle, sys, numpy as np, pytest, ndbridge as nd
        np.save("a.npy", np.ones(1 << 20, "f4"))
        a = nd.load("a.npy", mmap_mode="r")
        np.save("a.npy", [1.0])
        for use in (nd.sum, repr, np.array, pickle.dumps, lambda a: a.to_device(sys.argv[1]) + 1):
            with pytest.raises(ValueError, match="truncated"):
                use(a)
    """
    run_python(program, device)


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

"""Saving to a path replaces the old file all at once, or not at all."""

import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from samples import written

import ndbridge as nd

NEW = written(np.save, [1])


@pytest.fixture
def old(tmp_path):
    """An existing file. The tests of internal/atomicfile also do without unnamed files."""
    (tmp_path / "old.npy").write_bytes(b"old")
    return tmp_path / "old.npy"


def test_the_mode_is_kept_and_a_new_file_follows_the_umask(old):
    old.chmod(0o604)
    nd.save(old, [1])
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (NEW, 0o604)
    new, plain = old.with_name("n" * 251 + ".npy"), old.with_name("plain")
    nd.save(new, [1])
    plain.touch()
    assert new.stat().st_mode == plain.stat().st_mode
    assert set(old.parent.iterdir()) == {old, new, plain}


def test_a_reader_keeps_the_old_contents(old):
    with open(old, "rb") as reader:
        nd.save(old, [1])
        assert reader.read() == b"old"


@pytest.mark.parametrize("target", ["old.npy", "missing"])
def test_links_are_followed(old, target):
    link = old.with_name("link.npy")
    link.symlink_to(target)
    nd.save(link, [1])
    assert link.is_symlink()
    assert old.with_name(target).read_bytes() == NEW


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("save", [nd.save, nd.savez])
def test_a_failure_leaves_the_old_file_alone(old, monkeypatch, save, failure):
    def fail(file, *args, **options):
        file.write(bytes(100_000))
        raise failure

    old = old.rename(old.with_suffix(".npz")) if save is nd.savez else old
    monkeypatch.setattr(np.lib.format, "write_array", fail)
    with pytest.raises(type(failure)):
        save(old, [1])
    assert (old.read_bytes(), list(old.parent.iterdir())) == (b"old", [old])


def test_a_write_that_runs_out_of_room(run_python):
    program = """
        import errno, os, pathlib, resource, ndbridge as nd
        a = nd.arange(100_000)
        os.mkdir("folder")
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        for save, name in [(nd.save, "a.npy"), (nd.savez, "a.npz"), (nd.savez_compressed, "a.npz")]:
            path = pathlib.Path("folder", name)
            path.write_bytes(b"old")
            try:
                save(path, a)
            except OSError as error:
                print(errno.errorcode[error.errno], path.read_bytes(), len(os.listdir("folder")))
            path.unlink()
    """
    done = run_python(program, NDBRIDGE_DEVICE="cpu")
    assert (done.stdout, done.stderr) == ("EFBIG b'old' 1\n" * 3, "")


def test_a_process_that_dies_leaves_the_old_file_alone(run_python, tmp_path):
    path = tmp_path / "folder" / "a.npy"
    path.parent.mkdir()
    path.write_bytes(b"old")
    try:
        os.close(os.open(path.parent, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        pytest.skip("the file system has no unnamed files")
    program = """
        import os, sys, numpy as np, ndbridge as nd
        np.lib.format.write_array = lambda file, *_, **__: (file.write(bytes(99_999)), os._exit(0))
        nd.save(sys.argv[1], [1])
    """
    run_python(program, path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


def test_errors_name_the_users_path(old):
    missing, folder = old.parent / "missing" / "a.npy", old.with_name("folder.npy")
    folder.mkdir()
    for path, error in ((missing, FileNotFoundError), (folder, IsADirectoryError)):
        with pytest.raises(error) as caught:
            nd.save(path, [1])
        assert caught.value.filename == str(path)


def test_a_file_that_may_not_be_written_is_not_replaced(run_python):
    program = """
        import os, pathlib, tempfile, pytest, ndbridge as nd
        nd.save("loads-the-modules", [1])
        if os.geteuid() == 0:  # who may write anything
            os.setuid(65534)
        with tempfile.TemporaryDirectory(dir="/tmp") as folder:
            old = pathlib.Path(folder, "old.npy")
            nd.save(old, [1])
            old.write_bytes(b"old")
            old.chmod(0o444)
            with pytest.raises(PermissionError):
                nd.save(old, [1])
            assert old.read_bytes() == b"old"
    """
    run_python(program)


@pytest.mark.parametrize("name", ["pipe", "pipe.npy"])
def test_a_fifo_is_written_in_place(cpu, tmp_path, name):
    os.mkfifo(tmp_path / name)
    with ThreadPoolExecutor(1) as pool:
        saved = pool.submit(nd.save, tmp_path / name, nd.arange(100_000))
        assert nd.load(tmp_path / name).tolist() == list(range(100_000))
        saved.result()
    assert [path.is_fifo() for path in tmp_path.iterdir()] == [True]


def test_a_device_is_written_in_place(tmp_path):
    controller, terminal = os.openpty()
    (tmp_path / "terminal.npy").symlink_to(os.ttyname(terminal))
    with open(controller, "rb") as reader, open(terminal, "wb"):
        nd.save(tmp_path / "terminal.npy", [1])
        assert reader.read(6) == b"\x93NUMPY"

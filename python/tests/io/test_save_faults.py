"""A save that is killed, or finds the disk full, leaves the old file."""

import os
import resource
import signal

import numpy as np
import pytest
from isolation import finish, isolated, start

import ndbridge as nd

SAVERS = [("save", "a.npy"), ("savez", "a.npz"), ("savez_compressed", "a.npz")]


def save_past_the_file_size_limit(saver, path):
    a = nd.asarray(np.random.default_rng(0).integers(2**62, size=2**18))
    resource.setrlimit(resource.RLIMIT_FSIZE, (a.nbytes // 2, a.nbytes // 2))
    getattr(nd, saver)(path, a)


def die_halfway(saver, path):
    # The system ends the process in the middle of a write, with no chance to clean up.
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    save_past_the_file_size_limit(saver, path)


@pytest.mark.parametrize(("saver", "name"), SAVERS)
def test_killed(cpu, tmp_path, saver, name):
    path = tmp_path / name
    path.write_bytes(b"old")
    finish(start(die_halfway, saver=saver, path=path), exit_code=-signal.SIGXFSZ)
    assert path.read_bytes() == b"old"
    nd.save(tmp_path / "a.npy", nd.asarray([1, 2]))
    assert np.load(tmp_path / "a.npy").tolist() == [1, 2]


@isolated
@pytest.mark.parametrize(("saver", "name"), SAVERS)
def test_out_of_room(tmp_path, saver, name):
    path = tmp_path / name
    path.write_bytes(b"old")
    with pytest.raises(OSError, match="too large"):
        save_past_the_file_size_limit(saver, path)
    assert (os.listdir(tmp_path), path.read_bytes()) == ([name], b"old")

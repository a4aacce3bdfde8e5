"""Arrays of more than 2**31 elements, where a 32-bit size or index would wrap."""

import pickle

import numpy as np
import pytest

import ndbridge as nd

pytestmark = pytest.mark.stress

SIZE = 2**31 + 2**20
PLACES = [0, 2**31 - 1, 2**31, SIZE - 1]
MARKS = [2, 3, 4, 5]
TOTAL = SIZE + sum(MARKS) - len(MARKS)


@pytest.fixture
def host():
    h = np.ones(SIZE, np.uint8)
    h[PLACES] = MARKS
    return h


@pytest.fixture
def huge(device, host):
    try:
        return nd.asarray(host)
    except MemoryError as error:
        pytest.skip(str(error))


def test_transfer(huge, host):
    assert np.array_equal(huge.numpy(), host)
    assert np.array_equal(huge[::-1].numpy(), host[::-1])


@pytest.mark.parametrize("in_band", [True, False])
def test_pickle(huge, host, in_band):
    buffers = []
    pickled = pickle.dumps(huge, protocol=5, buffer_callback=None if in_band else buffers.append)
    assert np.array_equal(pickle.loads(pickled, buffers=buffers).numpy(), host)


def test_file(huge, host, tmp_path):
    path = tmp_path / "huge.npy"
    try:
        nd.save(path, huge)
        assert np.array_equal(nd.load(path).numpy(), host)
    finally:
        path.unlink(missing_ok=True)


def test_indexing(huge):
    assert [huge[place].item() for place in PLACES] == MARKS
    assert huge[nd.asarray(PLACES)].tolist() == MARKS
    assert huge[:: 2**31].tolist() == [2, 4]
    assert huge.reshape(-1, 2**20).T[-1, -2:].tolist() == [3, 5]
    huge[nd.asarray([2**31 + 1])] = 8
    huge[2**31 + 2 :] = 9
    assert huge[2**31 - 1 : 2**31 + 3].tolist() == [3, 4, 8, 9]


def test_elementwise(huge, host):
    huge += 1
    assert np.array_equal((huge * 2).numpy(), (host + 1) * 2)


def test_reductions(huge):
    assert huge.sum().item() == TOTAL
    assert nd.count_nonzero(huge).item() == SIZE
    assert (huge.max().item(), huge.argmax().item()) == (5, SIZE - 1)
    rows = huge.reshape(-1, 2**20)
    assert rows.sum(axis=0).numpy().sum() == rows.sum(axis=1).numpy().sum() == TOTAL

"""Writes to a few elements, whose cost must not follow the array's size."""

import numpy as np
import pytest
from matching import assert_same

import ndbridge as nd

SHAPE = (20, 30, 40)
KEYS = [
    3,
    (3, 4, 5),
    [1, 1, -19, 2],
    (slice(2, 4), ...),
    ([1, 1, 2], [3, -27, 3], [0, 0, 0]),
    ([[1], [1]], slice(None, None, -7), [2, 2, -38]),
    (slice(3), [4, 4], 5),
    (None, ..., [[1, 2], [1, 1]]),
    (..., 1, None, [1, 1]),
    ([2, 2], ..., [1, 1]),
    (np.arange(20) % 10 == 1, [[3], [3]]),
    (slice(2), True, [1, 1]),
    (False, 1),
    ([],),
    (),
]


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_at_with_any_index(key, cpu):
    host = np.random.default_rng(0).normal(size=SHAPE).astype("f4")
    a, values = nd.asarray(host), np.random.default_rng(1).normal(size=host[key].shape)
    for target in (host, a):
        np.subtract.at(target, key, values)
        np.multiply.at(target, key, 1.5)
        np.negative.at(target, key)
    assert_same(a, host)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda a: np.add.at(a, [0, 1000], 1), IndexError),
        (lambda a: np.add.at(a, [0.0], 1), IndexError),
        (lambda a: np.add.at(a, ([0], [0]), 1), IndexError),
        (lambda a: np.add.at(a, [0, 1], [1, 2, 3]), ValueError),
        (lambda a: np.add.at(a, [0]), ValueError),
        (lambda a: np.bitwise_or.at(a, [0], 1), TypeError),
    ],
)
def test_at_raises_like_numpy(call, error, cpu):
    for a in (np.zeros(1000), nd.zeros(1000)):
        with pytest.raises(error):
            call(a)
        assert not a.any()


@pytest.mark.parametrize(
    "write",
    [
        lambda a, xp: np.add.at(a, ([1, 1], xp.asarray([2, 2])), xp.asarray([3, 4], "f4")),
        lambda a, xp: np.maximum.at(a.T, (5, [6]), 7),
        lambda a, xp: np.put(a, [5, 5, 99_999], [1, 2]),
        lambda a, xp: np.put(a.T, xp.asarray([5, -1]), 3),
        lambda a, xp: np.put_along_axis(a, xp.ones((500, 1), "i8"), 1, 1),
        lambda a, xp: np.fill_diagonal(a, [1, 2]),
    ],
)
def test_cost_follows_the_indices(write, device, counted):
    host = np.zeros((500, 1000), "f4")
    a = nd.asarray(host)
    write(host, np)
    counted()
    write(a, nd)
    change = counted()
    assert change.bytes_uploaded + change.bytes_downloaded < 200
    assert_same(a, host)


def test_at_is_guarded_before_it_writes(cpu):
    a = nd.zeros(1000)
    with (
        nd.transfer_guard("raise"),
        pytest.raises(nd.TransferError, match=r"numpy\.hypot\.at runs"),
    ):
        np.hypot.at(a, [1], 1)
    assert not a.any()

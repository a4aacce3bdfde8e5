"""nd.lease fuses the reads of memory that another library can see, and changes no value."""

import contextlib

import numpy as np
import pytest
from matching import assert_same, small_values

import ndbridge as nd

pytestmark = pytest.mark.usefixtures("no_leaks")

HOST = small_values((200, 200), "float32")  # Large enough to fuse at once on every device.


def cubic(x):
    return x * x * x + x


def exported():
    """Return an array, and the capsule by which a consumer can see it."""
    array = nd.asarray(HOST)
    return array, array.__dlpack__()


def test_a_chain_is_one_kernel_only_within_the_block(device, counted):
    seen, _capsule = exported()
    with nd.lease(seen):
        counted()
        nd.evaluate(result := cubic(seen))
        assert counted().kernels_launched == 1
    assert_same(result, cubic(HOST))
    counted()
    nd.evaluate(cubic(seen))
    assert counted().kernels_launched == 3


def test_an_inner_block_leaves_the_outer_lease(device, counted):
    seen, _capsule = exported()
    other = nd.from_dlpack(np.ones(3))
    with nd.lease(seen):
        with nd.lease(seen[1:], other, other, nd.ones(3), nd.ones(0)):
            pass
        counted()
        nd.evaluate(cubic(seen))
        assert counted().kernels_launched == 1


@pytest.mark.parametrize("fail", [False, True])
def test_the_owner_may_write_after_the_block(fail):
    host = HOST.copy()
    array, results = nd.from_dlpack(host), []
    with contextlib.suppress(KeyError), nd.lease(array):
        results += [cubic(array), array[::-3, 5] + 1, array.sum(axis=0)]
        array.shape = -1
        if fail:
            raise KeyError
    host[...] = 0
    for result, expected in zip(
        results, [cubic(HOST), HOST[::-3, 5] + 1, HOST.sum(0)], strict=True
    ):
        assert_same(result, expected)


def test_a_write_comes_after_what_was_pending_and_reaches_the_owner():
    host = HOST.copy()
    array, alias = nd.from_dlpack(host), nd.from_dlpack(host[1:])
    with nd.lease(array):
        first = array + 1
        alias *= 2
        second = array + 1
        array[...] = array * 3
    expected = np.concatenate([HOST[:1], HOST[1:] * 2])
    np.testing.assert_array_equal(host, expected * 3)
    assert_same(first, HOST + 1)
    assert_same(second, expected + 1)


@pytest.mark.parametrize("index", [(0, 0), (0, slice(3))])
@pytest.mark.parametrize("by_owner", [False, True])
def test_a_small_write_through_an_alias_comes_after_what_was_pending(cpu, index, by_owner):
    owner = nd.asarray(HOST, copy=True)
    borrower = nd.from_dlpack(np.from_dlpack(owner))
    leased, written = (borrower, owner) if by_owner else (owner, borrower)
    with nd.lease(leased):
        pending = leased + 1
        written[index] = 99
    assert_same(pending, HOST + 1)


def test_only_arrays_are_leased():
    with pytest.raises(TypeError, match="not ndarray: import it"), nd.lease(HOST):
        pass

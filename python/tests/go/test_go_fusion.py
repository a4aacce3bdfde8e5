"""A Go function fuses its reads of an argument, and no later write changes what it computed."""

import pytest
from go_support import ZOO, needs_go

import ndbridge as nd

pytestmark = needs_go
SIZE = 1 << 16  # large enough to fuse at its first evaluation


@pytest.fixture(scope="module")
def m():
    return nd.go.load(ZOO)


def extremes(a):
    return float(a.min()), float(a.max())


def test_a_chain_is_one_kernel_and_its_steps_keep_their_values(m, opencl, counted):
    x, store = nd.full(SIZE, 2, dtype="f4"), m.NewStore([])
    nd.evaluate(x)
    counted()
    y = store.Cubic(x, None)
    assert counted().kernels_launched == 1
    x[...] = 3
    assert (extremes(y), extremes(store.Array())) == ((10, 10), (4, 4))


def test_a_callback_may_write_the_argument(m, device):
    x = nd.full(SIZE, 2, dtype="f4")
    y = m.NewStore([]).Cubic(x, lambda: x.fill(3))
    assert extremes(y) == (2 * 2 * 3 + 3,) * 2


def test_two_arguments_may_be_the_same_memory(m, device):
    x = nd.full(SIZE, 2, dtype="f4")
    assert extremes(m.Overwrite(x, x[1:])) == (4, 4)
    assert extremes(x) == (-1, 2)

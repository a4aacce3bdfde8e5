"""Copies, which stay on the device."""

import copy

import pytest
from samples import VIEWS, assert_same, sample

import ndbridge as nd

COPIERS = [copy.copy, copy.deepcopy, lambda a: a.copy("K")]


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("view", VIEWS)
def test_a_copy_is_in_k_order_on_the_same_device(device, counted, no_leaks, view, copier):
    host = VIEWS[view](sample((3, 3, 4)))
    a = VIEWS[view](nd.asarray(sample((3, 3, 4)), memory_kind="host"))
    counted()
    with nd.default_device(nd.Device("cpu", fp64=False)):
        b = copier(a)
    nd.evaluate(b)
    assert counted()[:4] == (0, 0, 0, 0)
    assert (type(b), b.device, b.memory_kind) == (nd.Array, device, "host")
    assert b.strides == host.copy("K").strides
    a[...] = 0
    assert_same(b, host)


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_a_broadcast_is_writeable(device, copier):
    b = copier(nd.broadcast_to(nd.asarray(sample((2,))), (2, 2)))
    b[0] = 0
    assert b.tolist() == [[0, 0], [1, 2]]


def test_deepcopy_keeps_identity(device):
    a = nd.asarray([1])
    first, second = copy.deepcopy([a, a])
    assert first is second is not a


def test_the_method_defaults_to_c_order(device):
    assert nd.asarray(sample((2, 5)), order="F").copy().flags.c_contiguous

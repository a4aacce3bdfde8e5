"""An array's flags, and the enforcement of writeable."""

import operator

import numpy as np
import pytest
from samples import VIEWS, assert_same, sample

import ndbridge as nd


@pytest.mark.parametrize("shape", [(2, 3, 4), (1, 1, 4), (2, 0, 4), (1, 1, 1)])
@pytest.mark.parametrize("view", VIEWS)
def test_flags_are_numpys(cpu, view, shape):
    ours, theirs = VIEWS[view](nd.asarray(sample(shape))).flags, VIEWS[view](sample(shape)).flags
    names = "aligned c_contiguous contiguous f_contiguous fnc forc fortran owndata writeable"
    for name in names.split():
        assert getattr(ours, name) is ours[name.upper()] is getattr(theirs, name)
    assert set(repr(ours).splitlines()) < set(repr(theirs).splitlines())


@pytest.mark.parametrize("view", VIEWS)
def test_base_is_none_where_numpys_is(cpu, view):
    host = sample((2, 3, 4)).copy()
    assert (VIEWS[view](nd.asarray(host)).base is None) == (VIEWS[view](host).base is None)


WRITES = {
    "element": lambda a: operator.setitem(a, 0, 1),
    "slice": lambda a: operator.setitem(a, ..., a[::-1]),
    "mask": lambda a: operator.setitem(a, a > 1, 0),
    "indices": lambda a: operator.setitem(a, [0], 0),
    "operator": lambda a: operator.iadd(a, 1),
    "out": lambda a: np.negative(a, out=a),
    "fill": lambda a: a.fill(0),
    "sort": lambda a: a.sort(),
}


@pytest.mark.parametrize("write", WRITES)
def test_read_only_arrays_and_their_views_refuse_writes(device, write):
    a = nd.asarray(sample((4,)))
    a.flags.writeable = False
    for target in (a, a[1:], a.reshape(2, 2).T, a.view("i4"), nd.from_dlpack(a)):
        with pytest.raises(ValueError, match="read-only"):
            WRITES[write](target)
    assert_same(a, sample((4,)))


def test_only_the_owner_can_allow_writes_again(device):
    a = nd.asarray(sample((2,)))
    a.flags["W"] = False
    view = a[:]
    assert (a + 1).flags.writeable
    with pytest.raises(ValueError, match="writeable"):
        view.flags.writeable = True
    a.flags.writeable = view.flags.writeable = True
    view[...] = 0
    assert a.tolist() == [0, 0]


def test_the_other_flags_cannot_be_set(cpu):
    with pytest.raises(AttributeError):
        nd.ones(2).flags.c_contiguous = False
    with pytest.raises(KeyError):
        nd.ones(2).flags["nonsense"]

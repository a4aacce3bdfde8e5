"""Subclasses of Array, through every way of making one array from another."""

import copy
import functools
import gc
import weakref

import numpy as np
import pytest
from samples import Tagged, assert_same, round_trip, sample

import ndbridge as nd


class Measured(nd.Array):
    def __init__(self, data):
        raise AssertionError("__init__ was called")

    def __array_finalize__(self, parent):
        self.unit = getattr(parent, "unit", None)


class Slotted(nd.Array):
    __slots__ = ("label", "unset")


class Mixed(Slotted):
    pass


class Stateful(nd.Array):
    def __getstate__(self):
        return [self.kept]

    def __setstate__(self, state):
        self.restored = state


class Reduced(nd.Array):
    def __reduce__(self):
        return str, ("its own way",)


DERIVATIONS = {
    "slice": lambda a: a[1:],
    "element": lambda a: a[0, 0],
    "transpose": lambda a: a.T,
    "reshape": lambda a: a.reshape(-1),
    "view": lambda a: a.view(),
    "reinterpretation": lambda a: a.view("i4"),
    "method copy": lambda a: a.copy(),
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": round_trip,
    "astype": lambda a: a.astype("i4"),
    "to_device": lambda a: a.to_device(nd.Device("cpu", fp64=False)),
    "operator": lambda a: 1 + a,
    "second operand": lambda a: nd.asarray(a) * a,
    "host operand": lambda a: sample((3,)) + a,
    "function": nd.negative,
    "ufunc": np.negative,
}
DEEP = [copy.deepcopy, *(functools.partial(round_trip, protocol=p) for p in (2, 5))]


@pytest.mark.parametrize("name", DERIVATIONS)
def test_the_class_is_kept_and_finalized_without_init(device, name):
    a = nd.asarray(sample((2, 3))).view(Measured)
    a.unit = "m"
    b = DERIVATIONS[name](a)
    assert (type(b), b.unit) == (Measured, "m")


def test_view_shares_memory_and_asarray_drops_the_class(device):
    a = nd.asarray(sample((2,)))
    viewed = a.view(Tagged)
    plain = nd.asarray(viewed)
    plain[...] = 5
    assert (type(plain), viewed.tolist(), a.tolist()) == (nd.Array, [5, 5], [5, 5])


def test_only_subclasses_can_be_viewed_or_given_more_arguments(cpu):
    with pytest.raises(TypeError, match="subclass"):
        nd.ones(2).view(np.ndarray)
    with pytest.raises(TypeError, match="asarray"):
        nd.Array([1], dtype="f4")


@pytest.mark.parametrize("clone", DEEP)
def test_attributes_are_copied_deeply(device, clone):
    a = Tagged(sample((2,)), tags=[1])
    a.me, a.cycle = a, {"back": a}
    b = clone(a)
    assert_same(b, sample((2,)))
    assert (type(b), b.tags) == (Tagged, [1])
    assert b.tags is not a.tags
    assert b.me is b.cycle["back"] is b


def test_a_shallow_copy_shares_attributes_but_not_elements(cpu):
    a = Tagged([1], tags=[1])
    b = copy.copy(a)
    b[0], b.extra = 2, None
    assert b.tags is a.tags
    assert (a.tolist(), vars(a)) == ([1], {"tags": [1]})


@pytest.mark.parametrize("clone", [copy.copy, *DEEP])
def test_slots_and_custom_state(cpu, clone):
    slotted, mixed, stateful = Slotted([1]), Mixed([1]), Stateful([1])
    slotted.label, mixed.label, mixed.other, stateful.kept, stateful.dropped = range(5)
    assert clone(slotted).label == 0
    assert not hasattr(clone(slotted), "unset")
    assert (clone(mixed).label, clone(mixed).other) == (1, 2)
    assert vars(clone(stateful)) == {"restored": [3]}


def test_a_subclass_may_reduce_its_own_way(cpu):
    assert round_trip(Reduced([1])) == "its own way"


def test_a_cycle_through_an_array_is_collected(device, no_leaks):
    a = Tagged([1], tags=[])
    a.tags.append(a)
    alive = weakref.ref(a)
    del a
    gc.collect()
    assert alive() is None


def test_a_failing_finalizer_leaks_nothing(cpu, no_leaks):
    class Fussy(nd.Array):
        def __array_finalize__(self, parent):
            if parent is not None:
                raise LookupError

    for derive in (lambda a: a[1:], copy.deepcopy, nd.Array.view):
        with pytest.raises(LookupError):
            derive(Fussy([1, 2]))

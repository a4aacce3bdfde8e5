"""A value that could never cross to Go gets a refusal that names the limit."""

import io
import itertools
import threading
from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np
import pytest
from go_support import ZOO, needs_go

import ndbridge as nd

pytestmark = needs_go
LEVELS, VALUES, BYTES = "limit of 100 levels", "limit of 16777216 values", "memory's limit"
FALSE_LENGTH = "gives another number of items"


@pytest.fixture(scope="module")
def m():
    return nd.go.load(ZOO)


class EndlessList(Sequence):
    def __init__(self, length, item):
        self.length, self.item = length, item

    def __len__(self):
        return self.length

    def __getitem__(self, _):
        return self.item


class EndlessDict(EndlessList, Mapping):
    def __iter__(self):
        return map(str, itertools.count())


def nested(levels, wrap=lambda inner: [inner], inner=None):
    for _ in range(levels):
        inner = wrap(inner)
    return inner


def ring(container, key):
    container[key] = container
    return container


def deep_by_sharing():
    """Each part is shallow by the time that it is met."""
    parts = [None]
    for _ in range(20):
        parts.append(nested(90, inner=parts[-1]))
    return parts


def repeated(item):
    return dict.fromkeys(map(str, range(10**4)), item)


def containers(m, words=(), triple=(1, 2, 3), table=None):
    return m.Containers(words, [], triple, table)


FORGED = {
    "deep list": (lambda m: m.Echo(nested(5000)), LEVELS),
    "deep dict": (lambda m: m.Echo(nested(5000, lambda inner: {"a": inner})), LEVELS),
    "deep key": (lambda m: m.Echo({nested(200, lambda inner: (inner,)): 1}), LEVELS),
    "deep by sharing": (lambda m: m.Echo(deep_by_sharing()), LEVELS),
    "ring as a struct": (lambda m: m.GrowCopy(ring({}, "Next")), LEVELS),
    "ring as a field": (lambda m: m.Everything(Any=ring([0], 0)), LEVELS),
    "ring for a generic": (lambda m: m.Scale(ring([0], 0), 1), LEVELS),
    "ring for a variadic": (lambda m: m.Largest(ring([0], 0)), LEVELS),
    "ring from a callback": (lambda m: m.Apply(np.ones(1), lambda _: ring([0], 0)), LEVELS),
    "doubling tuples": (lambda m: m.Most(nested(60, lambda inner: (inner, inner))), VALUES),
    "repeated deque": (lambda m: containers(m, table=repeated(deque([None] * 10**4))), VALUES),
    "repeated text": (lambda m: containers(m, ["x" * 2**26] * 2**18), BYTES),
    "repeated bytes": (lambda m: m.Echo([[bytes(2**26)] * 2**10] * 2**10), BYTES),
    "repeated array": (lambda m: m.Echo([[np.empty(2**23)] * 2**10] * 2**10), BYTES),
    "huge list": (lambda m: m.Names(EndlessList(2**40, "a")), VALUES),
    "huge dict": (lambda m: m.Echo(EndlessDict(2**40, None)), VALUES),
    "huge broadcast": (lambda m: containers(m, np.broadcast_to("a", 2**40)), VALUES),
    "long tuple": (lambda m: containers(m, triple=range(2**40)), "takes 3 values"),
    "endless list": (lambda m: containers(m, EndlessList(1, "a")), FALSE_LENGTH),
    "endless tuple": (lambda m: containers(m, triple=EndlessList(3, 1)), FALSE_LENGTH),
    "endless dict": (lambda m: containers(m, table=EndlessDict(1, None)), FALSE_LENGTH),
}


@pytest.mark.parametrize("name", FORGED)
def test_a_forged_value_is_refused(m, name):
    call, limit = FORGED[name]
    with pytest.raises((ValueError, TypeError, MemoryError), match=limit):
        call(m)
    assert m.Echo([1, {"a": "b"}]) == [1, {"a": "b"}]


def test_a_negative_count_from_a_file_is_refused(m):
    class Failing(io.RawIOBase):
        def write(self, data):
            return -1

    with pytest.raises(ValueError, match="write returned -1"):
        m.Copy(Failing(), io.BytesIO(b"a"))


def test_endless_recursion_through_callbacks_is_an_error(m):
    def on_this_goroutine():
        m.NewTally().Call(on_this_goroutine)

    def on_another(_):
        m.Parallel(1, on_another)

    with pytest.raises(RecursionError):
        on_this_goroutine()
    with pytest.raises(nd.go.GoError, match=LEVELS):
        on_another(0)


def test_more_goroutines_call_back_than_go_allows_threads(run_python):
    program = """
        import sys, ndbridge as nd
        seen = []
        m = nd.go.load(sys.argv[1])
        m.Parallel(12_000, lambda i: m.Parallel(1, lambda _: seen.append(i)))
        assert sorted(seen) == list(range(12_000))
    """
    run_python(program, ZOO)


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_crowd_of_callbacks_may_wait_for_each_other(m, is_nested):
    barrier, seen = threading.Barrier(150), []

    def meet(i):
        barrier.wait(60)
        m.Parallel(2, seen.append)

    def gather(_=None):
        m.Parallel(barrier.parties, meet)

    m.Parallel(1, gather) if is_nested else gather()
    assert len(seen) == 2 * barrier.parties
